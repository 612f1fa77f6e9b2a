"""Bringing inputs that span many orders of magnitude to one scale."""

from typing import NamedTuple, Self

import numpy as np

from linkcast.learning.logarithms import small_values
from linkcast.learning.operators import NUMPY, Array, Operators

# In logarithms: a column that varied less is ignored, and none is stretched as if it had varied less than the second.
CONSTANT_SPREAD, LEAST_SPREAD = 1e-3, 0.25


class Scaling(NamedTuple):
    """log(x + unit), standardized. Each column's unit is a small value of its own, so no scale need be known."""

    unit: Array
    gain: Array
    shift: Array

    @classmethod
    def fit(cls, sample: np.ndarray) -> Self:
        """An empty sample gives a scaling that ignores every column."""
        sample = sample if len(sample) else np.zeros((1, sample.shape[1]))
        unit = small_values(sample)
        logs = np.log(sample + unit)
        gain = (logs.std(0) > CONSTANT_SPREAD) / np.maximum(logs.std(0), LEAST_SPREAD)
        return cls(*(part.astype(np.float32) for part in (unit, gain, -gain * logs.mean(0))))

    def apply(self, values: Array, operators: Operators = NUMPY) -> Array:
        scaled = operators.log(values + self.unit)
        scaled *= self.gain
        scaled += self.shift
        return scaled
