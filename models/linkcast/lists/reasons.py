"""Which of a context's own links did most for each item."""

import numpy as np

from linkcast.graph.snapshot import as_nodes
from linkcast.kernels import list_walk as walk
from linkcast.kernels.list_kin import pair_cosines
from linkcast.lists.retrieval import Found

MOST_REASONS = 3
SEEDS_COMPARED = 16  # by features, for an item that the walk did not reach


def reasons(found: Found, nodes: np.ndarray) -> list[np.ndarray]:
    """For each node, the seeds that most of its walks came through. A link that is disliked is no reason."""
    seeds, state, nodes = found.seeds, found.walk, as_nodes(nodes)
    credit = np.zeros((len(nodes), 2, len(seeds)), np.float32)
    rows, shares = np.zeros(len(state.nodes), np.int32), np.zeros((state.counts[walk.PEERS], len(seeds)), np.float32)
    walk.credit_seeds(state, nodes, rows, shares, credit)
    credit *= state.seed_likings[: len(seeds)] >= 0
    credit *= (seeds != nodes[:, None])[:, None]
    direct, indirect = credit[:, 0], credit[:, 1]
    credit = np.where(direct.any(1, keepdims=True), direct, indirect)  # mutual friends, where there are any
    if len(unreached := np.flatnonzero(~credit.any(1))) and len(seeds):
        credit[unreached, :SEEDS_COMPARED] = _by_features(found, nodes[unreached], seeds[:SEEDS_COMPARED])
    order = np.argsort(-credit, axis=1, kind="stable")[:, :MOST_REASONS]
    return [seeds[best[amounts[best] > 0]] for best, amounts in zip(order, credit, strict=True)]


def _by_features(found: Found, nodes: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    pairs = np.column_stack([np.repeat(nodes, len(seeds)), np.tile(seeds, len(nodes))])
    cosines = np.zeros((len(pairs), 3), np.float32)
    pair_cosines(found.context.graph.features.arrays, pairs, cosines)
    likeness = cosines.clip(0).sum(1) * (pairs[:, 0] != pairs[:, 1])
    return likeness.reshape(len(nodes), len(seeds)) * found.walk.seed_weights[: len(seeds), walk.LIKED]
