"""The edges that a link model's training holds out, and its figures on them."""

from collections.abc import Callable, Sequence

import numpy as np

from linkcast.graph.edge_list import EdgeList
from linkcast.graph.snapshot import Graph
from linkcast.learning.metrics import auc, average_precision
from linkcast.learning.splits import HeldOut, NonEdges, split_edges
from linkcast.links.heuristics import LOCAL_HEURISTICS, local_indices
from linkcast.links.unseen import with_stand_ins

VALIDATION_SHARE, VALIDATION_LINKS = 0.05, (6, 1500)
FEWEST_VALIDATED = 4


def hold_out(whole: Graph, rng: np.random.Generator) -> tuple[EdgeList, Graph, HeldOut | None]:
    """The edges and the graph to train on, and the pairs to validate on, if the graph can spare enough."""
    non_edges = NonEdges(whole)
    count = np.clip(VALIDATION_SHARE * whole.edge_count, *VALIDATION_LINKS)
    edges, validation = split_edges(whole.edge_list(), 1 - count / whole.edge_count, rng)
    edges = with_stand_ins(edges)
    graph = Graph.build(edges)
    held_out = HeldOut.draw(non_edges, graph, validation.pairs, rng)
    return edges, graph, held_out if held_out.suffices(FEWEST_VALIDATED) else None


def validation_metrics(graph: Graph, held_out: HeldOut, scores: Sequence[np.ndarray]) -> dict[str, float | str]:
    """A model's figures from its scores for each part of `held_out`, beside the best local heuristic's."""
    indices = [local_indices(graph, pairs) for pairs in held_out]
    rivals = {name: _figures(*(part[:, at] for part in indices)) for at, name in enumerate(LOCAL_HEURISTICS)}
    baseline = max(rivals, key=lambda name: rivals[name]["auc"])
    return {
        **_figures(*scores),
        "baseline": baseline,
        **{f"baseline_{metric}": value for metric, value in rivals[baseline].items()},
        "validation_links": float(len(held_out.links)),
    }


def validate(
    score: Callable[[Graph, np.ndarray], np.ndarray], graph: Graph, held_out: HeldOut | None
) -> dict[str, float | str]:
    return {} if held_out is None else validation_metrics(graph, held_out, held_out.scores(score, graph))


def _figures(links: np.ndarray, uniform: np.ndarray, matched: np.ndarray) -> dict[str, float]:
    figures = {"auc": auc(links, uniform), "average_precision": average_precision(links, uniform)}
    return figures | ({"matched_auc": auc(links, matched)} if len(matched) else {})
