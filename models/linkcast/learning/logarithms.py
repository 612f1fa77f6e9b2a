"""Where zero stands on a logarithmic scale."""

import numpy as np

SMALL_QUANTILE = 0.1


def small_values(sample: np.ndarray) -> np.ndarray:
    """A small positive value of each column: added before a logarithm, it sets zero a little below the rest."""
    return np.array([np.quantile(column[column > 0], SMALL_QUANTILE) if column.any() else 1.0 for column in sample.T])
