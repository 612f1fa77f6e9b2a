"""Connections and transactions, on SQLite and on PostgreSQL."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import orjson
import sqlalchemy as sa
from filelock import FileLock, Timeout
from sqlalchemy import Connection, exc
from sqlalchemy.pool import ConnectionPoolEntry

from linkcast.errors import InputError, NotFoundError
from linkcast_service.errors import UnavailableError
from linkcast_service.settings import Settings
from linkcast_service.store import schema, vacuum

FILE_NAME = "linkcast.db"
_LOCK_POLL = 0.001  # seconds
# On macOS, only fullfsync makes the drive write out its cache.
_PRAGMAS = ("synchronous = FULL", "fullfsync = ON", f"journal_size_limit = {64 * 2**20}")
_DRIVERS = {"sqlite": "sqlite", "postgresql": "postgresql+psycopg", "postgres": "postgresql+psycopg"}
_BEGIN_READING = {"sqlite": "BEGIN", "postgresql": "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"}
_SEVERAL_HOSTS = re.compile(r"(postgres[^:]*://(?:.*@)?)([^/?@]*,[^/?@]*)([/?][^@]*)?")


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
        options: dict[str, Any] = {
            "hide_parameters": True,
            "json_serializer": lambda value: orjson.dumps(value).decode(),  # which writes NaN as null
        }
        if self._file:
            self.engine = sa.create_engine(url, **options)
            sa.event.listen(self.engine, "connect", self._configure_sqlite)
        else:
            from linkcast_service.store import postgresql

            self.engine = postgresql.create_engine(url, self._lock_wait, **options)
        self._migrate()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A transaction that sees one state throughout."""
        with self._connection() as connection:
            connection.exec_driver_sql(_BEGIN_READING[self.engine.name])
            yield connection
            connection.commit()

    @contextmanager
    def writing(self, *, long: bool = False) -> Iterator[Connection]:
        """The one transaction that may write. It is durable once the block has ended.

        Writers take turns, so revisions commit in order and no follower skips one. One that may compute for seconds
        between two statements must say that it is `long`, or it may be taken for frozen.
        """
        with self._file_turn(), self._connection() as connection:
            if self._file:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            else:
                from linkcast_service.store import postgresql

                postgresql.take_turn(connection, long=long)
            yield connection
            connection.commit()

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
    def _connection(self) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                yield connection
        except (exc.DBAPIError, exc.TimeoutError, self.engine.dialect.loaded_dbapi.Error) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise UnavailableError(f"The database cannot be used: {cause}.") from error

    def _configure_sqlite(self, driver: Any, _: ConnectionPoolEntry) -> None:
        driver.isolation_level = None  # transactions begin where `reading` and `writing` say
        for pragma in (f"busy_timeout = {self._lock_wait}", *_PRAGMAS):
            driver.execute(f"PRAGMA {pragma}")

    def _migrate(self) -> None:
        with self._connection() as connection:
            if self._file and connection.exec_driver_sql("PRAGMA journal_mode").scalar() != "wal":
                with self._file_turn():  # SQLite does not wait for another process's change of mode
                    connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            current = schema.is_current(connection, self.place)
        if not current:
            with self.writing(long=True) as connection:
                schema.bring_up_to_date(connection, self.place)


def _url(settings: Settings) -> sa.URL:
    if settings.database_url is None:
        return sa.URL.create("sqlite", database=str(settings.home.expanduser().absolute() / FILE_NAME))
    try:
        url = _parse(settings.database_url)
        url = url.set(drivername=_DRIVERS[url.get_backend_name()])
    except (exc.ArgumentError, KeyError, ValueError):
        url = None
    if url is None or (url.drivername == "sqlite" and url.database in (None, "", ":memory:")):
        raise InputError("LINKCAST_DATABASE_URL must be postgresql://USER:PASSWORD@HOST/NAME or sqlite:///FILE.")
    return url


def _parse(text: str) -> sa.URL:
    """SQLAlchemy takes several hosts only in the query, and libpq before the path too."""
    if not (parts := _SEVERAL_HOSTS.fullmatch(text)):
        return sa.make_url(text)
    places = [urlsplit(f"//{place}") for place in parts[2].split(",")]
    hosts = (unquote(place.netloc.rpartition(":")[0] if place.port else place.netloc).strip("[]") for place in places)
    ports = (str(place.port or "") for place in places)
    return sa.make_url(parts[1] + (parts[3] or "")).update_query_dict(
        {"host": ",".join(hosts), "port": ",".join(ports)}
    )
