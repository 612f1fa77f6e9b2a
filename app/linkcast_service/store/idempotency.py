"""Keys that make a retried write happen once. Each is stored in the transaction of its write."""

import time
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from linkcast_service.errors import ConflictError
from linkcast_service.store.revision import Written
from linkcast_service.store.tables import idempotency_keys as keys

LIFETIME = 24 * 60 * 60  # seconds
_FORGOTTEN_A_WRITE = 8  # so that the first write after a quiet day does not pay for the day before

_FIND = sa.select(keys.c.digest, keys.c.revision, keys.c.expires, keys.c.counts).where(keys.c.key == sa.bindparam("k"))
_ADD, _DELETE = keys.insert(), keys.delete().where(keys.c.key == sa.bindparam("k"))
_EXPIRED = sa.select(keys.c.key).where(keys.c.expires < sa.bindparam("now")).order_by(keys.c.expires)
_FORGET = keys.delete().where(keys.c.key.in_(_EXPIRED.limit(_FORGOTTEN_A_WRITE)))


class Once(NamedTuple):
    key: str
    digest: str  # of what is to be written


def earlier(connection: Connection, once: Once) -> Written | None:
    """The write that this key has already made."""
    if (row := connection.execute(_FIND, {"k": once.key}).first()) is None:
        return None
    if row.expires < int(time.time()):
        connection.execute(_DELETE, {"k": once.key})
        return None
    if row.digest != once.digest:
        raise ConflictError("This Idempotency-Key was used with another body. Give each new request a new key.")
    return Written(row.revision, *row.counts or ())


def record(connection: Connection, once: Once, written: Written) -> None:
    now, (revision, *counts) = int(time.time()), written
    connection.execute(_FORGET, {"now": now})
    connection.execute(_ADD, once._asdict() | {"revision": revision, "counts": counts, "expires": now + LIFETIME})
