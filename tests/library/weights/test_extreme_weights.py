"""A few absurd weights must not spoil the answers for the other pairs, or the figures."""

from functools import cache

import numpy as np
import pytest
from tests import graphs

from linkcast.errors import TrainingError
from linkcast.graph.changes import SetEdge
from linkcast.graph.overlay import apply
from linkcast.learning.model import Run
from linkcast.learning.training import train
from linkcast.learning.weight_scale import usual_range
from linkcast.weights.incremental import continue_training
from linkcast.weights.metrics import weight_metrics

ROWS = graphs.shuffled(graphs.planted_edges("undirected"))
KNOWN, ASKED = ROWS[60:], ROWS[:60]
ABSURD = [("n0-0", "x", 1e308), ("n1-0", "y", -1e308)]
QUICK = {"model-s": {"folds": 3, "steps": 100}, "model-r": {"steps": 200}, "pwsbm": {}, "mean": {}}


@cache
def clean(name):
    graph = graphs.graph("undirected", KNOWN)
    return train(graph, name, QUICK[name]), graph


def error(model, graph):
    predicted = model.predict(graph, graphs.pairs_of(graph, ASKED))
    assert np.abs(predicted).max() <= max(row[2] for row in ROWS)
    return np.abs(np.log(predicted[:, 0] / [row[2] for row in ASKED])).mean()


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ([1e308, -1e308], (1, 5)),
        ([1e308, 1e200, 1e100], (1, 5)),
        ([99_999], (1, 5)),
        ([1e-300], (1, 5)),
        ([1e308] * 30, (1, 5)),
        ([1e-300, 0, -2], (-2, 5)),
        ([50, 1e3, 1e4, 1e5, 1e6], (1, 1e6)),  # a long tail
        ([1e6] * 30, (1, 1e6)),  # a second kind of edge
    ],
)
def test_only_weights_far_from_all_the_rest_are_extreme(extra, expected):
    assert usual_range(np.append(np.linspace(1, 5, 100), extra)) == expected


@pytest.mark.parametrize("name", QUICK)
def test_training_afresh(name):
    graph = graphs.graph("undirected", KNOWN + ABSURD)
    model = train(graph, name, QUICK[name])
    assert error(model, graph) < 1.5 * error(*clean(name))
    assert model.metrics["mae"] < max(row[2] for row in ROWS)
    assert name != "model-s" or model.metrics["extreme_weights"] == 2


@pytest.mark.parametrize("weight", [1e308, -1e308, 1e-308])
def test_an_update(weight):
    model, graph = clean("model-s")
    written = apply(graph, [SetEdge("n0-0", "n3-0", weight)])
    updated = continue_training(model, written, graphs.pairs_of(written, [("n0-0", "n3-0")]), Run())
    assert updated.calibration.scale == model.calibration.scale
    assert error(updated, written) < 1.15 * error(model, graph)
    assert updated.metrics["baseline_mse"] == pytest.approx(model.metrics["baseline_mse"], rel=0.25)


def test_an_update_that_is_mostly_absurd_is_refused():
    model, graph = clean("model-s")
    rows = [(f"p{n}", f"q{n}", 1e308) for n in range(1000)]
    written = apply(graph, [SetEdge(*row) for row in rows])
    with pytest.raises(TrainingError, match=r"1e\+308. Train it afresh"):
        continue_training(model, written, graphs.pairs_of(written, rows), Run())


def test_the_figures_count_an_extreme_weight_as_the_nearest_usual_one():
    usual, predicted = np.linspace(1, 5, 100), np.tile([2.0, 1.0, 3.0], (3, 1))
    absurd, nearest = (weight_metrics(predicted, np.array(truth), usual) for truth in ([1e308, 2, -1e308], [5.0, 2, 1]))
    assert absurd == nearest
