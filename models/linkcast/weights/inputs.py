"""What Model S reads about a pair, the same in training and in serving."""

import numpy as np

from linkcast.embeddings import factors
from linkcast.embeddings.projection import Projection
from linkcast.embeddings.table import Embeddings
from linkcast.graph.snapshot import Graph, as_pairs
from linkcast.kernels.factors import BLOCK
from linkcast.kernels.weight_inputs import COLUMNS, SAMPLE, describe_pairs
from linkcast.learning.weight_scale import Scale
from linkcast.terms import Kind
from linkcast.weights.traits import trait_inputs


def pair_inputs(
    graph: Graph, table: Embeddings, scale: Scale, pairs: np.ndarray, effects: Projection | None = None
) -> np.ndarray:
    """float32[n, 2, inputs]: each end's neighborhood and traits if those are read, its embedding, and 1 if it has one.

    The factors themselves are no input, since each fit turns them differently.
    """
    pairs = as_pairs(pairs)
    vectors = table.of_pairs(graph, pairs)
    if factors.PART not in table.parts:
        return vectors
    columns = table.parts[factors.PART]
    described = np.zeros((len(pairs), 2, 2 if graph.kind is Kind.DIRECTED else 1, COLUMNS), np.float32)
    scratch = np.empty((SAMPLE, 2, 3), np.int64), np.empty(SAMPLE), np.empty((2, SAMPLE, 4))
    undirected = graph.kind is Kind.UNDIRECTED
    describe_pairs(
        graph.adjacency, undirected, table.lookup, columns.start, np.array(scale), pairs, vectors, *scratch, described
    )
    flat = described.reshape(len(pairs), 2, described.shape[2] * COLUMNS)
    traits = [trait_inputs(graph, table, scale, effects, pairs)] if effects else []
    return np.concatenate([flat, *traits, vectors[..., : columns.start], vectors[..., columns.stop :]], 2)


def fitted_weights(graph: Graph, table: Embeddings, pairs: np.ndarray) -> np.ndarray:
    """The scaled weights that the factors alone predict."""
    ends = table.of_pairs(graph, as_pairs(pairs))[..., table.parts[factors.PART]]
    leaving, entering = ends[:, 0, :BLOCK], ends[:, 1, BLOCK:]
    return leaving[:, 0] + entering[:, 0] + (leaving[:, 1:] * entering[:, 1:]).sum(1)
