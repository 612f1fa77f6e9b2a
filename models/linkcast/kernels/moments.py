"""Reading each pair of a batch at a moment of its own."""

import numpy as np

from linkcast.kernels.adjacency import LATEST, NO_ORDER, Adjacency, find_pair
from linkcast.kernels.jit import inline, kernel

__all__ = ["LATEST", "NO_ORDER", "as_of", "link_moments"]


@inline
def as_of(graph: Adjacency, moment: int) -> Adjacency:
    """The graph with only the edges before a moment. One that has archives can be read only at LATEST."""
    return Adjacency(*graph[:-2], min(moment, graph.now), graph.directed)


@kernel
def link_moments(graph: Adjacency, pairs: np.ndarray, moments: np.ndarray) -> None:
    """The moment of each pair's own edge, or LATEST if it has none."""
    for index in range(len(pairs)):
        entry = find_pair(graph, pairs[index, 0], pairs[index, 1])[0]
        moments[index] = graph.moments[entry] if entry >= 0 else LATEST
