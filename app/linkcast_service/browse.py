"""Looking through a snapshot: finding nodes, and listing a node's edges."""

from collections import Counter
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa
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
    wanted, exact = _of_side(graph, side), np.zeros(graph.size, bool)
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


def count_categories(graph: Graph, side: Side | None) -> pa.Table:
    """`name` and `nodes`, the most common first. Names that differ only in case are one, in its commonest spelling."""
    lists = graph.nodes.table()["categories"].filter(_of_side(graph, side)).combine_chunks()
    encoded = pc.list_flatten(lists).dictionary_encode()
    spellings, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    uses = Counter(dict(zip(spellings, np.bincount(codes).tolist(), strict=True)))
    names = {name.casefold(): name for name in sorted(spellings, key=lambda name: (-uses[name], name), reverse=True)}
    numbers = {folded: number for number, folded in enumerate(names)}
    groups = np.array([numbers[name.casefold()] for name in spellings], np.int64)[codes]
    distinct = np.unique(groups << 32 | pc.list_parent_indices(lists).to_numpy())  # a node may have two spellings
    counts = {"name": pa.array(names.values(), pa.large_string()), "nodes": np.bincount(distinct >> 32)}
    return pa.table(counts).sort_by([("nodes", "descending"), ("name", "ascending")])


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


def _of_side(graph: Graph, side: Side | None) -> np.ndarray:
    if side and graph.kind is Kind.BIPARTITE:
        return graph.is_live() & (graph.is_target() == (side is Side.TARGET))
    return graph.is_live()
