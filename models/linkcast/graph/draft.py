"""The net effect of a run of changes, by node index."""

import numpy as np

from linkcast.errors import InputError
from linkcast.graph.changes import Change, DeleteEdge, DeleteNode, Node, SetEdge
from linkcast.graph.edge_list import EMPTY_NODE_TABLE, NO_ARRIVAL, TIME, EdgeList
from linkcast.graph.snapshot import Graph
from linkcast.kernels.timeline import SHUFFLE
from linkcast.terms import MOST_TYPES, Kind, Side, target_side

Name = tuple[str, Side]
Pair = tuple[int, int]


class Draft:
    def __init__(self, graph: Graph, changes: list[Change]) -> None:
        self.graph, self.size = graph, graph.size
        self.nodes: dict[int, Node | None] = {}  # None: deleted
        self.moved: dict[Name, int] = {}
        self.edges: dict[Pair, SetEdge | None] = {}
        self._clock: int | None = None
        names = [self._names(change) for change in changes]
        self._known: dict[Name, int] = {}
        for side in Side:
            if wanted := list({name for pair in names for name in pair if name[1] is side}):
                self._known.update(zip(wanted, graph.nodes.find([id for id, _ in wanted], side).tolist(), strict=True))
        for change, named in zip(changes, names, strict=True):
            match change:
                case Node():
                    self.nodes[self._create(named[0])] = change._replace(side=named[0][1])
                case DeleteNode():
                    self._delete(named[0])
                case SetEdge():
                    self._set(self._create(named[0]), self._create(named[1]), change)
                case DeleteEdge():
                    self._set(self._known[named[0]], self._known[named[1]], None)
        # An index is never reused, so one pass at the end finds the edges that were set before their node was deleted.
        if deleted := {index for index, node in self.nodes.items() if node is None}:
            self.edges.update({pair: None for pair in self.edges if not deleted.isdisjoint(pair)})

    def written(self) -> EdgeList:
        """The edges that are set, over the snapshot's indices. Its type names continue the snapshot's."""
        edges = {pair: edge for pair, edge in self.edges.items() if edge}
        met = (name for edge in edges.values() for name in edge.types)
        names = tuple(dict.fromkeys([*self.graph.type_names, *met]))
        if len(names) > MOST_TYPES:
            raise InputError(f"A graph may have {MOST_TYPES} types of edge, and {names[MOST_TYPES]!r} is one more.")

        def moments(field: str) -> np.ndarray:
            values = (getattr(edge, field) for edge in edges.values())
            return np.array([NO_ARRIVAL if value is None else value for value in values], np.int64)

        masks = [sum({1 << names.index(name) for name in edge.types}) for edge in edges.values()]
        return EdgeList(
            self.graph.kind,
            EMPTY_NODE_TABLE,
            np.array(list(edges), np.int32).reshape(-1, 2),
            weights=np.array([edge.weight for edge in edges.values()], np.float64),
            times=moments("time").view(TIME),
            since=moments("since").view(TIME),
            arrivals=moments("arrival"),
            types=np.array(masks, np.uint32),
            type_names=names,
        )

    def _names(self, change: Change) -> tuple[Name, ...]:
        if isinstance(change, Node | DeleteNode):
            return ((change.id, Side(change.side) if self.graph.kind is Kind.BIPARTITE else Side.SOURCE),)
        return (change.source, Side.SOURCE), (change.target, target_side(self.graph.kind))

    def _create(self, name: Name) -> int:
        if self._known[name] < 0:
            self._known[name] = self.moved[name] = self.size
            self.nodes[self.size] = Node(*name)
            self.size += 1
        return self._known[name]

    def _set(self, source: int, target: int, edge: SetEdge | None) -> None:
        if source == target or min(source, target) < 0:
            return
        if edge and edge.time is None and edge.arrival is None:
            edge = edge._replace(arrival=self._newest() + 1)
        if edge and self._clock is not None:
            self._clock = max(self._clock, _last_moment(edge))
        swap = self.graph.kind is Kind.UNDIRECTED and source > target
        self.edges[(target, source) if swap else (source, target)] = edge

    def _newest(self) -> int:
        if self._clock is None:
            timeline = self.graph.timeline
            stored = timeline.take(np.array([len(timeline) - 1])).moments.tolist() if len(timeline) else [0]
            self._clock = max(stored + [_last_moment(edge) for edge in self.edges.values() if edge])
        return self._clock

    def _delete(self, name: Name) -> None:
        node = self._known[name]
        if node < 0:
            return
        self._known[name] = self.moved[name] = -1
        self.nodes[node] = None
        if node < self.graph.size:
            for other in np.union1d(self.graph.neighbors(node), self.graph.dismissed_with(node)).tolist():
                self._set(node, other, None)
                self._set(other, node, None)


def _last_moment(edge: SetEdge) -> int:
    return (edge.arrival or 0) if edge.time is None else edge.time + SHUFFLE
