from functools import cache

import numpy as np
import pytest
from tests import graphs

from linkcast.errors import TrainingError
from linkcast.graph.changes import DeleteNode, SetEdge
from linkcast.graph.overlay import apply
from linkcast.learning import checkpoint
from linkcast.learning.model import Run
from linkcast.learning.training import train
from linkcast.terms import Kind, Side
from linkcast.weights.incremental import continue_training

QUICK = {"steps": 100, "folds": 4}


@cache
def start(kind, name="model-s"):
    graph = graphs.graph(kind, graphs.planted_edges(kind))
    return graph, train(graph, name, QUICK)


def pairs_of(graph, rows):
    return np.column_stack([graph.find([row[0] for row in rows]), graph.find([row[1] for row in rows], Side.TARGET)])


def error(model, graph, rows):
    return np.mean(np.log(model.predict(graph, pairs_of(graph, rows))[:, 0] / [row[2] for row in rows]) ** 2)


def test_a_new_group_is_learned_and_the_old_ones_are_kept(kind):
    graph, model = start(kind)
    before, rng = checkpoint.dumps(model), np.random.default_rng(0)
    group = [(f"x{a}", f"x{b}", float(np.exp(8 + rng.normal(0, 0.2)))) for a in range(30) for b in range(a)]
    new, hidden = (graphs.shuffled(group)[part] for part in (slice(60, None), slice(60)))
    old = [row for row in graphs.planted_edges(kind, seed=5) if "n0-0" not in row]
    graph = apply(graph, [DeleteNode("n0-0"), *(SetEdge(*row) for row in new)])

    after = continue_training(checkpoint.parse(before).model(), graph, pairs_of(graph, new), Run())
    assert error(after, graph, hidden) < 0.25 * error(model, graph, hidden)
    assert error(after, graph, old) < 1.3 * error(model, graph, old)
    assert after.embeddings.stored("x5").keys() == {"factors", "model-r"}
    assert after.embeddings.stored("n1-1") == model.embeddings.stored("n1-1")
    assert after.memory.edges_seen == model.memory.edges_seen + len(new)


@pytest.mark.parametrize("name", ["model-s", "model-s-paper"])
def test_one_edge_is_enough_and_the_old_model_is_untouched(name):
    graph, model = start(Kind.UNDIRECTED, name)
    before = checkpoint.dumps(model)
    graph = apply(graph, [SetEdge("new", "n2-1", 50.0)])
    pair = pairs_of(graph, [("new", "n2-1")])
    once, twice = (continue_training(model, graph, p, Run()) for p in (pair, np.concatenate([pair[:, ::-1], pair])))
    assert checkpoint.dumps(once) == checkpoint.dumps(twice)
    assert checkpoint.dumps(model) == before
    assert once.embeddings.stored("new")
    assert not model.embeddings.stored("new")


@pytest.mark.parametrize(
    ("name", "weight", "message"),
    [("model-s", None, "No edge with a weight"), ("model-s", -1.0, "weight -1"), ("mean", 1.0, "cannot be continued")],
)
def test_what_cannot_be_continued_is_refused(name, weight, message):
    graph, model = start(Kind.UNDIRECTED)
    graph = apply(graph, [SetEdge("a", "b", weight)])
    with pytest.raises(TrainingError, match=message):
        continue_training(model if name == "model-s" else train(graph, name), graph, pairs_of(graph, ["ab"]), Run())


def test_a_node_that_leaves_the_embeddings_takes_its_examples_with_it():
    graph, trained = start(Kind.UNDIRECTED)
    model, gone = checkpoint.parse(checkpoint.dumps(trained)).model(), graph.keys(graph.find(["n0-0"]))
    its_own = (model.memory.replay.ends == gone).any(1)
    inputs = model.memory.replay.inputs[its_own]
    assert len(inputs) > 0
    model.embeddings = model.embeddings.take(np.flatnonzero(model.embeddings.keys != gone))
    stored = checkpoint.dumps(model)
    assert not any(secret.tobytes() in stored for secret in (gone, *inputs))
    assert len(checkpoint.parse(stored).model().memory.replay.weights) == np.sum(~its_own)

    model.embeddings = model.embeddings.take(np.arange(1))
    graph = apply(graph, [SetEdge("a", "b", 2.0)])
    with pytest.raises(TrainingError, match="afresh"):
        continue_training(model, graph, pairs_of(graph, ["ab"]), Run())
