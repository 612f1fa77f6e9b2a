"""How far a figure would move with other sources. One source's links are alike, so whole sources are resampled."""

from collections.abc import Sequence

import numpy as np

RESAMPLES, CONFIDENCE = 1000, 0.95


def resampled(credits: Sequence[np.ndarray], shares: np.ndarray, sources: np.ndarray) -> np.ndarray:
    """float64[methods, RESAMPLES] of sum(credits) / sum(shares). All methods get the same draws, so gaps are paired."""
    distinct, groups = np.unique(sources, return_inverse=True)
    sums = np.array([np.bincount(groups, column) for column in (shares, *credits)])
    counts = np.random.default_rng(0).multinomial(len(distinct), np.full(len(distinct), 1 / len(distinct)), RESAMPLES)
    totals = sums @ counts.T
    return totals[1:] / totals[0]


def interval(draws: np.ndarray) -> tuple[float, float]:
    low, high = np.quantile(draws, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]).tolist()
    return low, high


def is_clearly_above(first: np.ndarray, second: np.ndarray) -> bool:
    """For two rows of `resampled`."""
    return interval(first - second)[0] > 0
