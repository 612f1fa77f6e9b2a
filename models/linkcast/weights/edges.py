"""The edges that a weight model learns from."""

import numpy as np

from linkcast.errors import TrainingError
from linkcast.graph.edge_list import EdgeList
from linkcast.learning.training import FEWEST_EDGES

VALIDATION_SHARE, MOST_VALIDATION = 0.1, 20_000


def weighted_rows(edges: EdgeList, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the edges that have a weight, shuffled, and those weights."""
    weights = np.empty(0) if edges.weights is None else edges.weights
    rows = np.flatnonzero(~np.isnan(weights))
    if len(rows) < FEWEST_EDGES:
        raise TrainingError(
            f"{len(rows)} of the graph's {len(edges):,} edges have a weight, and a weight model needs at least "
            f"{FEWEST_EDGES}. Import edges with weights: --weight names the column, and --repeats count makes a "
            "weight of the number of rows that a pair has."
        )
    np.random.default_rng(seed).shuffle(rows)
    return rows, weights[rows]


def held_out_count(count: int) -> int:
    """How many of this many shuffled edges to hold out. A small graph spares more, or its intervals would be luck."""
    return min(MOST_VALIDATION, max(int(count * VALIDATION_SHARE), min(count // 4, 300)))
