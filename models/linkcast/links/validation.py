"""The edges that a link model's training holds out, and its figures on them."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from linkcast.graph.edge_list import EdgeList
from linkcast.graph.snapshot import Graph
from linkcast.kernels.moments import LATEST
from linkcast.learning.metrics import link_figures
from linkcast.learning.replay import Replay
from linkcast.learning.splits import HeldOut, NonEdges, in_key_order, split_edges
from linkcast.links.heuristics import LOCAL_HEURISTICS, local_indices
from linkcast.links.unseen import with_stand_ins
from linkcast.terms import Kind

VALIDATION_SHARE, VALIDATION_LINKS = 0.05, (6, 1500)
FEWEST_VALIDATED = 4


class Validation(NamedTuple):
    graph: Graph
    held_out: HeldOut
    link_moments: np.ndarray | None = None  # None: the graph lacks the links, and is read whole

    def moments(self, pairs: np.ndarray) -> np.ndarray:
        """When each pair of one part of `held_out` is read."""
        return np.resize(LATEST if self.link_moments is None else self.link_moments, len(pairs))

    def heuristics(self, pairs: np.ndarray) -> np.ndarray:
        if self.link_moments is None:
            return local_indices(self.graph, pairs)
        moments, indices = self.moments(pairs), np.empty((len(pairs), len(LOCAL_HEURISTICS)))
        for moment in np.unique(moments):
            indices[moments == moment] = local_indices(self.graph.before(moment), pairs[moments == moment])
        return indices


def hold_out(whole: Graph, rng: np.random.Generator) -> tuple[EdgeList, Graph, HeldOut | None]:
    """The edges and the graph to train on, and the pairs to validate on, if the graph can spare enough."""
    non_edges = NonEdges(whole)
    count = np.clip(VALIDATION_SHARE * whole.edge_count, *VALIDATION_LINKS)
    edges, validation = split_edges(whole.edge_list(), 1 - count / whole.edge_count, rng)
    edges = with_stand_ins(edges)
    graph = Graph.build(edges)
    held_out = HeldOut.draw(non_edges, graph, validation.pairs, rng)
    return edges, graph, held_out if held_out.suffices(FEWEST_VALIDATED) else None


def hold_out_latest(later: Replay, rng: np.random.Generator) -> Validation | None:
    """Each of these links is read at its own moment, and so is a pair of each other kind."""
    start = later.graph.before(later.moments[0])
    known = np.flatnonzero(start.degrees(later.pairs).all(1))
    if len(known) < FEWEST_VALIDATED:
        return None
    links = later.pairs[known]
    if start.kind is Kind.UNDIRECTED:
        links = in_key_order(start, links)
    held_out = HeldOut.draw(NonEdges(later.graph), start, links, rng)
    return Validation(later.graph, held_out, later.moments[known]) if held_out.suffices(FEWEST_VALIDATED) else None


def validation_metrics(validation: Validation, scores: Sequence[np.ndarray]) -> dict[str, float | str]:
    """A model's figures from its scores for each part of the held-out pairs, beside the best local heuristic's."""
    held_out = validation.held_out
    indices = [validation.heuristics(pairs) for pairs in held_out]
    rivals = {name: link_figures(*(part[:, at] for part in indices)) for at, name in enumerate(LOCAL_HEURISTICS)}
    baseline = max(rivals, key=lambda name: rivals[name]["auc"])
    return {
        **link_figures(*scores),
        "baseline": baseline,
        **{f"baseline_{metric}": value for metric, value in rivals[baseline].items()},
        "validation_links": float(len(held_out.links)),
    }


def validate(
    score: Callable[[Graph, np.ndarray], np.ndarray], graph: Graph, held_out: HeldOut | None
) -> dict[str, float | str]:
    return {} if held_out is None else validation_metrics(Validation(graph, held_out), held_out.scores(score, graph))
