"""Verdicts on reported figures."""
