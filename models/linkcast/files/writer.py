"""Writing tables: CSV, TSV or Parquet by the file's extension, a batch at a time, whole or not at all."""

import gzip
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from linkcast.errors import InputError
from linkcast.files.atomic import whole_file
from linkcast.files.ids import escape
from linkcast.files.lists import join_lists, type_lists
from linkcast.files.table import OWN_MARK, is_text
from linkcast.graph.edge_list import EdgeList
from linkcast.terms import Kind, Side

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".csv.gz": ",", ".tsv.gz": "\t"}
_PARQUET = ".parquet"
_ROW_GROUP = 1 << 17  # rows; a Parquet writer keeps a description of each group until the file ends
_GZIP_LEVEL = 6  # gzip's own default; Python's is several times slower


class TableWriter:
    """A context that writes to `path`, or as CSV to standard output for `-`. An error leaves an earlier file whole.

    Text is shielded from spreadsheets unless `raw`, and `escaped` collects the values that needed it.
    """

    def __init__(self, path: Path | str, schema: pa.Schema, raw: bool = False) -> None:
        self.path, self.schema, self.rows = Path(path), schema, 0
        self.escaped: set[str] = set()
        self.filled: Counter[str] = Counter()  # how many rows have a value, by column
        self._group: list[pa.Table] = []
        self._raw, self._streams = raw, str(path) == "-"
        name = ".csv" if self._streams else self.path.name.lower()
        self._suffix = next((suffix for suffix in (*_SEPARATORS, _PARQUET) if name.endswith(suffix)), "")
        if not self._suffix:
            raise InputError(f"The name {path} must end in one of {', '.join(_SEPARATORS)} or {_PARQUET}.")

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            self._file: Any = sys.stdout.buffer if self._streams else stack.enter_context(whole_file(self.path))
            if self._suffix == _PARQUET:
                from pyarrow.parquet import ParquetWriter

                self._file = stack.enter_context(ParquetWriter(self._file, self.schema.with_metadata(OWN_MARK)))
                stack.callback(self._write_group)
            else:
                if self._suffix.endswith(".gz"):
                    self._file = stack.enter_context(gzip.GzipFile("", "wb", _GZIP_LEVEL, self._file, mtime=0))
                self._file.write(f"{_SEPARATORS[self._suffix].join(self.schema.names)}\n".encode())
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)

    def write(self, rows: pa.Table | pa.RecordBatch) -> None:
        table = pa.table(rows).cast(self.schema)
        self.rows += len(table)
        self.filled.update({name: len(table) - table[name].null_count for name in table.column_names})
        if self._suffix == _PARQUET:
            self._group.append(table)
            if sum(map(len, self._group)) >= _ROW_GROUP:
                self._write_group()
        else:
            options = pyarrow.csv.WriteOptions(include_header=False, delimiter=_SEPARATORS[self._suffix])
            spelled = pa.table(list(map(self._spelled, table.columns)), table.column_names)
            pyarrow.csv.write_csv(spelled, self._file, options)

    def _write_group(self) -> None:
        group, self._group = self._group, []
        if group:
            self._file.write_table(pa.concat_tables(group))

    def _spelled(self, column: pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
        if pa.types.is_timestamp(column.type):
            text = column.cast(pa.timestamp("us")).cast(pa.string())
            return pc.replace_substring_regex(text, r"^(\S+) (.*?)(?:\.0+)?$", r"\1T\2Z")
        if pa.types.is_nested(column.type):
            column = pa.chunked_array([join_lists(column)])
        if self._raw or not is_text(column):
            return column
        shielded, found = escape(column.combine_chunks())
        self.escaped.update(column.filter(found).unique().to_pylist())
        return shielded


def edge_table(edges: EdgeList) -> pa.Table:
    """`source,target[,weight][,time][,since][,types]`, with nulls where an edge lacks one."""
    if edges.types is not None and not edges.types.any():
        edges = replace(edges, types=None)
    if edges.since is not None and (np.isnat(edges.since) | (edges.since == edges.times)).all():
        edges = replace(edges, since=None)
    return _edge_columns(edges)


def write_edges(parts: Iterable[EdgeList], path: Path | str, raw: bool = False) -> TableWriter:
    """There is at least one part, and all have the same columns."""
    return _write(map(_edge_columns, parts), path, raw)


def write_nodes(
    parts: Iterable[pa.Table], kind: Kind, path: Path | str, raw: bool = False, *, vectors: bool = False
) -> TableWriter:
    """Tables in NODE_SCHEMA, at least one, as the nodes file that `read_edges` takes."""
    return _write((_node_columns(nodes, kind, vectors) for nodes in parts), path, raw)


def _write(tables: Iterator[pa.Table], path: Path | str, raw: bool) -> TableWriter:
    first = next(tables)
    with TableWriter(path, first.schema, raw) as writer:
        writer.write(first)
        for table in tables:
            writer.write(table)
    return writer


def _edge_columns(edges: EdgeList) -> pa.Table:
    if edges.times is None and edges.since is not None:  # the reader takes `since` only beside a column of times
        edges = replace(edges, times=np.full_like(edges.since, "NaT"))
    ids = edges.nodes["id"]
    columns = {"source": ids.take(edges.pairs[:, 0]), "target": ids.take(edges.pairs[:, 1])}
    if edges.weights is not None:
        columns["weight"] = pa.array(edges.weights, from_pandas=True)
    for name, times in (("time", edges.times), ("since", edges.since)):
        if times is not None:
            columns[name] = pa.array(times, pa.timestamp("us", "UTC"), from_pandas=True)
    if edges.types is not None:
        columns["types"] = type_lists(edges.types, edges.type_names)
    return pa.table(columns)


def _node_columns(nodes: pa.Table, kind: Kind, vectors: bool) -> pa.Table:
    columns = nodes.drop_columns(["is_target", "vector"])
    if kind is Kind.BIPARTITE:
        columns = columns.append_column("side", pc.if_else(nodes["is_target"], Side.TARGET.value, Side.SOURCE.value))
    return columns.append_column("vector", nodes["vector"]) if vectors else columns
