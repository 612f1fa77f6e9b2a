"""Graphs to and from NetworkX, SciPy, PyTorch Geometric and data frames.

Each `from_` function gives a `Graph` that is ready to train on, and takes the options of `ReadOptions` as keywords.
Each `to_` function takes a `Graph` or an `EdgeList`.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from linkcast.errors import InputError
from linkcast.files.lists import NAMES, type_lists
from linkcast.files.names import PAIR
from linkcast.files.objects import column_of, numbered_nodes, read_columns, read_matrix, read_networkx
from linkcast.files.options import Ids, ReadOptions, Repeats, TimeFormat
from linkcast.files.reader import read_edges
from linkcast.files.writer import edge_table
from linkcast.graph.edge_list import EdgeList
from linkcast.graph.snapshot import Graph
from linkcast.terms import LONGEST_VECTOR, Kind, Side


def from_file(path: Any, kind: Kind | str | None = None, nodes: Any = None, **options: Any) -> Graph:
    """Any file that `linkcast import` reads."""
    return Graph.build(read_edges(path, kind, ReadOptions(**options), nodes)[0])


def from_frame(frame: Any, kind: Kind | str, nodes: Any = None, **options: Any) -> Graph:
    """A pandas, Polars or Arrow table with one row an edge and, optionally, one with the columns of a nodes file."""
    listed = None if nodes is None else _arrow(nodes)
    return Graph.build(read_columns(_arrow(frame), listed, Kind(kind), "The frame", ReadOptions(**options), "row")[0])


def from_networkx(graph: Any, kind: Kind | str | None = None, **options: Any) -> Graph:
    """A node's id is its text, so node 7 is "7"."""
    return Graph.build(read_networkx(graph, Kind(kind) if kind else None, "The graph", ReadOptions(**options))[0])


def from_scipy(matrix: Any, kind: Kind | str | None = None, **options: Any) -> Graph:
    """Ids are row and column numbers, from "0". A matrix whose entries are all 1 has no weights."""
    entries = matrix.tocoo(copy=True)
    if options.get("repeats") in (None, Repeats.SUM):
        entries.sum_duplicates()  # which is what repeated entries mean to SciPy
    kind, weighted = Kind(kind) if kind else None, bool((entries.data != 1).any())
    return Graph.build(read_matrix(entries, kind, "The matrix", ReadOptions(**options), weighted=weighted)[0])


def from_pyg(data: Any, kind: Kind | str | None = None, **options: Any) -> Graph:
    """Ids are `data.node_id` if present, else node numbers. Weights are `edge_weight`, or a lone `edge_attr`.

    `time` and `since` are Unix times, `edge_kinds` a list of types for each edge, and `x` the nodes' vectors.
    """
    if "edge_index" not in data or hasattr(data, "edge_types"):
        raise InputError("Give a Data object with an edge_index. For HeteroData, use from_scipy on one edge type.")
    if kind is None:
        kind = Kind.BIPARTITE if "is_target" in data else Kind.UNDIRECTED if data.is_undirected() else Kind.DIRECTED
    kind, ends = Kind(kind), data.edge_index.cpu().numpy()
    nodes = numbered_nodes(data.num_nodes, 0)
    if "node_id" in data:
        nodes = nodes.set_column(0, "id", column_of(np.asarray(data.node_id).tolist()))
    if kind is Kind.BIPARTITE:
        is_target = data.is_target.cpu().numpy() if "is_target" in data else np.isin(np.arange(len(nodes)), ends[1])
        if is_target[ends[0]].any() or not is_target[ends[1]].all():
            raise InputError("In a bipartite Data object, every edge must lead from a source to a target.")
        nodes = nodes.set_column(1, "side", pa.array(np.where(is_target, Side.TARGET, Side.SOURCE)))
    edges = {"source": nodes["id"].take(ends[0]), "target": nodes["id"].take(ends[1])}
    weights = data.get("edge_weight", data.get("edge_attr"))
    if weights is not None and weights.numel() == ends.shape[1]:
        edges["weight"] = weights.detach().cpu().double().numpy().ravel()
    for name in ("time", "since"):
        if name in data and data[name].numel() == ends.shape[1]:
            values = data[name].cpu().numpy().ravel()
            is_ours = data.get("time_unit") == "us"
            edges[name] = pa.array(values.view("M8[us]") if is_ours else values, from_pandas=True)
    if "edge_kinds" in data:
        edges["types"] = pa.array(data.edge_kinds, NAMES)
    if "x" in data and data.x.dim() == 2 and 0 < data.x.shape[1] <= LONGEST_VECTOR:
        vectors = data.x.detach().to_dense().cpu().float().numpy()
        missing = pa.array(np.isnan(vectors).all(1))
        lists = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1], mask=missing)
        nodes = nodes.append_column("vector", lists)
    options = {"time_format": TimeFormat.UNIX, "ids": Ids.TEXT} | options
    return Graph.build(read_columns(pa.table(edges), nodes, kind, "The Data object", ReadOptions(**options))[0])


