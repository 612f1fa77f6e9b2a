"""Finding a node's stored vector by its key, so that no snapshot has to be aligned with a table first."""

from typing import NamedTuple

import numpy as np

from linkcast.kernels.adjacency import ECHO, Adjacency, key, row
from linkcast.kernels.jit import inline, kernel, step

MOST_AVERAGED = 64  # neighbors looked at for a node that has no vector


class Lookup(NamedTuple):
    buckets: np.ndarray  # int32[a power of two, at most half full]: a row, or -1; probed linearly
    keys: np.ndarray  # int64[rows]
    vectors: np.ndarray  # float32[rows, dimensions]


@inline
def _bucket(table: Lookup, wanted: int) -> int:
    """The bucket that holds this key, or the empty one where it would go."""
    mask = len(table.buckets) - 1
    at = wanted & mask
    while table.buckets[at] >= 0 and table.keys[table.buckets[at]] != wanted:
        at = (at + 1) & mask
    return at


@inline
def table_row(table: Lookup, wanted: int) -> int:
    return table.buckets[_bucket(table, wanted)]


@kernel
def fill_buckets(table: Lookup) -> None:
    for index in range(len(table.keys)):
        table.buckets[_bucket(table, table.keys[index])] = index


@kernel
def find_rows(table: Lookup, keys: np.ndarray, rows: np.ndarray) -> None:
    for index in range(len(keys)):
        rows[index] = table_row(table, keys[index])


@step
def _neighbors_mean(graph: Adjacency, table: Lookup, node: int, skipped: int, vector: np.ndarray) -> None:
    start, stop = row(graph, node)
    seen = found = 0
    for entry in range(stop - 1, start - 1, -1):
        if graph.neighbors[entry] == skipped or graph.marks[entry] & ECHO:
            continue
        at = table_row(table, key(graph, graph.neighbors[entry]))
        if at >= 0:
            found += 1
            for column in range(table.vectors.shape[1]):
                vector[column] += (table.vectors[at, column] - vector[column]) / found
        seen += 1
        if seen == MOST_AVERAGED:
            break


@kernel
def pair_vectors(graph: Adjacency, table: Lookup, pairs: np.ndarray, vectors: np.ndarray) -> None:
    """Fill zeroed float32[pairs, 2, dimensions + 1] with each end's vector, and a last 1 if it is the end's own."""
    dimensions = table.vectors.shape[1]
    for index in range(len(pairs)):
        for end in range(2):
            at = table_row(table, key(graph, pairs[index, end]))
            if at < 0:
                _neighbors_mean(graph, table, pairs[index, end], pairs[index, 1 - end], vectors[index, end])
                continue
            for column in range(dimensions):
                vectors[index, end, column] = table.vectors[at, column]
            vectors[index, end, dimensions] = 1
