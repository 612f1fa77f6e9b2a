"""The arrays that hold a graph, and how kernels read them.

Every kind of graph is one symmetric CSR: an edge has an entry in the rows of both its ends. A row is in time order,
oldest first. So the graph as of any moment is a prefix of each row, a write appends, and a hub's sample is its newest
entries. Entries of one moment, such as all those of a graph with no times, are in falling order of their neighbors'
keys (hashes of their ids), so that no sample depends on how nodes are numbered.

A write never changes what an older snapshot reads. It appends to a row's slack, or copies the row to the spare room at
the end of the arrays. Of a long row it copies only the newest entries. The rest stay behind as the row's archive, and
one that is removed from there is listed in `removed`.
"""

from typing import NamedTuple

import numpy as np

from linkcast.kernels.jit import inline, step

PAGE_BITS = 8
PAGE = 1 << PAGE_BITS
SAMPLED = 4096  # a row has at least this many entries before it has an archive, and no walk reads more
NO_ORDER, LATEST = np.iinfo(np.int64).min, np.iinfo(np.int64).max  # moments before and after all others

# Bits of `marks`. Undirected edges are BOTH, and bipartite ones run from source to target.
OUT, IN, BOTH = 1, 2, 3
ECHO = 4  # the later of a directed pair's two edges; a reader that wants each neighbor once skips it
HAS_WEIGHT, HAS_TIME, HAS_SINCE = 8, 16, 32
SHUFFLED = 64  # the moment is the time plus a hash, which orders the edges of one time at random

# Columns of `spans`. Columns OUT and IN count the edges that point that way, and column BOTH the neighbors.
START, STOP, LIMIT, ARCHIVE_START, ARCHIVE_STOP = 0, 4, 5, 6, 7
SPAN_COLUMNS = 8

TARGET_SIDE, HIDDEN, DELETED = 1, 2, 4  # bits of `flags`
_SCANNED_AT_ONCE = 32


class Adjacency(NamedTuple):
    """A node's slot is found through a page table, so a write copies only the pages that it changes."""

    pages: np.ndarray  # int32[pages]: the first slot of each run of PAGE nodes
    spans: np.ndarray  # int32[slots, SPAN_COLUMNS]
    keys: np.ndarray  # int64[slots]
    flags: np.ndarray  # uint8[slots]
    neighbors: np.ndarray  # int32[entries]
    marks: np.ndarray  # uint8[entries]; 0 where nothing has been written
    moments: np.ndarray  # int64[entries]: the edge's place in time, in microseconds
    weights: np.ndarray  # float64[entries, or 0 while no edge has one]
    since: np.ndarray  # int64[the same]
    types: np.ndarray  # uint32[the same]: one bit a type
    removed: np.ndarray  # int32, ascending: entries that no longer count
    now: int  # only the edges before this moment are read; a graph with archives is read at LATEST
    directed: bool


@inline
def slot(graph: Adjacency, node: int) -> int:
    # Unsigned indices spare numba's test for negative ones.
    return np.uint32(graph.pages[np.uint32(node) >> PAGE_BITS] + (node & (PAGE - 1)))


@inline
def key(graph: Adjacency, node: int) -> int:
    return graph.keys[slot(graph, node)]


@inline
def flags(graph: Adjacency, node: int) -> int:
    return graph.flags[slot(graph, node)]


@inline
def opposite(direction: int) -> int:
    return OUT + IN - direction


@inline
def bisect(values: np.ndarray, start: int, stop: int, wanted: int) -> int:
    """The first of the ascending values[start:stop] that is not below `wanted`, or `stop`."""
    while start < stop:
        middle = (start + stop) >> 1
        below = values[np.uint32(middle)] < wanted
        start, stop = (middle + 1 if below else start), (stop if below else middle)
    return start


@inline
def front(graph: Adjacency, node: int) -> tuple[int, int]:
    """The entries of a row that are not in its archive: the first, and the one past the last."""
    at = slot(graph, node)
    start, stop = np.int64(graph.spans[at, START]), np.int64(graph.spans[at, STOP])
    if graph.now != LATEST and start < stop and graph.moments[np.uint32(stop - 1)] >= graph.now:
        stop = bisect(graph.moments, start, stop, graph.now)
    return start, stop


