"""A chart's axes: where a value lies along one, and which values are marked."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

MOST_TICKS = 6
_SUFFIXES = ((1e9, "B"), (1e6, "M"), (1e3, "k"))


class Axis(NamedTuple):
    title: str
    least: float
    most: float
    ticks: dict[float, str]  # a line break in the text makes a second line
    curve: Callable[[ArrayLike], np.ndarray] = np.asarray

    def share(self, values: ArrayLike) -> np.ndarray:
        """From 0 at the axis's start to 1 at its end."""
        start, end = self.curve([self.least, self.most])
        return (self.curve(values) - start) / (end - start)


def share_axis(title: str, values: Sequence[np.ndarray] = (), style: str = ".0%") -> Axis:
    """Up to 1, from 0 or from a round number below these values."""
    least = min(np.floor(10 * np.min(values)) / 10, 0.9) if len(values) else 0.0
    ticks = _round_numbers(least, 1)
    return Axis(title, least, 1, {tick: format(tick, style) for tick in ticks})


def gain_axis(title: str, values: Sequence[np.ndarray]) -> Axis:
    """From 0 to just over these values, which for a top ten are often far below 1."""
    most = 1.05 * float(np.max(values)) or 1.0
    return Axis(title, 0, most, {tick: f"{tick:.3g}" for tick in _round_numbers(0, most)})


def stretched_share_axis(title: str) -> Axis:
    """By square roots, since good models differ only where the share is small."""
    return Axis(title, 0, 1, {tick: f"{tick:.0%}" for tick in (0, 0.01, 0.05, 0.1, 0.25, 0.5, 1)}, np.sqrt)


def category_axis(title: str, names: Sequence[str]) -> Axis:
    return Axis(title, -0.5, len(names) - 0.5, dict(enumerate(names)))


def weight_axis(values: np.ndarray) -> Axis:
    """Logarithmic if the values are positive and span two orders of magnitude, which its title then says."""
    least, most = float(values.min()), float(values.max())
    if 0 < least <= most / 100:
        powers = np.arange(np.ceil(np.log10(least)), np.floor(np.log10(most)) + 1)
        ticks = 10 ** powers[:: -(-len(powers) // MOST_TICKS)]
        return Axis("weight (log scale)", least / 1.3, most * 1.3, {tick: _short(tick) for tick in ticks}, np.log)
    margin = max(most - least, abs(most) / 1000) / 25 or 1
    least, most = least - margin, most + margin
    return Axis("weight", least, most, {tick: _short(tick) for tick in _round_numbers(least, most)})


def _round_numbers(least: float, most: float) -> list[float]:
    """The multiples, in this range, of 1, 2 or 5 times a power of ten."""
    finest = (most - least) / MOST_TICKS
    step = next(step for step in 10 ** np.floor(np.log10(finest)) * np.array([1, 2, 5, 10]) if step >= finest)
    return [step * count for count in range(int(np.ceil(least / step - 1e-9)), int(np.floor(most / step + 1e-9)) + 1)]


def _short(value: float) -> str:
    unit, suffix = next((pair for pair in _SUFFIXES if pair[0] <= abs(value) < 1e12), (1, ""))
    return f"{value / unit:.6g}{suffix}"
