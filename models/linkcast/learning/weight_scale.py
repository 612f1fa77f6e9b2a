"""The scale on which weights are modeled and judged, chosen from the weights themselves."""

from typing import NamedTuple, Self

import numpy as np

from linkcast.kernels.weight_scale import ASINH, LINEAR, LOG, scale_weights, unscale_weights

HEAVY_TAIL = 30  # the largest magnitude over the median one, past which a straight scale sees only the outliers
# Weights are extreme if a gap of this factor parts them from the rest and they are few, or a vast gap and a minority.
WIDE_GAP, VAST_GAP = 100, 1e9
FEW_SHARE, FEW = 0.02, 2
MOST_DEVIATIONS = 30  # from the center, past which a new weight would drown all the others in an update


def usual_range(weights: np.ndarray) -> tuple[float, float]:
    """The least and greatest weight, leaving out extreme ones, such as 1e308 or a 99999 that stands for "unknown"."""
    sizes = np.sort(np.abs(weights[weights != 0]))
    if len(sizes):
        gaps, count = np.diff(np.log(sizes)), len(sizes)
        below = np.arange(1, count)
        apart = np.minimum(below, count - below)
        few = apart <= min(max(FEW, FEW_SHARE * count), count // 10)
        parted = gaps > np.log(np.where(few, WIDE_GAP, VAST_GAP))
        largest = sizes[:-1][parted & (2 * below > count)].min(initial=sizes[-1])
        weights = weights[np.abs(weights) <= largest]
        if weights.min() > 0:  # only on a logarithmic scale is a tiny weight far from the rest
            weights = weights[weights >= sizes[1:][parted & (2 * below < count)].max(initial=0)]
    return float(weights.min()), float(weights.max())


class Scale(NamedTuple):
    """`(curve(weight / unit) - center) / spread`, which has mean 0 and deviation 1 on the weights it was fitted to.

    The curve is the logarithm if every weight is positive, as in the Model S paper. With zero or negative weights it
    is a straight line, or, if they have a heavy tail, asinh: a logarithm that passes through zero.
    An extreme weight has no say in the scale, and counts as the nearest usual one.
    """

    curve: float
    unit: float
    center: float
    spread: float
    lowest: float
    highest: float

    @classmethod
    def fit(cls, weights: np.ndarray) -> Self:
        lowest, highest = usual_range(weights)
        weights = weights.clip(lowest, highest)
        if lowest > 0:
            curve, unit = LOG, 1.0
        else:
            largest = max(-lowest, highest)
            unit = float(np.quantile(np.abs(weights[weights != 0]), 0.5, method="lower")) if largest else 1.0
            unit = max(unit, largest * 1e-300)  # so that no quotient overflows
            curve = ASINH if largest / unit > HEAVY_TAIL else LINEAR
        plain = cls(float(curve), unit, 0.0, 1.0, lowest, highest)
        values = plain.forward(weights)
        return plain._replace(center=float(values.mean()), spread=float(values.std()) if np.ptp(values) else 1.0)

    def forward(self, weights: np.ndarray) -> np.ndarray:
        values = np.empty(len(weights))
        scale_weights(np.array(self), np.require(weights, np.float64, ("C", "W")), values)
        return values

    def inverse(self, values: np.ndarray) -> np.ndarray:
        """Back in the user's units, within the range of the usual weights."""
        weights = np.empty(len(values))
        unscale_weights(np.array(self), np.require(values, np.float64, ("C", "W")), weights)
        return weights

    def clip(self, weights: np.ndarray) -> np.ndarray:
        return weights.clip(self.lowest, self.highest)

    def widened(self, weights: np.ndarray) -> Self:
        """The same scale, with a range that takes in the usual ones of these weights too."""
        lowest, highest = usual_range(np.append(weights, [self.lowest, self.highest]))
        return self._replace(lowest=min(self.lowest, lowest), highest=max(self.highest, highest))

    def misfit(self, wider: Self) -> float | None:
        """An end of the wider range that this scale's curve cannot hold, or puts too far out."""
        if self.curve == LOG and wider.lowest <= 0:
            return wider.lowest
        ends = np.array([wider.lowest, wider.highest])
        too_far = (np.abs(wider.forward(ends)) > MOST_DEVIATIONS) & (ends != self.clip(ends))
        return float(ends[too_far][0]) if too_far.any() else None
