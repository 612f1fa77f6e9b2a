"""Weights on held-out edges: the test that `evaluate` reports."""

import numpy as np

from linkcast.errors import InputError
from linkcast.evaluation.outcome import Outcome
from linkcast.graph.edge_list import EdgeList
from linkcast.graph.snapshot import Graph, as_pairs
from linkcast.learning.model import WeightModel
from linkcast.learning.weight_scale import usual_range
from linkcast.weights.metrics import weight_metrics


def evaluate_weights(model: WeightModel, train: EdgeList, graph: Graph, test: EdgeList) -> Outcome:
    """Judge a model on the weighted edges of `test`. It was trained on `graph`, the snapshot of `train`."""
    test = test.without_loops()
    if train.weights is None or test.weights is None or np.isnan(test.weights).all():
        raise InputError("No held-out edge has a weight. Import more edges with weights, or hold out a larger share.")
    weighted = ~np.isnan(test.weights)
    predicted, truth = model.predict(graph, as_pairs(test.pairs[weighted])), test.weights[weighted]
    usual = usual_range(np.concatenate([train.weights[~np.isnan(train.weights)], truth]))
    details = {"predicted": predicted.clip(*usual), "truth": truth.clip(*usual)}
    return Outcome(weight_metrics(predicted, truth, train.weights), details)