@inline
def row(graph: Adjacency, node: int) -> tuple[int, int]:
    """The newest SAMPLED entries of a row. Readers go through them backwards."""
    start, stop = front(graph, node)
    return max(start, stop - SAMPLED), stop


@inline
def archive(graph: Adjacency, node: int) -> tuple[int, int]:
    at = slot(graph, node)
    return np.int64(graph.spans[at, ARCHIVE_START]), np.int64(graph.spans[at, ARCHIVE_STOP])


@inline
def part(graph: Adjacency, node: int, archived: int) -> tuple[int, int]:
    """For reading a whole row: part 0 is its front, and part 1 its archive, in which `is_removed` must be asked."""
    if archived:
        return archive(graph, node)
    return front(graph, node)


@inline
def is_removed(graph: Adjacency, entry: int) -> bool:
    at = bisect(graph.removed, np.int64(0), np.int64(len(graph.removed)), entry)
    return at < len(graph.removed) and graph.removed[at] == entry


@inline
def follows(marks: int, direction: int) -> bool:
    """Whether an entry is one of its row's edges in that direction or, for BOTH, stands for its neighbor."""
    return marks & ECHO == 0 if direction == BOTH else marks & direction != 0


@inline
def links(graph: Adjacency, node: int, direction: int) -> int:
    """How many of a row's entries `follows` picks."""
    at = slot(graph, node)
    count = np.int64(graph.spans[at, direction])
    if graph.now != LATEST:
        first_later, end = front(graph, node)[1], np.int64(graph.spans[at, STOP])
        if not graph.directed:  # all of a row's edges point the same way
            return max(count - (end - first_later), 0)
        for entry in range(first_later, end):
            count -= follows(graph.marks[np.uint32(entry)], direction)
    return count


@inline
def degree(graph: Adjacency, node: int) -> int:
    return links(graph, node, BOTH)


@inline
def weight_at(graph: Adjacency, entry: int) -> float:
    """NaN where the edge has no weight, and for the entry -1."""
    return graph.weights[np.uint32(entry)] if entry >= 0 and graph.marks[np.uint32(entry)] & HAS_WEIGHT else np.nan


@inline
def _scan(neighbors: np.ndarray, start: int, stop: int, wanted: int) -> int:
    """The last entry in start..stop that holds `wanted`, or -1."""
    while stop - start >= _SCANNED_AT_ONCE:
        found = False
        for entry in range(np.uint64(stop - _SCANNED_AT_ONCE), np.uint64(stop)):  # no exit, so that it is vectorized
            found |= neighbors[entry] == np.int32(wanted)
        if found:
            break
        stop -= _SCANNED_AT_ONCE
    for entry in range(stop - 1, start - 1, -1):
        if neighbors[np.uint32(entry)] == wanted:
            return entry
    return -1


@inline
def find_pair(graph: Adjacency, node: int, other: int) -> tuple[int, int]:
    """An entry of the edge from `node` to `other`, and one of the edge back, or -1. It scans the shorter row."""
    swapped = graph.spans[slot(graph, other), BOTH] < graph.spans[slot(graph, node), BOTH]
    owner, wanted = (np.int64(other), np.int64(node)) if swapped else (np.int64(node), np.int64(other))
    leaving = entering = np.int64(-1)
    for archived in range(2):
        start, stop = part(graph, owner, archived)
        while stop > start:
            stop = _scan(graph.neighbors, start, stop, wanted)
            if stop < 0 or (archived and is_removed(graph, stop)):
                continue
            marks = graph.marks[stop]
            leaving, entering = (stop if marks & OUT else leaving), (stop if marks & IN else entering)
            if not marks & ECHO:
                return (entering, leaving) if swapped else (leaving, entering)
    return leaving, entering


@step
def between(graph: Adjacency, node: int, other: int) -> int:
    """Which way two nodes are linked, as seen from the first: OUT, IN, BOTH or 0."""
    leaving, entering = find_pair(graph, node, other)
    return OUT * (leaving >= 0) + IN * (entering >= 0)
