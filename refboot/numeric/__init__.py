"""Errors, exact numbers, special functions, linear solving and the distribution type."""
