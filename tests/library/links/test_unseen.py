"""Having no links must not argue for a link."""

import numpy as np
import pytest
from tests import graphs

from linkcast.graph.changes import DeleteEdge, SetEdge
from linkcast.graph.overlay import apply
from linkcast.graph.snapshot import Graph
from linkcast.learning.training import train
from linkcast.links.unseen import LinkWeights, with_stand_ins
from linkcast.predictor import Predictor

QUICK = {
    "mlink": {"steps": 150},
    "seal": {"steps": 150, "nodes_per_hop": 8, "rate": 0.01},
    "ensemble": {},
    "node2vec": {"dimensions": 8, "walks": 2, "walk_length": 6},
}


def visits():
    """Most items have one visitor, and popularity is all that there is to learn."""
    rng = np.random.default_rng(0)
    return [(f"u{rng.integers(1500)}", f"i{int(15_000 * rng.random() ** 2)}") for _ in range(2500)]


@pytest.mark.parametrize("name", QUICK)
def test_an_untouched_item_does_not_outscore_a_visited_one(name):
    graph = graphs.graph("bipartite", visits() + [(f"u{n}", "visited") for n in range(5)])
    model = train(graph, name, QUICK[name])
    predictor = Predictor(apply(graph, [SetEdge("u0", "untouched"), DeleteEdge("u0", "untouched")]), model)
    users = sorted({user for user, _ in visits()})[-200:]
    visited, untouched = (predictor.score(users, [item] * 200).score for item in ("visited", "untouched"))
    assert untouched.mean() < 0.35
    assert name != "mlink" or np.mean(visited > untouched) >= 0.95  # the others cannot all see an item's degree
    assert model.metrics["matched_auc"] == pytest.approx(0.5, abs=0.2)


@pytest.mark.parametrize("name", QUICK)
def test_disjoint_pairs_give_no_figures(name):
    settings = QUICK[name] | ({"steps": 2} if "steps" in QUICK[name] else {})
    assert train(graphs.graph("bipartite", [(n, n) for n in range(100)]), name, settings).metrics == {}


def test_the_weights_stand_for_the_nodes_that_chance_left_without_a_link():
    pairs = np.random.default_rng(0).integers([500, 20_000], size=(10_000, 2))
    edges = graphs.edge_list("bipartite", pairs.tolist())
    graph = Graph.build(with_stand_ins(edges))
    stand_ins = np.sum(graph.is_target() & (graph.degrees() == 0))
    weights, alone = LinkWeights(graph).of(edges.pairs), graph.degrees(edges.pairs[:, 1]) == 1
    assert stand_ins / weights[alone] == pytest.approx(20_000 - len(set(pairs[:, 1])), rel=0.1)
    assert (weights[~alone] == 1).all()


def test_a_node_is_known_through_a_reverse_edge_unless_that_is_hidden_too():
    rows = [("a", "b"), ("b", "a"), *((f"p{n}", f"q{n}") for n in range(20))]
    graph = Graph.build(with_stand_ins(graphs.edge_list("directed", rows)))
    hidden, shown = LinkWeights(graph).of(graphs.pairs_of(graph, rows[:2]), without_reverse=1)
    assert hidden < shown == 1
