"""A database as the first release left it, for a migration to be interrupted in."""

from unittest.mock import patch

import numpy as np
import pyarrow as pa
import sqlalchemy as sa
from alembic import command

from linkcast_service.settings import Settings
from linkcast_service.store import Store, bulk, schema, tables

NODES = 100


def make(settings: Settings) -> None:
    """Every node links to every other, each edge in a revision of its own."""
    upgrade = command.upgrade
    with (
        patch.object(schema, "VERSION_TABLE", "alembic_version"),
        patch.object(command, "upgrade", lambda config, _: upgrade(config, "0001")),
        Store(settings, create=True) as store,
        store.database.writing() as connection,
    ):
        keys, numbers, no = np.arange(NODES), np.arange(NODES**2), np.zeros(NODES, bool)
        nodes = {"key": keys, "id": keys.astype(str), "is_target": no, "hidden": no}
        edges = {"source": numbers // NODES, "target": numbers % NODES, "weight": numbers.astype(float)}
        bulk.insert(connection, tables.nodes, pa.table(nodes))
        bulk.insert(connection, tables.edges, pa.table(edges | {"created": numbers, "revision": numbers}))
        connection.execute(sa.text("INSERT INTO graph VALUES ('directed')"))
        connection.execute(tables.revisions.insert(), {"revision": NODES**2, "token": "00", "total": 0})


def opens_whole(settings: Settings) -> bool:
    """With every weight, and every edge in the order of its making."""
    with Store(settings) as store:
        edges = store.export()
    if edges.weights is None or edges.arrivals is None:
        return False
    return np.array_equal(edges.weights[np.argsort(edges.arrivals)], np.arange(NODES**2))
