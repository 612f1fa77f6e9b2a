import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import example, given
from scipy.stats import spearmanr
from tests import graphs

from linkcast.links.heuristics import LOCAL_HEURISTICS, Heuristic

HUB = [("0", "hub"), ("0", "7"), ("0", "8")] + [("hub", str(node)) for node in range(1, 99)]


def first_pair(kind, rows, names):
    """The named scores of the first row, its ends, and the graph without its edge."""
    graph = graphs.graph(kind, rows)
    pair = graphs.pairs_of(graph, rows[:1])
    reference = graphs.networkx_of(graph, directed=kind == "directed")
    reference.remove_edge(*pair[0])
    return [Heuristic(name, graph.kind).score(graph, pair)[0] for name in names], *pair[0].tolist(), reference


def local_indices(around_x, around_y, sizes, degree):
    shared = around_x & around_y
    adamic_adar, allocation = sum(1 / np.log(degree[n]) for n in shared), sum(1 / degree[n] for n in shared)
    return [len(shared), len(shared) / max(len(around_x | around_y), 1), np.prod(sizes), adamic_adar, allocation]


@given(rows=graphs.random_rows())
@example(rows=HUB)
def test_local_indices_match_networkx(rows):
    scores, x, y, graph = first_pair("undirected", rows, LOCAL_HEURISTICS)
    indices = nx.jaccard_coefficient, nx.preferential_attachment, nx.adamic_adar_index, nx.resource_allocation_index
    expected = [next(iter(index(graph, [(x, y)])))[2] for index in indices]
    assert scores == pytest.approx([len(list(nx.common_neighbors(graph, x, y))), *expected])


@given(rows=graphs.random_rows())
def test_directed_local_indices_follow_directions(rows):
    scores, x, y, graph = first_pair("directed", rows, LOCAL_HEURISTICS)
    out, into = set(graph.successors(x)), set(graph.predecessors(y))
    assert scores == pytest.approx(local_indices(out, into, (len(out), len(into)), graph.to_undirected().degree))


@given(rows=graphs.random_rows())
def test_bipartite_local_indices_use_two_step_neighbors(rows):
    scores, x, y, graph = first_pair("bipartite", rows, LOCAL_HEURISTICS)
    peers = {peer for item in graph[x] for peer in graph[item]} - {x}
    assert scores == pytest.approx(
        local_indices(peers, set(graph[y]), (graph.degree[x], graph.degree[y]), graph.degree)
    )


@given(rows=graphs.random_rows())
def test_katz_matches_the_matrix_inverse(kind, rows):
    (score,), x, y, graph = first_pair(kind, rows, ["katz"])
    exact = np.linalg.inv(np.eye(len(graph)) - 0.001 * nx.to_numpy_array(graph))[x, y]
    assert score == pytest.approx(exact, rel=1e-3, abs=1e-18)


@given(rows=graphs.random_rows())
def test_pagerank_matches_its_series_to_ten_steps(kind, rows):
    (score,), x, y, graph = first_pair(kind, rows, ["pagerank"])
    links = nx.to_numpy_array(graph.to_undirected())
    step = 0.85 * links / np.maximum(links.sum(1, keepdims=True), 1)
    ranks = 0.15 * sum(np.linalg.matrix_power(step, length) for length in range(1, 11))
    assert score == pytest.approx(ranks[x, y] + (ranks[y, x] if kind == "undirected" else 0), rel=1e-5)


def test_simrank_orders_pairs_as_the_exact_recursion_does():
    graph = graphs.graph("undirected", nx.karate_club_graph().edges)
    reference = graphs.networkx_of(graph)
    pairs = np.array([pair for pair in itertools.combinations(reference, 2) if not reference.has_edge(*pair)])
    exact = nx.simrank_similarity(reference, importance_factor=0.8)
    ours, theirs = Heuristic("simrank", graph.kind).score(graph, pairs), [exact[x][y] for x, y in pairs]
    assert spearmanr(ours, theirs).statistic > 0.97
    assert ours == pytest.approx(theirs, abs=0.06)
