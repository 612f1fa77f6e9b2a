"""Vectors by node id as word2vec text, or as a table such as CSV or Parquet.

A bipartite graph's sides are a `side` column in a table, and the prefixes `source:` and `target:` in word2vec text.
"""

import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkcast.embeddings.table import Embeddings
from linkcast.errors import InputError
from linkcast.files.atomic import whole_file
from linkcast.files.ids import read_ids
from linkcast.files.names import NODE, named
from linkcast.files.numbers import read_numbers
from linkcast.files.options import ReadOptions
from linkcast.files.reader import read_table
from linkcast.files.source import Source
from linkcast.files.table import Table
from linkcast.files.writer import TableWriter
from linkcast.graph.snapshot import Graph
from linkcast.terms import Kind, Side

PART = "file"
WORD2VEC_SUFFIXES = (".txt", ".vec", ".emb", ".w2v")
LARGEST = 1e18  # whose square a float32 still holds
_INDEX_NAMES = ("", "__index_level_0__")
_SIDE_PREFIX = "^(?P<side>source|target):"


def read_embeddings(path: Path | str, graph: Graph) -> Embeddings:
    """The file's vectors for the nodes of this graph."""
    if Path(str(path).lower().removesuffix(".gz")).suffix in WORD2VEC_SUFFIXES:
        table = _read_word2vec(path, graph.kind)
    else:
        table = _read_table(path, graph)
    (id_column,), names = table.keys, table.names or []
    side_columns = named(names, "side")
    vectors = _read_vectors(table, [at for at in table.others() if at not in side_columns + named(names, "label")])

    ids = read_ids(table, id_column).to_pylist()
    sources, targets = (graph.find(ids, side) for side in Side)
    if graph.kind is Kind.BIPARTITE and side_columns:
        sides = np.array(pc.utf8_lower(read_ids(table, side_columns[0])))
        table.refuse_any(~np.isin(sides, [side.value for side in Side]), side_columns[0], "is not source or target.")
        nodes = np.where(sides == Side.TARGET.value, targets, sources)
    else:
        problem = "is both a source and a target. Add a side column, or in word2vec text the prefix source: or target:."
        table.refuse_any((sources >= 0) & (targets >= 0) & (sources != targets), id_column, problem)
        nodes = np.maximum(sources, targets)

    repeated = nodes >= 0
    repeated[np.unique(nodes, return_index=True)[1]] = False
    table.refuse_any(repeated, id_column, "has a vector already. Keep one row a node.")
    if not (nodes >= 0).any():
        table.refuse(f"none of its {len(ids):,} ids is a node of the graph. Use the ids of the edge list.")
    return Embeddings.of_nodes(graph, nodes[nodes >= 0], {PART: vectors[nodes >= 0]})


def write_embeddings(embeddings: Embeddings, path: Path | str) -> None:
    """One row a node, with its named vectors side by side. The format follows the extension."""
    sides = pc.if_else(embeddings.is_target, Side.TARGET.value, Side.SOURCE.value).cast(pa.large_string())
    bipartite = embeddings.is_target.any()
    if Path(path).suffix.lower() in WORD2VEC_SUFFIXES:
        ids = _joined([sides, embeddings.ids], ":") if bipartite else embeddings.ids
        _write_word2vec(ids, embeddings.vectors, Path(path))
        return
    columns = {"id": embeddings.ids} | ({"side": sides} if bipartite else {})
    for name in embeddings.parts:
        columns |= {f"{name}_{at}": pa.array(column) for at, column in enumerate(embeddings.part(name).T)}
    table = pa.table(columns)
    with TableWriter(path, table.schema) as writer:
        writer.write(table)


def _read_table(path: Path | str, graph: Graph) -> Table:
    """A data frame saved with its ids as the index has no name above them, and often numbers above the rest."""
    table = read_table(path, NODE, is_node=lambda text: any(graph.find([text], side)[0] >= 0 for side in Side))
    if table.names is None and table.columns[0][0].as_py() == "":
        table = read_table(path, NODE, ReadOptions(header=True))
    if table.names and not named(table.names, "id"):
        table.keys = next(((at,) for at, name in enumerate(table.names) if name in _INDEX_NAMES), table.keys)
    return table


