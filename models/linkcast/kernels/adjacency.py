"""The arrays that hold a graph, and how kernels read them.

Every kind of graph is one symmetric CSR: a link between u and v has an entry in both rows, and `directions` says
which way it points. A row is sorted by its neighbors' keys (hashes of their ids). Its first k entries are thus a
sample that does not depend on node numbering, and the samples of two rows overlap as much as they can.

A node's record is reached through a page table. A write appends new rows and pages to the spare room at the end of
the arrays and copies only that table, so older snapshots go on reading what they always read.
"""

from typing import NamedTuple

import numpy as np

from linkcast.kernels.jit import inline, kernel, step

PAGE_BITS = 8
PAGE = 1 << PAGE_BITS
START, DEGREE, OUT_DEGREE, IN_DEGREE = range(4)  # columns of `spans`
OUT, IN, BOTH = 1, 2, 3  # values of `directions`; undirected links are BOTH, bipartite ones run from source to target
TARGET_SIDE, HIDDEN, DELETED = 1, 2, 4  # bits of `flags`


class Adjacency(NamedTuple):
    pages: np.ndarray  # int32[pages]: the first slot of each run of PAGE nodes
    spans: np.ndarray  # int32[slots, 4]
    keys: np.ndarray  # int64[slots]
    flags: np.ndarray  # uint8[slots]
    neighbors: np.ndarray  # int32[entries]
    directions: np.ndarray  # uint8[entries]
    weights: np.ndarray  # float64[entries, 0 if unweighted | 2 if directed (out, in) | 1]; NaN is no weight


@inline
def slot(graph: Adjacency, node: int) -> int:
    # Unsigned indices spare numba's test for negative ones.
    return np.uint32(graph.pages[np.uint32(node) >> PAGE_BITS] + (node & (PAGE - 1)))


@inline
def row(graph: Adjacency, node: int) -> tuple[int, int]:
    """The node's first entry, and the one past its last."""
    at = slot(graph, node)
    return graph.spans[at, START], graph.spans[at, START] + graph.spans[at, DEGREE]


@inline
def degree(graph: Adjacency, node: int) -> int:
    return graph.spans[slot(graph, node), DEGREE]


@inline
def key(graph: Adjacency, node: int) -> int:
    return graph.keys[slot(graph, node)]


@step
def lower_bound(graph: Adjacency, start: int, stop: int, node: int) -> int:
    """Where `node` stands, or would stand, among the entries start..stop of a row."""
    wanted = key(graph, node)
    while start < stop:
        middle = (start + stop) >> 1
        other = graph.neighbors[middle]
        found = key(graph, other)
        if found < wanted or (found == wanted and other < node):
            start = middle + 1
        else:
            stop = middle
    return start


@step
def find_entry(graph: Adjacency, node: int, neighbor: int) -> int:
    """The entry of `neighbor` in the row of `node`, or -1."""
    start, stop = row(graph, node)
    at = lower_bound(graph, np.int64(start), np.int64(stop), neighbor)
    return at if at < stop and graph.neighbors[at] == neighbor else -1


@kernel
def find_edges(graph: Adjacency, pairs: np.ndarray, entries: np.ndarray) -> None:
    """For each pair, the entry of the edge from its first node to its second, or -1."""
    for index in range(len(pairs)):
        at = find_entry(graph, pairs[index, 0], pairs[index, 1])
        entries[index] = at if at >= 0 and graph.directions[at] & OUT else -1


@kernel
def count_shared(graph: Adjacency, pairs: np.ndarray, counts: np.ndarray) -> None:
    """For each pair, the exact number of nodes linked with both, in either direction."""
    for index in range(len(pairs)):
        small, large = pairs[index, 0], pairs[index, 1]
        if degree(graph, small) > degree(graph, large):
            small, large = large, small
        start, stop = row(graph, small)
        counts[index] = 0
        for entry in range(start, stop):
            counts[index] += find_entry(graph, large, graph.neighbors[entry]) >= 0
