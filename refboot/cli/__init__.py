"""The command line, one file per command. It holds no statistics of its own."""
