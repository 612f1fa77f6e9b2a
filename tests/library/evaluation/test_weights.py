import numpy as np
import pytest
from scipy.stats import spearmanr
from tests import graphs

from linkcast.errors import InputError
from linkcast.evaluation.weights import evaluate_weights
from linkcast.graph.snapshot import Graph
from linkcast.learning.training import train
from linkcast.weights.metrics import weight_metrics


def test_metrics_match_their_definitions():
    rng = np.random.default_rng(0)
    truth, weight = rng.integers(1, 9, (2, 200)).astype(float)
    metrics = weight_metrics(np.column_stack([weight, weight - 2, weight + 1]), truth, np.array([np.nan, 0.01, 50]))
    assert metrics == pytest.approx(
        {
            "mse": np.mean((np.log(weight / truth) / np.log(100)) ** 2),
            "mae": np.abs(weight - truth).mean(),
            "spearman": spearmanr(weight, truth).statistic,
            "coverage": np.isin(truth - weight, [-2, -1, 0, 1]).mean(),
        }
    )


def test_signed_weights_are_divided_by_their_largest_magnitude():
    metrics = weight_metrics(np.zeros((2, 3)), np.array([-5.0, 5.0]), np.array([-10.0, 3.0]))
    assert metrics == pytest.approx({"mse": 0.25, "mae": 5, "spearman": 0, "coverage": 0})


def test_only_held_out_edges_with_weights_are_judged():
    edges = graphs.edge_list("directed", [(n, n + 1, None if n > 32 else 2.0) for n in range(40)])
    known = edges.take(np.arange(30))
    graph = Graph.build(known)
    model = train(graph, "mean")
    outcome = evaluate_weights(model, known, graph, edges.take(np.arange(30, 40)))
    assert outcome.details["truth"].tolist() == [2.0] * 3
    assert outcome.metrics["coverage"] == 1
    with pytest.raises(InputError, match="No held-out edge has a weight"):
        evaluate_weights(model, known, graph, edges.take(np.arange(35, 40)))
