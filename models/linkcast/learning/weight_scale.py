"""The scale on which weights are modeled and judged, chosen from the weights themselves."""

from typing import NamedTuple, Self

import numpy as np

from linkcast.kernels.weight_scale import ASINH, LINEAR, LOG, scale_weights

HEAVY_TAIL = 30  # the largest magnitude over the median one, past which a straight scale sees only the outliers


class Scale(NamedTuple):
    """`(curve(weight / unit) - center) / spread`, which has mean 0 and deviation 1 on the weights it was fitted to.

    The curve is the logarithm if every weight is positive, as in the Model S paper. With zero or negative weights it
    is a straight line, or, if they have a heavy tail, asinh: a logarithm that passes through zero.
    """

    curve: float
    unit: float
    center: float
    spread: float
    lowest: float
    highest: float

    @classmethod
    def fit(cls, weights: np.ndarray) -> Self:
        lowest, highest = float(weights.min()), float(weights.max())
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
        """Back in the user's units, within the range of the weights seen."""
        curved = values.astype(np.float64) * self.spread + self.center
        with np.errstate(over="ignore"):
            weights = np.exp(curved) if self.curve == LOG else np.sinh(curved) if self.curve == ASINH else curved
            return np.clip(weights * self.unit, self.lowest, self.highest)

    def admits(self, weights: np.ndarray) -> bool:
        return self.curve != LOG or bool(weights.min() > 0)

    def widened(self, weights: np.ndarray) -> Self:
        """The same scale, with a range that takes in these weights too."""
        return self._replace(lowest=min(self.lowest, weights.min()), highest=max(self.highest, weights.max()))
