"""Making the next snapshot from changes, at the cost of the rows they touch, and folding those rows back in."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from linkcast.graph.changes import Change, DeleteEdge, DeleteNode, Node, SetEdge
from linkcast.graph.id_index import id_keys
from linkcast.graph.nodes import Nodes
from linkcast.graph.snapshot import Graph, by_popularity, weight_columns
from linkcast.graph.storage import Room, allocate
from linkcast.kernels import adjacency as layout
from linkcast.kernels.adjacency import PAGE, PAGE_BITS
from linkcast.kernels.rows import edit_rows, pack_rows
from linkcast.terms import Kind, Side, target_side

MOST_TOUCHED = 20_000  # each write copies the list of touched nodes


def apply(graph: Graph, changes: Iterable[Change]) -> Graph:
    """The graph after these changes, made in order. Ids must be normalized. `graph` itself stays as it was."""
    draft = _Draft(graph, list(changes))
    return _write(graph, draft) if draft.nodes or draft.edges else graph


def needs_fold(graph: Graph) -> bool:
    """True well before `apply` runs out of room and has to fold in the writer's time."""
    return graph.room.share_used(graph.adjacency) > 0.5 or len(graph.touched) > MOST_TOUCHED


def fold(graph: Graph, *, more_nodes: int = 0, more_entries: int = 0, weighted: bool = False) -> Graph:
    """The same graph with the same indices, packed into fresh arrays that have all their spare room."""
    entries, size = int(graph.degrees().sum()), graph.size
    arrays = allocate(size + more_nodes, entries + more_entries, weight_columns(graph.kind, weighted or graph.weighted))
    arrays = arrays._replace(pages=arrays.pages[: -(-size // PAGE)])
    pack_rows(graph.adjacency, size, arrays)
    keys, nodes = arrays.keys[:size], graph.nodes
    if nodes.changed:
        nodes = Nodes.build(nodes.table(), keys, np.flatnonzero(arrays.flags[:size] & layout.DELETED == 0))
    popular = by_popularity(graph.kind, arrays.spans[:size], keys)
    return Graph(
        graph.kind, nodes, arrays, Room(len(arrays.pages) * PAGE, entries), graph.node_count, graph.edge_count, popular
    )


class _Draft:
    """The net effect of a run of changes, by node index."""

    def __init__(self, graph: Graph, changes: list[Change]) -> None:
        self.graph, self.size = graph, graph.size
        self.nodes: dict[int, Node | None] = {}
        self.moved: dict[tuple[str, Side], int] = {}
        self.edges: dict[tuple[int, int], float | None] = {}  # NaN: no weight; None: no edge
        names = [self._names(change) for change in changes]
        self._known: dict[tuple[str, Side], int] = {}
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
                    source, target = map(self._create, named)
                    self._set(source, target, np.nan if change.weight is None else change.weight)
                case DeleteEdge():
                    self._set(self._known[named[0]], self._known[named[1]], None)
        # An index is never reused, so one pass at the end finds the edges that were set before their node was deleted.
        if deleted := {index for index, node in self.nodes.items() if node is None}:
            self.edges.update({pair: None for pair in self.edges if not deleted.isdisjoint(pair)})

    def _names(self, change: Change) -> tuple[tuple[str, Side], ...]:
        if isinstance(change, Node | DeleteNode):
            return ((change.id, Side(change.side) if self.graph.kind is Kind.BIPARTITE else Side.SOURCE),)
        return (change.source, Side.SOURCE), (change.target, target_side(self.graph.kind))

    def _create(self, name: tuple[str, Side]) -> int:
        if self._known[name] < 0:
            self._known[name] = self.moved[name] = self.size
            self.nodes[self.size] = Node(*name)
            self.size += 1
        return self._known[name]

    def _set(self, source: int, target: int, weight: float | None) -> None:
        if source != target and min(source, target) >= 0:
            swap = self.graph.kind is Kind.UNDIRECTED and source > target
            self.edges[(target, source) if swap else (source, target)] = weight

    def _delete(self, name: tuple[str, Side]) -> None:
        node = self._known[name]
        if node < 0:
            return
        self._known[name] = self.moved[name] = -1
        self.nodes[node] = None
        if node < self.graph.size:
            arrays, row = self.graph.adjacency, self.graph.row(node)
            for other, direction in zip(arrays.neighbors[row].tolist(), arrays.directions[row].tolist(), strict=True):
                if direction & layout.OUT:
                    self._set(node, other, None)
                if direction & layout.IN:
                    self._set(other, node, None)


def _write(graph: Graph, draft: _Draft) -> Graph:
    pairs = np.array(list(draft.edges), np.int32).reshape(-1, 2)
    weights = np.array(list(draft.edges.values()), np.float64)
    present = np.array([weight is not None for weight in draft.edges.values()], bool)
    touched = np.union1d(pairs, np.fromiter(draft.nodes, np.int32))
    pages, owners = np.unique(touched >> PAGE_BITS), np.unique(pairs)
    entries = int(graph.degrees(owners[owners < graph.size]).sum()) + pairs.size

    first_weights = not graph.weighted and not np.isnan(weights).all()
    claim = None if first_weights else graph.room.claim(graph.adjacency, len(pages) * PAGE, entries)
    if claim is None:
        roomy = fold(graph, more_nodes=len(pages) * PAGE, more_entries=entries, weighted=first_weights)
        return _write(roomy, draft)

    nodes = graph.nodes
    if draft.nodes:
        changed, moved = {**nodes.changed, **draft.nodes}, {**nodes.moved, **draft.moved}
        nodes = replace(nodes, size=draft.size, changed=changed, moved=moved)
    after = replace(graph, nodes=nodes, adjacency=_copy_pages(graph, pages, draft.size, claim[0]))
    _write_nodes(after, draft.nodes)
    added = int(present.sum() - after.edges_between(pairs)[0].sum())
    _write_edges(after, pairs, weights, present, claim[1])
    node_count = graph.node_count + draft.size - graph.size - sum(node is None for node in draft.nodes.values())
    return replace(
        after,
        node_count=node_count,
        edge_count=graph.edge_count + added,
        touched=np.concatenate([graph.touched, touched]),
    )


def _copy_pages(graph: Graph, pages: np.ndarray, size: int, first_slot: int) -> layout.Adjacency:
    arrays = graph.adjacency
    table = np.resize(arrays.pages, -(-size // PAGE))
    for to, page in zip(range(first_slot, first_slot + len(pages) * PAGE, PAGE), pages.tolist(), strict=True):
        table[page] = to
        if page < len(arrays.pages):
            for column in (arrays.spans, arrays.keys, arrays.flags):
                column[to : to + PAGE] = column[arrays.pages[page] : arrays.pages[page] + PAGE]
    return arrays._replace(pages=table)


def _write_nodes(graph: Graph, nodes: dict[int, Node | None]) -> None:
    if not nodes:
        return
    slots = graph.slots(np.fromiter(nodes, np.int32))
    live = np.array([node is not None for node in nodes.values()])
    ids, sides, _, _, hidden, _ = zip(*(node or Node("") for node in nodes.values()), strict=True)
    is_target = np.array([side is Side.TARGET for side in sides])
    # A deleted node keeps its key, by which its entries are found and removed.
    graph.adjacency.keys[slots[live]] = id_keys(pa.array(ids, pa.large_string()), is_target)[live]
    flags = layout.TARGET_SIDE * is_target + layout.HIDDEN * np.array(hidden)
    graph.adjacency.flags[slots] = np.where(live, flags, layout.DELETED)


def _write_edges(graph: Graph, pairs: np.ndarray, weights: np.ndarray, present: np.ndarray, first_entry: int) -> None:
    owners, others = pairs.ravel(), pairs[:, ::-1].ravel()
    ways = (layout.BOTH, layout.BOTH) if graph.kind is Kind.UNDIRECTED else (layout.OUT, layout.IN)
    order = np.lexsort((others, graph.keys(others), owners))
    directions, edge = np.array(ways, np.uint8)[order & 1], order >> 1
    edit_rows(graph.adjacency, owners[order], others[order], directions, weights[edge], present[edge], first_entry)
