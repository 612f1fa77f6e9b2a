"""The latest links of a graph, in the order in which they came, for models that learn what comes next."""

from typing import NamedTuple

import numpy as np

from linkcast.graph.snapshot import Graph

REPLAYED_SHARE = 0.8  # of the ordered links, at most
VALIDATION_SHARE, MOST_VALIDATION = 0.08, 2500


class Replay(NamedTuple):
    """Links in time order, each with the moment at which its pair was first linked."""

    graph: Graph
    pairs: np.ndarray
    moments: np.ndarray
    weights: np.ndarray

    @classmethod
    def latest(cls, graph: Graph, count: int) -> "Replay":
        """The latest links, less those that only repeat a link from before them."""
        ordered = len(graph.timeline)
        moments, pairs = graph.timeline.take(np.arange(ordered - min(count, int(REPLAYED_SHARE * ordered)), ordered))
        edges, start = graph.links_between(pairs), moments[0]
        if edges.since is not None:
            moments = np.where(np.isnat(edges.since), moments, edges.since.view(np.int64))
        order = np.argsort(moments, kind="stable")
        order = order[moments[order] >= start]
        weights = np.full(len(pairs), np.nan) if edges.weights is None else edges.weights
        return cls(graph, pairs[order], moments[order], weights[order])

    def split(self) -> tuple["Replay", "Replay"]:
        """The links to train on, and the later ones to validate on."""
        cut = len(self.pairs) - validation_count(len(self.pairs))
        return self._part(slice(cut)), self._part(slice(cut, None))

    def _part(self, rows: slice) -> "Replay":
        return Replay(self.graph, self.pairs[rows], self.moments[rows], self.weights[rows])


def validation_count(links: int) -> int:
    return int(np.clip(VALIDATION_SHARE * links, 1, MOST_VALIDATION))
