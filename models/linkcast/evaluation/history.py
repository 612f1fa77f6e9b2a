"""A graph's edges as they stood at an earlier moment, with nothing of what came after."""

from dataclasses import replace
from typing import Any

import numpy as np

from linkcast.graph.edge_list import NO_ARRIVAL, EdgeList

_TIME = "datetime64[us]"


class History:
    """Moments are microseconds since 1970. An edge with no time stands where it arrived, or else before all others."""

    def __init__(self, edges: EdgeList) -> None:
        self.edges = edges = edges.without_loops()
        self.is_link = ~edges.dismissed()
        self.latest = np.full(len(edges), NO_ARRIVAL) if edges.arrivals is None else edges.arrivals
        self.is_timed = np.zeros(len(edges), bool) if edges.times is None else ~np.isnat(edges.times)
        if edges.times is not None:
            self.latest = np.where(self.is_timed, edges.times.astype(_TIME).view(np.int64), self.latest)
        self.first = self.latest  # a dismissal counts from its latest time: what the pair was before is not stored
        if edges.since is not None:
            repeated = self.is_link & ~np.isnat(edges.since)
            self.first = np.where(repeated, edges.since.astype(_TIME).view(np.int64), self.latest)

    def cutoff(self, share: float) -> int | None:
        """The moment that comes nearest to having this share of the links before it. None if all have one moment."""
        moments, counts = np.unique(self.first[self.is_link], return_counts=True)
        if len(moments) < 2:
            return None
        earlier = np.cumsum(counts)[:-1]  # how many links come before each moment but the first
        return int(moments[1 + np.abs(earlier - share * counts.sum()).argmin()])

    def later(self, cutoff: int) -> np.ndarray:
        """Which edges are links that were first made at this moment or after."""
        return self.is_link & (self.first >= cutoff)

    def before(self, cutoff: int) -> EdgeList:
        return self.wound_back(cutoff).take(self.first < cutoff)

    def wound_back(self, moment: int) -> EdgeList:
        """All the edges, but a pair that is repeated from this moment on is as its first event left it.

        That event's weight and types are not stored, so those of a usual single event stand in. Left empty, they
        would tell a model which nodes are going to be active.
        """
        edges, repeated = self.edges, self.first < self.latest
        if not (wound := repeated & (self.latest >= moment)).any():
            return edges
        single = self.is_link & ~repeated & (self.first < moment)
        stand_ins: dict[str, Any] = {"times": self.first.view(_TIME), "since": np.datetime64("NaT", "us")}
        columns = {name: getattr(edges, name) for name in ("times", "since", "weights", "types")}
        if edges.weights is not None:
            weights = edges.weights[single & ~np.isnan(edges.weights)]
            stand_ins["weights"] = np.quantile(weights, 0.5, method="lower") if len(weights) else np.nan
        if edges.types is not None:
            types, counts = np.unique(edges.types[single], return_counts=True)
            stand_ins["types"] = types[counts.argmax()] if len(types) else np.uint32(0)
        return replace(edges, **{name: np.where(wound, value, columns[name]) for name, value in stand_ins.items()})

    def times(self, rows: np.ndarray) -> np.ndarray:
        """When these edges were first linked, or NaT."""
        return np.where(self.is_timed[rows], self.first[rows], NO_ARRIVAL).view(_TIME)


def only_linked_nodes(edges: EdgeList) -> EdgeList:
    """For training at a cutoff. When a node without edges joined the catalogue is not known, so it may be later."""
    linked = np.bincount(edges.pairs.ravel(), minlength=len(edges.nodes)) > 0
    return replace(edges, nodes=edges.nodes.filter(linked), pairs=(np.cumsum(linked, dtype=np.int32) - 1)[edges.pairs])
