"""Formats made for graphs, each read by its usual library."""

import io
import re
from collections import Counter
from dataclasses import replace
from typing import Any

from linkcast.errors import InputError
from linkcast.files.objects import read_matrix, read_networkx
from linkcast.files.options import ReadOptions
from linkcast.files.source import Source
from linkcast.files.summary import Summary
from linkcast.graph.edge_list import EdgeList
from linkcast.terms import Kind


def read_graph(source: Source, kind: Kind | None, options: ReadOptions) -> tuple[EdgeList, Summary]:
    try:
        if source.format == "Matrix Market":
            edges, summary = _matrix_market(source, kind, options)
        else:
            graph = {"GraphML": _graphml, "GEXF": _gexf, "GML": _gml, "Pajek": _pajek}[source.format](source, options)
            edges, summary = read_networkx(graph, kind, source.name, options)
    except InputError:
        raise
    except Exception as error:  # these parsers meet a damaged file with whatever error happens first
        raise InputError(f"{source.name} cannot be read as {source.format}: {error}") from None
    return edges, replace(summary, description=source.format)


def _matrix_market(source: Source, kind: Kind | None, options: ReadOptions) -> tuple[EdgeList, Summary]:
    from scipy.io import mminfo, mmread
    from scipy.sparse import coo_array

    height, width, _, _, field, symmetry = mminfo(io.BytesIO(source.data))
    if kind is None and height == width:
        kind = Kind.UNDIRECTED if symmetry == "symmetric" else Kind.DIRECTED
    matrix = coo_array(mmread(io.BytesIO(source.data), spmatrix=False))
    if kind is Kind.UNDIRECTED and symmetry == "symmetric":  # the file has each edge once, and the reader mirrors it
        listed = matrix.row >= matrix.col
        matrix = coo_array((matrix.data[listed], (matrix.row[listed], matrix.col[listed])), matrix.shape)
    return read_matrix(matrix, kind, source.name, options, first_id=1, weighted=field != "pattern")


def _graphml(source: Source, options: ReadOptions) -> Any:
    import networkx as nx

    # NetworkX reads the first graph and, of those inside it, only yEd's groups.
    if len(re.findall(rb"<(?:\w+:)?graph[\s>/]", source.data)) > 1 + source.data.count(b'foldertype="group"'):
        raise ValueError("it holds nested or further graphs. Save one flat graph to a file.")
    graph = nx.read_graphml(io.BytesIO(source.data), force_multigraph=True)
    for *_, data in graph.edges(data=True):
        data.update(graph.graph.get("edge_default", {}) | data)
    return graph


def _gexf(source: Source, options: ReadOptions) -> Any:
    import networkx as nx

    graph = nx.read_gexf(io.BytesIO(source.data))
    if any("weight" in data for *_, data in graph.edges(data=True)):
        for *_, data in graph.edges(data=True):
            data.setdefault("weight", 1.0)  # the format's default
    return graph


def _gml(source: Source, options: ReadOptions) -> Any:
    """Labels are the ids, as NetworkX writes them, if each node has its own."""
    import networkx as nx

    # Repeated edges, which real files have, are for the rule on repeats to settle.
    text = re.sub(r"\bmultigraph\s+[01]\b", "", source.text(options.encoding)[0])
    # NetworkX takes a number for a real only if it has a point, and would read 1e-05 as 1.
    text = re.sub(r'("[^"]*")|(?<=\s)([+-]?\d+)(?=[eE][+-]?\d)', lambda found: found[1] or f"{found[2]}.0", text)
    graph = nx.parse_gml(re.sub(r"(?m)^\s*graph\s*\[", "graph [ multigraph 1 ", text, count=1), label=None)
    labels = dict(graph.nodes(data="label"))
    if len(set(labels.values()) - {None}) < len(graph):
        return graph
    for _, data in graph.nodes(data=True):
        del data["label"]
    return nx.relabel_nodes(graph, labels)


def _pajek(source: Source, options: ReadOptions) -> Any:
    """NetworkX expects one section of links and every vertex listed, so it is given one section at a time."""
    import networkx as nx

    text = re.sub(r"(?m)^\s*%.*", "", "\n".join(source.text(options.encoding)[0].splitlines()))
    sections = [
        (title.lower(), counts.split(), [line for line in body.splitlines() if line.strip()])
        for title, counts, body in re.findall(r"(?m)^[ \t]*\*(\w+)(.*)((?:\n(?![ \t]*\*).*)*)", text)
    ]
    counts, listed = next((counts, lines) for title, counts, lines in sections if title == "vertices")
    described = {line.split()[0]: line for line in listed if len(line.split()) > 1}
    vertices = [described.get(str(at), f"{at} {at}") for at in range(1, int(counts[0]) + 1)]
    # Vertices go by number while links are read, since two may share a label.
    numbers = [f"*Vertices {len(vertices)}", *(f"{at} {at}" for at in range(1, len(vertices) + 1))]
    links = [(title, lines) for title, _, lines in sections if lines and title not in ("network", "vertices")]
    graph = nx.MultiDiGraph() if any(title != "edges" for title, _ in links) else nx.MultiGraph()
    graph.add_nodes_from(map(str, range(1, len(vertices) + 1)))
    for title, lines in links:
        if title == "matrix" and len(counts) > 1:
            raise ValueError("a two-mode *Matrix is not supported. Save the links as *Edges.")
        if title not in ("edges", "arcs", "matrix"):
            raise ValueError(f"the section *{title} is not supported. Save the links as *Edges or *Arcs.")
        for line in lines if title != "matrix" else ():
            if not re.fullmatch(r"\s*\d+\s+\d+(\s+[-+]?[\d.]+([eE][-+]?\d+)?(\s.*)?)?\s*", line):
                raise ValueError(f"{line.strip()!r} is not two vertex numbers and a weight.")
        part = nx.parse_pajek([*numbers, f"*{title}", *lines])
        graph.add_edges_from((part.to_directed() if graph.is_directed() else part).edges(data=True))
    if len(graph) > len(vertices):
        raise ValueError(f"a link names a vertex outside 1 to {len(vertices)}.")

    labels = {
        number: next(iter(nx.parse_pajek(["*Vertices 1", line]))) for number, line in zip(graph, vertices, strict=True)
    }
    if len(counts) > 1:  # a two-mode network
        nx.set_node_attributes(graph, {number: int(int(number) > int(counts[1])) for number in graph}, "bipartite")
    if max(Counter(labels.values()).values(), default=1) == 1:
        return nx.relabel_nodes(graph, labels)
    nx.set_node_attributes(graph, labels, "label")
    return graph
