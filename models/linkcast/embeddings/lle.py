"""Locally linear embedding (Roweis and Saul, 2000) of the adjacency matrix's rows, which stay sparse throughout."""

import warnings

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import lobpcg

from linkcast.embeddings.config import EmbeddingConfig
from linkcast.errors import TrainingError
from linkcast.graph.snapshot import Graph
from linkcast.learning.model import Run

NEIGHBORS, RIDGE = 10, 1e-3
MOST_NODES = 50_000  # finding each row's nearest takes time in the square of this
MOST_CELLS, MOST_DENSE, ITERATIONS = 1 << 22, 1500, 200
NODES_A_DIMENSION = 6  # lobpcg needs more than five


def embed(graph: Graph, nodes: np.ndarray, config: EmbeddingConfig, run: Run) -> np.ndarray:
    if len(nodes) > MOST_NODES:
        raise TrainingError(
            f"LLE compares every node with every other, and takes at most {MOST_NODES:,}; this graph has "
            f"{len(nodes):,} with links. Choose another embedding, such as model-r."
        )
    count, ranks = len(nodes), np.zeros(graph.size, np.int64)
    ranks[nodes] = np.arange(count)
    ends = ranks[graph.edge_list().pairs].T
    rows = sp.csr_array((np.ones(ends.shape[1]), tuple(ends)), (count, count))
    misfit = sp.eye_array(count) - reconstruction((rows + rows.T).sign(), run)
    cost, wanted = (misfit.T @ misfit).tocsr(), min(config.dimensions, count - 1)

    # The constant vector costs nothing and says nothing, so both solvers set it aside.
    if count <= max(MOST_DENSE, NODES_A_DIMENSION * wanted):
        vectors = np.linalg.eigh(cost.toarray() + cost.trace() / count)[1][:, :wanted]
    else:
        start = np.random.default_rng(run.seed).standard_normal((count, wanted))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # that it stopped at ITERATIONS, as it is meant to
            scaling = sp.diags_array(1 / cost.diagonal())
            _, vectors = lobpcg(cost, start, M=scaling, Y=np.ones((count, 1)), largest=False, maxiter=ITERATIONS)
    return np.pad(vectors * count**0.5, ((0, 0), (0, config.dimensions - wanted))).astype(np.float32)


def reconstruction(rows: sp.csr_array, run: Run) -> sp.csr_array:
    """For each row, the shares of its nearest rows, summing to 1, that best add up to it."""
    count = rows.shape[0]
    k, norms = min(NEIGHBORS, count - 1), rows.multiply(rows).sum(1)
    nearest = np.empty((count, k), np.int64)
    for chunk in np.array_split(np.arange(count), -(-count * count // MOST_CELLS)):
        distances = norms[chunk, None] + norms - 2 * (rows[chunk] @ rows.T).toarray()
        distances[np.arange(len(chunk)), chunk] = np.inf
        nearest[chunk] = distances.argpartition(k - 1)[:, :k]
        run.progress("Finding similar rows", int(chunk[-1]) + 1, count)
    offsets = [rows[nearest[:, place]] - rows for place in range(k)]
    gram = np.empty((count, k, k))
    for first, second in zip(*np.triu_indices(k), strict=True):
        gram[:, first, second] = gram[:, second, first] = offsets[first].multiply(offsets[second]).sum(1)
    gram += np.eye(k) * RIDGE * np.maximum(gram.trace(axis1=1, axis2=2), 1)[:, None, None]
    shares = np.linalg.solve(gram, np.ones((count, k, 1)))[..., 0]
    shares /= shares.sum(1, keepdims=True)
    return sp.csr_array((shares.ravel(), nearest.ravel(), np.arange(0, count * k + 1, k)), (count, count))
