"""Reading a graph's weights as likings, in -1..1."""

import numpy as np

from linkcast.kernels.clock import NEUTRAL, Taste

NO_TASTE = Taste(0.0, 0.0, False)
# Ratings crowd the upper part of a short scale. Counts and amounts crowd the bottom of a long one.
MOST_LEVELS, HIGHEST_RATING, LOWEST_MEAN_RATING = 101, 1e6, 0.4
USUAL_QUANTILES = (0.002, 0.998)  # so that a few stray weights do not stretch the scale
DISLIKE_BELOW, FULL_LIKING = 0.5, 1.5  # in deviations: under the mean rating, and then from there


def fit_taste(weights: np.ndarray) -> Taste:
    """A rating well under the mean is a dislike. An amount is one only if it is negative, so a count of 1 is a link."""
    weights = weights[~np.isnan(weights)]
    if not len(weights) or weights.min() == weights.max():
        return NO_TASTE
    lowest, highest = (float(np.quantile(weights, share, method="nearest")) for share in USUAL_QUANTILES)
    usual = np.clip(weights, lowest, highest)
    is_short = 0 <= lowest < highest < HIGHEST_RATING and len(np.unique(usual)) <= MOST_LEVELS
    if is_short and usual.mean() - lowest > LOWEST_MEAN_RATING * (highest - lowest):
        return Taste(float(usual.mean() - DISLIKE_BELOW * usual.std()), float(FULL_LIKING * usual.std()), False)
    return Taste(0.0, float(np.quantile(np.abs(weights[weights != 0]), 0.5, method="lower")), True)


def likings(taste: Taste, weights: np.ndarray) -> np.ndarray:
    """As `kernels.clock.liking`, for weights that are not in a row."""
    if not taste.unit:
        return np.full(len(weights), NEUTRAL)
    with np.errstate(over="ignore"):
        values = weights / (np.abs(weights) + taste.unit) if taste.curved else (weights - taste.center) / taste.unit
    return np.nan_to_num(np.clip(values, -1, 1), nan=NEUTRAL)
