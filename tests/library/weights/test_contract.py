"""What every weight model promises, on a graph whose weights depend on its nodes' groups."""

from functools import cache

import numpy as np
import pytest
from tests import graphs

from linkcast.errors import TrainingError
from linkcast.graph.changes import DeleteEdge, DeleteNode, SetEdge
from linkcast.graph.overlay import apply
from linkcast.learning import checkpoint
from linkcast.learning.catalog import model_names
from linkcast.learning.training import train
from linkcast.predictor import Predictor
from linkcast.terms import Kind, Task

QUICK = {"model-s": {"steps": 100, "folds": 4}, "model-s-paper": {"steps": 150, "folds": 4}, "model-r": {"steps": 150}}

pytestmark = pytest.mark.parametrize("name", model_names(Task.WEIGHT))


@cache
def planted(kind):
    rows = graphs.shuffled(graphs.planted_edges(kind, inside=0.7 if kind is Kind.UNDIRECTED else 0.35))
    return rows[200:], graphs.graph(kind, rows[200:]), rows[:200]


def fit(name, graph, **options):
    return train(graph, name, QUICK.get(name), **options)


@cache
def trained(name, kind):
    return fit(name, planted(kind)[1])


def weigh(model, graph, rows):
    return np.column_stack(Predictor(graph, model).weigh([row[0] for row in rows], [row[1] for row in rows])[:3])


def test_hidden_weights_are_predicted_and_covered(name, kind):
    _, graph, hidden = planted(kind)
    model, truth = trained(name, kind), np.array([row[2] for row in hidden])
    weight, low, high = weigh(model, graph, hidden).T
    assert np.mean(np.log(weight / truth) ** 2) < (1.1 if name == "mean" else 0.3) * np.log(truth).var()
    assert ((low <= weight) & (weight <= high)).all()
    assert 0.7 < np.mean((low <= truth) & (truth <= high)) < 0.93
    assert model.metrics.keys() == {"mse", "mae", "spearman", "coverage", "baseline", "baseline_mse"}
    assert model.metrics["mse"] <= model.metrics["baseline_mse"]


def test_a_checkpoint_answers_the_same_on_a_renumbered_graph_in_any_batch(name, kind):
    known, graph, hidden = planted(kind)
    restored = checkpoint.parse(checkpoint.dumps(trained(name, kind))).model()
    renumbered = graphs.graph(kind, graphs.shuffled(known))
    alone = np.concatenate([weigh(restored, renumbered, [row]) for row in hidden[:20]])
    assert weigh(trained(name, kind), graph, hidden * 3)[:20] == pytest.approx(alone, rel=1e-9)


def test_a_seed_repeats_however_the_nodes_are_numbered(name):
    known, _, _ = planted(Kind.DIRECTED)
    again = fit(name, graphs.graph(Kind.DIRECTED, graphs.shuffled(known)))
    assert checkpoint.dumps(again) == checkpoint.dumps(trained(name, Kind.DIRECTED))


def test_an_undirected_pair_has_one_answer(name):
    _, graph, hidden = planted(Kind.UNDIRECTED)
    forward, backward = (weigh(trained(name, graph.kind), graph, [row[:2][::way] for row in hidden]) for way in (1, -1))
    assert forward == pytest.approx(backward, rel=1e-9)


def test_an_edge_does_not_vouch_for_itself(name, kind):
    known, graph, _ = planted(kind)
    model = trained(name, kind)
    for row in known[:5]:
        for change in (DeleteEdge(*row[:2]), SetEdge(*row[:2], 1e9)):
            assert (weigh(model, apply(graph, [change]), [row]) == weigh(model, graph, [row])).all()


def test_a_node_added_after_training_is_judged_by_its_neighbors(name, kind):
    changes = [SetEdge(f"new{g}", f"n{g}-{member}", float(np.exp(2 * g))) for g in (0, 3) for member in range(6)]
    graph = apply(planted(kind)[1], [*changes, DeleteNode("n1-1"), SetEdge("lone", "lost")])
    light, heavy, lone = weigh(trained(name, kind), graph, [("new0", "n0-20"), ("new3", "n3-20"), ("lone", "lost")])
    assert np.isfinite(lone).all()
    assert name == "mean" or heavy[0] > 4 * light[0]


def test_a_graph_that_has_lost_its_weights_is_still_answered(name, kind):
    known, _, hidden = planted(kind)
    assert np.isfinite(weigh(trained(name, kind), graphs.graph(kind, [row[:2] for row in known]), hidden)).all()


@pytest.mark.parametrize("weight", [7.0, 0.0])
def test_constant_weights_on_the_smallest_graph_are_given_back(name, weight):
    rows = [("hub", leaf, weight) for leaf in range(20)]
    graph = graphs.graph(Kind.BIPARTITE if weight else Kind.UNDIRECTED, rows)
    model = train(graph, name, {"steps": 10, "folds": 2} if name in QUICK else None)
    assert weigh(model, graph, [("hub", "3")]).tolist() == [[weight] * 3]


def test_too_few_weights_are_refused_with_advice(name):
    graph = graphs.graph(Kind.DIRECTED, [(n, n + 1, 1.0 if n < 5 else None) for n in range(40)])
    with pytest.raises(TrainingError, match=r"5 of the graph's 40 edges have a weight.*--weight"):
        fit(name, graph)
