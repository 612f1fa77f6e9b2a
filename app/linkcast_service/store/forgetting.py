"""Taking deleted nodes out of models. A node that is deleted and made again is a new node, with no vectors."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import sqlalchemy as sa
from sqlalchemy import Connection

from linkcast_service.errors import ConflictError
from linkcast_service.store.tables import deleted_nodes, graph, nodes

if TYPE_CHECKING:
    from linkcast.embeddings.table import Embeddings
    from linkcast.learning.model import Model

_DELETED = sa.select(deleted_nodes.c.id, deleted_nodes.c.is_target)
_BATCH = 64_000


def embeddings_of(model: "Model") -> "Embeddings | None":
    """All that a model keeps about single nodes."""
    return getattr(model, "embeddings", None)


def drop(model: "Model", deleted: np.ndarray, present: np.ndarray | None = None) -> bool:
    """Remove the rows with these node keys and, if `present` is given, those not in it. True if there were any."""
    if (table := embeddings_of(model)) is None:
        return False
    kept = ~np.isin(table.keys, deleted)
    if present is not None:
        kept &= np.isin(table.keys, present)
    if kept.all():
        return False
    model.embeddings = table.take(np.flatnonzero(kept))  # type: ignore[attr-defined]
    return True


def deleted_after(connection: Connection, revision: int) -> np.ndarray:
    return _node_keys(connection, _DELETED.where(deleted_nodes.c.revision > revision))


def deleted_and_absent(connection: Connection) -> np.ndarray:
    back = sa.exists().where(nodes.c.id == deleted_nodes.c.id, nodes.c.is_target == deleted_nodes.c.is_target)
    return _node_keys(connection, _DELETED.where(~back))


def present(connection: Connection) -> np.ndarray:
    return _node_keys(connection, sa.select(nodes.c.id, nodes.c.is_target))


def erase_records(connection: Connection) -> None:
    """Once no stored version needs them."""
    if last := connection.scalar(sa.select(sa.func.max(deleted_nodes.c.revision))):
        connection.execute(graph.update().values(erased=last))
        connection.execute(deleted_nodes.delete())


def check_no_purge_since(connection: Connection, revision: int, name: str) -> None:
    """A purge leaves no record of whom a model from before it would have to forget."""
    if revision < connection.execute(sa.select(graph.c.erased)).scalar_one():
        raise ConflictError(
            f"Nodes were deleted and purged while {name} was trained, so it was not stored. Train again."
        )


def _node_keys(connection: Connection, query: sa.Select) -> np.ndarray:
    keys = [np.empty(0, np.int64)]
    for rows in connection.execute(query).partitions(_BATCH):
        from linkcast.graph.id_index import id_keys  # and numba, which is not needed if there are no rows

        ids, is_target = zip(*rows, strict=True)
        keys.append(id_keys(pa.array(ids, pa.large_string()), np.array(is_target, bool)))
    return np.concatenate(keys)
