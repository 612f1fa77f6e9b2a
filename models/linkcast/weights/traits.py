"""What the nodes' features say of a weight, so that a node with no links is known by its kind."""

import numpy as np
from scipy import sparse

from linkcast.embeddings import factors
from linkcast.embeddings.projection import MOST_FITTED, Projection
from linkcast.embeddings.table import Embeddings
from linkcast.graph.snapshot import Graph, as_nodes, as_pairs
from linkcast.kernels.factors import BIAS_RIDGE, BLOCK
from linkcast.kernels.list_kin import pair_cosines
from linkcast.learning.weight_scale import Scale
from linkcast.terms import Kind

COMPARED = 32  # of an end's newest neighbors, with the other end
PENALTY, PRIOR_MASS = 3.0, 0.5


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
    """float32[n, 2, 13]: each end's two effects, the pair's three cosines, and the end's leaning by each of those.

    The effects come twice: whole, and as far as the end's own links are too few to settle its bias.
    """
    own = effects.of_nodes(graph, pairs)
    others = graph.degrees(pairs) - (graph.edges_between(pairs)[0] | graph.edges_between(pairs[:, ::-1])[0])[:, None]
    unsettled = own * (BIAS_RIDGE / (BIAS_RIDGE + others))[..., None]
    alike = _cosines(graph, pairs)[:, None].repeat(2, 1)
    partners, leanings = pairs[:, ::-1], np.zeros((len(pairs), 2, 6))
    described = _cosines(graph, partners.repeat(2)).any(1).reshape(-1, 2)  # a node with features is like itself
    leanings[described] = _leanings(graph, table, scale, as_nodes(pairs[described]), partners[described])
    return np.concatenate([own, unsettled, alike, leanings], 2, dtype=np.float32)


def _leanings(graph: Graph, table: Embeddings, scale: Scale, nodes: np.ndarray, partners: np.ndarray) -> np.ndarray:
    """How much more than usual each node gives to neighbors like its partner, and how many such it has."""
    others, weights = graph.sampled_neighbors(nodes, COMPARED + 1), graph.sampled_weights(nodes, COMPARED + 1)
    owners = np.repeat(np.arange(len(nodes)), np.minimum(graph.degrees(nodes), COMPARED + 1))
    read = np.flatnonzero(others != partners[owners])
    read = read[np.arange(len(read)) - owners[read].searchsorted(owners[read]) < COMPARED]
    read = read[~np.isnan(weights[read])]
    others, owners, rows = others[read], owners[read], table.rows(graph.keys(others[read]))

    residuals, stored = scale.forward(weights[read]), rows >= 0
    biases = table.part(factors.PART)[:, ::BLOCK][rows[stored]].sum(1)
    residuals[stored] -= biases if graph.kind is Kind.BIPARTITE else biases / 2

    def sums(values: np.ndarray) -> np.ndarray:
        return np.bincount(owners, values, len(nodes))

    residuals -= (sums(residuals) / np.maximum(np.bincount(owners, minlength=len(nodes)), 1))[owners]
    columns = []
    for cosines in _cosines(graph, np.column_stack([others, partners[owners]])).T:
        likeness = cosines * np.maximum(cosines, 0)
        mass = sums(likeness)
        columns += [sums(likeness * residuals) / (mass + PRIOR_MASS), np.log1p(mass)]
    return np.column_stack(columns)


def _cosines(graph: Graph, pairs: np.ndarray) -> np.ndarray:
    """Of the categories, the words and the vectors."""
    cosines = np.zeros((pairs.size // 2, 3), np.float32)
    pair_cosines(graph.features.arrays, as_pairs(pairs), cosines)
    return cosines
