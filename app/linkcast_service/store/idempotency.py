"""Keys that make a retried write happen once. Each is stored in the transaction of its write."""

import time
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from linkcast_service.errors import ConflictError
from linkcast_service.store.tables import idempotency_keys as keys

LIFETIME = 24 * 60 * 60

_FIND = sa.select(keys.c.digest, keys.c.revision, keys.c.expires).where(keys.c.key == sa.bindparam("k"))
_ADD, _DELETE = keys.insert(), keys.delete().where(keys.c.key == sa.bindparam("k"))
# A few at a time, so that the first write after a quiet day does not pay for the day before.
_EXPIRED = sa.select(keys.c.key).where(keys.c.expires < sa.bindparam("now")).order_by(keys.c.expires).limit(8)
_FORGET = keys.delete().where(keys.c.key.in_(_EXPIRED))


class Once(NamedTuple):
    key: str
    digest: str  # of what is to be written


def claim(connection: Connection, once: Once, revision: int) -> int | None:
    """The revision that this key has already made, or None after recording that it makes `revision`."""
    now = int(time.time())
    if row := connection.execute(_FIND, {"k": once.key}).first():
        if row.expires < now:
            connection.execute(_DELETE, {"k": once.key})
        elif row.digest != once.digest:
            raise ConflictError("This Idempotency-Key was used with another body. Give each new request a new key.")
        else:
            return row.revision
    connection.execute(_FORGET, {"now": now})
    connection.execute(_ADD, {"key": once.key, "digest": once.digest, "revision": revision, "expires": now + LIFETIME})
    return None
