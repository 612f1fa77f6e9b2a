"""What one model did on one split."""

from typing import NamedTuple

import numpy as np


class Outcome(NamedTuple):
    metrics: dict[str, float]
    details: dict[str, np.ndarray]  # the predictions behind the metrics, from which a report draws
