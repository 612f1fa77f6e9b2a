"""Writing tables: CSV, TSV or Parquet by the file's extension, a batch at a time, whole or not at all."""

import gzip
import sys
from collections import Counter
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
_BATCH_ROWS = 1 << 20


class TableWriter:
    """A context that writes to `path`, or as CSV to standard output for `-`. An error leaves an earlier file whole.

    Text is shielded from spreadsheets unless `raw`, and `escaped` collects the values that needed it.
    """

    def __init__(self, path: Path | str, schema: pa.Schema, raw: bool = False) -> None:
        self.path, self.schema, self.rows = Path(path), schema, 0
        self.escaped: set[str] = set()
        self.filled: Counter[str] = Counter()  # how many rows have a value, by column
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
            else:
                if self._suffix.endswith(".gz"):
                    self._file = stack.enter_context(gzip.GzipFile("", "wb", 6, self._file, mtime=0))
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
            self._file.write_table(table)
        else:
            options = pyarrow.csv.WriteOptions(include_header=False, delimiter=_SEPARATORS[self._suffix])
            pyarrow.csv.write_csv(
                pa.table(list(map(self._spelled, table.columns)), table.column_names), self._file, options
            )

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
    return _columns(_informative(edges))


def _informative(edges: EdgeList) -> EdgeList:
    """Without `since` and `types` where they say nothing. A `since` always has a column of times beside it."""
    if edges.types is not None and not edges.types.any():
        edges = replace(edges, types=None)
    if edges.since is None or (np.isnat(edges.since) | (edges.since == edges.times)).all():
        return replace(edges, since=None)
    return replace(edges, times=np.full_like(edges.since, "NaT")) if edges.times is None else edges


def _columns(edges: EdgeList) -> pa.Table:
    ids = edges.nodes["id"].combine_chunks()
    columns = {"source": ids.take(edges.pairs[:, 0]), "target": ids.take(edges.pairs[:, 1])}
    if edges.weights is not None:
        columns["weight"] = pa.array(edges.weights, from_pandas=True)
    for name, times in (("time", edges.times), ("since", edges.since)):
        if times is not None:
            columns[name] = pa.array(times, pa.timestamp("us", "UTC"), from_pandas=True)
    if edges.types is not None:
        columns["types"] = type_lists(edges.types, edges.type_names)
    return pa.table(columns)


def write_edges(edges: EdgeList, path: Path | str, raw: bool = False) -> TableWriter:
    edges = _informative(edges)
    with TableWriter(path, _columns(edges.take(np.arange(0))).schema, raw) as writer:
        for start in range(0, len(edges), _BATCH_ROWS):
            writer.write(_columns(edges.take(np.arange(start, min(start + _BATCH_ROWS, len(edges))))))
    return writer


def write_nodes(edges: EdgeList, path: Path | str, raw: bool = False) -> TableWriter:
    """Every node, with or without edges, as the nodes file that `read_edges` takes."""
    nodes = edges.nodes.drop_columns(["is_target", "vector"])
    if edges.kind is Kind.BIPARTITE:
        nodes = nodes.append_column("side", pc.if_else(edges.nodes["is_target"], Side.TARGET.value, Side.SOURCE.value))
    if edges.nodes["vector"].null_count < len(nodes):
        nodes = nodes.append_column("vector", edges.nodes["vector"])
    with TableWriter(path, nodes.schema, raw) as writer:
        writer.write(nodes)
    return writer
