"""Fast twins of the literal loops. Tests hold them bit-identical."""
