"""Which of a context's own links did most for each item."""

import numpy as np

from linkcast.kernels import list_walk as walk
from linkcast.kernels.list_reasons import find_reasons
from linkcast.kernels.scratch import scratch
from linkcast.lists.retrieval import Found

MOST_REASONS = 3


def reasons(found: Found, nodes: np.ndarray) -> np.ndarray:
    """int32[nodes, MOST_REASONS]: the seeds that most of each node's walks came through, and then -1."""
    _, seeds, peers, _ = found.walk.counts.tolist()
    shares, credit = np.zeros((peers, seeds), np.float32), np.zeros((len(nodes), 2, seeds), np.float32)
    work, best = np.empty((3, seeds + MOST_REASONS), np.float32), np.empty((len(nodes), MOST_REASONS), np.int32)
    graph, rows = found.context.graph, scratch(_place_rows, walk.MOST_PLACES)
    sources = graph.adjacency, graph.features.arrays, found.walk
    find_reasons(*sources, graph.edge_count, found.rising, nodes, rows, shares, credit, work, best)
    return best


def _place_rows(size: int) -> np.ndarray:
    return np.zeros(size, np.int32)
