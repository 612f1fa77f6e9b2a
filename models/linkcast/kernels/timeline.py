"""The order of all edges: by moment, and then as rows order them."""

import numpy as np

from linkcast.kernels.adjacency import Adjacency, key
from linkcast.kernels.ids import mix
from linkcast.kernels.jit import inline, kernel

SHUFFLE = 1000  # microseconds, over which the edges of one whole millisecond are spread


@kernel
def shuffle_ties(graph: Adjacency, pairs: np.ndarray, chosen: np.ndarray, moments: np.ndarray) -> None:
    """Add a hash of the pair to the chosen moments, so that neither ids nor a file's sorting order one time's edges."""
    for index in range(len(pairs)):
        if chosen[index]:
            source, target = key(graph, pairs[index, 0]), key(graph, pairs[index, 1])
            both = mix(source) + target if graph.directed else source ^ target
            moments[index] += mix(both) % SHUFFLE


@inline
def _place(graph: Adjacency, moments: np.ndarray, pairs: np.ndarray, at: int) -> tuple[int, int, int, bool]:
    source, target = ~key(graph, pairs[at, 0]), ~key(graph, pairs[at, 1])
    return moments[at], min(source, target), max(source, target), graph.directed and source > target


@kernel
def count_earlier(
    graph: Adjacency,
    moments: np.ndarray,
    pairs: np.ndarray,
    wanted_moments: np.ndarray,
    wanted_pairs: np.ndarray,
    counts: np.ndarray,
) -> None:
    """For each wanted edge, how many of the ordered edges stand before it."""
    for index in range(len(counts)):
        wanted, start, stop = _place(graph, wanted_moments, wanted_pairs, index), 0, len(moments)
        while start < stop:
            middle = (start + stop) >> 1
            if _place(graph, moments, pairs, middle) < wanted:
                start = middle + 1
            else:
                stop = middle
        counts[index] = start
