"""The validation suite: cases, adapters, diagnosis."""