def to_frame(graph: Graph | EdgeList) -> Any:
    """A pandas frame of `source, target[, weight][, time][, since][, types]`."""
    return edge_table(_edge_list(graph)).to_pandas()


def to_networkx(graph: Graph | EdgeList) -> Any:
    """A bipartite graph's nodes are ("source", id) and ("target", id), since the two sides may share ids."""
    import networkx as nx

    edges = _edge_list(graph)
    result, names = nx.DiGraph() if edges.kind is Kind.DIRECTED else nx.Graph(), []
    for node in edges.nodes.to_pylist():
        name, is_target = node.pop("id"), node.pop("is_target")
        if edges.kind is Kind.BIPARTITE:
            name, node["bipartite"] = ((Side.TARGET if is_target else Side.SOURCE).value, name), int(is_target)
        result.add_node(name, **_stated(node))
        names.append(name)
    details = edge_table(edges).to_pylist()
    for (first, second), edge in zip(edges.pairs.tolist(), details, strict=True):
        result.add_edge(names[first], names[second], **_stated({name: edge[name] for name in edge if name not in PAIR}))
    return result


def to_scipy(graph: Graph | EdgeList) -> tuple[Any, list[str], list[str]]:
    """A CSR array, the ids of its rows and the ids of its columns. An edge with no weight is 1."""
    from scipy.sparse import csr_array

    edges = _edge_list(graph)
    arcs = _arcs(edges)
    (first, second), weights = arcs.pairs.T, arcs.weights
    is_target = edges.nodes["is_target"].to_numpy()
    in_rows, in_columns = ~is_target, is_target if edges.kind is Kind.BIPARTITE else ~is_target
    values = np.ones(len(first)) if weights is None else np.nan_to_num(weights, nan=1)
    places = (np.cumsum(in_rows) - 1)[first], (np.cumsum(in_columns) - 1)[second]
    rows, columns = (edges.nodes["id"].filter(chosen).to_pylist() for chosen in (in_rows, in_columns))
    return csr_array((values, places), (len(rows), len(columns))), rows, columns


def to_pyg(graph: Graph | EdgeList) -> Any:
    """A Data object with `node_id` and, where the graph has them, `is_target` and what `from_pyg` reads.

    Times are Unix microseconds, as `time_unit` says, and the least int64 for none. A missing weight or vector is NaN.
    """
    import torch
    from torch_geometric.data import Data

    edges = _edge_list(graph)
    arcs = _arcs(edges)
    data = Data(edge_index=torch.tensor(arcs.pairs.T, dtype=torch.long), num_nodes=len(edges.nodes))
    data.node_id = edges.nodes["id"].to_pylist()
    if arcs.weights is not None:
        data.edge_weight = torch.tensor(arcs.weights, dtype=torch.float)
    for name, times in (("time", arcs.times), ("since", arcs.since)):
        if times is not None:
            data[name], data.time_unit = torch.tensor(times.view(np.int64)), "us"
    if arcs.types is not None:  # not `edge_types`, by which PyG knows a HeteroData
        data.edge_kinds = [names or [] for names in type_lists(arcs.types, arcs.type_names).to_pylist()]
    vectors = edges.nodes["vector"].combine_chunks()
    if len(lengths := vectors.value_lengths().drop_null().unique()) == 1:  # `x` cannot hold two lengths
        data.x = torch.full((len(vectors), lengths[0].as_py()), torch.nan)
        numbers = torch.tensor(vectors.flatten().to_numpy())
        data.x[np.flatnonzero(vectors.is_valid())] = numbers.view(-1, data.x.shape[1])
    if edges.kind is Kind.BIPARTITE:
        data.is_target = torch.tensor(edges.nodes["is_target"].to_numpy())
    return data


def _edge_list(graph: Graph | EdgeList) -> EdgeList:
    return graph.edge_list() if isinstance(graph, Graph) else graph


def _arcs(edges: EdgeList) -> EdgeList:
    """Each undirected edge in both directions."""
    if edges.kind is not Kind.UNDIRECTED:
        return edges
    proper = np.flatnonzero(edges.pairs[:, 0] != edges.pairs[:, 1])
    arcs = edges.take(np.append(np.arange(len(edges)), proper))
    return replace(arcs, pairs=np.concatenate([edges.pairs, edges.pairs[proper, ::-1]]))


def _stated(attributes: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in attributes.items() if value is not None}


def _arrow(frame: Any) -> pa.Table:
    if hasattr(frame, "iloc"):  # pandas, whose columns may mix types and whose index is not data
        return pa.table([column_of(column) for _, column in frame.items()], list(map(str, frame.columns)))
    return pa.table(frame)
