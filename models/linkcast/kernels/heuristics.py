"""The classic link indices. Each reads the graph as if the pair's own edge were absent."""

import numpy as np

from linkcast.kernels.adjacency import BOTH, IN, OUT, Adjacency, between, degree, key, links
from linkcast.kernels.jit import kernel, step
from linkcast.kernels.neighbors import tally_shared
from linkcast.kernels.profiles import NOWHERE, ROOT, STEPS_TAKEN, Profile, advance, begin, degree_at, place_of, reached

UNDIRECTED, DIRECTED, BIPARTITE = range(3)
COMMON_NEIGHBORS, JACCARD, PREFERENTIAL_ATTACHMENT, ADAMIC_ADAR, RESOURCE_ALLOCATION = range(5)  # columns
KATZ, PAGERANK, SIMRANK = range(3)
KATZ_DAMPING, PAGERANK_DAMPING, SIMRANK_DECAY = 0.001, 0.85, 0.8  # as in the mLink paper
STEPS, KATZ_STEPS = 5, 3  # from each end
BUDGET = 6000  # entries read a step


@kernel
def neighbor_indices(graph: Adjacency, pairs: np.ndarray, flagged: np.ndarray, out: np.ndarray) -> None:
    """The five local indices, over the nodes that x points to and that point to y."""
    for index in range(len(pairs)):
        x, y = np.int64(pairs[index, 0]), np.int64(pairs[index, 1])
        shared, adamic_adar, allocation = tally_shared(graph, x, y, np.int64(OUT), np.int64(IN), flagged)
        own = between(graph, x, y) & OUT != 0
        outs, ins = links(graph, x, OUT) - own, links(graph, y, IN) - own
        out[index, COMMON_NEIGHBORS], out[index, JACCARD] = shared, shared / max(outs + ins - shared, 1)
        out[index, PREFERENTIAL_ATTACHMENT] = np.float64(outs) * ins
        out[index, ADAMIC_ADAR], out[index, RESOURCE_ALLOCATION] = adamic_adar, allocation


@kernel
def bipartite_indices(graph: Adjacency, pairs: np.ndarray, near: Profile, far: Profile, out: np.ndarray) -> None:
    """The same five where the ends can share no neighbor: x's neighbors are replaced by its two-step neighbors."""
    for index in range(len(pairs)):
        x, y = pairs[index, 0], pairs[index, 1]
        _begin_both(graph, near, far, x, y, BIPARTITE)
        advance(graph, near, BUDGET, BOTH, False)
        advance(graph, near, BUDGET, BOTH, False)
        advance(graph, far, BUDGET, BOTH, False)
        shared, adamic_adar, allocation = 0, 0.0, 0.0
        for place in range(ROOT + 1, reached(far)):
            if place_of(near, far.nodes[place]) != NOWHERE:
                size = degree(graph, far.nodes[place])
                shared, adamic_adar, allocation = shared + 1, adamic_adar + 1 / np.log(size), allocation + 1 / size
        union = reached(near) - near.ends[1] + degree_at(far, ROOT) - shared
        out[index, COMMON_NEIGHBORS], out[index, JACCARD] = shared, shared / max(union, 1)
        out[index, PREFERENTIAL_ATTACHMENT] = np.float64(degree_at(near, ROOT)) * degree_at(far, ROOT)
        out[index, ADAMIC_ADAR], out[index, RESOURCE_ALLOCATION] = adamic_adar, allocation


@step
def _begin_both(graph: Adjacency, near: Profile, far: Profile, x: int, y: int, kind: int) -> None:
    """A directed edge whose reverse exists leaves the two nodes adjacent."""
    linked = between(graph, np.int64(x), np.int64(y))
    skips = linked != 0 and (kind != DIRECTED or linked == OUT)
    begin(graph, near, np.int64(x), np.int64(y) if skips else -1)
    begin(graph, far, np.int64(y), np.int64(x) if skips else -1)


@kernel
def walk_index(
    graph: Adjacency, pairs: np.ndarray, kind: int, which: int, near: Profile, far: Profile, out: np.ndarray
) -> None:
    """Katz, rooted PageRank or SimRank, from walks that start at both ends and meet."""
    for index in range(len(pairs)):
        x, y = pairs[index, 0], pairs[index, 1]
        if kind == UNDIRECTED and key(graph, x) > key(graph, y):
            x, y = y, x
        if which == KATZ:  # walks follow directions, so the reverse edge cannot help, and is skipped too
            _begin_both(graph, near, far, x, y, UNDIRECTED)
        else:
            _begin_both(graph, near, far, x, y, kind)
        follow = which == KATZ and kind == DIRECTED
        for _ in range(KATZ_STEPS if which == KATZ else STEPS):
            advance(graph, near, BUDGET, OUT if follow else BOTH, which != KATZ)
            advance(graph, far, BUDGET, IN if follow else BOTH, which != KATZ)
        total = 0.0
        for there in range(ROOT, reached(far)):
            here = place_of(near, far.nodes[there])
            if here != NOWHERE:
                total += _meeting(near, far, here, there, kind, which)
        if which == PAGERANK:  # by reversibility, a meeting gives P(x to y) / degree(y) and P(y to x) / degree(x)
            total *= degree_at(far, ROOT) + (degree_at(near, ROOT) if kind == UNDIRECTED else 0)
        out[index] = total


@step
def _meeting(near: Profile, far: Profile, here: int, there: int, kind: int, which: int) -> float:
    """What the walks that meet at one node add to the index."""
    steps, size = near.state[STEPS_TAKEN], max(degree_at(far, there), 1)
    damping = KATZ_DAMPING if which == KATZ else PAGERANK_DAMPING if which == PAGERANK else np.sqrt(SIMRANK_DECAY)
    total, weight = 0.0, 1.0
    for length in range(1, 2 * steps + 1):
        weight *= damping
        # SimRank compares like with like: x with y, or x with y's neighbors where the ends play different parts.
        if which != SIMRANK or length % 2 == (kind != UNDIRECTED):
            total += weight * np.float64(near.mass[length // 2, here]) * far.mass[length - length // 2, there]
    if which == PAGERANK:
        return total * (1 - PAGERANK_DAMPING) / size
    # SimRank counts only first meetings; this is the first-order correction for walks that meet again.
    return total * (1 - SIMRANK_DECAY / size) if which == SIMRANK else total
