"""Living with a PostgreSQL that may freeze, and with other writers that may.

A frozen process still acknowledges packets, so TCP's own timeouts never fire. Nor does a time limit on statements
serve, since an import may rightly take hours. So whoever has waited long asks what the other side is doing.
"""

import logging
import time
from collections.abc import Generator
from typing import Any, Self

import psycopg
import sqlalchemy as sa
from psycopg.errors import ConnectionTimeout, LockNotAvailable
from sqlalchemy import exc

QUIET = 2.0  # seconds with no answer, after which the server is asked whether it is at work
LOST = 10.0  # after which a request that the server does not know of is given up
STALLED = 5.0  # for which a writer may leave the server waiting, if another wants the turn
STALLED_IF_LONG = 600.0  # the same for an import, a purge or a migration, which compute between their statements

_LOCK = 7811896410355561332  # it spells "linkcast"
_LONG = "linkcast long write"
# Without these, a database that vanishes from the network holds a connection for many minutes.
_DEFAULTS = {
    "connect_timeout": "5",
    "tcp_user_timeout": "15000",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "application_name": "linkcast",
    "client_encoding": "utf8",
}
# The keepalives end the turn of a writer whose machine has vanished. No default may make a commit less than durable.
_SET_UP = """
    SELECT pg_backend_pid(),
        set_config('lock_timeout', %s, false),
        set_config('tcp_keepalives_idle', '5', false),
        set_config('tcp_keepalives_interval', '2', false),
        set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'on'), false)
"""
# The server's own idle_in_transaction_session_timeout misses a writer that stops in the middle of a batch.
_END_STALLED_WRITER = sa.text(
    f"""
    WITH stalled AS MATERIALIZED (
        SELECT pid FROM pg_locks JOIN pg_stat_activity USING (pid)
        WHERE locktype = 'advisory' AND classid = {_LOCK >> 32} AND objid = {_LOCK % 2**32} AND granted
            AND datname = current_database() AND wait_event_type = 'Client'
            AND CASE application_name
                WHEN '{_LONG}' THEN state <> 'active' AND state_change < now() - make_interval(secs => :long)
                ELSE state_change < now() - make_interval(secs => :short)
            END
    ) SELECT pid FROM stalled WHERE pg_terminate_backend(pid)
    """
)

logger = logging.getLogger(__name__)


def create_engine(url: sa.URL, lock_wait: int, **options: Any) -> sa.Engine:
    """`lock_wait` is in milliseconds."""
    several = "," in str(url.query.get("host", ""))
    query = _DEFAULTS | ({"target_session_attrs": "read-write"} if several else {}) | dict(url.query)
    # At any stricter level, a writer would see the tables as they were before it waited for its turn.
    engine = sa.create_engine(url.set(query=query), isolation_level="READ COMMITTED", pool_pre_ping=True, **options)
    sa.event.listen(engine, "do_connect", lambda _, __, ___, parameters: _Watchful.open(parameters, lock_wait))
    return engine


def take_turn(connection: sa.Connection, *, long: bool) -> None:
    """Begin the one transaction that may write. A writer that has frozen in its turn loses it, and its changes."""
    lock = f"SELECT pg_advisory_xact_lock({_LOCK})"
    if long:
        lock += f", set_config('application_name', '{_LONG}', true)"
    try:
        connection.exec_driver_sql(lock)
    except exc.OperationalError as error:
        if not isinstance(error.orig, LockNotAvailable):
            raise
        connection.rollback()
        if not (pid := connection.scalar(_END_STALLED_WRITER, {"short": STALLED, "long": STALLED_IF_LONG})):
            raise
        logger.warning("Ended PostgreSQL's process %d, whose client had stalled in the middle of a write.", pid)
        connection.exec_driver_sql(lock)


class _Watchful(psycopg.Connection):
    """A connection that fails, instead of waiting for ever, if the server has stopped answering."""

    _parameters: dict[str, Any]
    _process: int | None = None  # on the server; a pool in between would report its own number as `backend_pid`

    @classmethod
    def open(cls, parameters: dict[str, Any], lock_wait: int) -> Self:
        connection = cls.connect(**parameters)
        place = {name: getattr(connection.info, name) for name in ("host", "hostaddr", "port")}
        connection._parameters = parameters | place | {"autocommit": True}
        connection._process = connection.execute(_SET_UP, [str(lock_wait)]).fetchall()[0][0]
        connection.commit()
        return connection

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        """All of psycopg's exchanges pass through here."""
        return super().wait(self._watch(gen), *arguments, **options)

    def _watch(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """psycopg sends in what the socket is ready for, or ten times a second that it is ready for nothing."""
        heard = asked = time.monotonic()
        given_up = False
        try:
            wanted = next(steps)
            while True:
                if ready := (yield wanted):
                    heard = asked = time.monotonic()
                    given_up = False
                elif given_up:  # only now, since the answer may have come while the server was being asked
                    self.close()
                    raise ConnectionTimeout("it has stopped answering")
                elif time.monotonic() - asked > QUIET:
                    given_up = not self._may_answer(time.monotonic() - heard)
                    asked = time.monotonic()
                wanted = steps.send(ready)
        except StopIteration as end:
            return end.value

    def _may_answer(self, silence: float) -> bool:
        if self._process is None:
            return silence < LOST
        query = "SELECT 1 FROM pg_stat_activity WHERE pid = %s AND NOT starts_with(state, 'idle')"
        try:
            with type(self).connect(**self._parameters) as other:
                return bool(other.execute(query, [self._process]).fetchone()) or silence < LOST
        except psycopg.OperationalError as error:
            return not isinstance(error, ConnectionTimeout)  # a refusal, as for too many clients, is a sign of life
