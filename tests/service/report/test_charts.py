import numpy as np
import pytest

from linkcast.evaluation.outcome import Outcome
from linkcast.learning.metrics import auc, average_precision
from linkcast_service.report import curves
from linkcast_service.report.axes import weight_axis


def outcome(links, uniform, degrees=()):
    return Outcome({}, {"links": np.array(links), "uniform": np.array(uniform), "degrees": np.array(degrees)})


@pytest.mark.parametrize("decimals", [0, 6], ids=["ties", "no ties"])
def test_the_areas_under_the_curves_are_the_figures_of_the_table(decimals):
    rng = np.random.default_rng(0)
    runs = [
        (rng.normal(shift + 1, 1, 80).round(decimals), rng.normal(shift, 1, 80).round(decimals)) for shift in (0, 9)
    ]
    outcomes, steps = [outcome(*run) for run in runs], (np.arange(8000) + 0.5) / 8000
    assert curves.true_positive_rates(outcomes, steps).mean() == pytest.approx(np.mean([auc(*run) for run in runs]))
    assert curves.precisions(outcomes, steps).mean() == pytest.approx(
        np.mean([average_precision(*run) for run in runs])
    )


def test_accuracy_by_degree_weighs_each_run_by_its_cases():
    first = outcome([0] * 5 + [2] * 4 + [2], [1, 1], [0] * 5 + [2, 3, 3, 3] + [9])
    second = outcome([5], [5, 5], [2])
    bands = curves.degree_bands([first, second])
    assert bands == [(0, 0, 5), (2, 3, 5)]
    assert curves.by_band([first, second], bands, curves.link_auc).tolist() == [0, 0.9]


@pytest.mark.parametrize("most", [1, 127, 128, 10**6])
def test_the_bands_hold_every_degree(most):
    degrees = np.repeat(np.unique(np.geomspace(1, most, 50).round().astype(int)), 5)
    bands = curves.degree_bands([outcome([], [], degrees)])
    assert sum(band.cases for band in bands) == len(degrees)


@pytest.mark.parametrize("weights", [[1, 5], [0, 0], [3, 3], [-10, 10], [-7, -7], [1, 1e5], [1e-9, 1e30], [0, 1e15]])
def test_any_weights_lie_inside_their_axis(weights):
    axis = weight_axis(np.array(weights, float))
    shares = axis.share([*weights, *axis.ticks])
    assert ((shares > -1e-6) & (shares < 1 + 1e-6)).all()
    assert 2 <= len(set(axis.ticks.values())) == len(axis.ticks) <= 7
