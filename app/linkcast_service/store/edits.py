"""The small writes. Each costs what it changes, and notes its outcome for the log. Ids must be normalized."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NotRequired, TypedDict

import orjson
import sqlalchemy as sa
from sqlalchemy import Connection

from linkcast.errors import InputError
from linkcast.graph.changes import Change, DeleteEdge, DeleteNode, Node, SetEdge
from linkcast.terms import Kind, Side, target_side
from linkcast_service.store.tables import edges, nodes

Name = tuple[str, Side]
Pair = tuple[int, int]


class EdgePatch(TypedDict):
    """A missing key keeps the stored value, and None clears it."""

    source: str
    target: str
    weight: NotRequired[float | None]
    time: NotRequired[int | None]  # microseconds since 1970


class NodePatch(TypedDict):
    id: str
    side: NotRequired[Side]
    label: NotRequired[str | None]
    categories: NotRequired[Sequence[str] | None]
    hidden: NotRequired[bool | None]


def _any_of(column: sa.Column) -> sa.ColumnElement[bool]:
    return column.in_(sa.bindparam(f"{column.name}s", expanding=True))


_THE_EDGE = (edges.c.source == sa.bindparam("s")) & (edges.c.target == sa.bindparam("t"))
_FIND_NODES = sa.select(nodes).where(_any_of(nodes.c.id))
_LAST_KEY = sa.select(sa.func.coalesce(sa.func.max(nodes.c.key), -1))
_ADD_NODE, _CHANGE_NODE = nodes.insert(), nodes.update().where(nodes.c.key == sa.bindparam("k"))
# SQLite scans the table for `(source, target) IN (...)`, and uses its key for this.
_FIND_EDGES = sa.select(*edges.c[:4]).where(_any_of(edges.c.source), _any_of(edges.c.target))
_ADD_EDGE, _CHANGE_EDGE, _DELETE_EDGE = edges.insert(), edges.update().where(_THE_EDGE), edges.delete().where(_THE_EDGE)
_NO_DETAILS = {"label": None, "categories": None, "hidden": False}


@dataclass
class Edit:
    """A revision being written."""

    connection: Connection
    kind: Kind
    revision: int
    changes: list[Change] = field(default_factory=list)
    edges_added: int = 0
    edges_changed: int = 0
    nodes_added: int = 0

    def run(self, statement: sa.Executable, rows: list[dict[str, Any]]) -> None:
        if rows:
            self.connection.execute(statement, rows)


def set_edges(edit: Edit, patches: Sequence[EdgePatch]) -> None:
    _patch_edges(edit, patches, add=False)


def increment_edges(edit: Edit, patches: Sequence[EdgePatch]) -> None:
    _patch_edges(edit, patches, add=True)


def delete_edges(edit: Edit, patches: Sequence[EdgePatch]) -> None:
    pairs = _pairs(edit, patches, create=False)
    edit.run(_DELETE_EDGE, [{"s": source, "t": target} for source, target in pairs if min(source, target) >= 0])
    edit.changes += [DeleteEdge(patch["source"], patch["target"]) for patch in patches]


def set_nodes(edit: Edit, patches: Sequence[NodePatch]) -> None:
    names = [_name(edit, patch["id"], patch.get("side", Side.SOURCE)) for patch in patches]
    rows = _find_nodes(edit, names, create=True)
    before = {name: _node(name, row) for name, row in rows.items()}
    after = dict(before)
    for name, patch in zip(names, patches, strict=True):
        _, _, label, categories, hidden, _ = after[name]
        categories = tuple(patch.get("categories", categories) or ())
        after[name] = Node(*name, patch.get("label", label), categories, bool(patch.get("hidden", hidden)))
    changed = [node for name, node in after.items() if node != before[name]]
    updates = [
        {"k": rows[id, side]["key"], "label": label, "categories": dump_categories(categories), "hidden": hidden}
        for id, side, label, categories, hidden, _ in changed
    ]
    edit.run(_CHANGE_NODE, updates)
    edit.changes += changed


def delete_node(edit: Edit, node: DeleteNode) -> None:
    name = _name(edit, *node)
    for row in _find_nodes(edit, [name], create=False).values():
        for column in (edges.c.source, edges.c.target, nodes.c.key):
            edit.connection.execute(column.table.delete().where(column == row["key"]))
        edit.changes.append(DeleteNode(*name))


def dump_categories(categories: Sequence[str] | None) -> str | None:
    return orjson.dumps(categories).decode() if categories else None


def _patch_edges(edit: Edit, patches: Sequence[EdgePatch], *, add: bool) -> None:
    pairs = _pairs(edit, patches, create=True)
    before = _find_edges(edit, pairs)
    after: dict[Pair, tuple[float | None, int | None]] = {}
    for pair, patch in zip(pairs, patches, strict=True):
        old = after.get(pair) or before.get(pair)
        weight, time = old or (None, None)
        weight = (weight or 0.0) + (patch.get("weight") or 0.0) if add else patch.get("weight", weight)
        if weight is not None and not math.isfinite(weight):
            raise InputError(f"The weight of {patch['source']!r} to {patch['target']!r} would be too large to store.")
        after[pair] = weight, patch.get("time", time)
        if old is None or old[0] != weight:
            edit.changes.append(SetEdge(patch["source"], patch["target"], weight))
    added, changed = [], []
    for (source, target), (weight, time) in after.items():
        values = {"weight": weight, "time": time, "revision": edit.revision}
        if (source, target) not in before:
            added.append({"source": source, "target": target, "created": edit.revision, **values})
        elif before[source, target] != (weight, time):
            changed.append({"s": source, "t": target, **values})
    edit.run(_ADD_EDGE, added)
    edit.run(_CHANGE_EDGE, changed)
    edit.edges_added += len(added)
    edit.edges_changed += len(changed)


def _name(edit: Edit, id: str, side: Side) -> Name:
    return id, side if edit.kind is Kind.BIPARTITE else Side.SOURCE


def _node(name: Name, row: dict[str, Any]) -> Node:
    return Node(*name, row["label"], tuple(orjson.loads(row["categories"] or "[]")), row["hidden"])


def _pairs(edit: Edit, patches: Sequence[EdgePatch], *, create: bool) -> list[Pair]:
    """The keys of each edge's ends, as the table orders them, with -1 for a node that is not there."""
    side = target_side(edit.kind)
    names = [name for patch in patches for name in ((patch["source"], Side.SOURCE), (patch["target"], side))]
    rows = _find_nodes(edit, names, create=create)
    keys = [rows[name]["key"] if name in rows else -1 for name in names]
    pairs = list(zip(keys[::2], keys[1::2], strict=True))
    return [(min(pair), max(pair)) for pair in pairs] if edit.kind is Kind.UNDIRECTED else pairs


