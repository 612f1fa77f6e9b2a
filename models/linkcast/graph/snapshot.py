"""The immutable graph that models read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from linkcast.errors import InputError
from linkcast.graph import records
from linkcast.graph.building import build_arrays, index_nodes
from linkcast.graph.edge_list import EMPTY_NODE_TABLE, EdgeList
from linkcast.graph.features import Features
from linkcast.graph.id_index import id_keys
from linkcast.graph.nodes import Nodes
from linkcast.graph.storage import Room, allocate, new_spans, optional_columns
from linkcast.graph.timeline import Timeline
from linkcast.kernels import adjacency as layout
from linkcast.kernels import neighbors as rows
from linkcast.kernels.adjacency import BOTH, IN, LATEST, OUT, PAGE, PAGE_BITS, Adjacency
from linkcast.kernels.rows import pack_rows
from linkcast.kernels.scratch import node_flags
from linkcast.terms import Kind, Side, normalize_ids


def as_pairs(pairs: np.ndarray | Sequence[Sequence[int]]) -> np.ndarray:
    """Pairs of node indices in the one layout that the kernels are compiled for."""
    return np.array(pairs, np.int32, order="C").reshape(-1, 2)


def as_nodes(nodes: np.ndarray | Sequence[int] | int) -> np.ndarray:
    """The same for single nodes."""
    return np.array(nodes, np.int32, order="C").reshape(-1)


class Edges(NamedTuple):
    """Some edges of one node, newest first."""

    others: np.ndarray
    outward: np.ndarray  # true also where the graph is undirected
    weights: np.ndarray
    types: np.ndarray  # as in an EdgeList


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """One state of a graph, without its self-loops. A dismissal is no link, and only two methods show any.

    Nodes are numbered 0..size-1. An index means nothing outside its snapshot; a node's id and its key do.
    """

    kind: Kind
    nodes: Nodes
    adjacency: Adjacency
    dismissal_spans: np.ndarray  # a second row for each node, in the same arrays; empty until there is a dismissal
    timeline: Timeline
    room: Room
    node_count: int
    edge_count: int  # of links
    type_names: tuple[str, ...] = ()
    packed_popular: np.ndarray | None = None  # `popular`, where it is already known
    listable_popular: dict[Side, np.ndarray] = field(default_factory=dict)  # shared by all the snapshots since a fold
    touched: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))  # written to since a fold; may repeat

    @classmethod
    def build(cls, edges: EdgeList, nodes: Nodes | None = None) -> Self:
        """Node i of the snapshot is row i of `edges.nodes`. Give `nodes` if another snapshot has the same table."""
        edges = edges.without_loops()
        nodes = None if nodes is None or nodes.changed else nodes  # its index lacks the nodes added since
        nodes, arrays, dismissal_spans, timeline, links = build_arrays(edges, nodes)
        room = Room(len(arrays.pages) * PAGE, 2 * len(edges))
        return cls(edges.kind, nodes, arrays, dismissal_spans, timeline, room, nodes.size, links, edges.type_names)

    def __repr__(self) -> str:
        return f"Graph({self.kind}, {self.node_count:,} nodes, {self.edge_count:,} edges)"

    def before(self, moment: int) -> Self:
        """The same nodes, with only the edges before a moment, in microseconds since 1970.

        It shares this snapshot's arrays, so it costs nothing once any writes have been folded in.
        """
        graph = self._folded_once if len(self.touched) else self  # a fold leaves no archives
        timeline = graph.timeline.before(moment)
        return replace(
            graph,
            adjacency=graph.adjacency._replace(now=min(int(moment), graph.adjacency.now)),
            timeline=timeline,
            edge_count=graph.edge_count - len(graph.timeline) + len(timeline),
            packed_popular=None,
            listable_popular={},
        )

    @cached_property
    def _folded_once(self) -> Self:
        return self.folded()

    def folded(self, more_nodes: int = 0, more_entries: int = 0) -> Self:
        """The same graph with the same indices, packed into fresh arrays that have all their spare room."""
        old, size = self.adjacency, self.size
        dismissals = int(self._counts(self.dismissal_rows, None, OUT).sum()) if self.dismissal_rows else 0
        entries = 2 * (self.edge_count + dismissals) + more_entries
        arrays = allocate(size + more_nodes, entries, old.directed, optional_columns(old))
        arrays = arrays._replace(pages=arrays.pages[: -(-size // PAGE)])
        arrays.keys[:size], arrays.flags[:size] = self.keys(), self.flags()
        entries, dismissal_spans = pack_rows(old, size, arrays, 0), new_spans(len(arrays.spans) if dismissals else 0)
        if dismissals:
            entries = pack_rows(self.dismissal_rows, size, arrays._replace(spans=dismissal_spans), entries)
        nodes = self.nodes
        if nodes.changed:
            nodes = Nodes.build(nodes.table(), arrays.keys[:size], np.flatnonzero(self.is_live()))
        room, counts = Room(len(arrays.pages) * PAGE, entries), (self.node_count, self.edge_count)
        timeline = self.timeline.packed()
        return type(self)(self.kind, nodes, arrays, dismissal_spans, timeline, room, *counts, self.type_names)

    def with_nodes(self, added: pa.Table) -> Self:
        """To train on: the same links, with these nodes after its own. No node may have been deleted.

        It shares the rows, so no edge costs memory.
        """
        graph = self._folded_once if len(self.touched) else self
        nodes, arrays = index_nodes(pa.concat_tables([graph.nodes.table(), added]), 0, graph.kind)
        arrays.spans[: graph.size] = graph.adjacency.spans[: graph.size]
        by_node = {name: getattr(arrays, name) for name in ("pages", "spans", "keys", "flags")}
        return replace(
            graph,
            nodes=nodes,
            adjacency=graph.adjacency._replace(**by_node),
            dismissal_spans=new_spans(0),
            room=Room(len(arrays.pages) * PAGE, len(graph.adjacency.neighbors)),  # the spare room is not its own
            node_count=nodes.size,
            packed_popular=None,
        )

    # Nodes.

    @property
    def size(self) -> int:
        return self.nodes.size

    def slots(self, nodes: np.ndarray | None = None) -> np.ndarray:
        nodes = np.arange(self.size) if nodes is None else nodes
        return self.adjacency.pages[nodes >> PAGE_BITS] + (nodes & (PAGE - 1))

    def keys(self, nodes: np.ndarray | None = None) -> np.ndarray:
        return self.adjacency.keys[self.slots(nodes)]

    def flags(self, nodes: np.ndarray | None = None) -> np.ndarray:
        return self.adjacency.flags[self.slots(nodes)]

    def is_target(self, nodes: np.ndarray | None = None) -> np.ndarray:
        return self.flags(nodes) & layout.TARGET_SIDE != 0

    def is_hidden(self, nodes: np.ndarray | None = None) -> np.ndarray:
        return self.flags(nodes) & layout.HIDDEN != 0

    def is_live(self, nodes: np.ndarray | None = None) -> np.ndarray:
        """False for the index of a deleted node."""
        return self.flags(nodes) & layout.DELETED == 0

    def is_on(self, side: Side | None) -> np.ndarray:
        """For every index, whether it is a node of this side. None, or a graph that has no sides, takes any node."""
        if side and self.kind is Kind.BIPARTITE:
            return self.is_live() & (self.is_target() == (side == Side.TARGET))
        return self.is_live()

    def is_listable(self, nodes: np.ndarray | None, side: Side) -> np.ndarray:
        """Whether each is on this side, and neither hidden nor deleted."""
        return self.flags(nodes) == self.listable_flags(side)

    @staticmethod
    def listable_flags(side: Side) -> int:
        """The same test, for a kernel."""
        return layout.TARGET_SIDE if side is Side.TARGET else 0

    @property
    def features(self) -> Features:
        return self.nodes.features

    def key_order(self) -> np.ndarray:
        """All nodes, in an order that does not depend on their numbering."""
        return np.argsort(self.keys(), kind="stable").astype(np.int32)

    def members(self, side: Side = Side.SOURCE) -> np.ndarray:
        """The nodes of one side, hidden ones too, in key order."""
        order = self.key_order()
        return order[self.is_live(order) & (self.is_target(order) == (side is Side.TARGET))]

    def find(self, ids: Sequence[str], side: Side = Side.SOURCE) -> np.ndarray:
        """The index of each id, or -1. Only a bipartite graph has sides."""
        ids = _texts(ids)
        side = side if self.kind is Kind.BIPARTITE else Side.SOURCE
        found = self.nodes.find(ids, side)
        (missing,) = (found < 0).nonzero()
        if len(missing):  # stored ids are normalized, so only these can need it
            found[missing] = self.nodes.find(normalize_ids([ids[at] for at in missing.tolist()]), side)
        return found

    def keys_of(self, ids: Sequence[str], side: Side) -> np.ndarray:
        """The key that each id's node has, or would have."""
        texts = pa.array(normalize_ids(_texts(ids)), pa.large_string())
        return id_keys(texts, np.full(len(texts), self.kind is Kind.BIPARTITE and side is Side.TARGET))

    # Degrees.

    def degrees(self, nodes: np.ndarray | None = None) -> np.ndarray:
        """The number of nodes that each is linked with, in either direction."""
        return self._counts(self.adjacency, nodes, BOTH)

    def out_degrees(self, nodes: np.ndarray | None = None) -> np.ndarray:
        return self._counts(self.adjacency, nodes, OUT)

    def in_degrees(self, nodes: np.ndarray | None = None) -> np.ndarray:
        return self._counts(self.adjacency, nodes, IN)

    def popularity(self, nodes: np.ndarray | None = None) -> np.ndarray:
        """The links that each has gained: in a directed graph, those that point to it."""
        return self.in_degrees(nodes) if self.kind is Kind.DIRECTED else self.degrees(nodes)

    def by_popularity(self, nodes: np.ndarray) -> np.ndarray:
        """These nodes from most linked to least. Keys break ties, so that their numbering does not."""
        nodes = nodes[np.argsort(self.keys(nodes))]
        ranked = np.sort(-self.popularity(nodes).astype(np.int64) << 32 | np.arange(len(nodes)))  # a lexsort is slower
        return nodes[ranked & 0xFFFFFFFF]

    @cached_property
    def popular(self) -> np.ndarray:
        """The nodes by popularity as of the last fold. It still holds for all but those in `touched`."""
        known = self.packed_popular
        return self.by_popularity(np.arange(self.size, dtype=np.int32)) if known is None else known

    def most_popular(self, side: Side, count: int) -> np.ndarray:
        """The most linked of the listable nodes. However many are hidden, it costs `count` and the touched nodes."""
        if side not in self.listable_popular:
            flags_at_fold = self.adjacency.flags[self.popular]  # a write changes a copy of a node's page
            self.listable_popular[side] = self.popular[flags_at_fold == self.listable_flags(side)]
        touched = np.unique(self.touched)
        first = self.listable_popular[side][: count + len(touched)]
        pool = np.concatenate([first[~np.isin(first, touched)][:count], touched[self.is_listable(touched, side)]])
        return self.by_popularity(pool)[:count]

    # Links.

    @property
    def weighted(self) -> bool:
        """Whether there is room for weights, as there is once any edge has had one."""
        return len(self.adjacency.weights) > 0

    def outward(self, *, backwards: bool = False) -> int:
        """For a kernel: the direction of the links that a node makes or, backwards, receives."""
        return BOTH if self.kind is Kind.UNDIRECTED else IN if backwards else OUT

    def type_bits(self, names: Iterable[str]) -> int:
        """The bits that stand for these types in this snapshot."""
        return sum({1 << self.type_names.index(name) for name in names if name in self.type_names})

    def latest_links(self, most: int) -> np.ndarray:
        """The pairs of the latest links or, where few have an order, of an even sample."""
        ordered = len(self.timeline)
        if ordered >= min(most, self.edge_count / 2):
            return self.timeline.take(np.arange(max(ordered - most, 0), ordered)).pairs
        return self.edge_list(bare=True).pairs[:: -(-self.edge_count // most)]

    def neighbors(self, node: int) -> np.ndarray:
        """The nodes that it is linked with in either direction, newest first."""
        return self.adjacency.neighbors[self._entries(self.adjacency, as_nodes(node), BOTH)]

    def sampled_neighbors(self, nodes: np.ndarray, most: int) -> np.ndarray:
        """The newest `most` neighbors of each node, end to end."""
        return self.adjacency.neighbors[self._entries(self.adjacency, nodes, BOTH, most)]

    def sampled_weights(self, nodes: np.ndarray, most: int) -> np.ndarray:
        """The weights of those links, or NaN."""
        return records.weights_at(self.adjacency, self._entries(self.adjacency, nodes, BOTH, most))

    def random_neighbors(self, nodes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """One neighbor of each node, which must have some."""
        picked = np.empty(len(nodes), np.int32)
        rows.pick_neighbors(self.adjacency, as_nodes(nodes), rng.integers(2**62, size=len(nodes)), picked)
        return picked

    def shared_counts(self, pairs: np.ndarray) -> np.ndarray:
        """For each pair, the number of nodes linked with both."""
        counts = np.zeros(len(pairs), np.int64)
        rows.count_shared(self.adjacency, as_pairs(pairs), node_flags(self.size), counts)
        return counts

    def linked_from(self, node: int, *, backwards: bool = False) -> np.ndarray:
        """The nodes that it links to or, backwards, that link to it. Newest first."""
        arrays = self.adjacency
        others = np.empty(arrays.spans[arrays.pages[node >> PAGE_BITS] + (node & (PAGE - 1)), BOTH], np.int32)
        return others[: rows.list_neighbors(arrays, node, IN if backwards else OUT, others)]

    def edges_of(self, node: int, *, leaving: bool = True, entering: bool = True) -> Edges:
        """A node's links. A neighbor that is linked both ways in a directed graph comes twice."""
        arrays, entries = self.adjacency, self._row(self.adjacency, node, leaving, entering)
        outward = arrays.marks[entries] & OUT != 0
        types = arrays.types[entries] if len(arrays.types) else np.zeros(len(entries), np.uint32)
        return Edges(arrays.neighbors[entries], outward, records.weights_at(arrays, entries), types)

    def edges_between(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether each pair is linked, first node to second, and its weight or NaN."""
        entries = find_entries(self.adjacency, pairs)
        return entries >= 0, records.weights_at(self.adjacency, entries)

    def moments_of(self, pairs: np.ndarray) -> np.ndarray:
        """Where each of these links stands in the order of all, as `before` takes it."""
        return self.adjacency.moments[find_entries(self.adjacency, pairs)]

    def links_between(self, pairs: np.ndarray) -> EdgeList:
        """These pairs, which are linked, with all that their edges carry. The table of nodes is left empty."""
        return self._edge_list(EMPTY_NODE_TABLE, as_pairs(pairs), find_entries(self.adjacency, pairs))

    @property
    def dismissal_rows(self) -> Adjacency | None:
        return self.adjacency._replace(spans=self.dismissal_spans) if len(self.dismissal_spans) else None

    def dismissed_with(self, node: int, *, leaving: bool = True, entering: bool = True) -> np.ndarray:
        """The nodes that this one has dismissed, and those that have dismissed it."""
        arrays = self.dismissal_rows
        return arrays.neighbors[self._row(arrays, node, leaving, entering)] if arrays else np.empty(0, np.int32)

    def edge_list(self, *, dismissals: bool = False, bare: bool = False) -> EdgeList:
        """The links, in an order that depends only on their ids. Nodes keep their indices unless some are deleted.

        `bare` leaves out all that the edges carry.
        """
        order = self.key_order()
        all_rows = [self.adjacency, *filter(None, [self.dismissal_rows if dismissals else None])]
        entries = np.concatenate([self._entries(arrays, order, OUT) for arrays in all_rows])
        owners = np.concatenate([np.repeat(order, self._counts(arrays, order, OUT)) for arrays in all_rows])
        others = self.adjacency.neighbors[entries]
        if self.kind is Kind.UNDIRECTED:
            rank = np.argsort(order).astype(np.int32)
            kept = rank[owners] < rank[others]
            entries, owners, others = entries[kept], owners[kept], others[kept]
        nodes, pairs, live = self.nodes.table(), np.column_stack([owners, others]), self.is_live()
        edges = EdgeList(self.kind, nodes, pairs) if bare else self._edge_list(nodes, pairs, entries)
        if live.all():
            return edges
        return replace(edges, nodes=edges.nodes.filter(live), pairs=(np.cumsum(live, dtype=np.int32) - 1)[edges.pairs])

    def _edge_list(self, nodes: pa.Table, pairs: np.ndarray, entries: np.ndarray) -> EdgeList:
        columns = records.decode(self.adjacency, entries)
        return EdgeList(self.kind, nodes, pairs, **columns, type_names=self.type_names)

    def _counts(self, arrays: Adjacency, nodes: np.ndarray | None, direction: int) -> np.ndarray:
        if arrays.now == LATEST:
            return arrays.spans[self.slots(nodes), direction]
        nodes = np.arange(self.size) if nodes is None else nodes
        counts = np.empty(np.size(nodes), np.int32)
        rows.count_links(arrays, as_nodes(nodes), direction, counts)
        return counts.reshape(np.shape(nodes))

    def _entries(self, arrays: Adjacency, nodes: np.ndarray, direction: int, most: int = 2**31 - 1) -> np.ndarray:
        counts = np.minimum(self._counts(arrays, nodes, direction), most)
        entries = np.empty(counts.sum(), np.int32)
        rows.list_entries(arrays, as_nodes(nodes), direction, counts, entries)
        return entries

    def _row(self, arrays: Adjacency, node: int, leaving: bool, entering: bool) -> np.ndarray:
        if not (leaving and entering):
            return self._entries(arrays, as_nodes(node), OUT if leaving else IN)
        if self.kind is not Kind.DIRECTED:
            return self._entries(arrays, as_nodes(node), BOTH)
        entries = np.concatenate([self._entries(arrays, as_nodes(node), way) for way in (OUT, IN)])
        return entries[np.argsort(~arrays.moments[entries], kind="stable")]


def _texts(ids: Sequence[str]) -> list[str]:
    if isinstance(ids, str):
        raise InputError(f"Give a list of ids, such as [{ids!r}], not one id.")
    return list(map(str, ids))  # an integer means its text, and a data frame's column is not indexed by position


def find_entries(arrays: Adjacency, pairs: np.ndarray) -> np.ndarray:
    """For each pair, an entry of the edge from its first node to its second, or -1."""
    entries = np.empty(len(pairs), np.int64)
    rows.find_edges(arrays, as_pairs(pairs), entries)
    return entries
