"""The public resampling functions and their results."""
