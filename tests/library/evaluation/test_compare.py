import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests import graphs

from linkcast.errors import InputError, NotFoundError
from linkcast.evaluation.compare import Contender, compare
from linkcast.evaluation.links import LinkTest
from linkcast.evaluation.plan import Plan
from linkcast.graph.snapshot import Graph
from linkcast.learning.splits import NonEdges, split_edges
from linkcast.links.validation import hold_out
from linkcast.terms import Task


def unordered(pairs):
    return set(map(frozenset, pairs.tolist()))


@given(rows=graphs.random_rows(), share=st.floats(0.1, 0.9))
def test_no_pair_is_in_both_parts_in_either_order(kind, rows, share):
    edges = graphs.edge_list(kind, rows)
    known, hidden = split_edges(edges, share, np.random.default_rng(0))
    assert not unordered(known.pairs) & unordered(hidden.pairs)
    assert len(known) + len(hidden) == len(edges)
    assert 0 <= len(known) - np.ceil(share * len(edges)) <= (kind == "directed")


def test_validation_links_are_not_in_the_graph_that_is_trained_on(kind):
    whole = graphs.graph(kind, graphs.planted_edges(kind))
    edges, graph, (links, negatives, _) = hold_out(whole, np.random.default_rng(0))
    assert len(links) == len(negatives) > 0
    assert not unordered(edges.pairs) & unordered(links)
    assert not graph.edges_between(links)[0].any()


def test_negatives_are_unlinked_and_matched_ones_hide_the_degrees(kind):
    rows = [*nx.barabasi_albert_graph(1000, 3, seed=0).edges]
    edges, rng = graphs.edge_list(kind, rows), np.random.default_rng(0)
    whole, (known, hidden) = Graph.build(edges), split_edges(edges, 0.8, rng)
    test = LinkTest.draw(whole, Graph.build(known), hidden, 50, rng)
    negatives = np.concatenate([test.held_out.uniform, test.held_out.matched, test.rivals.reshape(-1, 2)])
    assert not whole.edges_between(negatives)[0].any()
    assert test.graph.degrees(np.concatenate([test.held_out.links, negatives])).min() > 0
    assert np.isin(negatives[:, 1], NonEdges(whole).targets).all()
    assert (test.rivals[:, :, 0] == test.held_out.links[: len(test.rivals), :1]).all()
    figures = compare(edges, ["preferential-attachment"], Plan(splits=2)).summary()["preferential-attachment"]
    assert figures["auc"]["mean"] > 0.6
    assert figures["matched_auc"]["mean"] == pytest.approx(0.5, abs=0.05)


def test_nothing_is_learned_from_a_random_graph():
    edges = graphs.edge_list("undirected", nx.gnp_random_graph(400, 0.04, seed=0).edges)
    summary = compare(edges, [Contender("mlink", "mlink", {"steps": 60}), "pagerank"], Plan(splits=2)).summary()
    assert [figures["auc"]["mean"] for figures in summary.values()] == pytest.approx([0.5, 0.5], abs=0.04)


def test_nothing_is_learned_from_a_sparse_log_of_random_visits():
    edges = graphs.edge_list("bipartite", np.random.default_rng(0).integers(5000, size=(5000, 2)).tolist())
    models = [Contender("walks", "walks", {"steps": 60}), "ensemble"]
    for figures in compare(edges, models, Plan(splits=1, ranked=150)).summary().values():
        means = [figures[name]["mean"] for name in ("auc", "average_precision", "matched_auc", "hits")]
        assert means == pytest.approx([0.5, 0.5, 0.5, 0.1], abs=0.06)


def test_disjoint_pairs_are_nothing_to_test_on():
    edges = graphs.edge_list("bipartite", [(n, n) for n in range(500)])
    with pytest.raises(InputError, match="Of 100 held-out links, 0 join nodes"):
        compare(edges, ["mlink"])
    as_in_papers = compare(edges, ["preferential-attachment"], Plan(splits=1, all_nodes=True))
    assert len(as_in_papers.outcomes["preferential-attachment"][0].details["links"]) == 100


def test_recommendations_are_judged_beside_their_baselines(kind):
    edges = graphs.edge_list(kind, graphs.planted_edges(kind))
    summary = compare(edges, ["resource-allocation"], Plan(Task.RECOMMEND, lists=40)).summary()
    assert list(summary) == ["resource-allocation", "recent-walks", "item-to-item", "trending", "popular"]
    *personal, _, popular = (figures["recall"]["mean"] for figures in summary.values())
    assert min(personal) > 2 * popular > 0


def test_ranks_are_undefined_where_there_are_too_few_unlinked_pairs():
    edges = graphs.edge_list("undirected", list(nx.complete_graph(30).edges)[1:])
    figures = compare(edges, [Contender("mlink", "mlink", {"steps": 2})], Plan(splits=1)).summary()["mlink"]
    assert figures["mrr"]["mean"] is None
    assert 0 <= figures["auc"]["mean"] <= 1


def test_a_model_of_another_task_is_refused_before_any_training():
    with pytest.raises(NotFoundError, match="no link model named 'mean'"):
        compare(graphs.edge_list("directed", ["ab"]), ["mlink", "mean"])
