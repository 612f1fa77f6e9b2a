"""Random walks and coarsening for the skip-gram embeddings. Both ignore direction and weight."""

import numpy as np

from linkcast.kernels.adjacency import ECHO, Adjacency, between, degree, key, row
from linkcast.kernels.ids import mix
from linkcast.kernels.jit import inline, kernel

MOST_TRIES = 64  # draws for one step, which only extreme p and q use up
LEAF_DEGREE = 2  # at most, for coarsening; a hub has more


@inline
def _uniform(state: int) -> float:
    """In 0..1, from as many bits as a float64 holds."""
    return (state & (2**53 - 1)) / 2**53


@kernel
def random_walks(graph: Adjacency, starts: np.ndarray, seed: int, p: float, q: float, walks: np.ndarray) -> None:
    """A walk from each start, which must have a neighbor, drawn by rejection so that no table of edges is needed.

    A step back has weight 1 / p, one to a neighbor of the last node has 1, and one further out has 1 / q.
    """
    ceiling = max(1 / p, 1.0, 1 / q)
    for index in range(len(starts)):
        node, last = np.int64(starts[index]), np.int64(-1)
        state = mix(key(graph, node) + mix(seed))
        for position in range(walks.shape[1]):
            walks[index, position] = node
            start, stop = row(graph, node)
            for _ in range(MOST_TRIES):
                state = mix(state + 1)
                entry = stop - 1 - int(_uniform(state) * (stop - start))
                following = np.int64(graph.neighbors[entry])
                if graph.marks[entry] & ECHO:
                    continue
                if last < 0 or (p == 1 and q == 1):
                    break
                weight = 1 / p if following == last else 1.0 if between(graph, last, following) else 1 / q
                state = mix(state + 1)
                if _uniform(state) * ceiling < weight:
                    break
            node, last = following, node


@kernel
def collapse(graph: Adjacency, hubs_first: np.ndarray, parents: np.ndarray) -> None:
    """Pair nodes off, and give both the same parent: one of the two. `parents` starts as -1.

    First a hub's leaves are paired with each other, as matching along edges would take one a round; then any two
    linked nodes that are left.
    """
    for hub in hubs_first:
        if degree(graph, hub) <= LEAF_DEGREE:
            continue
        start, stop = row(graph, hub)
        waiting = -1
        for entry in range(stop - 1, start - 1, -1):
            leaf = graph.neighbors[entry]
            if graph.marks[entry] & ECHO or parents[leaf] >= 0 or degree(graph, leaf) > LEAF_DEGREE:
                continue
            if waiting < 0:
                waiting = leaf
            else:
                parents[leaf] = parents[waiting] = waiting
                waiting = -1
    for node in hubs_first[::-1]:
        start, stop = row(graph, node)
        for entry in range(stop - 1, start - 1, -1):
            if parents[node] < 0 and parents[graph.neighbors[entry]] < 0:
                parents[node] = parents[graph.neighbors[entry]] = node
        if parents[node] < 0:
            parents[node] = node
