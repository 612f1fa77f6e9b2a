"""The log of revisions, by which a process follows what others write."""

import base64
import secrets
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import orjson
import sqlalchemy as sa
from sqlalchemy import Connection

from linkcast.graph.changes import Change, DeleteEdge, DeleteNode, Node, SetEdge
from linkcast.terms import Kind, Side
from linkcast_service.store import details
from linkcast_service.store.database import no_graph
from linkcast_service.store.tables import graph, revisions

if TYPE_CHECKING:
    from linkcast.graph.snapshot import Graph

_TAGS: dict[type, str] = {Node: "node", DeleteNode: "delete-node", SetEdge: "edge", DeleteEdge: "delete-edge"}
_TOKEN_BYTES = 8
_BYTES_A_CHANGE = 256  # a longer change, as with a vector, counts as several
_TRIMS = 100  # how many times the log is trimmed while it turns over once

_HEAD = (
    sa.select(sa.select(graph.c.kind).scalar_subquery(), revisions.c.revision, revisions.c.token, revisions.c.total)
    .order_by(revisions.c.revision.desc())
    .limit(1)
)
_SINCE = (
    sa.select(revisions.c.revision, revisions.c.token, revisions.c.changes)
    .where(revisions.c.revision >= sa.bindparam("since"))
    .order_by(revisions.c.revision)
)
_APPEND = revisions.insert()


class Head(NamedTuple):
    kind: Kind
    revision: int
    token: str
    total: int


class Snapshot(NamedTuple):
    """The graph as it was at one revision."""

    graph: "Graph"
    revision: int
    token: str


class Tail(NamedTuple):
    """The changes that lead from an earlier revision to this one."""

    changes: list[Change]
    revision: int
    token: str


def new_token() -> str:
    """What tells a revision or a version from its namesake in a restored database."""
    return secrets.token_hex(_TOKEN_BYTES)


def head(connection: Connection) -> Head | None:
    row = connection.execute(_HEAD).first()
    return None if row is None else Head(Kind(row[0]), *row[1:])


def require_head(connection: Connection) -> Head:
    if (found := head(connection)) is None:
        raise no_graph("this database")
    return found


def append(connection: Connection, last: Head, changes: Sequence[Change] | None, keep: int) -> Head:
    """Record the revision after `last`. With `changes` None, whoever follows must load the graph anew."""
    data = None if changes is None else orjson.dumps(list(map(_encode, changes)))
    size = max(1, len(changes or ()), len(data or b"") // _BYTES_A_CHANGE)
    new = Head(last.kind, last.revision + 1, new_token(), last.total + size)
    connection.execute(_APPEND, {"revision": new.revision, "token": new.token, "total": new.total, "changes": data})
    if changes is None:
        connection.execute(revisions.delete().where(revisions.c.revision < new.revision))
    elif new.total * _TRIMS // keep > last.total * _TRIMS // keep:
        # `last` always stays, so that a follower that was up to date can follow even a write of more than `keep`.
        recent = sa.select(revisions.c.revision).where(revisions.c.total >= min(last.total, new.total - keep))
        oldest = recent.order_by(revisions.c.revision).limit(1).scalar_subquery()
        connection.execute(revisions.delete().where(revisions.c.revision < oldest))
    return new


def since(connection: Connection, revision: int, token: str) -> Tail | None:
    """None if the log does not hold that revision with that token: it is too old, or from another history."""
    rows = connection.execute(_SINCE, {"since": revision}).all()
    if not rows or rows[0][:2] != (revision, token):
        return None
    changes = [_decode(*entry) for row in rows[1:] for entry in orjson.loads(row.changes)]
    return Tail(changes, rows[-1].revision, rows[-1].token)


def _encode(change: Change) -> tuple[Any, ...]:
    if isinstance(change, Node) and (vector := details.dump_vector(change.vector)):
        return _TAGS[Node], *change[:-1], base64.b64encode(vector).decode()
    return _TAGS[type(change)], *change


def _decode(tag: str, *fields: Any) -> Change:
    match tag, fields:
        case "node", (id, side, label, categories, hidden, vector):
            numbers = details.load_vector(vector and base64.b64decode(vector))
            return Node(id, Side(side), label, tuple(categories), hidden, numbers)
        case "delete-node", (id, side):
            return DeleteNode(id, Side(side))
        case "edge", (source, target, weight, time, first, arrival, types):
            return SetEdge(source, target, weight, time, first, arrival, tuple(types))
        case "delete-edge", (source, target):
            return DeleteEdge(source, target)
    raise ValueError(
        f"The log holds a change of an unknown form, {tag!r}. Stop older releases, and run `linkcast purge`."
    )
