"""Looking through a snapshot: finding nodes, and listing a node's edges."""

from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow.compute as pc

from linkcast.errors import NotFoundError
from linkcast.graph.snapshot import Edges, Graph
from linkcast.terms import Kind, Side, normalize_id


def find_node(graph: Graph, id: str, side: Side) -> np.ndarray:
    """Its index, as an array of one."""
    found = graph.find([id], side)
    if found[0] < 0:
        raise NotFoundError(f"There is no node {id!r}{f' among the {side}s' if graph.kind is Kind.BIPARTITE else ''}.")
    return found


def search_nodes(graph: Graph, text: str, side: Side | None, category: str | None) -> np.ndarray:
    """The nodes whose id or label holds `text` in any case: those that equal it first, then the most linked."""
    wanted, exact = graph.is_on(side), np.zeros(graph.size, bool)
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
    edges = graph.edges_of(node)
    order = np.argsort(-edges.weights, kind="stable")
    return Edges(*(column[order] for column in edges))


def edge_events(graph: Graph, node: int, edges: Edges) -> list[dict[str, Any]]:
    """The `time`, `since` and `types` of each of these edges of the node."""
    pairs = np.column_stack([np.full(len(edges.others), node), edges.others])
    links = graph.links_between(np.where(edges.outward[:, None], pairs, pairs[:, ::-1]))
    times, since = ([None] * len(pairs) if each is None else each.tolist() for each in (links.times, links.since))
    return [
        {
            "time": _in_utc(time),
            "since": _in_utc(first or time),
            "types": sorted(name for bit, name in enumerate(graph.type_names) if bits >> bit & 1),
        }
        for time, first, bits in zip(times, since, edges.types.tolist(), strict=True)
    ]


def _in_utc(time: datetime | None) -> datetime | None:
    return time and time.replace(tzinfo=UTC)
