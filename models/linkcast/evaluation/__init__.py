"""How good a model is, on edges that it never saw."""
