"""Sources of random draws, one file per generator."""
