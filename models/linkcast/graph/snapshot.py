"""The immutable graph that models read."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from linkcast.errors import InputError
from linkcast.graph.edge_list import EdgeList
from linkcast.graph.id_index import id_keys
from linkcast.graph.nodes import Nodes
from linkcast.graph.storage import Room, allocate
from linkcast.kernels import adjacency as layout
from linkcast.kernels.adjacency import PAGE, PAGE_BITS, Adjacency, find_edges
from linkcast.kernels.rows import build_rows
from linkcast.terms import Kind, Side, normalize_id


def weight_columns(kind: Kind, weighted: bool) -> int:
    return 0 if not weighted else 2 if kind is Kind.DIRECTED else 1


def as_pairs(pairs: np.ndarray | Sequence[Sequence[int]]) -> np.ndarray:
    """Pairs of node indices in the one layout that the kernels are compiled for."""
    return np.array(pairs, np.int32, order="C").reshape(-1, 2)


def by_popularity(kind: Kind, spans: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The order of nodes from most linked to least; keys break ties, so it does not depend on their numbering."""
    links = spans[:, layout.IN_DEGREE if kind is Kind.DIRECTED else layout.DEGREE]
    order = np.argsort(keys).astype(np.int32)
    ranked = np.sort(-links[order].astype(np.int64) << 32 | np.arange(len(order)))  # far faster than a lexsort
    return order[ranked & 0xFFFFFFFF]


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """One state of a graph, without its self-loops and times, which no model uses.

    Nodes are numbered 0..size-1. An index means nothing outside its snapshot; a node's id and its key do.
    """

    kind: Kind
    nodes: Nodes
    adjacency: Adjacency
    room: Room
    node_count: int
    edge_count: int
    popular: np.ndarray  # every node of the base, most linked first
    touched: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))  # written to since; may repeat

    @classmethod
    def build(cls, edges: EdgeList) -> Self:
        """Node i of the snapshot is row i of `edges.nodes`."""
        edges = edges.without_loops()
        size, pairs = len(edges.nodes), as_pairs(edges.pairs)
        is_target = edges.nodes["is_target"].to_numpy()
        keys = id_keys(edges.nodes["id"].combine_chunks(), is_target)
        nodes = Nodes.build(edges.nodes, keys)
        weights = np.empty(0) if edges.weights is None or np.isnan(edges.weights).all() else edges.weights

        arrays = allocate(size, 2 * len(pairs), weight_columns(edges.kind, len(weights) > 0))
        arrays.keys[:size] = keys
        hidden = edges.nodes["hidden"].fill_null(False).to_numpy()
        arrays.flags[:size] = layout.TARGET_SIDE * is_target + layout.HIDDEN * hidden
        counts = np.bincount(pairs.ravel(), minlength=size)
        arrays.spans[:size, layout.START] = starts = np.cumsum(counts) - counts
        incident = np.empty((2 * len(pairs), 2), np.int32)
        weights = np.require(weights, np.float64, ["C", "W"])
        build_rows(pairs, weights, edges.kind is Kind.UNDIRECTED, nodes.index.order, starts, incident, arrays)
        room = Room(len(arrays.pages) * PAGE, 2 * len(pairs))
        return cls(
            edges.kind, nodes, arrays, room, size, len(pairs), by_popularity(edges.kind, arrays.spans[:size], keys)
        )

    def __repr__(self) -> str:
        return f"Graph({self.kind}, {self.node_count:,} nodes, {self.edge_count:,} edges)"

    @property
    def size(self) -> int:
        return self.nodes.size

    @property
    def weighted(self) -> bool:
        """Whether there is room for weights, as there is once any edge has had one."""
        return self.adjacency.weights.shape[1] > 0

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

    def degrees(self, nodes: np.ndarray | None = None) -> np.ndarray:
        """The number of nodes that each is linked with, in either direction."""
        return self.adjacency.spans[self.slots(nodes), layout.DEGREE]

    def out_degrees(self, nodes: np.ndarray | None = None) -> np.ndarray:
        return self.adjacency.spans[self.slots(nodes), layout.OUT_DEGREE]

    def in_degrees(self, nodes: np.ndarray | None = None) -> np.ndarray:
        return self.adjacency.spans[self.slots(nodes), layout.IN_DEGREE]

    def neighbors(self, node: int) -> np.ndarray:
        """The nodes that it is linked with in either direction. A kernel that samples them takes the first."""
        return self.adjacency.neighbors[self.row(node)]

    def sampled_neighbors(self, nodes: np.ndarray, most: int) -> np.ndarray:
        """The first `most` neighbors of each node, end to end."""
        starts, counts = self.adjacency.spans[self.slots(nodes), layout.START], np.minimum(self.degrees(nodes), most)
        return self.adjacency.neighbors[
            np.repeat(starts - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
        ]

    def random_neighbors(self, nodes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """One neighbor of each node, which must have some."""
        starts = self.adjacency.spans[self.slots(nodes), layout.START]
        return self.adjacency.neighbors[starts + rng.integers(self.degrees(nodes))]

    def shared_counts(self, pairs: np.ndarray) -> np.ndarray:
        """For each pair, the number of nodes linked with both."""
        counts = np.zeros(len(pairs), np.int64)
        layout.count_shared(self.adjacency, as_pairs(pairs), counts)
        return counts

    def key_order(self) -> np.ndarray:
        """All nodes, in an order that does not depend on their numbering."""
        return np.argsort(self.keys(), kind="stable").astype(np.int32)

    def members(self, side: Side = Side.SOURCE) -> np.ndarray:
        """The nodes of one side, hidden ones too, in key order."""
        order = self.key_order()
        wanted = layout.TARGET_SIDE if side is Side.TARGET else 0
        return order[self.flags(order) & (layout.TARGET_SIDE | layout.DELETED) == wanted]

    def find(self, ids: Sequence[str], side: Side = Side.SOURCE) -> np.ndarray:
        """The index of each id, or -1. Only a bipartite graph has sides."""
        if isinstance(ids, str):
            raise InputError(f"Give a list of ids, such as [{ids!r}], not one id.")
        ids = list(map(str, ids))  # an integer means its text, and a data frame's column is not indexed by position
        side = side if self.kind is Kind.BIPARTITE else Side.SOURCE
        found = self.nodes.find(ids, side)
        (missing,) = (found < 0).nonzero()
        if len(missing):  # stored ids are normalized, so only these can need it
            found[missing] = self.nodes.find([normalize_id(ids[at]) for at in missing.tolist()], side)
        return found

    def row(self, node: int) -> slice:
        """The node's entries in `adjacency.neighbors`, `.directions` and `.weights`."""
        start, degree = self.adjacency.spans[self.slots(np.array(node)), :2].tolist()
        return slice(start, start + degree)

    def edges_of(self, node: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        row, arrays = self.row(node), self.adjacency
        ways = (layout.OUT,) if self.kind is Kind.UNDIRECTED else (layout.OUT, layout.IN)
        entries = [row.start + np.flatnonzero(arrays.directions[row] & way) for way in ways]
        outward, at = np.arange(sum(map(len, entries))) < len(entries[0]), np.concatenate(entries)
        weights = arrays.weights[at, np.where(outward, 0, -1)] if self.weighted else np.full(len(at), np.nan)
        return arrays.neighbors[at], outward, weights

    def edges_between(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether each pair is linked, first node to second, and its weight or NaN."""
        entries = np.empty(len(pairs), np.int64)
        find_edges(self.adjacency, as_pairs(pairs), entries)
        linked, weights = entries >= 0, np.full(len(pairs), np.nan)
        if self.weighted:
            weights[linked] = self.adjacency.weights[entries[linked], 0]
        return linked, weights

    def edge_list(self) -> EdgeList:
        """The edges, in an order that depends only on their ids. Nodes keep their indices unless some are deleted."""
        order = self.key_order()
        starts, degrees = self.adjacency.spans[self.slots(order), :2].T
        entries = np.repeat(starts - (np.cumsum(degrees, dtype=np.int32) - degrees), degrees)
        entries += np.arange(len(entries), dtype=np.int32)
        owners, others = np.repeat(order, degrees), self.adjacency.neighbors[entries]
        if self.kind is Kind.UNDIRECTED:
            rank = np.argsort(order).astype(np.int32)
            kept = rank[owners] < rank[others]
        else:
            kept = self.adjacency.directions[entries] & layout.OUT != 0
        pairs = np.column_stack([owners[kept], others[kept]])
        weights = self.adjacency.weights[entries[kept], 0] if self.weighted else None
        live = self.flags() & layout.DELETED == 0
        if live.all():
            return EdgeList(self.kind, self.nodes.table(), pairs, weights)
        return EdgeList(
            self.kind, self.nodes.table().filter(live), (np.cumsum(live, dtype=np.int32) - 1)[pairs], weights
        )
