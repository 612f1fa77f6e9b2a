"""Which version of linkcast's tables a database holds, perhaps beside another application's."""

import sqlalchemy as sa
from sqlalchemy import Connection

from linkcast.errors import InputError
from linkcast_service.store import tables
from linkcast_service.store.tables import SCHEMA_VERSION

VERSION_TABLE = "linkcast_version"
# A database made by 0.1.0 keeps Alembic's usual table, which is where that release looks before it refuses a newer one.
_FIRST_VERSION_TABLE = "alembic_version"
_FIRST_TABLES = {_FIRST_VERSION_TABLE, "graph", "revisions", "idempotency_keys", "active_models"}


def is_current(connection: Connection, place: str) -> bool:
    """A newer schema is refused."""
    table = _version_table(connection)
    version = connection.exec_driver_sql(f"SELECT version_num FROM {table}").scalar() if table else None
    if version and version > SCHEMA_VERSION:
        raise InputError(
            f"{place} was written by a newer linkcast: its schema is {version}, and this release knows "
            f"those up to {SCHEMA_VERSION}. Upgrade linkcast."
        )
    return version == SCHEMA_VERSION


def bring_up_to_date(connection: Connection, place: str) -> None:
    """In the writer's turn. A process that has waited for another's migration finds nothing left to do."""
    from linkcast_service.store.migrations import upgrade

    if (table := _version_table(connection)) is None:
        inspector = sa.inspect(connection)
        if taken := sorted(tables.metadata.tables.keys() & inspector.get_table_names(inspector.default_schema_name)):
            raise InputError(
                f"{place} has another application's tables under names that linkcast needs: {', '.join(taken)}. "
                "Give linkcast a database or a schema of its own."
            )
    upgrade(connection, table or VERSION_TABLE)


def _version_table(connection: Connection) -> str | None:
    names = set(sa.inspect(connection).get_table_names())
    if VERSION_TABLE in names:
        return VERSION_TABLE
    return _FIRST_VERSION_TABLE if names >= _FIRST_TABLES else None
