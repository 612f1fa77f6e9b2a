"""Reading learned item vectors: more candidates for a context, and inputs for the ranker."""

import numpy as np

from linkcast.embeddings.table import Embeddings
from linkcast.kernels.list_walk import NOMINATED
from linkcast.kernels.nearest import largest_products
from linkcast.lists.retrieval import Found
from linkcast.terms import Side

NOMINEES = 96
VIEWS = 3  # of a context: as the vectors were trained to read it, its last link, and the plain sum of its last few


def nominate(found: Found, embeddings: Embeddings, place_weights: np.ndarray) -> None:
    """Work out the context's vectors, and offer the items that lie nearest."""
    graph = found.context.graph
    views = found.learned_views = np.zeros((VIEWS, embeddings.vectors.shape[1]), np.float32)
    if found.context.wants_sources:
        return
    rows = embeddings.rows(graph.keys(found.seeds[: len(place_weights)]))
    if not (rows >= 0).any():
        return
    pulls = np.minimum(1 + found.walk.seed_likings[: len(rows)], 1) * (rows >= 0)
    vectors = embeddings.vectors[rows, :-1] * pulls[:, None]
    views[0, :-1] = (vectors * place_weights[: len(rows)]).sum(0)
    views[1, :-1], views[2, :-1] = vectors[0], vectors.sum(0)
    views /= np.sqrt(np.square(views).sum(1, keepdims=True) + 1e-12)
    views[0, -1] = 1  # the items' biases count here alone
    best, products = nearest(embeddings, views[0])
    nodes = embeddings.nodes(graph, best, Side.TARGET)
    found.learned_floor = products[-1]
    found.offer(nodes[nodes >= 0], 1 / np.sqrt(1 + np.flatnonzero(nodes >= 0)), NOMINATED)


def nearest(embeddings: Embeddings, vector: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows whose products with a vector are largest, and those products."""
    rows, products = np.empty(NOMINEES, np.int32), np.empty(NOMINEES, np.float32)
    count = largest_products(embeddings.vectors, vector, rows, products)
    return rows[:count], products[:count]


def inputs(found: Found, embeddings: Embeddings, nodes: np.ndarray) -> np.ndarray:
    """Three likenesses and the first against the nominees', all 0 for an item that has no vector yet."""
    assert found.learned_views is not None
    rows = embeddings.rows(found.context.graph.keys(nodes))
    if not len(embeddings):
        return np.zeros((len(nodes), VIEWS + 1), np.float32)
    views = found.learned_views[[*range(VIEWS), 0]]
    products = embeddings.vectors.take(rows, 0) @ views.T
    products[:, -1] -= found.learned_floor
    return np.exp(4 * products) * ((rows >= 0) & views.any())[:, None]
