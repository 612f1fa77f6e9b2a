"""What the nodes' features say of a weight, so that a node with no links is known by its kind."""

import numpy as np
from scipy import sparse

from linkcast.embeddings import factors
from linkcast.embeddings.projection import MOST_FITTED, Projection
from linkcast.embeddings.table import Embeddings
from linkcast.graph.snapshot import Graph
from linkcast.kernels.cosines import COSINES
from linkcast.kernels.factors import BIAS_RIDGE, BLOCK
from linkcast.kernels.weight_traits import COLUMNS, describe_traits
from linkcast.learning.weight_scale import Scale
from linkcast.terms import Kind

PENALTY = 3.0


def fit_effects(graph: Graph, table: Embeddings, order: np.ndarray) -> Projection:
    """A ridge regression of each node's two biases on its features, over the nodes that have a row in the table.

    `order` is the graph's key order. A bias was shrunk by how few links it rests on, which is undone here.
    """
    from sklearn.linear_model import Ridge

    effects = Projection.blank(graph, 2, max(graph.features.vector_lengths.values()))
    of_terms, of_vectors = effects.of_terms.copy(), effects.of_vectors.copy()
    rows = table.rows(graph.keys(order))
    for way, counts in enumerate((graph.out_degrees(order), graph.in_degrees(order))):
        fitted = np.flatnonzero((rows >= 0) & (counts > 0))[:MOST_FITTED]
        if not len(fitted):
            continue
        trust = counts[fitted] / (counts[fitted] + BIAS_RIDGE)
        levels = table.part(factors.PART)[rows[fitted], way * BLOCK] / trust
        inputs = sparse.hstack(effects.inputs(graph, order[fitted]), "csr", np.float64)
        slopes = Ridge(PENALTY, solver="lsqr").fit(inputs, levels, trust).coef_
        of_terms[:, way], of_vectors[way] = np.split(slopes, [len(of_terms)])
    return effects.filled(of_terms=of_terms, of_vectors=of_vectors)


def trait_inputs(graph: Graph, table: Embeddings, scale: Scale, effects: Projection, pairs: np.ndarray) -> np.ndarray:
    """float32[n, 2, COLUMNS]: each end's effects, the pair's cosines, and the end's leaning by each of those."""
    first, bias_share = table.parts[factors.PART].start, 1.0 if graph.kind is Kind.BIPARTITE else 0.5
    sums, traits = np.empty((COSINES, 2)), np.zeros((len(pairs), 2, COLUMNS), np.float32)
    sources = graph.adjacency, graph.features.arrays, effects.map(graph), table.lookup
    describe_traits(*sources, first, bias_share, np.array(scale), pairs, sums, traits)
    return traits
