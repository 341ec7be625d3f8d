"""The validation suite for other implementations."""
