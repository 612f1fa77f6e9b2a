from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests import graphs

from linkcast.graph.changes import DeleteEdge, SetEdge
from linkcast.graph.edge_list import NO_ARRIVAL
from linkcast.graph.overlay import apply
from linkcast.kernels import walks
from linkcast.kernels.profiles import scratch_profiles
from linkcast.links.config import STRUCTURE_ALONE
from linkcast.links.inputs import Reader

UNBOUNDED = replace(STRUCTURE_ALONE, budgets=(9999,) * 4)
TIGHT = replace(STRUCTURE_ALONE, budgets=(4, 9, 7, 5), nodes_per_hop=3)


def inputs_of(graph, rows, config):
    return Reader(config, graph.kind).read(graph, graphs.pairs_of(graph, rows))


def assert_same(first, second):
    np.testing.assert_array_equal(first.features, second.features)
    for ours, theirs in zip(first.subgraphs[:5], second.subgraphs[:5], strict=True):
        np.testing.assert_array_equal(ours, theirs)


def profile(adjacency, root):
    """The probabilities after each step, of walks that never return to the root."""
    step = adjacency / np.maximum(adjacency.sum(1, keepdims=True), 1)
    step[:, root] = 0
    return np.array([np.linalg.matrix_power(step, length)[root] for length in range(1, walks.STEPS + 1)])


@given(rows=graphs.random_rows())
def test_features_match_dense_matrices(rows):
    graph = graphs.graph("directed", rows)
    x, y = graphs.pairs_of(graph, rows)[0]
    arcs = nx.to_numpy_array(graphs.networkx_of(graph, directed=True))
    reverse = arcs[y, x]
    arcs[x, y] = arcs[y, x] = 0
    links = np.maximum(arcs, arcs.T)
    degrees, squared = links.sum(1), links @ links
    inverse, others = 1 / np.maximum(degrees, 1), ~np.isin(np.arange(graph.size), [x, y])
    features = inputs_of(graph, rows[:1], UNBOUNDED).features[0]
    *ends, pair, directed = np.split(features, np.cumsum([walks.END_FEATURES] * 2 + [walks.PAIR_FEATURES]))

    for end, node, other, view in zip(ends, (x, y), (y, x), (0, walks.VIEW_FEATURES), strict=True):
        mass = profile(links, node)
        assert end[walks.DEGREE] == degrees[node]
        assert end[walks.OUT_DEGREE] == arcs[node].sum() + reverse * (node == y)
        assert end[walks.IN_DEGREE] == arcs[:, node].sum() + reverse * (node == x)
        assert end[walks.TRIANGLES] == (squared @ links)[node, node]
        assert end[walks.NEIGHBOR_DEGREES] == pytest.approx(mass[0] @ degrees, rel=1e-5)
        assert end[walks.KEPT :][: walks.STEPS] == pytest.approx(mass.sum(1), rel=1e-5)
        assert end[walks.NORM :][: walks.STEPS] == pytest.approx(mass**2 @ inverse, rel=1e-5)
        seen = pair[walks.VIEWS + view :]
        assert seen[walks.PATHS] == (squared @ links)[x, y]
        assert seen[walks.PATH_PROBABILITY] == pytest.approx((links[x] * inverse) @ links @ (links[y] * inverse), 1e-5)
        assert seen[walks.ARRIVAL :][: walks.STEPS - 1] == pytest.approx(mass[1:, other], rel=1e-5)
    assert pair[walks.SHARED] == squared[x, y]
    assert pair[walks.ALLOCATION] == pytest.approx((links[x] * links[y]) @ inverse, rel=1e-5)
    assert pair[walks.SQUARE_WALKS] == (squared[x] * squared[y]) @ others
    meetings = (profile(links, x) * inverse * others) @ profile(links, y).T
    assert pair[walks.PROBABILITY : walks.COSINES] == pytest.approx(meetings.ravel(), rel=1e-5)

    ways, root = (arcs, arcs.T), np.sqrt(inverse)
    assert directed[walks.REVERSE] == reverse
    assert directed[walks.DIRECTED_SHARED :][:4].tolist() == [first[x] @ last[y] for first in ways for last in ways]
    paths = [(first[x] * root) @ middle @ (last[y] * root) for first in ways for middle in ways for last in ways]
    assert directed[walks.DIRECTED_PATHS :] == pytest.approx(paths, rel=1e-5)


@given(rows=graphs.random_rows(), config=st.sampled_from([UNBOUNDED, TIGHT]))
def test_inputs_are_the_same_with_and_without_the_pairs_edge(kind, rows, config):
    graph = graphs.graph(kind, rows)
    assert_same(inputs_of(graph, rows[:1], config), inputs_of(apply(graph, [DeleteEdge(*rows[0])]), rows[:1], config))


@given(rows=graphs.random_rows())
def test_inputs_do_not_depend_on_numbering_or_on_the_overlay(kind, rows):
    written = apply(
        graphs.graph(kind, rows[::-2]), [SetEdge(*row, arrival=NO_ARRIVAL) for row in graphs.shuffled(rows)]
    )
    assert_same(inputs_of(graphs.graph(kind, rows), rows, TIGHT), inputs_of(written, rows, TIGHT))


@given(rows=graphs.random_rows())
def test_a_walk_shared_by_a_run_of_pairs_changes_nothing(rows):
    graph = graphs.graph("undirected", rows)
    pairs = [(rows[0][0], other) for other in sorted({id for row in rows for id in row} - {rows[0][0]})]
    alone = [inputs_of(graph, [pair[::-1]], TIGHT).features[0] for pair in pairs]
    np.testing.assert_array_equal(inputs_of(graph, pairs, TIGHT).features, alone)


def test_a_hub_is_read_within_the_budget_and_its_shared_neighbors_are_still_found():
    rows = [("hub", node) for node in range(20_000)] + [("user", node) for node in range(5)]
    config, graph = STRUCTURE_ALONE, graphs.graph("undirected", rows)
    inputs = inputs_of(graph, [("hub", "user")], config)
    assert inputs.features[0, 2 * walks.END_FEATURES + walks.SHARED] == 5
    assert all(profile.ends[walks.STEPS] <= sum(config.budgets) + 2 for profile in scratch_profiles(graph.size))
