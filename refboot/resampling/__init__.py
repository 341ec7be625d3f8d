"""Schemes and the literal loops, which are the specification."""
