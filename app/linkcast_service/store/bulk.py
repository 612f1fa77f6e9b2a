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

from linkcast.graph.edge_list import NODE_SCHEMA, EdgeList
from linkcast.terms import Kind
from linkcast_service.store import details
from linkcast_service.store.merging import EMPTY, Columns, TypeNames, filled, used_bits
from linkcast_service.store.tables import edges, graph, nodes

ENDS = ("source", "target")
_BATCH, _BATCH_BYTES, _ROWS_A_STATEMENT, _SOURCES_A_QUERY = 64_000, 2**25, 128, 20_000


class Rows(NamedTuple):
    """The stored graph."""

    keys: np.ndarray  # int64, ascending: the key of each row of `nodes`
    nodes: pa.Table
    edges: Columns  # in the order of the table's key; the ends are rows of `nodes`
    types: TypeNames

    @classmethod
    def empty(cls) -> "Rows":
        none = np.empty(0, np.int64)
        return cls(none, NODE_SCHEMA.empty_table(), EMPTY | dict.fromkeys((*ENDS, "created"), none), TypeNames())

    def edge_list(self, kind: Kind) -> EdgeList:
        """With only the columns and the types that some edge has."""
        used = {name: self.edges[name] for name in EMPTY if filled(name, self.edges[name]).any()}
        times = {name: used[name].view("datetime64[us]") for name in ("time", "since") if name in used}
        type_names = self.types.of(used_bits(self.edges["types"]))
        types = TypeNames(type_names).recode(used["types"], self.types.names).astype(np.uint32) if type_names else None
        return EdgeList(
            kind,
            self.nodes,
            pairs=np.column_stack([self.edges[end] for end in ENDS]),
            weights=used.get("weight"),
            times=times.get("time"),
            since=times.get("since"),
            arrivals=used.get("arrival"),
            types=types,
            type_names=type_names,
        )


def read(connection: Connection, *more: str, where: sa.ColumnElement[bool] | None = None) -> Rows:
    """Every node, and the edges with all that they carry and these further columns."""
    keys, table = read_nodes(connection)
    row_of = np.zeros(keys[-1] + 1 if len(keys) else 0, np.int32)
    row_of[keys] = np.arange(len(keys))
    columns: dict[str, Any] = {name: edges.c[name] for name in (*ENDS, *more)}
    for name in _used_columns(connection) if where is None else EMPTY:
        columns[name] = edges.c[name] if name == "weight" else sa.func.coalesce(edges.c[name], int(EMPTY[name]))
    dtype = np.dtype([(name, np.float64 if name == "weight" else np.int64) for name in columns])
    query = sa.select(*columns.values()).order_by(edges.c.source, edges.c.target)
    parts = [np.empty(0, dtype)]
    for start in range(0, len(keys), _SOURCES_A_QUERY):
        first, last = keys[start : start + _SOURCES_A_QUERY][[0, -1]].tolist()
        part = query.where(edges.c.source.between(first, last))
        with connection.execute(part if where is None else part.where(where)) as result:
            parts.append(np.fromiter(result.cursor, dtype))  # type: ignore[call-overload]
    found = {name: np.concatenate([part[name] for part in parts]) for name in columns}
    types = TypeNames(orjson.loads(connection.scalar(sa.select(graph.c.types)) or "[]"))
    return Rows(keys, table, EMPTY | found | {end: row_of[found[end]] for end in ENDS}, types)


def read_nodes(connection: Connection) -> tuple[np.ndarray, pa.Table]:
    """Their keys, and the nodes in NODE_SCHEMA."""
    keys, tables = [np.empty(0, np.int64)], [NODE_SCHEMA.empty_table()]
    with connection.execute(sa.select(nodes).order_by(nodes.c.key)) as result:
        while rows := result.cursor.fetchmany(_BATCH):
            key, *columns = zip(*rows, strict=True)
            keys.append(np.array(key, np.int64))
            tables.append(details.from_rows(*columns))
    return np.concatenate(keys), pa.concat_tables(tables).combine_chunks()


def _used_columns(connection: Connection) -> list[str]:
    """A scan inside the database costs less than fetching columns of nulls."""
    counts = connection.execute(sa.select(*(sa.func.count(edges.c[name]) for name in EMPTY))).one()
    return [name for name, count in zip(EMPTY, counts, strict=True) if count]


def insert(connection: Connection, table: sa.Table, rows: pa.Table) -> None:
    """Columns that `rows` lacks are left null."""
    if not len(rows):
        return
    batches = rows.to_batches(max(1, min(_BATCH, _BATCH_BYTES * len(rows) // rows.nbytes)))
    columns = ", ".join(f'"{name}"' for name in rows.column_names)
    cursor: Any = connection.connection.cursor()
    if connection.dialect.name == "postgresql":
        with cursor.copy(f"COPY {table.name} ({columns}) FROM STDIN (FORMAT csv)") as copy:
            for batch in batches:
                text = pa.BufferOutputStream()
                pyarrow.csv.write_csv(_binary_as_text(batch), text, pyarrow.csv.WriteOptions(include_header=False))
                copy.write(memoryview(text.getvalue()))
        return
    marks = f"({', '.join('?' * rows.num_columns)})"
    for batch in batches:
        values = np.empty(batch.shape, object)
        for at, column in enumerate(batch.columns):
            values[:, at] = column.to_pylist() if column.null_count else column.to_numpy(zero_copy_only=False)
        whole = len(values) - len(values) % _ROWS_A_STATEMENT
        for part, size in ((values[:whole], _ROWS_A_STATEMENT), (values[whole:], 1)):
            statement = f"INSERT INTO {table.name} ({columns}) VALUES {', '.join([marks] * size)}"
            cursor.executemany(statement, part.reshape(-1, size * rows.num_columns).tolist())


def _binary_as_text(batch: pa.RecordBatch) -> pa.RecordBatch:
    for at, column in enumerate(batch.columns):
        if pa.types.is_large_binary(column.type):
            spelled = [data and rf"\x{data.hex()}" for data in column.to_pylist()]
            batch = batch.set_column(at, batch.schema.names[at], pa.array(spelled, pa.string()))
    return batch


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
