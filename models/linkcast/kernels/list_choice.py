"""Which nodes may be on a list, and which of those that the walk reached are worth ranking."""

import numpy as np

from linkcast.kernels.adjacency import Adjacency, flags
from linkcast.kernels.jit import kernel, vectorized
from linkcast.kernels.list_walk import NOWHERE, Walk, place_of


@kernel
def find_listable(
    graph: Adjacency, wanted_flags: int, barred: np.ndarray, marks: np.ndarray, nodes: np.ndarray, found: np.ndarray
) -> None:
    """Whether each node has these flags and is not barred. `marks` is a zero for each node, and is left so."""
    for node in barred:
        marks[node] = 1
    for index in range(len(nodes)):
        found[index] = (flags(graph, nodes[index]) == wanted_flags) & (marks[nodes[index]] == 0)
    for node in barred:
        marks[node] = 0


@vectorized
def _add_roots(values: np.ndarray, factor: float, totals: np.ndarray) -> None:
    for at in range(np.uint64(len(totals))):
        totals[at] += factor * np.sqrt(values[at])


@kernel
def rate_places(
    graph: Adjacency,
    walk: Walk,
    wanted_flags: int,
    barred: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    gathered: np.ndarray,
    peaks: np.ndarray,
    promise: np.ndarray,
) -> None:
    """How promising each place is, or 0 if it may not be listed: a weighted sum of roots of some sums over their peaks.

    Fills `peaks`, one for each of `columns`, and `promise`. The scratch is float32[columns, places].
    """
    places = np.uint64(len(promise))
    for place in range(places):
        promise[place] = flags(graph, walk.nodes[place]) == wanted_flags if place != NOWHERE else False
    for node in barred:
        promise[place_of(walk, node)] = 0
    for place in range(places):
        sums, is_listable = walk.sums[place], promise[place]
        for source in range(np.uint64(len(columns))):
            gathered[source, place] = is_listable * sums[np.uint32(columns[source])]
    promise[:] = 0
    for source in range(len(columns)):
        # Floats that are not negative are in the order of their bits, whose maximum is taken many at a time.
        bits, peak = gathered[source].view(np.int32), np.int32(0)
        for place in range(places):
            peak = max(peak, bits[place])
        peaks.view(np.int32)[source] = peak
        _add_roots(gathered[source], weights[source] / np.sqrt(peaks[source] + np.float32(1e-30)), promise)
