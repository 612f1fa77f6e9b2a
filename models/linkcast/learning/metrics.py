"""Ranking metrics. Ties get the credit that a random order would earn, so a constant score gains nothing."""

import numpy as np


def placements(positive: np.ndarray, negative: np.ndarray) -> np.ndarray:
    """The share of the negatives that each positive outscores."""
    ordered = np.sort(negative)
    return (ordered.searchsorted(positive, "left") + ordered.searchsorted(positive, "right")) / (2 * len(negative))


def auc(positive: np.ndarray, negative: np.ndarray) -> float:
    """The chance that a random positive outscores a random negative."""
    return float(placements(positive, negative).mean())


def average_precision(positive: np.ndarray, negative: np.ndarray) -> float:
    """The mean, over positives, of the precision among all that score at least as high."""
    true, false = (len(scores) - np.sort(scores).searchsorted(positive) for scores in (positive, negative))
    return float(np.mean(true / (true + false)))


def link_figures(links: np.ndarray, uniform: np.ndarray, matched: np.ndarray) -> dict[str, float]:
    """From the scores of links, of uniform pairs, and of pairs with matched degrees, of which there may be none."""
    figures = {"auc": auc(links, uniform), "average_precision": average_precision(links, uniform)}
    return figures | ({"matched_auc": auc(links, matched)} if len(matched) else {})


def hits_and_reciprocal_rank(positive: np.ndarray, negatives: np.ndarray, k: int) -> tuple[float, float]:
    """Hits@k and MRR of each positive among its own row of negatives."""
    above, tied = (negatives > positive[:, None]).sum(1), (negatives == positive[:, None]).sum(1) + 1
    harmonic = np.concatenate([[0], np.cumsum(1 / np.arange(1, negatives.shape[1] + 2))])
    hits = np.clip((k - above) / tied, 0, 1)
    return float(hits.mean()), float(np.mean((harmonic[above + tied] - harmonic[above]) / tied))


def list_credits(found: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What each link adds to its list's Recall@k and NDCG@k. A full list can score 1.

    `found` is bool[links, k], true where the list holds the link, and `wanted` is how many links that list should hold.
    """
    possible = np.minimum(wanted, found.shape[1])
    gains = 1 / np.log2(np.arange(found.shape[1]) + 2)
    return found.sum(1) / possible, found @ gains / np.cumsum(gains)[possible - 1]


def best_epoch(errors: np.ndarray) -> int:
    """The latest epoch that is within two standard errors of the best, from errors of shape [epochs, cases].

    A small graph has few validation edges, and the plain minimum would mostly follow their noise.
    """
    gaps = errors - errors[errors.mean(1).argmin()]
    return int(np.flatnonzero(gaps.mean(1) <= 2 * gaps.std(1) / np.sqrt(gaps.shape[1]))[-1])
