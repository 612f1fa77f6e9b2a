"""The edges that a link model's training holds out, and its figures on them."""

import numpy as np

from linkcast.graph.edge_list import EdgeList
from linkcast.graph.snapshot import Graph
from linkcast.learning.metrics import auc, average_precision
from linkcast.learning.splits import NonEdges, split_edges
from linkcast.links.heuristics import LOCAL_HEURISTICS, local_indices

VALIDATION_SHARE, VALIDATION_LINKS = 0.05, (4, 1500)


def hold_out(graph: Graph, rng: np.random.Generator) -> tuple[EdgeList, Graph, np.ndarray, np.ndarray]:
    """The edges and the graph to train on, then validation links that they lack and as many unlinked pairs."""
    non_edges = NonEdges(graph)
    count = np.clip(VALIDATION_SHARE * graph.edge_count, *VALIDATION_LINKS)
    edges, validation = split_edges(graph.edge_list(), 1 - count / graph.edge_count, rng)
    return edges, Graph.build(edges), validation.pairs, non_edges.uniform(len(validation), rng)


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
