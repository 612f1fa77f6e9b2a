"""Looking through a snapshot: finding nodes, and listing a node's edges."""

from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from linkcast.errors import NotFoundError
from linkcast.graph.snapshot import Graph
from linkcast.kernels.adjacency import DELETED, IN, OUT, TARGET_SIDE
from linkcast.terms import Kind, Side, normalize_id


class Edges(NamedTuple):
    others: np.ndarray
    outward: np.ndarray  # true also where the graph is undirected
    weights: np.ndarray


def find_node(graph: Graph, id: str, side: Side) -> np.ndarray:
    """Its index, as an array of one."""
    found = graph.find([id], side)
    if found[0] < 0:
        raise NotFoundError(f"There is no node {id!r}{f' among the {side}s' if graph.kind is Kind.BIPARTITE else ''}.")
    return found


def search_nodes(graph: Graph, text: str, side: Side | None, category: str | None) -> np.ndarray:
    """The nodes whose id or label holds `text` in any case: those that equal it first, then the most linked."""
    flags, exact = graph.flags(), np.zeros(graph.size, bool)
    wanted = flags & DELETED == 0
    if side and graph.kind is Kind.BIPARTITE:
        wanted &= (flags & TARGET_SIDE != 0) == (side is Side.TARGET)
    if category is not None:
        wanted &= np.isin(np.arange(graph.size), graph.nodes.in_category(category))
    if text := normalize_id(text):
        table, holds = graph.nodes.table(), np.zeros(graph.size, bool)
        for column in (table["id"], table["label"]):
            found = pc.match_substring(column, text, ignore_case=True).fill_null(False).to_numpy()
            holds |= found
            exact |= found & (pc.utf8_length(column).fill_null(0).to_numpy() == len(text))
        wanted &= holds
    nodes = np.flatnonzero(wanted)
    return nodes[np.lexsort((graph.keys(nodes), -graph.degrees(nodes), ~exact[nodes]))]


def node_edges(graph: Graph, node: int) -> Edges:
    """Heaviest first. A neighbor that is linked both ways in a directed graph comes twice."""
    row, arrays = graph.row(node), graph.adjacency
    ways = (OUT,) if graph.kind is Kind.UNDIRECTED else (OUT, IN)
    entries = [row.start + np.flatnonzero(arrays.directions[row] & way) for way in ways]
    outward, at = np.arange(sum(map(len, entries))) < len(entries[0]), np.concatenate(entries)
    weights = arrays.weights[at, np.where(outward, 0, -1)] if graph.weighted else np.full(len(at), np.nan)
    order = np.argsort(-weights, kind="stable")
    return Edges(arrays.neighbors[at[order]], outward[order], weights[order])
