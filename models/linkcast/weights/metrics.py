"""How close predicted weights come to true ones."""

import numpy as np

from linkcast.learning.weight_scale import Scale


def weight_metrics(predicted: np.ndarray, truth: np.ndarray, train_weights: np.ndarray) -> dict[str, float]:
    """Judge float64[n, 3] predictions: the weight and the ends of its interval.

    `mse` is on the Model S authors' scale, the logarithm divided by its largest magnitude; with zero or negative
    weights, Scale's curve stands in for the logarithm. `mae` is in the user's units. `spearman` is 0 if either side
    is constant. An extreme weight, true or predicted, counts as the nearest usual one, or it would be all they showed.
    """
    known = np.concatenate([train_weights[~np.isnan(train_weights)], truth])
    curve = Scale.fit(known)._replace(center=0.0, spread=1.0)
    largest = np.abs(curve.forward(np.array([curve.lowest, curve.highest]))).max() or 1.0
    (weight, low, high), truth = curve.clip(predicted).T, curve.clip(truth)
    return {
        "mse": float(np.mean(((curve.forward(weight) - curve.forward(truth)) / largest) ** 2)),
        "mae": float(np.abs(weight / len(truth) - truth / len(truth)).sum()),
        "spearman": _spearman(weight, truth),
        "coverage": float(np.mean((low <= truth) & (truth <= high))),
    }


def validation_metrics(predicted: np.ndarray, truth: np.ndarray, train_weights: np.ndarray) -> dict[str, float | str]:
    """What a trained model records: its figures, and the error of predicting the mean of `train_weights`."""
    scale = Scale.fit(train_weights)
    mean = np.broadcast_to(scale.inverse(np.zeros(1)), predicted.shape)
    baseline_mse = weight_metrics(mean, truth, train_weights)["mse"]
    figures: dict[str, float | str] = {**weight_metrics(predicted, truth, train_weights), "baseline": "mean"}
    extreme = float(np.sum(scale.clip(train_weights) != train_weights))
    return figures | {"baseline_mse": baseline_mse} | ({"extreme_weights": extreme} if extreme else {})


def _spearman(first: np.ndarray, second: np.ndarray) -> float:
    """Written out, since importing scipy.stats would add a second to each training."""
    ranks = []
    for values in (first, second):
        _, group, counts = np.unique(values, return_inverse=True, return_counts=True)
        if len(counts) < 2:
            return 0.0
        ranks.append((np.cumsum(counts) - counts / 2)[group])
    return float(np.corrcoef(ranks[0], ranks[1])[0, 1])
