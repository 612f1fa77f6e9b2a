"""Biases and low-rank factors fitted to the weights; kernels/factors.py gives the layout."""

from functools import partial

import numpy as np

from linkcast.embeddings.table import Embeddings
from linkcast.graph.snapshot import Graph
from linkcast.kernels.factors import BLOCK, DIRECTIONS, MOST_FITTED, list_weights, solve_blocks
from linkcast.learning.weight_scale import Scale
from linkcast.threads import map_chunks

PART = "factors"
ROUNDS, CHUNK = 8, 16_384
INITIAL_SPREAD = 0.1


def initial_factors(count: int, seed: int) -> np.ndarray:
    """Random, since all zeros is a fixed point."""
    factors = INITIAL_SPREAD * np.random.default_rng(seed).standard_normal((count, 2 * BLOCK), np.float32)
    factors[:, ::BLOCK] = 0
    return factors


def fit_factors(graph: Graph, table: Embeddings, nodes: np.ndarray, scale: Scale, ridge: float) -> None:
    """Refit the factors of these nodes in place, holding the rest of the table fixed."""
    rows, room = table.rows(graph.keys(nodes)), int(np.minimum(graph.degrees(nodes), MOST_FITTED).sum())
    edges = []
    for direction in DIRECTIONS:
        edges.append((np.empty(len(nodes) + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.float32)))
        list_weights(graph.adjacency, table.lookup, np.array(scale), nodes, direction, *edges[-1])
    blocks = [np.ascontiguousarray(half) for half in np.hsplit(table.part(PART), 2)]

    def solve(way: int, indices: np.ndarray) -> np.ndarray:
        scratch = (np.empty((count, BLOCK), np.float32) for count in (MOST_FITTED, BLOCK, 1))
        solve_blocks(indices, rows, *edges[way], blocks[1 - way], ridge, *scratch, blocks[way])
        return indices

    for _ in range(ROUNDS):
        for way in range(2):
            map_chunks(partial(solve, way), np.arange(len(nodes)), CHUNK)
    table.part(PART)[rows] = np.hstack([half[rows] for half in blocks])
