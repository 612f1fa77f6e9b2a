"""Exact answers about rows, for the snapshot's methods."""

import numpy as np

from linkcast.kernels.adjacency import (
    BOTH,
    ECHO,
    Adjacency,
    between,
    degree,
    find_pair,
    follows,
    front,
    is_removed,
    links,
    part,
)
from linkcast.kernels.ids import mix
from linkcast.kernels.jit import inline, kernel, step

_ENTRIES_A_SEARCH = 64  # reading this many entries in a run costs about as much as looking for one pair
_MOST_DRAWS = 64  # to find an entry that is no ECHO; at worst half of a row's are


@kernel
def count_links(graph: Adjacency, nodes: np.ndarray, direction: int, counts: np.ndarray) -> None:
    for index in range(len(nodes)):
        counts[index] = links(graph, nodes[index], direction)


@inline
def _list_row(graph: Adjacency, node: int, direction: int, entries: np.ndarray) -> int:
    count = 0
    for archived in range(2):
        start, entry = part(graph, node, archived)
        while entry > start and count < len(entries):
            entry -= 1
            if follows(graph.marks[entry], direction) and not (archived and is_removed(graph, entry)):
                entries[count] = entry
                count += 1
    return count


@kernel
def list_neighbors(graph: Adjacency, node: int, direction: int, others: np.ndarray) -> int:
    """The other ends of a node's edges in one direction, newest first. Returns how many there are."""
    count = _list_row(graph, node, direction, others)
    for at in range(count):
        others[at] = graph.neighbors[others[at]]
    return count


@kernel
def list_entries(graph: Adjacency, nodes: np.ndarray, direction: int, counts: np.ndarray, entries: np.ndarray) -> None:
    """End to end, the newest `counts[i]` entries of each node that follow `direction`, newest first."""
    filled = 0
    for index in range(len(nodes)):
        filled += _list_row(graph, nodes[index], direction, entries[filled : filled + counts[index]])


@kernel
def pick_neighbors(graph: Adjacency, nodes: np.ndarray, draws: np.ndarray, picked: np.ndarray) -> None:
    """One neighbor of each node, by a random int64 each. An archive is left out."""
    for index in range(len(nodes)):
        start, stop = front(graph, nodes[index])
        draw = draws[index]
        for _ in range(_MOST_DRAWS):
            entry = start + draw % (stop - start)
            if not graph.marks[entry] & ECHO:
                break
            draw = mix(draw + 1)
        picked[index] = graph.neighbors[entry]


@kernel
def find_edges(graph: Adjacency, pairs: np.ndarray, entries: np.ndarray) -> None:
    """For each pair, an entry of the edge from its first node to its second, or -1."""
    for index in range(len(pairs)):
        entries[index] = find_pair(graph, pairs[index, 0], pairs[index, 1])[0]


@step
def _flag_neighbors(graph: Adjacency, node: int, direction: int, flagged: np.ndarray, value: int) -> None:
    for archived in range(2):
        start, stop = part(graph, node, archived)
        for entry in range(np.uint32(start), np.uint32(stop)):
            if graph.marks[entry] & direction and not (archived and is_removed(graph, entry)):
                flagged[np.uint32(graph.neighbors[entry])] = value


@step
def tally_shared(
    graph: Adjacency, x: int, y: int, x_way: int, y_way: int, flagged: np.ndarray
) -> tuple[int, float, float]:
    """Over the nodes that each end is linked with in its way: their number, and sums of 1 / log degree and 1 / degree.

    `flagged` is scratch with a zero for each node.
    """
    if degree(graph, x) > degree(graph, y):
        x, y, x_way, y_way = y, x, y_way, x_way
    search = degree(graph, y) > _ENTRIES_A_SEARCH * degree(graph, x)
    if not search:
        _flag_neighbors(graph, y, y_way, flagged, np.int64(1))
    shared, adamic_adar, allocation = 0, 0.0, 0.0
    for archived in range(2):
        start, stop = part(graph, x, archived)
        for entry in range(stop - 1, start - 1, -1):
            if not follows(graph.marks[entry], x_way) or (archived and is_removed(graph, entry)):
                continue
            node = np.int64(graph.neighbors[entry])
            if between(graph, y, node) & y_way if search else flagged[node]:
                size = degree(graph, node)
                shared, adamic_adar, allocation = shared + 1, adamic_adar + 1 / np.log(size), allocation + 1 / size
    if not search:
        _flag_neighbors(graph, y, y_way, flagged, np.int64(0))
    return shared, adamic_adar, allocation


@kernel
def count_shared(graph: Adjacency, pairs: np.ndarray, flagged: np.ndarray, counts: np.ndarray) -> None:
    """For each pair, the number of nodes linked with both, in either direction."""
    for index in range(len(pairs)):
        x, y = np.int64(pairs[index, 0]), np.int64(pairs[index, 1])
        counts[index] = tally_shared(graph, x, y, np.int64(BOTH), np.int64(BOTH), flagged)[0]
