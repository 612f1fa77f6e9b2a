"""Link existence on held-out edges."""

import numpy as np

from linkcast.evaluation.metrics import auc, average_precision
from linkcast.graph.snapshot import Graph
from linkcast.links.heuristics import LOCAL_HEURISTICS, local_indices


def validation_metrics(
    graph: Graph, positives: np.ndarray, negatives: np.ndarray, positive_scores: np.ndarray, negative_scores: np.ndarray
) -> dict[str, float | str]:
    """A model's figures on validation pairs, beside those of the best local heuristic on the same pairs."""
    columns = zip(LOCAL_HEURISTICS, local_indices(graph, positives).T, local_indices(graph, negatives).T, strict=True)
    baseline, *scores = max(columns, key=lambda column: auc(*column[1:]))
    return {
        "auc": auc(positive_scores, negative_scores),
        "average_precision": average_precision(positive_scores, negative_scores),
        "baseline": baseline,
        "baseline_auc": auc(*scores),
        "baseline_average_precision": average_precision(*scores),
    }
