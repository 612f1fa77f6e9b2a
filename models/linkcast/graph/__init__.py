"""Graphs: the edge list that goes in and out, and the immutable snapshot that models read."""
