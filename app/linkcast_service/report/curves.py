"""The numbers behind the report's charts. Each run has its own model, so runs are measured apart and then averaged."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.metrics import precision_recall_curve, roc_curve

from linkcast.evaluation.outcome import Outcome
from linkcast.learning.metrics import auc

MOST_BANDS, FEWEST_IN_BAND = 7, 5
MOST_PERIODS, FEWEST_IN_PERIOD = 6, 25


class Band(NamedTuple):
    """A range of degrees, with the number of cases that all runs together have in it."""

    least: int
    most: int
    cases: int

    def holds(self, outcome: Outcome) -> np.ndarray:
        return (self.least <= outcome.details["degrees"]) & (outcome.details["degrees"] <= self.most)


Measure = Callable[[Outcome, np.ndarray], float]  # of the cases that a mask picks


def true_positive_rates(outcomes: Sequence[Outcome], false_positive_rates: np.ndarray) -> np.ndarray:
    curves = (roc_curve(*_truth_and_scores(outcome))[:2] for outcome in outcomes)
    return np.mean([np.interp(false_positive_rates, *curve) for curve in curves], 0)


def precisions(outcomes: Sequence[Outcome], recalls: np.ndarray) -> np.ndarray:
    """At the highest threshold that reaches each recall: the steps whose area is the average precision."""
    curves = (precision_recall_curve(*_truth_and_scores(outcome))[:2] for outcome in outcomes)
    return np.mean([precision[::-1][recall[::-1].searchsorted(recalls)] for precision, recall in curves], 0)


def degree_bands(outcomes: Sequence[Outcome]) -> list[Band]:
    """Degree 0, then ranges that grow by a power of two. One with too few cases to measure is left out."""
    degrees = np.concatenate([outcome.details["degrees"] for outcome in outcomes])
    growth = 2 ** max(1, -(-int(degrees.max(initial=0)).bit_length() // MOST_BANDS))
    ranges = [(0, 0), *((growth**power, growth ** (power + 1) - 1) for power in range(MOST_BANDS))]
    bands = [Band(least, most, int(np.sum((least <= degrees) & (degrees <= most)))) for least, most in ranges]
    return [band for band in bands if band.cases >= FEWEST_IN_BAND]


def by_band(outcomes: Sequence[Outcome], bands: Sequence[Band], measure: Measure) -> np.ndarray:
    """Each run counts by its number of cases in the band."""
    totals = [
        sum(cases.sum() * measure(outcome, cases) for outcome in outcomes if (cases := band.holds(outcome)).any())
        for band in bands
    ]
    return np.array(totals) / [band.cases for band in bands]


def periods(times: np.ndarray) -> list[np.ndarray]:
    """The cases that have a time, in time order and in parts of equal size. No parts, if there could be only one."""
    timed = np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnat(times))]
    count = min(len(timed) // FEWEST_IN_PERIOD, MOST_PERIODS)
    return np.array_split(timed, count) if count > 1 else []


def link_auc(outcome: Outcome, cases: np.ndarray) -> float:
    return auc(outcome.details["links"][cases], outcome.details["uniform"])


def mean_recall(outcome: Outcome, cases: np.ndarray) -> float:
    return float(outcome.details["recall"][cases].sum() / outcome.details["shares"][cases].sum())


def _truth_and_scores(outcome: Outcome) -> tuple[np.ndarray, np.ndarray]:
    links, others = outcome.details["links"], outcome.details["uniform"]
    return np.repeat([1, 0], [len(links), len(others)]), np.concatenate([links, others])
