"""Graphs that other libraries hold, put through the same rules as a file's rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from linkcast.errors import InputError
from linkcast.files.bad_rows import offering_options
from linkcast.files.columns import find_keys
from linkcast.files.edges import edges_from_table
from linkcast.files.names import NODE, PAIR
from linkcast.files.nodes import nodes_from_table, with_nodes
from linkcast.files.options import Ids, ReadOptions
from linkcast.files.summary import Summary
from linkcast.files.table import Table, quote
from linkcast.graph.edge_list import NODE_DETAILS, EdgeList
from linkcast.terms import Kind, Side, normalize_id


def column_of(values: Sequence[Any]) -> pa.Array:
    """Python values as a typed column, or as text if their types differ."""
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):
        return pa.array([None if value is None or value != value else str(value) for value in values], pa.string())


@offering_options()
def read_columns(
    edges: pa.Table, nodes: pa.Table | None, kind: Kind, origin: str, options: ReadOptions, unit: str = "edge"
) -> tuple[EdgeList, Summary]:
    """Nodes, if given, come first and in their order, so that row i of a matrix is node i of the graph."""
    table = Table.from_arrow(edges, origin, options)
    table.place = lambda row: f"{unit} {row + 1}"
    find_keys(table, PAIR)
    edge_list, summary = edges_from_table(table, kind)
    if nodes is not None:
        listed = Table.from_arrow(nodes, origin, options)
        listed.place = lambda row: f"node {row + 1}"
        find_keys(listed, NODE)
        edge_list = with_nodes(edge_list, nodes_from_table(listed, edge_list.nodes, kind)[0])
    return edge_list, summary


def read_networkx(graph: Any, kind: Kind | None, origin: str, options: ReadOptions) -> tuple[EdgeList, Summary]:
    """A graph is bipartite if every node has NetworkX's attribute `bipartite`: 0 for a source, 1 for a target."""
    sides = {node: side in (1, "1") for node, side in graph.nodes(data="bipartite") if side in (0, 1, "0", "1")}
    two_sided = len(sides) == len(graph) > 0
    kind = kind or (Kind.BIPARTITE if two_sided else Kind.DIRECTED if graph.is_directed() else Kind.UNDIRECTED)
    links = list((graph.to_directed(as_view=True) if kind is Kind.DIRECTED else graph).edges(data=True))
    if kind is not Kind.BIPARTITE:
        sides = {}
    elif two_sided:
        links = [(second, first, data) if sides[first] else (first, second, data) for first, second, data in links]
    elif graph.is_directed():
        sides = {node: degree > 0 for node, degree in graph.in_degree()}
    else:
        raise InputError(
            f"{origin} does not say which side each node is on. Give each the attribute bipartite, 0 or 1."
        )
    for first, second, _ in links if sides else ():
        if sides[first] or not sides[second]:
            raise InputError(f"{origin} is not bipartite: {quote(first)} and {quote(second)} are on the same side.")

    ids = {node: _id(node, sides.get(node)) for node in graph}
    owners: dict[tuple[str, bool | None], Any] = {}
    for node, name in ids.items():
        if (other := owners.setdefault((name, sides.get(node)), node)) is not node:
            raise InputError(f"{origin}: the nodes {other!r} and {node!r} would both have the id {name!r}. Rename one.")
    attributes = dict.fromkeys(name for *_, data in links for name in data)
    edges = {str(name): column_of([data.get(name) for *_, data in links]) for name in attributes if name not in PAIR}
    ends = {role: pa.array([ids[link[at]] for link in links], pa.string()) for at, role in enumerate(PAIR)}
    described = dict.fromkeys(name for _, data in graph.nodes(data=True) for name in data if name != "bipartite")
    used = [name for name in described if name in (*NODE_DETAILS, options.label, options.categories)]
    nodes = {name: column_of([value for _, value in graph.nodes(data=name)]) for name in used}
    nodes["id"] = pa.array(ids.values(), pa.string())
    nodes["side"] = _side_column(np.array([sides.get(node, False) for node in graph], bool))
    options = replace(options, source="1", target="2", id=None, nodes_side=None, ids=options.ids or Ids.TEXT)
    edge_list, summary = read_columns(pa.table(ends | edges), pa.table(nodes), kind, origin, options)
    unused = [f"the nodes' {quote(name)}" for name in described if name not in used]
    return edge_list, replace(summary, unused=summary.unused + unused)


def read_matrix(
    matrix: Any, kind: Kind | None, origin: str, options: ReadOptions, first_id: int = 0, weighted: bool = True
) -> tuple[EdgeList, Summary]:
    """Each stored entry of a sparse matrix is an edge from its row to its column. A rectangular one is bipartite."""
    entries, (height, width) = matrix.tocoo(), matrix.shape
    if kind is None and height == width:
        raise InputError(f"{origin} is square, so it could be any kind of graph. Say which: {', '.join(Kind)}.")
    if (kind := kind or Kind.BIPARTITE) is not Kind.BIPARTITE and height != width:
        raise InputError(f"{origin} has {height:,} rows and {width:,} columns, so its kind can only be bipartite.")
    if np.iscomplexobj(entries.data):
        raise InputError(f"{origin} holds complex numbers, which cannot be weights.")
    edges = {"source": entries.row + first_id, "target": entries.col + first_id}
    weights = {"weight": entries.data} if weighted else {}
    nodes = numbered_nodes(height, width if kind is Kind.BIPARTITE else 0, first_id)
    return read_columns(pa.table(edges | weights), nodes, kind, origin, options, "entry")


def numbered_nodes(sources: int, targets: int, first_id: int = 0) -> pa.Table:
    ids = np.concatenate([np.arange(sources), np.arange(targets)]) + first_id
    return pa.table({"id": ids, "side": _side_column(np.arange(len(ids)) >= sources)})


def _side_column(is_target: np.ndarray) -> pa.Array:
    return pa.array(list(Side), pa.string()).take(is_target.astype(np.int8))


def _id(node: Any, is_target: bool | None) -> str:
    """`to_networkx` names a bipartite graph's nodes (side, id), since the two sides may share ids."""
    side = Side.TARGET if is_target else Side.SOURCE
    is_tagged = is_target is not None and isinstance(node, tuple) and len(node) == 2 and node[0] == side
    return normalize_id(node[1] if is_tagged else node)
