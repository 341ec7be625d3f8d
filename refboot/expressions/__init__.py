"""Tables, the expression language, and statistics made of aggregates or callables."""
