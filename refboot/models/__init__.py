"""Least squares, cross-validation and Monte Carlo simulation."""
