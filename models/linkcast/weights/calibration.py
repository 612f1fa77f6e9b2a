"""From a model's raw outputs to weights and 80% intervals in the user's units."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np

from linkcast.kernels.calibration import calibrate
from linkcast.learning.weight_scale import Scale

COVERAGE = 0.8
LEVELS = 256
MOST_GROUPS, SMALLEST_GROUP = 5, 1000
RAMP = 0.1  # half the share of the gap between two steps that is spent moving from one to the next


def levels_of(weights: np.ndarray, scale: Scale) -> np.ndarray:
    """Weights that occur: every common one, and enough others to leave no wide gap in rank or on the scale."""
    ordered = np.sort(scale.clip(weights))
    by_rank = np.linspace(0, len(ordered) - 1, LEVELS).astype(int)
    least, most = scale.forward(ordered[[0, -1]])
    by_scale = ordered.searchsorted(scale.inverse(np.linspace(least, most, LEVELS)))
    return np.unique(ordered[np.minimum(np.concatenate([by_rank, by_scale]), len(ordered) - 1)])


@dataclass(frozen=True)
class Calibration:
    """Raw outputs are float64[n, 3]: the scaled weight, and the gaps from it down and up to its interval's ends."""

    scale: Scale
    levels: np.ndarray  # where intervals may end: on ratings, one from 3.1 to 3.9 would hold nothing
    trust: float  # the share of a prediction's distance from the mean that is kept
    widths: np.ndarray  # an interval's gaps are stretched by the factor of the nearest of these raw widths
    stretches: np.ndarray

    @classmethod
    def fit(cls, scale: Scale, levels: np.ndarray, outputs: np.ndarray, truth: np.ndarray) -> Self:
        """From outputs for edges that the model has not seen.

        Narrow and wide intervals are calibrated apart. Otherwise the answers that are nearly certain, as when a reverse
        edge gives the weight away, would buy intervals that are too narrow for all the others.
        """
        trust, width = _trust(outputs[:, 0], scale.forward(truth)), outputs[:, 1:].sum(1)
        count = int(np.clip(len(truth) // SMALLEST_GROUP, 1, MOST_GROUPS))
        widths = np.unique(np.quantile(width, (np.arange(count) + 0.5) / count, method="lower"))
        groups = np.abs(width[:, None] - widths).argmin(1)
        too_little, enough = np.full(len(widths), 1 / 8), np.full(len(widths), 32.0)
        sizes = np.bincount(groups)
        needed = np.minimum(COVERAGE * (sizes + 1), sizes)  # the finite-sample rule of split conformal prediction
        for _ in range(12):
            middle = np.sqrt(too_little * enough)
            _, low, high = cls(scale, levels, trust, widths, middle)._stretched(outputs, middle[groups]).T
            suffices = np.bincount(groups, (low <= truth) & (truth <= high)) >= needed
            too_little, enough = np.where(suffices, too_little, middle), np.where(suffices, middle, enough)
        return cls(scale, levels, trust, widths, enough)

    def apply(self, outputs: np.ndarray) -> np.ndarray:
        """float64[n, 3]: the weight and the ends of its interval."""
        return self._stretched(outputs, np.interp(outputs[:, 1] + outputs[:, 2], *self._to_stretch))

    def arrays(self, prefix: str = "calibration.") -> dict[str, np.ndarray]:
        return {prefix + field.name: np.atleast_1d(getattr(self, field.name)) for field in fields(self)}

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray], prefix: str = "calibration.") -> Self:
        scale, levels, trust, widths, stretches = (arrays[prefix + field.name] for field in fields(cls))
        return cls(Scale(*scale.tolist()), levels, trust.item(), widths, stretches)

    def _stretched(self, outputs: np.ndarray, stretch: np.ndarray) -> np.ndarray:
        answers, outputs = np.empty((len(outputs), 3)), np.array(outputs, np.float64, order="C")
        calibrate(np.array(self.scale), self.trust, *self._to_level, outputs, stretch, answers)
        return answers

    @cached_property
    def _to_level(self) -> tuple[np.ndarray, np.ndarray]:
        return _stairs(self.scale.forward(self.levels), self.levels)

    @cached_property
    def _to_stretch(self) -> tuple[np.ndarray, np.ndarray]:
        return _stairs(self.widths, self.stretches)


def _stairs(places: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Knots for `np.interp` that give the nearest place's value, with ramps so that rounding cannot jump a step."""
    margins = (0.5 - RAMP) * np.diff(places, prepend=places[0], append=places[-1])
    return np.column_stack([places - margins[:-1], places + margins[1:]]).ravel(), np.repeat(values, 2)


def _trust(predicted: np.ndarray, truth: np.ndarray) -> float:
    """The slope of the truth on the predictions, shrunk to 0 unless it stands clear of chance.

    A model that has learned nothing thus answers with the mean, and is no worse than it.
    """
    power = predicted @ predicted
    slope = predicted @ truth / power if power else 0.0
    if slope <= 0:
        return 0.0
    variance = np.mean((truth - slope * predicted) ** 2) / power
    return float(np.clip(slope - 4 * variance / slope, 0, 1))
