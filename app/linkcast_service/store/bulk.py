"""Moving whole tables between the database and arrays, with no Python step for each row."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.csv
import sqlalchemy as sa
from sqlalchemy import Connection

from linkcast.graph.edge_list import NODE_SCHEMA, TIME, EdgeList
from linkcast.terms import Kind
from linkcast_service.store import details
from linkcast_service.store.merging import EMPTY, Columns, TypeNames, filled, used_bits
from linkcast_service.store.tables import edges, graph, nodes

ENDS = ("source", "target")
_EDGES_A_QUERY, _NODES_A_QUERY = 200_000, 10_000  # PostgreSQL's driver holds a query's whole result
_BATCH, _BATCH_BYTES, _ROWS_A_STATEMENT = 64_000, 2**25, 128  # of an insert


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
        edges = {end: self.edges[end] for end in ENDS} | used
        if "types" not in used:
            return as_edge_list(kind, self.nodes, edges)
        names = self.types.of(used_bits(used["types"]))
        edges["types"] = TypeNames(names).recode(used["types"], self.types.names)
        return as_edge_list(kind, self.nodes, edges, names)


def as_edge_list(kind: Kind, nodes: pa.Table, edges: Columns, type_names: tuple[str, ...] = ()) -> EdgeList:
    """From the ends, and whichever other columns are there."""
    return EdgeList(
        kind,
        nodes,
        pairs=np.column_stack([edges[end] for end in ENDS]),
        weights=edges.get("weight"),
        times=edges["time"].view(TIME) if "time" in edges else None,
        since=edges["since"].view(TIME) if "since" in edges else None,
        arrivals=edges.get("arrival"),
        types=edges["types"].astype(np.uint32) if "types" in edges else None,
        type_names=type_names,
    )


def read(connection: Connection, *more: str, where: sa.ColumnElement[bool] | None = None) -> Rows:
    """Every node, and the edges with all that they carry and these further columns."""
    keys, table = read_nodes(connection)
    names = [*more, *(used_columns(connection) if where is None else EMPTY)]
    found: Columns = {name: np.empty(0, np.int32 if name in ENDS else _dtype(name)) for name in (*ENDS, *names)}
    for part in edge_parts(connection, keys, names, where):
        for name, column in found.items():
            start = len(column)
            column.resize(start + len(part[name]), refcheck=False)  # joining the parts would hold the edges twice
            column[start:] = part[name]
    return Rows(keys, table, EMPTY | found, read_types(connection))


def edge_parts(
    connection: Connection, keys: np.ndarray, names: Sequence[str], where: sa.ColumnElement[bool] | None = None
) -> Iterator[Columns]:
    """The ends and these columns, a part at a time, in the order of the table's key. Ends are places in `keys`."""
    row_of = np.zeros(keys[-1] + 1 if len(keys) else 0, np.int32)
    row_of[keys] = np.arange(len(keys))
    dtype = np.dtype([(name, _dtype(name)) for name in (*ENDS, *names)])
    query = sa.select(*edges.c[ENDS], *map(_without_nulls, names)).order_by(*edges.c[ENDS]).limit(_EDGES_A_QUERY)
    query = query if where is None else query.where(where)
    last = (-1, -1)
    while True:
        with connection.execute(query.where(sa.tuple_(*edges.c[ENDS]) > last)) as result:
            part = np.fromiter(result.cursor, dtype)  # type: ignore[call-overload]
        yield {name: part[name] for name in names} | {end: row_of[part[end]] for end in ENDS}
        if len(part) < _EDGES_A_QUERY:
            return
        last = int(part["source"][-1]), int(part["target"][-1])


def read_nodes(connection: Connection) -> tuple[np.ndarray, pa.Table]:
    """Their keys, and the nodes in NODE_SCHEMA."""
    keys, tables = zip(*node_parts(connection), strict=True)
    return np.concatenate(keys), pa.concat_tables(tables).combine_chunks()


def node_parts(connection: Connection) -> Iterator[tuple[np.ndarray, pa.Table]]:
    """The same a part at a time. The first part is empty."""
    yield np.empty(0, np.int64), NODE_SCHEMA.empty_table()
    query, last = sa.select(nodes).order_by(nodes.c.key).limit(_NODES_A_QUERY), -1
    while True:
        with connection.execute(query.where(nodes.c.key > last)) as result:
            rows = result.cursor.fetchall()
        if not rows:
            return
        keys, *columns = zip(*rows, strict=True)
        yield np.array(keys, np.int64), details.from_rows(*columns)
        last = keys[-1]


def read_types(connection: Connection) -> TypeNames:
    return TypeNames(orjson.loads(connection.scalar(sa.select(graph.c.types)) or "[]"))


def used_columns(connection: Connection) -> list[str]:
    """Those that some edge has. A scan inside the database costs less than fetching columns of nulls."""
    counts = connection.execute(sa.select(*(sa.func.count(edges.c[name]) for name in EMPTY))).one()
    return [name for name, count in zip(EMPTY, counts, strict=True) if count]


def _dtype(name: str) -> type:
    return np.float64 if name == "weight" else np.int64


def _without_nulls(name: str) -> sa.ColumnElement[Any]:
    """NumPy reads a null weight as NaN by itself."""
    return sa.func.coalesce(edges.c[name], int(EMPTY[name])) if name in EMPTY.keys() - {"weight"} else edges.c[name]


def insert(connection: Connection, table: sa.Table, rows: pa.Table) -> None:
    """Columns that `rows` lacks are left null."""
    if not len(rows):
        return
    batch_rows = min(_BATCH, _BATCH_BYTES * len(rows) // rows.nbytes)
    columns = ", ".join(f'"{name}"' for name in rows.column_names)
    send = _copy_to_postgresql if connection.dialect.name == "postgresql" else _insert_into_sqlite
    send(connection.connection.cursor(), f"{table.name} ({columns})", rows.to_batches(max(batch_rows, 1)))


def _copy_to_postgresql(cursor: Any, target: str, batches: list[pa.RecordBatch]) -> None:
    with cursor.copy(f"COPY {target} FROM STDIN (FORMAT csv)") as copy:
        for batch in batches:
            text = pa.BufferOutputStream()
            pyarrow.csv.write_csv(_binary_as_text(batch), text, pyarrow.csv.WriteOptions(include_header=False))
            copy.write(memoryview(text.getvalue()))


def _insert_into_sqlite(cursor: Any, target: str, batches: list[pa.RecordBatch]) -> None:
    """Many rows to a statement, and then the few that are left over one by one."""
    for batch in batches:
        marks = f"({', '.join('?' * batch.num_columns)})"
        values = np.empty(batch.shape, object)
        for at, column in enumerate(batch.columns):
            values[:, at] = column.to_pylist() if column.null_count else column.to_numpy(zero_copy_only=False)
        whole = len(values) - len(values) % _ROWS_A_STATEMENT
        for part, size in ((values[:whole], _ROWS_A_STATEMENT), (values[whole:], 1)):
            statement = f"INSERT INTO {target} VALUES {', '.join([marks] * size)}"
            cursor.executemany(statement, part.reshape(-1, size * batch.num_columns).tolist())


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
