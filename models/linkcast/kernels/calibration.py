"""From a weight model's raw outputs to weights and intervals. `weights.calibration` fits what this reads."""

import numpy as np

from linkcast.kernels.adjacency import bisect
from linkcast.kernels.jit import inline, kernel
from linkcast.kernels.weight_scale import HIGHEST, LOWEST, unscaled


@inline
def _interpolated(places: np.ndarray, values: np.ndarray, place: float) -> float:
    """As `np.interp`, which allocates."""
    after = bisect(places, np.int64(0), np.int64(len(places)), place)
    before, after = max(after - 1, 0), min(after, len(places) - 1)
    if values[before] == values[after]:
        return values[after]
    share = (place - places[before]) / (places[after] - places[before])
    return (1 - share) * values[before] + share * values[after]


@kernel
def calibrate(
    scale: np.ndarray,
    trust: float,
    places: np.ndarray,
    levels: np.ndarray,
    outputs: np.ndarray,
    stretches: np.ndarray,
    answers: np.ndarray,
) -> None:
    """Fill float64[n, 3] with the weight and its interval's ends, which are the `levels` at their scaled `places`."""
    for index in range(len(outputs)):
        center, stretch = trust * outputs[index, 0], stretches[index]
        weight = unscaled(scale, center)
        low = _interpolated(places, levels, center - stretch * outputs[index, 1])
        high = _interpolated(places, levels, center + stretch * outputs[index, 2])
        answers[index, 0] = weight
        answers[index, 1] = min(max(low, scale[LOWEST]), weight)
        answers[index, 2] = min(max(high, weight), scale[HIGHEST])
