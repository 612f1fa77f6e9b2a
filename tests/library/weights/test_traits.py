"""Model S and the nodes' features."""

from dataclasses import replace

import numpy as np
import pytest
from tests import graphs

from linkcast.graph.changes import DeleteEdge, Node, SetEdge
from linkcast.graph.edge_list import node_table
from linkcast.graph.overlay import apply
from linkcast.graph.snapshot import Graph
from linkcast.learning import checkpoint
from linkcast.learning.model import Run
from linkcast.learning.training import train
from linkcast.predictor import Predictor
from linkcast.terms import Side
from linkcast.weights.incremental import continue_training

QUICK = {"steps": 150, "folds": 4}


def described(item, detail):
    return {"categories": (f"kind {item % 2}",)} if detail == "categories" else {"vector": (item % 2, 1 - item % 2)}


def ratings(detail, rate):
    rng = np.random.default_rng(0)
    pairs = rng.integers([60, 200], size=(2000, 2)).tolist()
    edges = graphs.edge_list("bipartite", [(user, item, rate(user, item) + rng.normal(0, 0.2)) for user, item in pairs])
    ids, is_target = edges.nodes["id"].to_pylist(), edges.nodes["is_target"].to_numpy()
    column = [described(int(id), detail)[detail] if target else None for id, target in zip(ids, is_target, strict=True)]
    return Graph.build(replace(edges, nodes=node_table(ids, is_target, **{detail: column})))


def new_items(graph, model, detail, user):
    graph = apply(graph, [Node(f"new {item}", Side.TARGET, **described(item, detail)) for item in range(2)])
    return Predictor(graph, model).weigh([user] * 2, ["new 0", "new 1"]).weight


@pytest.mark.parametrize("detail", ["categories", "vector"])
def test_a_new_item_is_rated_as_its_kind_is(detail):
    graph = ratings(detail, lambda _, item: 2 + 2 * (item % 2))
    model = checkpoint.parse(checkpoint.dumps(train(graph, "model-s", QUICK))).model()
    assert new_items(graph, model, detail, "0") == pytest.approx([2, 4], abs=0.5)


def test_a_new_item_is_rated_as_this_user_rates_its_kind():
    graph = ratings("categories", lambda user, item: 2 + 2 * ((user + item) % 2))
    model = train(graph, "model-s", QUICK)
    assert new_items(graph, model, "categories", "0") == pytest.approx([2, 4], abs=0.6)
    assert new_items(graph, model, "categories", "1") == pytest.approx([4, 2], abs=0.6)

    written = apply(graph, [SetEdge("0", "unseen", 9.0)])
    pair = graphs.pairs_of(written, [("0", "unseen")])
    assert model.predict(written, pair) == pytest.approx(
        model.predict(apply(written, [DeleteEdge("0", "unseen")]), pair)
    )
    written = apply(graph, [SetEdge("0", "unseen", 3.0)])
    assert new_items(written, continue_training(model, written, pair, Run()), "categories", "1") == pytest.approx(
        [4, 2], abs=0.6
    )


def test_features_find_nothing_in_random_weights():
    rng = np.random.default_rng(1)
    metrics = train(ratings("categories", lambda *_: rng.uniform(2, 5)), "model-s", QUICK).metrics
    assert metrics["mse"] > 0.98 * metrics["baseline_mse"]