def _find_nodes(edit: Edit, names: Iterable[Name], *, create: bool) -> dict[Name, dict[str, Any]]:
    wanted = dict.fromkeys(names)
    rows = {}
    for ids in _runs(list({id for id, _ in wanted}), 500):
        for row in edit.connection.execute(_FIND_NODES, {"ids": ids}):
            if (name := (row.id, Side.TARGET if row.is_target else Side.SOURCE)) in wanted:
                rows[name] = row._asdict()
    if create and (missing := [name for name in wanted if name not in rows]):
        for key, (id, side) in enumerate(missing, edit.connection.execute(_LAST_KEY).scalar_one() + 1):
            rows[id, side] = {"key": key, "id": id, "is_target": side is Side.TARGET, **_NO_DETAILS}
        edit.run(_ADD_NODE, [rows[name] for name in missing])
        edit.changes += [Node(*name) for name in missing]
        edit.nodes_added += len(missing)
    return rows


def _find_edges(edit: Edit, pairs: list[Pair]) -> dict[Pair, tuple[float | None, int | None]]:
    found = {}
    for run in _runs(sorted(set(pairs)), 32):  # a run costs up to the square of its length
        sources, targets = (list(set(ends)) for ends in zip(*run, strict=True))
        rows = edit.connection.execute(_FIND_EDGES, {"sources": sources, "targets": targets})
        found.update({(source, target): (weight, time) for source, target, weight, time in rows})
    return found


def _runs(items: list[Any], size: int) -> Iterator[list[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))
