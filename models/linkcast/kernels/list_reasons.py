"""Which seeds did most for each item of a list, from the trail that the walk left."""

import numpy as np

from linkcast.kernels.cosines import cosines
from linkcast.kernels.features import FeatureArrays
from linkcast.kernels.jit import inline, kernel, step
from linkcast.kernels.list_walk import DIRECT, LIKED, NOWHERE, PEERS, SHARED_LONG, THROUGH_PEER, TRAIL, Walk, place_of
from linkcast.kernels.selection import keep_largest

SEEDS_COMPARED = 16  # by features, for an item that the walk did not reach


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
    features: FeatureArrays,
    walk: Walk,
    nodes: np.ndarray,
    rows: np.ndarray,
    shares: np.ndarray,
    credit: np.ndarray,
    amounts: np.ndarray,
    reasons: np.ndarray,
) -> None:
    """Fill int32[nodes, most] with each node's best seeds, and then -1.

    Zeroed float32[nodes, 2, seeds] gets what each seed gave each node: directly, and by a third step. The scratch is
    zeroed int32[places], which is left so, zeroed float32[peers, seeds] and float32[most + SEEDS_COMPARED].
    """
    _share_peers(walk, rows, shares)
    _credit_seeds(walk, nodes, rows, shares, credit)
    likeness = amounts[reasons.shape[1] :][: credit.shape[2]]
    for index in range(len(nodes)):
        node, best = nodes[index], reasons[index]
        best[:] = -1
        # Mutual friends come first, where there are any.
        if _best_seeds(walk, node, credit[index, 0], amounts, best):
            continue
        if _best_seeds(walk, node, credit[index, 1], amounts, best):
            continue
        for seed in range(len(likeness)):
            categories, words, vectors = cosines(features, node, walk.seeds[seed, 0])
            likeness[seed] = (categories + words + max(vectors, 0)) * walk.seed_weights[seed, LIKED]
        _best_seeds(walk, node, likeness, amounts, best)