def _read_vectors(table: Table, columns: list[int]) -> np.ndarray:
    """From a column for each number, or from columns of lists."""
    if not columns or not len(table):
        table.refuse("it holds no vectors. Give each row an id, followed by numbers.")
    blocks = []
    for at in columns:
        column = table.columns[at]
        if pa.types.is_nested(column.type):
            try:
                lengths = pc.list_value_length(column).fill_null(0).to_numpy()
                table.refuse_any((lengths != lengths[0]) | (lengths == 0), at, "is not as long as the other vectors.")
                block = pc.list_flatten(column).cast(pa.float64()).to_numpy().reshape(len(table), -1)
            except pa.ArrowException:
                table.refuse(f"{table.title(at)} holds values of type {column.type}, where numbers are needed.")
        else:
            block = read_numbers(table, at)[:, None]
        table.refuse_any(~(np.abs(block) <= LARGEST).all(1), at, f"lacks a number, or has one beyond {LARGEST:g}.")
        blocks.append(block.astype(np.float32))
    return np.hstack(blocks)


def _read_word2vec(path: Path | str, kind: Kind) -> Table:
    """The line of counts may be missing, as in GloVe's files. Where it is there, ids may hold spaces."""
    source = Source.open(path)
    lines = pc.utf8_trim_whitespace(pc.split_pattern(pa.array([source.text(None)[0]], pa.large_string()), "\n").values)
    numbers = np.flatnonzero(pc.not_equal(lines, "")) + 1
    lines = lines.take(numbers - 1)
    if not len(lines):
        raise InputError(f"{source.name} is empty.")
    if counts := re.fullmatch(r"(\d{1,18})\s+(\d{1,9})", lines[0].as_py()):
        lines, numbers, dimensions = lines[1:], numbers[1:], int(counts[2])
        if len(lines) != int(counts[1]):
            raise InputError(f"{source.name} says that it holds {counts[1]} vectors, and it has {len(lines)}.")
        fields = pc.ascii_split_whitespace(lines, max_splits=dimensions, reverse=True)
    else:
        fields = pc.ascii_split_whitespace(lines)
        dimensions = len(fields[0]) - 1
    if not len(lines) or (uneven := np.flatnonzero(pc.not_equal(pc.list_value_length(fields), dimensions + 1))).size:
        where = f", line {numbers[uneven[0]]}" if len(lines) else ""
        raise InputError(f"{source.name}{where}: an id and {dimensions} numbers are needed.")
    ids, *values = (pc.list_element(fields, at) for at in range(dimensions + 1))
    columns = {"id": ids} | {f"number {at + 1}": column for at, column in enumerate(values)}
    if kind is Kind.BIPARTITE and not (sides := pc.extract_regex(ids, _SIDE_PREFIX)).null_count:
        columns |= {"id": pc.replace_substring_regex(ids, _SIDE_PREFIX, "", max_replacements=1), "side": sides.field(0)}
    table = Table.from_arrow(pa.table(columns), source.name, ReadOptions(decimal="point"))
    table.keys, table.place = (0,), lambda row: f"line {numbers[row]}"
    return table


def _write_word2vec(ids: pa.Array, vectors: np.ndarray, path: Path) -> None:
    if len(spaced := ids.filter(pc.match_substring_regex(ids, r"\s"))):
        raise InputError(f"word2vec text cannot hold an id with a blank, as {spaced[0].as_py()!r} has. Use .csv.")
    lines = _joined([ids, *(pa.array(column).cast(pa.large_string()) for column in vectors.T)], " ")
    with whole_file(path) as file:
        file.write("\n".join([f"{len(ids)} {vectors.shape[1]}", *lines.to_pylist(), ""]).encode())


def _joined(columns: list[pa.Array], separator: str) -> pa.Array:
    return pc.binary_join_element_wise(*columns, pa.scalar(separator, pa.large_string()))
