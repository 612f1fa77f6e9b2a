"""Moving whole tables between the database and arrays, with no Python step for each row."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.csv
import sqlalchemy as sa
from sqlalchemy import Connection

from linkcast.graph.edge_list import NODE_SCHEMA, EdgeList, node_table
from linkcast.terms import Kind
from linkcast_service.store.tables import edges, nodes

NO_TIME = np.iinfo(np.int64).min  # NaT
_BATCH, _ROWS_A_STATEMENT, _SOURCES_A_QUERY = 64_000, 128, 20_000
_EDGE_COLUMNS: dict[str, tuple[Any, type]] = {
    "source": (edges.c.source, np.int64),
    "target": (edges.c.target, np.int64),
    "weight": (edges.c.weight, np.float64),
    "time": (sa.func.coalesce(edges.c.time, int(NO_TIME)), np.int64),
    "created": (edges.c.created, np.int64),
}


class Rows(NamedTuple):
    """The stored graph."""

    keys: np.ndarray  # int64, ascending: the key of each row of `nodes`
    nodes: pa.Table
    edges: dict[str, np.ndarray]  # by column, in the order of the table's key; the ends are rows of `nodes`

    def edge_list(self, kind: Kind) -> EdgeList:
        pairs = np.column_stack([self.edges["source"], self.edges["target"]])
        weights, times = self.edges["weight"], self.edges.get("time")
        times = None if times is None or (times == NO_TIME).all() else times.view("datetime64[us]")
        return EdgeList(kind, self.nodes, pairs, None if np.isnan(weights).all() else weights, times)


def read(connection: Connection, *columns: str, where: sa.ColumnElement[bool] | None = None) -> Rows:
    """Every node, and the ends, weights and these further columns of the edges."""
    keys, table = _read_nodes(connection)
    row_of = np.zeros(keys[-1] + 1 if len(keys) else 0, np.int32)
    row_of[keys] = np.arange(len(keys))
    names = ("source", "target", "weight", *columns)
    dtype = np.dtype([(name, _EDGE_COLUMNS[name][1]) for name in names])
    query = sa.select(*(_EDGE_COLUMNS[name][0] for name in names)).order_by(edges.c.source, edges.c.target)
    parts = [np.empty(0, dtype)]
    for start in range(0, len(keys), _SOURCES_A_QUERY):
        first, last = keys[start : start + _SOURCES_A_QUERY][[0, -1]].tolist()
        part = query.where(edges.c.source.between(first, last))
        with connection.execute(part if where is None else part.where(where)) as result:
            parts.append(np.fromiter(result.cursor, dtype))  # type: ignore[call-overload]
    found = {name: np.concatenate([part[name] for part in parts]) for name in names}
    return Rows(keys, table, found | {end: row_of[found[end]] for end in names[:2]})


def _read_nodes(connection: Connection) -> tuple[np.ndarray, pa.Table]:
    keys, tables = [np.empty(0, np.int64)], [NODE_SCHEMA.empty_table()]
    with connection.execute(sa.select(nodes).order_by(nodes.c.key)) as result:
        while rows := result.cursor.fetchmany(_BATCH):
            key, ids, is_target, labels, categories, hidden = zip(*rows, strict=True)
            texts = pa.array(categories, pa.string()).dictionary_encode()
            lists = pa.array(map(orjson.loads, texts.dictionary.to_pylist()), NODE_SCHEMA.field("categories").type)
            details = {"label": list(labels), "categories": lists.take(texts.indices), "hidden": np.array(hidden, bool)}
            keys.append(np.array(key, np.int64))
            tables.append(node_table(list(ids), np.array(is_target, bool), **details))
    return np.concatenate(keys), pa.concat_tables(tables).combine_chunks()


def insert(connection: Connection, table: sa.Table, rows: pa.Table) -> None:
    """Columns that `rows` lacks are left null."""
    columns = ", ".join(f'"{name}"' for name in rows.column_names)
    cursor: Any = connection.connection.cursor()
    if connection.dialect.name == "postgresql":
        with cursor.copy(f"COPY {table.name} ({columns}) FROM STDIN (FORMAT csv)") as copy:
            for batch in rows.to_batches(_BATCH):
                text = pa.BufferOutputStream()
                pyarrow.csv.write_csv(batch, text, pyarrow.csv.WriteOptions(include_header=False))
                copy.write(memoryview(text.getvalue()))
        return
    marks = f"({', '.join('?' * rows.num_columns)})"
    for batch in rows.to_batches(_BATCH):
        values = np.empty(batch.shape, object)
        for at, column in enumerate(batch.columns):
            values[:, at] = column.to_pylist() if column.null_count else column.to_numpy(zero_copy_only=False)
        whole = len(values) - len(values) % _ROWS_A_STATEMENT
        for part, size in ((values[:whole], _ROWS_A_STATEMENT), (values[whole:], 1)):
            statement = f"INSERT INTO {table.name} ({columns}) VALUES {', '.join([marks] * size)}"
            cursor.executemany(statement, part.reshape(-1, size * rows.num_columns).tolist())


def delete(connection: Connection, table: sa.Table, keys: pa.Table) -> None:
    """Delete the rows that have these primary keys."""
    if not len(keys):
        return
    columns = (sa.Column(name, table.c[name].type) for name in keys.column_names)
    doomed = sa.Table("doomed", sa.MetaData(), *columns, prefixes=["TEMPORARY"])
    doomed.create(connection)
    insert(connection, doomed, keys)
    connection.execute(table.delete().where(sa.tuple_(*table.c[tuple(keys.column_names)]).in_(doomed.select())))
    doomed.drop(connection)


@contextmanager
def indexing_afterwards(connection: Connection) -> Iterator[None]:
    """Sorting once is several times faster than keeping an index up to date through a large load."""
    indexes = [*nodes.indexes, *edges.indexes]
    for index in indexes:
        index.drop(connection)
    yield
    for index in indexes:
        index.create(connection)
