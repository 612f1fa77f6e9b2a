import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from linkcast.kernels.weight_scale import ASINH, LINEAR, LOG
from linkcast.learning.weight_scale import Scale
from linkcast.weights.calibration import Calibration, levels_of


@pytest.mark.parametrize(
    ("weights", "curve", "reference"),
    [
        ([1, 10, 1e6], LOG, np.log),
        ([-10, 0, 3, 10], LINEAR, np.asarray),
        ([0, 0, 2, 2, -3, 1e6], ASINH, lambda weights: np.arcsinh(weights / 2)),
    ],
)
def test_the_curve_is_chosen_from_the_weights(weights, curve, reference):
    weights = np.array(weights, float)
    scale, curved = Scale.fit(weights), reference(weights)
    assert scale.curve == curve
    assert scale.forward(weights) == pytest.approx((curved - curved.mean()) / curved.std())
    assert scale.inverse(scale.forward(weights)) == pytest.approx(weights, abs=1e-9)


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1, max_size=30))
def test_any_finite_weights_give_finite_ordered_answers(weights):
    weights = np.array(weights)
    scale = Scale.fit(weights)
    outputs = np.column_stack([scale.forward(weights)[::-1], np.full((len(weights), 2), 0.5)])
    weight, low, high = Calibration.fit(scale, levels_of(weights, scale), outputs, weights).apply(outputs).T
    assert ((weights.min() <= low) & (low <= weight) & (weight <= high) & (high <= weights.max())).all()


def test_certain_answers_do_not_pay_for_doubtful_ones():
    rng = np.random.default_rng(0)
    known, noise = rng.normal(size=5000), np.where(np.arange(5000) < 1000, rng.normal(size=5000), 0)
    truth = known + noise
    scale = Scale.fit(truth)
    gaps = np.where(noise == 0, 0.05, 0.3) * rng.uniform(0.9, 1.1, 5000)
    outputs = np.column_stack([scale.forward(known), gaps, gaps])
    _, low, high = Calibration.fit(scale, levels_of(truth, scale), outputs, truth).apply(outputs).T
    assert ((low <= truth) & (truth <= high))[:1000].mean() == pytest.approx(0.8, abs=0.02)


@pytest.mark.parametrize("lowest", [1, -3])
def test_an_interval_ends_where_numpy_interpolates_the_levels(lowest):
    rng = np.random.default_rng(0)
    weights = rng.integers(lowest, 9, 200).astype(float)
    scale, outputs = Scale.fit(weights), np.column_stack([rng.normal(0, 2, 300), rng.random((300, 2))])
    calibration = Calibration(scale, levels_of(weights, scale), 0.9, np.ones(1), np.full(1, 1.5))
    center = 0.9 * outputs[:, 0]
    curved = center * scale.spread + scale.center
    weight = (np.exp(curved) if lowest > 0 else curved * scale.unit).clip(lowest, 8)
    low = np.interp(center - 1.5 * outputs[:, 1], *calibration._to_level).clip(lowest, weight)
    high = np.interp(center + 1.5 * outputs[:, 2], *calibration._to_level).clip(weight, 8)
    assert calibration.apply(outputs) == pytest.approx(np.column_stack([weight, low, high]))
