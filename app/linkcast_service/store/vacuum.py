"""Rewriting a database's files so that they hold no deleted row. Each function raises unless that is now true."""

import time

import sqlalchemy as sa
from sqlalchemy import Connection

from linkcast_service.errors import ConflictError, UnavailableError
from linkcast_service.store.tables import checkpoints, deleted_nodes, edges, nodes, revisions

_TABLES = (nodes, edges, deleted_nodes, revisions, checkpoints)
_POLL = 0.05  # seconds
_STATISTICS = "pg_statistic"  # the planner's samples of each column, which pg_stats shows
_OWNED = sa.text("SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = CAST(:name AS regclass)")
_FILE = sa.text("SELECT pg_relation_filenode(CAST(:name AS regclass))")
_XID = sa.text(f"SELECT CAST(mod(txid_current(), {2**32}) AS text)")  # without its epoch, as the type xid holds it
# All that can make a vacuum keep the rows that were deleted before the transaction `xid`.
_HOLDERS = sa.text(
    """
    SELECT holder FROM (
        SELECT 'the transaction of process ' || pid AS holder, greatest(
            age(backend_xid), CASE WHEN coalesce(datname = current_database(), true) THEN age(backend_xmin) END
        ) AS held FROM pg_stat_activity WHERE pid <> pg_backend_pid()
        UNION ALL SELECT 'the replication slot ' || slot_name, greatest(age(xmin), age(catalog_xmin))
        FROM pg_replication_slots
        UNION ALL SELECT 'the prepared transaction ' || gid, age(transaction) FROM pg_prepared_xacts
        UNION ALL SELECT 'vacuum_defer_cleanup_age', CAST(current_setting('vacuum_defer_cleanup_age', true) AS integer)
    ) AS holders WHERE held >= age(CAST(:xid AS xid))
    """
)


def sqlite(connection: Connection) -> None:
    connection.exec_driver_sql("VACUUM")
    if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
        raise UnavailableError("Not purged: a long read holds the database's journal. Try again when it has ended.")


def postgresql(connection: Connection, patience: float) -> None:
    connection.execution_options(isolation_level="AUTOCOMMIT")
    for table in _TABLES:
        if connection.scalar(_OWNED, {"name": table.name}):
            _sample_anew(connection, table)
    _wait_for_older_transactions(connection, patience)
    skipped = [name for name in (*(table.name for table in _TABLES), _STATISTICS) if not _rewrite(connection, name)]
    if skipped:
        raise ConflictError(
            f"Not purged: this role may not rewrite {', '.join(skipped)}, so deleted ids may remain there. "
            "Run `linkcast purge` as the owner of the database and its tables."
        )


def _sample_anew(connection: Connection, table: sa.Table) -> None:
    if connection.execute(sa.select(1).select_from(table).limit(1)).first():
        connection.exec_driver_sql(f"ANALYZE {table.name}")
        return
    # ANALYZE leaves an empty table's old samples. Giving a column a type, even its own, drops them.
    changes = (f'ALTER "{column.name}" TYPE {column.type.compile(connection.dialect)}' for column in table.columns)
    connection.exec_driver_sql(f"ALTER TABLE {table.name} {', '.join(changes)}")


def _wait_for_older_transactions(connection: Connection, patience: float) -> None:
    xid = connection.execute(_XID).scalar_one()
    deadline = time.monotonic() + patience
    while holder := connection.scalar(_HOLDERS, {"xid": xid}):
        if time.monotonic() > deadline:
            raise UnavailableError(f"Not purged: PostgreSQL keeps deleted rows for {holder}. Try again after it.")
        time.sleep(_POLL)


def _rewrite(connection: Connection, name: str) -> bool:
    """VACUUM only warns of a table that it may not rewrite, so a new file is the proof."""
    before = connection.scalar(_FILE, {"name": name})
    connection.exec_driver_sql(f"VACUUM FULL {name}")
    return connection.scalar(_FILE, {"name": name}) != before
