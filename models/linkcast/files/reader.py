"""The ways in: `read_edges` for a graph, `read_nodes` for details alone, and `read_table` for any table with ids."""

import hashlib
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from linkcast.errors import InputError
from linkcast.files.adjacency import read_adjacency
from linkcast.files.bad_rows import offering_options
from linkcast.files.columns import IsNode, find_keys
from linkcast.files.delimited import Body, read_delimited
from linkcast.files.edges import edges_from_table
from linkcast.files.names import NODE, PAIR, Shape
from linkcast.files.nodes import nodes_from_table, with_nodes
from linkcast.files.options import ReadOptions
from linkcast.files.records import is_json, read_records
from linkcast.files.source import Source
from linkcast.files.summary import Summary
from linkcast.files.table import Table
from linkcast.graph.edge_list import EdgeList, node_table
from linkcast.terms import Kind, normalize_id

_GRAPH_FORMATS = ("GraphML", "GEXF", "GML", "Pajek", "Matrix Market")


def read_table(
    path: Path | str, shape: Shape, options: ReadOptions | None = None, is_node: IsNode | None = None
) -> Table:
    """Read a table of PAIRs or NODEs; `-` is standard input. `is_node` helps to tell a first row from a header."""
    return table_of(Source.open(path), shape, options or ReadOptions(), is_node)


@offering_options()
def read_edges(
    path: Path | str,
    kind: Kind | str | None = None,
    options: ReadOptions | None = None,
    nodes: Path | str | None = None,
) -> tuple[EdgeList, Summary]:
    """Read a graph, and a nodes file if one is given. The kind may be left out where the file's format states it."""
    source, options, kind = Source.open(path), options or ReadOptions(), Kind(kind) if kind else None
    digest = hashlib.sha256(source.data).hexdigest()
    if source.format in _GRAPH_FORMATS:
        from linkcast.files.graph_formats import read_graph

        edges, summary = read_graph(source, kind, options)
    elif kind is None:
        raise InputError(f"{source.name} does not say what kind of graph it holds. Give --kind {'|'.join(Kind)}.")
    elif options.adjacency:
        if source.format != "text":
            raise InputError(f"{source.name} is {source.format}, and --adjacency reads only text. Leave it out.")
        table, lone = read_adjacency(source.text(options.encoding)[0], source.name, options)
        edges, summary = edges_from_table(table, kind)
        edges = with_nodes(edges, node_table(list(dict.fromkeys(lone))))
    else:
        edges, summary = edges_from_table(table_of(source, PAIR, options), kind)
    summary = replace(summary, digest=digest)
    if nodes is None:
        return edges, summary
    try:
        listed, details = read_nodes(nodes, replace(options, header=None, sheet=None), edges.nodes, edges.kind)
    except InputError as error:
        if "--header" not in str(error) and "--sheet" not in str(error):
            raise
        fix = "Beside an edge file, that option is about the edges: import them first, and then --nodes alone with it."
        raise InputError(f"{error} {fix}") from None
    edges = with_nodes(edges, listed)
    return edges, replace(summary, nodes=len(edges.nodes), details=details)


@offering_options()
def read_nodes(path: Path | str, options: ReadOptions, known: pa.Table, kind: Kind) -> tuple[pa.Table, Summary]:
    """Read a nodes file. The `id` and `is_target` of the known nodes settle what it leaves open: header and sides."""
    table = read_table(path, NODE, options, lambda text: known["id"].index(normalize_id(text)).as_py() >= 0)
    return nodes_from_table(table, known, kind)


def table_of(source: Source, shape: Shape, options: ReadOptions, is_node: IsNode | None = None) -> Table:
    """With its keys found. The source is used up."""
    if source.format == "Parquet":
        from linkcast.files.parquet import read_parquet

        table = read_parquet(source, options)
    elif source.format == "xlsx":
        from linkcast.files.workbook import read_workbook

        table = read_workbook(source, shape, options)
    elif source.format == "text":
        table = _text_table(source, shape, options)
    else:
        raise InputError(f"{source.name} is {source.format}, where a table is needed. Save it as CSV, xlsx or Parquet.")
    source.release()
    if not len(table) and table.names is None:
        raise InputError(f"{source.name} is empty: it has no header and no rows.")
    find_keys(table, shape, is_node)
    return table


def _text_table(source: Source, shape: Shape, options: ReadOptions) -> Table:
    text, encoding = source.text(options.encoding)
    source.release()
    if is_json(text):
        table = read_records(text, source.name, options)
    else:
        body = Body.of(text, source.name, shape, options)
        del text
        table = read_delimited(body, source.name, options)
    table.description = f"{encoding}, {table.description}"
    return table
