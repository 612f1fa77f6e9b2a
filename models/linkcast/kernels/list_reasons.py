"""Which seeds did most for each item of a list, from the trail that the walk left."""

import numpy as np

from linkcast.kernels.adjacency import Adjacency, degree
from linkcast.kernels.cosines import cosines
from linkcast.kernels.features import FeatureArrays
from linkcast.kernels.jit import inline, kernel, step
from linkcast.kernels.list_walk import (
    DIRECT,
    LIKED,
    NEARBY,
    NOWHERE,
    PEERS,
    RISING,
    SHARED_LONG,
    THROUGH_PEER,
    TRAIL,
    Walk,
    place_of,
)
from linkcast.kernels.selection import keep_largest

SEEDS_COMPARED, LEAST_COSINE = 16, 0.2  # by features, for an item that the walk does not explain
LEAST_LIFT = 2  # every walk reaches the popular, so a seed must lead to an item so many times as often as expected


@step
def _share_peers(walk: Walk, rows: np.ndarray, shares: np.ndarray) -> None:
    """Each seed's share in making each peer one."""
    for peer in range(walk.counts[PEERS]):
        rows[walk.peers[peer]] = peer + 1
    for at in range(np.uint64(walk.counts[TRAIL])):
        kind, origin, place = walk.trail[at, 0], walk.trail[at, 1], np.uint32(walk.trail[at, 2])
        if kind != DIRECT:  # the second step comes first
            break
        if rows[place]:
            shares[rows[place] - 1, origin] += walk.trail_amounts[at] / max(walk.sums[place, SHARED_LONG], 1e-20)
    for peer in range(walk.counts[PEERS]):
        rows[walk.peers[peer]] = 0


@step
def _credit_seeds(walk: Walk, nodes: np.ndarray, rows: np.ndarray, shares: np.ndarray, credit: np.ndarray) -> None:
    for index in range(len(nodes)):
        rows[place_of(walk, nodes[index])] = index + 1
    rows[NOWHERE] = 0
    for at in range(np.uint64(walk.counts[TRAIL])):
        index = rows[np.uint32(walk.trail[at, 2])] - 1
        if index < 0:
            continue
        kind, origin = walk.trail[at, 0], walk.trail[at, 1]
        if kind == THROUGH_PEER:
            given, amount, of_peer = credit[index, 1], walk.trail_amounts[at], shares[origin]
            for seed in range(np.uint64(len(given))):
                given[seed] += amount * of_peer[seed]
        else:
            credit[index, kind, origin] += walk.trail_amounts[at]
    for node in nodes:
        rows[place_of(walk, node)] = 0


@step
def _total_credit(walk: Walk, shares: np.ndarray, totals: np.ndarray) -> None:
    """What each seed gave to all nodes by a third step. The trail holds a run for each seed or peer."""
    totals[:], run, end = 0, np.float32(0), walk.counts[TRAIL]
    for at in range(end):
        kind, origin = walk.trail[at, 0], walk.trail[at, 1]
        run += walk.trail_amounts[at]
        if at + 1 < end and walk.trail[at + 1, 0] == kind and walk.trail[at + 1, 1] == origin:
            continue
        if kind == NEARBY:
            totals[origin] += run
        for seed in range(len(totals) if kind == THROUGH_PEER else 0):
            totals[seed] += run * shares[origin, seed]
        run = np.float32(0)


@inline
def _best_seeds(walk: Walk, node: int, credit: np.ndarray, amounts: np.ndarray, reasons: np.ndarray) -> int:
    """A link that is disliked is no reason."""
    count = 0
    for seed in range(len(credit)):
        if credit[seed] > 0 and walk.seed_likings[seed] >= 0 and walk.seeds[seed, 0] != node:
            count = keep_largest(amounts, reasons, count, len(reasons), credit[seed], walk.seeds[seed, 0])
    return count


@kernel
def find_reasons(
    graph: Adjacency,
    features: FeatureArrays,
    walk: Walk,
    links: int,
    rising: int,
    nodes: np.ndarray,
    rows: np.ndarray,
    shares: np.ndarray,
    credit: np.ndarray,
    work: np.ndarray,
    reasons: np.ndarray,
) -> None:
    """Fill int32[nodes, most] with each node's best seeds, and then -1.

    A node is expected at its share of the graph's `links` or, if that is more, of the `rising` nodes that were offered.
    Zeroed float32[nodes, 2, seeds] gets what each seed gave each node: directly, and by a third step. The scratch is
    zeroed int32[places], which is left so, zeroed float32[peers, seeds] and float32[3, at least seeds and most].
    """
    seeds = credit.shape[2]
    amounts, totals, telling = work[0], work[1, :seeds], work[2, :seeds]
    _share_peers(walk, rows, shares)
    _credit_seeds(walk, nodes, rows, shares, credit)
    _total_credit(walk, shares, totals)
    for index in range(len(nodes)):
        node, best = nodes[index], reasons[index]
        best[:] = -1
        if _best_seeds(walk, node, credit[index, 0], amounts, best):  # mutual friends, where there are any
            continue

        lately = walk.sums[place_of(walk, node), RISING] / rising if rising else 0.0
        least_share = LEAST_LIFT * max(degree(graph, node) / max(links, 1), lately)
        for seed in range(seeds):
            given = credit[index, 1, seed]
            telling[seed] = given if given >= least_share * totals[seed] else 0
        if _best_seeds(walk, node, telling, amounts, best):
            continue

        likeness = telling[:SEEDS_COMPARED]
        for seed in range(len(likeness)):
            categories, words, vectors = cosines(features, node, walk.seeds[seed, 0])
            cosine = categories + words + max(vectors, 0)
            likeness[seed] = cosine * walk.seed_weights[seed, LIKED] if cosine >= LEAST_COSINE else 0
        _best_seeds(walk, node, likeness, amounts, best)
