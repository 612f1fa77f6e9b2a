"""What features say of a weight, against sums over each end's list of edges."""

import numpy as np
import pytest
from hypothesis import given
from tests import events

from linkcast.embeddings import factors
from linkcast.embeddings.projection import Projection
from linkcast.embeddings.table import Embeddings
from linkcast.graph.snapshot import as_pairs
from linkcast.kernels.cosines import pair_cosines
from linkcast.kernels.factors import BIAS_RIDGE, BLOCK
from linkcast.learning.weight_scale import Scale
from linkcast.terms import Kind, target_side
from linkcast.weights.traits import trait_inputs

SCALE = Scale.fit(np.array([1.0, 3.0, 5.0]))


def cosines(graph, node, other):
    out = np.empty((1, 3), np.float32)
    pair_cosines(graph.features.arrays, as_pairs([node, other]), out)
    return out[0]


def plain_leanings(graph, biases, node, partner):
    others, weights = graph.neighbors(node), graph.sampled_weights(np.array([node]), 100)
    kept = (others != partner) & ~np.isnan(weights)
    if not kept.any():
        return np.zeros(6)
    residuals = SCALE.forward(weights[kept]) - biases[others[kept]]
    likeness = np.array([cosines(graph, other, partner).clip(0) ** 2 for other in others[kept]])
    leanings = (residuals - residuals.mean()) @ likeness / (likeness.sum(0) + 0.5)
    return np.column_stack([leanings, np.log1p(likeness.sum(0))]).ravel()


@given(edges=events.random_events())
def test_the_traits_equal_plain_ones(kind, edges):
    graph = events.graph_of(kind, [*events.described(kind, 7), events.SetEdge("0", "9", time=1), *edges])
    rng, nodes = np.random.default_rng(0), np.arange(graph.size, dtype=np.int32)
    vectors = rng.normal(size=(graph.size, 2 * BLOCK))
    table = Embeddings.of_nodes(graph, nodes, {factors.PART: vectors})
    biases = vectors[:, ::BLOCK].sum(1) / (1 if kind is Kind.BIPARTITE else 2)
    effects = Projection.blank(graph, 2, 3).filled(of_vectors=rng.normal(size=(2, 3)))
    targets = graph.find(["1", "2", "9"], target_side(kind))
    pairs = as_pairs([(graph.find(["0"])[0], target) for target in targets])
    for pair, traits in zip(pairs, trait_inputs(graph, table, SCALE, effects, pairs), strict=True):
        for (node, partner), found in zip((pair, pair[::-1]), traits, strict=True):
            own, others = effects.of_nodes(graph, np.array(node)), np.count_nonzero(graph.neighbors(node) != partner)
            unsettled, leanings = own * BIAS_RIDGE / (BIAS_RIDGE + others), plain_leanings(graph, biases, node, partner)
            assert found == pytest.approx([*own, *unsettled, *cosines(graph, node, partner), *leanings], abs=1e-4)
