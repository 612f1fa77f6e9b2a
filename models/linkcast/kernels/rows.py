"""Writing rows: building them from an edge list, changing a few, and packing them again."""

import numpy as np

from linkcast.kernels.adjacency import (
    BOTH,
    DEGREE,
    IN,
    IN_DEGREE,
    OUT,
    OUT_DEGREE,
    START,
    Adjacency,
    lower_bound,
    row,
    slot,
)
from linkcast.kernels.jit import inline, kernel


@inline
def _set_entry(graph: Adjacency, at: int, entry: int, direction: int, weight: float, present: bool) -> None:
    """Add or remove one direction of an entry, and keep the degrees in slot `at` in step."""
    before = graph.directions[entry]
    after = before | direction if present else before & ~direction
    graph.directions[entry] = after
    graph.spans[at, OUT_DEGREE] += np.int32(after & OUT != 0) - np.int32(before & OUT != 0)
    graph.spans[at, IN_DEGREE] += np.int32(after & IN != 0) - np.int32(before & IN != 0)
    columns = graph.weights.shape[1]
    if columns:
        graph.weights[entry, columns - 1 if direction == IN else 0] = weight if present else np.nan


@inline
def _open_entry(graph: Adjacency, entry: int, neighbor: int) -> None:
    graph.neighbors[entry] = neighbor
    graph.directions[entry] = 0
    for column in range(graph.weights.shape[1]):
        graph.weights[entry, column] = np.nan


@inline
def _copy_entries(source: Adjacency, start: int, stop: int, target: Adjacency, to: int) -> int:
    for entry in range(start, stop):
        target.neighbors[to] = source.neighbors[entry]
        target.directions[to] = source.directions[entry]
        for column in range(target.weights.shape[1]):
            target.weights[to, column] = source.weights[entry, column] if source.weights.shape[1] else np.nan
        to += 1
    return to


@kernel
def build_rows(
    pairs: np.ndarray,
    weights: np.ndarray,
    undirected: bool,
    by_key: np.ndarray,
    cursors: np.ndarray,
    incident: np.ndarray,
    graph: Adjacency,
) -> None:
    """Fill rows whose starts are set, in linear time: visiting nodes in key order leaves every row sorted.

    `cursors` holds a copy of the starts, and `incident` has room for (other end, signed edge) twice an edge.
    """
    for edge in range(len(pairs)):
        for end in range(2):
            node = pairs[edge, end]
            incident[cursors[node], 0] = pairs[edge, 1 - end]
            incident[cursors[node], 1] = ~edge if end else edge
            cursors[node] += 1
    for node in by_key:
        for index in range(graph.spans[node, START], cursors[node]):
            owner, edge = incident[index, 0], incident[index, 1]
            entry = graph.spans[owner, START] + graph.spans[owner, DEGREE] - 1
            if graph.spans[owner, DEGREE] == 0 or graph.neighbors[entry] != node:  # else: the reverse of an edge seen
                entry += 1
                graph.spans[owner, DEGREE] += 1
                _open_entry(graph, entry, node)
            direction = BOTH if undirected else OUT if edge < 0 else IN
            weight = weights[max(edge, ~edge)] if len(weights) else np.nan
            _set_entry(graph, owner, entry, direction, weight, True)


@kernel
def edit_rows(
    graph: Adjacency,
    owners: np.ndarray,
    others: np.ndarray,
    directions: np.ndarray,
    weights: np.ndarray,
    present: np.ndarray,
    to: int,
) -> None:
    """Write new rows from entry `to` on. The edits are sorted by owner and then as rows are."""
    index = 0
    while index < len(owners):
        owner, first = owners[index], to
        at = slot(graph, owner)
        start, stop = np.int64(row(graph, owner)[0]), np.int64(row(graph, owner)[1])
        while index < len(owners) and owners[index] == owner:
            other = others[index]
            place = lower_bound(graph, start, stop, other)
            to = _copy_entries(graph, start, place, graph, to)
            start = place
            if place < stop and graph.neighbors[place] == other:
                _copy_entries(graph, place, place + 1, graph, to)
                start += 1
            else:
                _open_entry(graph, to, other)
            while index < len(owners) and owners[index] == owner and others[index] == other:
                _set_entry(graph, at, to, directions[index], weights[index], present[index])
                index += 1
            to += graph.directions[to] != 0
        to = _copy_entries(graph, start, stop, graph, to)
        graph.spans[at, START], graph.spans[at, DEGREE] = first, to - first


@kernel
def pack_rows(source: Adjacency, size: int, target: Adjacency) -> None:
    """Copy the first `size` nodes into `target`, whose pages are in order, with no gaps between rows."""
    to = 0
    for node in range(size):
        at = slot(source, node)
        for column in range(4):
            target.spans[node, column] = source.spans[at, column]
        target.spans[node, START], target.keys[node], target.flags[node] = to, source.keys[at], source.flags[at]
        start, stop = row(source, node)
        to = _copy_entries(source, start, stop, target, to)
