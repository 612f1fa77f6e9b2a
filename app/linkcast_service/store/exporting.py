"""The stored graph a part at a time, for writing it out with no more in memory than the nodes' ids."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import sqlalchemy as sa
from sqlalchemy import Connection

from linkcast.graph.edge_list import EdgeList
from linkcast_service.store import bulk, log, tables

_A_VECTOR = sa.select(tables.nodes.c.is_target).where(tables.nodes.c.vector.is_not(None)).limit(1)


class Export:
    """One state of the graph, for as long as the connection's transaction lasts."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self.kind = log.require_head(connection).kind
        self.has_vectors = connection.execute(_A_VECTOR).first() is not None

    def edges(self) -> Iterator[EdgeList]:
        """At least one part. All have the columns that any edge has, and of their nodes only the ids."""
        connection = self._connection
        keys, ids = self._ids()
        type_names = tuple(name or "" for name in bulk.read_types(connection).names)  # no edge has a free bit
        for part in bulk.edge_parts(connection, keys, bulk.used_columns(connection)):
            yield bulk.as_edge_list(self.kind, ids, part, type_names)

    def nodes(self) -> Iterator[pa.Table]:
        return (nodes for _, nodes in bulk.node_parts(self._connection))

    def _ids(self) -> tuple[np.ndarray, pa.Table]:
        parts = ((keys, nodes.select(["id"])) for keys, nodes in bulk.node_parts(self._connection))
        keys, ids = zip(*parts, strict=True)
        return np.concatenate(keys), pa.concat_tables(ids).combine_chunks()
