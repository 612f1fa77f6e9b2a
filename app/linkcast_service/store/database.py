"""Connections and transactions, on SQLite and on PostgreSQL."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any

import orjson
import sqlalchemy as sa
from filelock import FileLock, Timeout
from sqlalchemy import Connection, exc
from sqlalchemy.pool import ConnectionPoolEntry

from linkcast.errors import InputError, NotFoundError
from linkcast_service.errors import UnavailableError
from linkcast_service.settings import Settings
from linkcast_service.store import vacuum
from linkcast_service.store.tables import SCHEMA_VERSION

FILE_NAME = "linkcast.db"
_LOCK_POLL = 0.001  # seconds
# On macOS, only fullfsync makes the drive write out its cache.
_PRAGMAS = ("synchronous = FULL", "fullfsync = ON", "journal_size_limit = 67108864")
_DRIVERS = {"sqlite": "sqlite", "postgresql": "postgresql+psycopg", "postgres": "postgresql+psycopg"}
_BEGIN_READING = {"sqlite": "BEGIN", "postgresql": "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"}
# Writers take turns, so revisions commit in order and no follower skips one. The number spells "linkcast".
_BEGIN_WRITING = {"sqlite": "BEGIN IMMEDIATE", "postgresql": "SELECT pg_advisory_xact_lock(7811896410355561332)"}
# Without these, a database that vanishes from the network holds a connection for many minutes.
_POSTGRES_DEFAULTS = {
    "connect_timeout": "5",
    "tcp_user_timeout": "15000",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "application_name": "linkcast",
    "client_encoding": "utf8",
}


def no_graph(place: object) -> NotFoundError:
    return NotFoundError(
        f"There is no graph in {place}. Make one with `linkcast import FILE --kind KIND` or "
        "`linkcast init --kind KIND`, or name another home with --home."
    )


class Database:
    def __init__(self, settings: Settings, *, create: bool) -> None:
        url = _url(settings)
        self._lock_wait = round(settings.write_timeout * 1000)
        self._file = Path(url.database or "") if url.drivername == "sqlite" else None
        self._lock_file = f"{self._file.resolve()}.lock" if self._file else None
        self.place = str(self._file) if self._file else url.set(query={}).render_as_string(hide_password=True)
        if self._file and not self._file.exists():
            if not create:
                raise no_graph(self._file.parent)
            self._file.parent.mkdir(parents=True, exist_ok=True)
        self.engine = sa.create_engine(
            url,
            hide_parameters=True,
            pool_pre_ping=self._file is None,
            json_serializer=lambda value: orjson.dumps(value).decode(),  # which writes NaN as null
        )
        sa.event.listen(self.engine, "connect", self._configure)
        self._migrate()

    def reading(self) -> AbstractContextManager[Connection]:
        """A transaction that sees one state throughout."""
        return self._transaction(_BEGIN_READING[self.engine.name])

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """The one transaction that may write. It is durable once the block has ended."""
        with self._file_turn(), self._transaction(_BEGIN_WRITING[self.engine.name]) as connection:
            yield connection

    def vacuum(self) -> None:
        """Rewrite the database's files, so that they hold no deleted row, or raise."""
        with self._file_turn(), self._connection() as connection:
            if self._file:
                vacuum.sqlite(connection)
            else:
                vacuum.postgresql(connection, self._lock_wait / 1000)

    @contextmanager
    def _file_turn(self) -> Iterator[None]:
        """On SQLite, keep every other connection from writing until this one's checkpoint has ended too.

        SQLite checkpoints its journal after a commit, when its own lock is free again. Up to 3.51.2, a write by another
        connection at that moment can be lost: see "The WAL-Reset Bug" at sqlite.org/wal.html.
        """
        with ExitStack() as stack:
            try:
                if self._lock_file:
                    stack.enter_context(FileLock(self._lock_file).acquire(self._lock_wait / 1000, _LOCK_POLL))
            except OSError as error:
                cause = "it is locked by another write" if isinstance(error, Timeout) else error
                raise UnavailableError(f"The database cannot be used: {cause}.") from error
            yield

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self._connection() as connection:
            connection.exec_driver_sql(begin)
            yield connection
            connection.commit()

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except (exc.DBAPIError, exc.TimeoutError, self.engine.dialect.loaded_dbapi.Error) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise UnavailableError(f"The database cannot be used: {cause}.") from error

    def _configure(self, driver: Any, _: ConnectionPoolEntry) -> None:
        if self._file:
            driver.isolation_level = None  # transactions begin where `_transaction` says
            for pragma in (f"busy_timeout = {self._lock_wait}", *_PRAGMAS):
                driver.execute(f"PRAGMA {pragma}")
        else:
            # The keepalives end the turn of a writer whose machine has vanished.
            for setting in (
                f"lock_timeout = {self._lock_wait}",
                "tcp_keepalives_idle = 5",
                "tcp_keepalives_interval = 2",
            ):
                driver.execute(f"SET {setting}")
            driver.commit()

    def _migrate(self) -> None:
        with self._connection() as connection:
            if self._file and connection.exec_driver_sql("PRAGMA journal_mode").scalar() != "wal":
                with self._file_turn():  # SQLite does not wait for another process's change of mode
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            migrated = sa.inspect(connection).has_table("alembic_version")
            version = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar() if migrated else ""
        if version and version > SCHEMA_VERSION:
            raise InputError(
                f"{self.place} was written by a newer linkcast: its schema is {version}, and this release knows "
                f"those up to {SCHEMA_VERSION}. Upgrade linkcast."
            )
        if version != SCHEMA_VERSION:
            from linkcast_service.store.migrations import upgrade

            with self.writing() as connection:  # a process that waited here finds nothing left to do
                upgrade(connection)


def _url(settings: Settings) -> sa.URL:
    if settings.database_url is None:
        return sa.URL.create("sqlite", database=str(settings.home.expanduser().absolute() / FILE_NAME))
    try:
        url = sa.make_url(settings.database_url)
        url = url.set(drivername=_DRIVERS[url.get_backend_name()])
    except (exc.ArgumentError, KeyError, ValueError):
        url = None
    if url is None or (url.drivername == "sqlite" and url.database in (None, "", ":memory:")):
        raise InputError("LINKCAST_DATABASE_URL must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE.")
    return url if url.drivername == "sqlite" else url.set(query={**_POSTGRES_DEFAULTS, **url.query})
