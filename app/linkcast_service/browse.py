"""Looking through a snapshot: finding nodes, and listing a node's edges."""

from enum import StrEnum
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkcast.errors import NotFoundError
from linkcast.graph.edge_details import edge_details
from linkcast.graph.search_text import as_field, plain, search_texts
from linkcast.graph.snapshot import Edges, Graph
from linkcast.terms import Kind, Side

_DEGREE_BITS = 32


class Order(StrEnum):
    HEAVIEST = "heaviest"
    NEWEST = "newest"


def find_node(graph: Graph, id: str, side: Side) -> np.ndarray:
    """Its index, as an array of one."""
    found = graph.find([id], side)
    if found[0] < 0:
        raise NotFoundError(f"There is no node {id!r}{f' among the {side}s' if graph.kind is Kind.BIPARTITE else ''}.")
    return found


def search_nodes(
    graph: Graph, text: str, side: Side | None, category: str | None, page: slice
) -> tuple[np.ndarray, int]:
    """A page of the nodes whose id and label hold each word of `text`, and how many there are in all.

    Those that equal it come first, then those that hold the words whole, and among equals the most linked.
    """
    wanted = graph.is_on(side)
    if category is not None:
        wanted &= np.isin(np.arange(graph.size), graph.nodes.in_category(category))
    text = plain(pa.array([text]))[0].as_py().strip()
    fits = _fits(graph, text) if text else np.ones(graph.size, np.int8)
    nodes = np.flatnonzero(wanted & (fits > 0))
    total, ranks = len(nodes), -(fits[nodes].astype(np.int64) << _DEGREE_BITS | graph.degrees(nodes))
    if page.stop < total:  # only what can reach the page is sorted
        kept = ranks <= np.partition(ranks, page.stop)[page.stop]
        nodes, ranks = nodes[kept], ranks[kept]
    return nodes[np.lexsort((graph.keys(nodes), ranks))[page]], total


def _fits(graph: Graph, text: str) -> np.ndarray:
    """For every index. The texts of the last fold are kept, and those of the nodes changed since are made anew."""
    nodes, fits = graph.nodes, np.zeros(graph.size, np.int8)
    fits[: len(nodes.base.table)] = _fit(nodes.base.search_texts, text)
    if nodes.changed:
        changed = np.fromiter(nodes.changed, np.int32)
        ids, labels = (
            pa.array(column, pa.large_string()) for column in zip(*nodes.names(changed.tolist()), strict=True)
        )
        fits[changed] = _fit(search_texts(ids, labels), text)
    return fits


def _fit(texts: pa.Array, text: str) -> np.ndarray:
    """0 if a text lacks a word, 1 if it holds all, 2 if it holds them whole, and 3 for an equal id or label."""
    words = sorted(set(text.split()), key=len, reverse=True)  # long words narrow most
    fit, rows = np.zeros(len(texts), np.int8), np.arange(len(texts))
    for parts in (words, [f" {word} " for word in words], [as_field(text)]):
        for part in parts:
            holds = pc.match_substring(texts, part)
            texts, rows = texts.filter(holds), rows[holds.to_numpy(zero_copy_only=False)]
        fit[rows] += 1
    return fit


def node_edges(graph: Graph, node: int, order: Order) -> Edges:
    """A neighbor that is linked both ways in a directed graph comes twice."""
    edges = graph.edges_of(node)
    if order is Order.NEWEST:
        return edges
    heaviest = np.argsort(-edges.weights, kind="stable")
    return Edges(*(column[heaviest] for column in edges))


def edge_values(graph: Graph, node: int, edges: Edges) -> list[dict[str, Any]]:
    """The `weight`, `time`, `since` and `types` of each of these edges of the node."""
    pairs = np.column_stack([np.full(len(edges.others), node), edges.others])
    return list(map(vars, edge_details(graph, np.where(edges.outward[:, None], pairs, pairs[:, ::-1]))))
