"""The short kernels behind the snapshot's methods and the stored vectors, against plain Python."""

from collections import Counter

import networkx as nx
import numpy as np
import pytest
from tests import graphs
from tests.library.kernels.test_pair_blocks import SIZE, random_edges

from linkcast.embeddings import harp
from linkcast.embeddings.projection import Projection
from linkcast.embeddings.table import Embeddings
from linkcast.embeddings.techniques import linked_nodes
from linkcast.graph.snapshot import Graph
from linkcast.kernels.moments import LATEST, link_moments
from linkcast.kernels.weight_scale import ASINH, LINEAR, LOG
from linkcast.learning.weight_scale import Scale
from linkcast.terms import Kind

ALL_PAIRS = np.array([(x, y) for x in range(SIZE) for y in range(SIZE) if x != y], np.int32)


@pytest.fixture
def graph(kind):
    return Graph.build(random_edges(kind))


def test_shared_neighbors_are_counted_whichever_way_they_are_linked(graph):
    plain = graphs.networkx_of(graph)
    expected = [len(nx.common_neighbors(plain, *pair)) for pair in ALL_PAIRS.tolist()]
    assert graph.shared_counts(ALL_PAIRS).tolist() == expected


def test_a_hub_is_searched_for_the_neighbors_of_a_small_node():
    graph = graphs.graph("undirected", [("hub", leaf) for leaf in range(200)] + [("x", 1), ("x", "other")])
    assert graph.shared_counts(graphs.pairs_of(graph, [("x", "hub"), ("hub", "x")])).tolist() == [1, 1]


def test_each_neighbor_is_drawn_equally_often_even_if_it_is_linked_both_ways():
    graph = graphs.graph("directed", ["ab", "ba", "ac", "da", "cd"])
    drawn = Counter(graph.random_neighbors(graph.find(["a"] * 6000), np.random.default_rng(0)).tolist())
    assert drawn == pytest.approx(dict.fromkeys(graph.find(list("bcd")).tolist(), 2000), rel=0.06)


def test_a_pairs_moment_is_the_time_of_its_own_edge(graph):
    edges = random_edges(graph.kind)
    times = dict(zip(map(tuple, edges.pairs.tolist()), edges.times.view(np.int64).tolist(), strict=True))
    if graph.kind is Kind.UNDIRECTED:
        times |= {pair[::-1]: time for pair, time in times.items()}
    moments = np.empty(len(ALL_PAIRS), np.int64)
    link_moments(graph.adjacency, ALL_PAIRS, moments)
    assert moments.tolist() == [times.get(tuple(pair), LATEST) for pair in ALL_PAIRS.tolist()]


def test_an_end_has_its_own_vector_or_the_mean_of_its_other_neighbors(graph):
    stored, plain = np.arange(0, SIZE, 3), graphs.networkx_of(graph)
    vectors = np.random.default_rng(0).normal(size=(SIZE, 4))
    table = Embeddings.of_nodes(graph, stored, {"part": vectors[stored]})

    def expected(node, other):
        if node in stored:
            return [*vectors[node], 1]
        around = [neighbor for neighbor in plain[node] if neighbor in stored and neighbor != other]
        return [*vectors[around].sum(0) / max(len(around), 1), 0]

    both_ends = [[expected(x, y), expected(y, x)] for x, y in ALL_PAIRS.tolist()]
    np.testing.assert_allclose(table.of_pairs(graph, ALL_PAIRS), both_ends, atol=1e-6)
    rows = [node // 3 if node in stored else -1 for node in range(SIZE)]
    assert table.rows(graph.keys(np.arange(SIZE))).tolist() == rows


def test_a_projection_multiplies_terms_weighted_by_rarity_and_vectors():
    edges = random_edges(Kind.UNDIRECTED)
    graph, rng, nodes = Graph.build(edges), np.random.default_rng(0), np.arange(SIZE)
    blank = Projection.blank(graph, 5, vector_length=3)
    names = ("of_terms", "offset", "of_vectors")
    linear = blank.filled(**{name: rng.normal(size=getattr(blank, name).shape) for name in names})

    def weighted(terms_of_nodes, alphabet):
        held = np.array([[term in own for term in alphabet] for own in terms_of_nodes])
        values = held * np.log((1 + SIZE) / held.sum(0))
        return values / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-12)

    categories, labels = (edges.nodes[column].to_pylist() for column in ("categories", "label"))
    plain = np.hstack([weighted(categories, "abcdef"), weighted(labels, "uvwxyz")])
    own_vectors = np.array(edges.nodes["vector"].to_pylist())
    terms, vectors = linear.inputs(graph, nodes)
    np.testing.assert_allclose((terms @ terms.T).toarray(), plain @ plain.T, atol=1e-5)  # in any order of the terms
    np.testing.assert_allclose(vectors, own_vectors / np.linalg.norm(own_vectors, axis=1, keepdims=True), atol=1e-6)
    expected = terms @ linear.of_terms + linear.offset + vectors @ linear.of_vectors.T
    np.testing.assert_allclose(linear.of_nodes(graph, nodes), expected, atol=1e-5)


@pytest.mark.parametrize(
    ("curve", "plain"), [(LINEAR, lambda w: w / 2), (LOG, np.log), (ASINH, lambda w: np.arcsinh(w / 2))]
)
def test_a_weight_is_clipped_curved_and_standardized(curve, plain):
    scale = Scale(float(curve), unit=2.0, center=0.5, spread=3.0, lowest=1.0, highest=50.0)
    weights = np.array([-4, 1, 7, 50, 900.0])
    assert scale.forward(weights) == pytest.approx((plain(weights.clip(1, 50)) - 0.5) / 3)


def test_coarsening_pairs_the_leaves_of_each_hub_and_then_any_linked_nodes():
    graph = graphs.graph("undirected", nx.barabasi_albert_graph(80, 1, seed=0).edges)
    nodes = linked_nodes(graph)
    rows = {node: graph.neighbors(node).tolist() for node in nodes.tolist()}
    hubs_first, parents = sorted(rows, key=lambda node: -len(rows[node])), {}
    for hub in (node for node in hubs_first if len(rows[node]) > 2):
        leaves = [node for node in rows[hub] if len(rows[node]) <= 2 and node not in parents]
        for first, second in zip(leaves[::2], leaves[1::2], strict=False):
            parents[first] = parents[second] = first
    for node in reversed(hubs_first):
        if node not in parents:
            parents[node] = parents[next((other for other in rows[node] if other not in parents), node)] = node
    assert dict(enumerate(harp.coarsen(graph, nodes)[1].tolist())) == parents
