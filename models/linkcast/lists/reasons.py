"""Which of a context's own links did most for each item."""

import numpy as np

from linkcast.kernels import list_walk as walk
from linkcast.kernels.list_reasons import SEEDS_COMPARED, find_reasons
from linkcast.kernels.scratch import scratch
from linkcast.lists.retrieval import Found

MOST_REASONS = 3


def reasons(found: Found, nodes: np.ndarray) -> np.ndarray:
    """int32[nodes, MOST_REASONS]: the seeds that most of each node's walks came through, and then -1."""
    _, seeds, peers, _ = found.walk.counts.tolist()
    shares, credit = np.zeros((peers, seeds), np.float32), np.zeros((len(nodes), 2, seeds), np.float32)
    amounts, best = np.empty(MOST_REASONS + SEEDS_COMPARED, np.float32), np.empty((len(nodes), MOST_REASONS), np.int32)
    features, rows = found.context.graph.features.arrays, scratch(_place_rows, walk.MOST_PLACES)
    find_reasons(features, found.walk, nodes, rows, shares, credit, amounts, best)
    return best


def _place_rows(size: int) -> np.ndarray:
    return np.zeros(size, np.int32)
