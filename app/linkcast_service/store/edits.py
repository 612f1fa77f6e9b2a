"""The small writes. Each costs what it changes, and notes its outcome for the log. Text must be normalized."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import batched
from typing import Any, NotRequired, TypedDict

import numpy as np
import orjson
import sqlalchemy as sa

from linkcast.errors import InputError
from linkcast.graph.changes import DeleteEdge, DeleteNode, Node, SetEdge
from linkcast.graph.edge_list import NO_ARRIVAL
from linkcast.terms import Kind, Side, target_side
from linkcast_service.store import details, merging
from linkcast_service.store.merging import EMPTY, Columns, Incoming
from linkcast_service.store.revision import Edit
from linkcast_service.store.tables import deleted_nodes, edges, nodes

Name = tuple[str, Side]
Pair = tuple[int, int]


class EdgePatch(TypedDict):
    """A missing key keeps the stored value, and None clears it."""

    source: str
    target: str
    weight: NotRequired[float | None]
    time: NotRequired[int | None]  # microseconds since 1970
    since: NotRequired[int | None]  # can only be lowered
    types: NotRequired[Sequence[str] | None]


class NodePatch(TypedDict):
    id: str
    side: NotRequired[Side]
    label: NotRequired[str | None]
    categories: NotRequired[Sequence[str] | None]
    hidden: NotRequired[bool | None]
    vector: NotRequired[Sequence[float] | None]


def _any_of(column: sa.Column) -> sa.ColumnElement[bool]:
    return column.in_(sa.bindparam(f"{column.name}s", expanding=True))


_THE_EDGE = (edges.c.source == sa.bindparam("s")) & (edges.c.target == sa.bindparam("t"))
_FIND_NODES = sa.select(nodes).where(_any_of(nodes.c.id))
_FIND_KEYS = sa.select(nodes.c.key, nodes.c.id, nodes.c.is_target).where(_any_of(nodes.c.id))
_LAST_KEY = sa.select(sa.func.coalesce(sa.func.max(nodes.c.key), -1))
_ADD_NODE, _CHANGE_NODE = nodes.insert(), nodes.update().where(nodes.c.key == sa.bindparam("k"))
# SQLite scans the table for `(source, target) IN (...)`, and uses its key for this.
_FIND_EDGES = sa.select(*edges.c["source", "target", *EMPTY]).where(_any_of(edges.c.source), _any_of(edges.c.target))
_ADD_EDGE, _CHANGE_EDGE, _DELETE_EDGE = edges.insert(), edges.update().where(_THE_EDGE), edges.delete().where(_THE_EDGE)
_NO_DETAILS = {"label": None, "categories": None, "hidden": False, "vector": None}
_NO_VALUES = (None,) * len(EMPTY)
_IDS_A_QUERY, _PAIRS_A_QUERY = 500, 32  # a query for pairs costs up to the square of their number


def set_edges(edit: Edit, patches: Sequence[EdgePatch]) -> None:
    put_edges(edit, _ends(patches), Incoming.of_patches(patches, edit.types, add=False))


def increment_edges(edit: Edit, patches: Sequence[EdgePatch]) -> None:
    put_edges(edit, _ends(patches), Incoming.of_patches(patches, edit.types, add=True))


def put_edges(edit: Edit, ends: Sequence[tuple[str, str]], incoming: Incoming, *, renew: bool = True) -> None:
    """Merge these edges, in order. With `renew`, one that has no time and is changed counts as newly arrived."""
    pairs = _pairs(edit, ends, create=True)
    last = {pair: at for at, pair in enumerate(pairs)}
    distinct = sorted(last, key=last.__getitem__)
    stored = _find_edges(edit, distinct)
    cells = [stored.get(pair, _NO_VALUES) for pair in distinct]
    before = {name: merging.column_of(name, [row[at] for row in cells]) for at, name in enumerate(EMPTY)}
    after = _merge_in_order(before, distinct, pairs, incoming)
    if (row := merging.first_overflow(after)) is not None:
        raise merging.too_large(*ends[last[distinct[row]]])

    known = np.array([pair in stored for pair in distinct], bool)
    changed = edit.count_merged(before, after, known)
    edit.clock = merging.arrive(after, len(distinct), np.flatnonzero(~known | changed & renew), edit.clock)

    nulled = {name: merging.cells_of(name, column) for name, column in after.items()}
    inserts, updates = [], []
    for at in np.flatnonzero(~known | changed).tolist():
        source, target = pair = distinct[at]
        values = {name: column[at] for name, column in nulled.items()}
        edit.changes.append(_as_change(edit, ends[last[pair]], values))
        if known[at]:
            updates.append({"s": source, "t": target, "revision": edit.revision, **values})
        else:
            revisions = {"created": edit.revision, "revision": edit.revision}
            inserts.append({"source": source, "target": target, **revisions, **values})
    edit.run(_ADD_EDGE, inserts)
    edit.run(_CHANGE_EDGE, updates)


def delete_edges(edit: Edit, patches: Sequence[EdgePatch]) -> None:
    ends = _ends(patches)
    named = dict(zip(_pairs(edit, ends, create=False), ends, strict=True))
    stored = _find_edges(edit, list(named))
    doomed = [pair for pair in named if pair in stored]
    edit.run(_DELETE_EDGE, [{"s": source, "t": target} for source, target in doomed])
    edit.changes += [DeleteEdge(*named[pair]) for pair in doomed]
    edit.counts.update(edges_removed=len(doomed))


def set_nodes(edit: Edit, patches: Sequence[NodePatch]) -> None:
    names = [_name(edit, patch["id"], patch.get("side", Side.SOURCE)) for patch in patches]
    stored = _find_nodes(edit, names, _FIND_NODES)
    before = stored | _add_nodes(edit, names, stored)
    after = dict(before)
    for name, patch in zip(names, patches, strict=True):
        after[name] = after[name] | _stored_details(patch)
    changed = {name: row for name, row in after.items() if row != before[name]}
    updates = [{"k": row["key"]} | {part: row[part] for part in details.NAMES} for row in changed.values()]
    edit.run(_CHANGE_NODE, updates)
    for side in Side:
        vectors = [row["vector"] for (_, own_side), row in changed.items() if own_side is side and row["vector"]]
        _check_vectors(edit, side, vectors)
    edit.changes += [_node(name, row) for name, row in changed.items()]
    edit.counts.update(nodes_changed=len(changed.keys() & stored.keys()))


def delete_node(edit: Edit, node: tuple[str, Side | None]) -> None:
    """With no side it is the source, and must not be a target's id too."""
    id, side = node
    found = _find_nodes(edit, [_name(edit, id, either) for either in Side], _FIND_KEYS)
    if side is None and (id, Side.TARGET) in found:
        which = "both a source and a target" if len(found) > 1 else "a target, and no source"
        raise InputError(f"{id!r} is {which}. Say which to delete, with side=source or side=target.")
    name = _name(edit, id, side or Side.SOURCE)
    if row := found.get(name):
        for end in (edges.c.source, edges.c.target):
            edit.counts.update(edges_removed=edit.connection.execute(edges.delete().where(end == row["key"])).rowcount)
        edit.connection.execute(nodes.delete().where(nodes.c.key == row["key"]))
        edit.run(deleted_nodes.insert(), [row | {"revision": edit.revision}])
        edit.changes.append(DeleteNode(*name))
        edit.counts.update(nodes_removed=1)


def next_key(edit: Edit) -> int:
    """The key of the next new node, which is about the number of nodes."""
    return edit.connection.execute(_LAST_KEY).scalar_one() + 1


def _merge_in_order(before: Columns, distinct: list[Pair], pairs: list[Pair], incoming: Incoming) -> Columns:
    """All first mentions of a pair at once, then all second ones, and so on."""
    rounds: dict[int, list[int]] = {}
    mentions: Counter[Pair] = Counter()
    for at, pair in enumerate(pairs):
        rounds.setdefault(mentions[pair], []).append(at)
        mentions[pair] += 1
    row_of = {pair: row for row, pair in enumerate(distinct)}
    after = {name: column.copy() for name, column in before.items()}
    for places in rounds.values():
        rows = np.array([row_of[pairs[at]] for at in places])
        for name, column in merging.merge(merging.take(after, rows), incoming.take(np.array(places))).items():
            after[name][rows] = column
    return after


def _as_change(edit: Edit, ends: tuple[str, str], values: dict[str, Any]) -> SetEdge:
    unordered = values["time"] is None and values["arrival"] is None  # which a snapshot would take for the newest
    arrival = NO_ARRIVAL if unordered else values["arrival"]
    types = edit.types.of(values["types"]) if values["types"] else ()
    return SetEdge(*ends, values["weight"], values["time"], values["since"], arrival, types)


def _stored_details(patch: Mapping[str, Any]) -> dict[str, Any]:
    stored = {
        "label": patch.get("label"),
        "categories": details.dump_categories(patch.get("categories")),
        "hidden": bool(patch.get("hidden")),
        "vector": details.dump_vector(patch.get("vector")),
    }
    return {name: value for name, value in stored.items() if name in patch}


def _check_vectors(edit: Edit, side: Side, written: list[bytes]) -> None:
    if written:
        # The others have one length, and a sample of this size holds one of them if there are any.
        query = sa.select(sa.func.length(nodes.c.vector)).where(nodes.c.vector.is_not(None))
        query = query.where(nodes.c.is_target == (side is Side.TARGET))
        sample = edit.connection.scalars(query.limit(len(written) + 1))
        details.check_one_length(size // details.NUMBER.itemsize for size in (*sample, *map(len, written)))


def _name(edit: Edit, id: str, side: Side) -> Name:
    return id, side if edit.kind is Kind.BIPARTITE else Side.SOURCE


def _node(name: Name, row: dict[str, Any]) -> Node:
    categories = tuple(orjson.loads(row["categories"] or "[]"))
    return Node(*name, row["label"], categories, row["hidden"], details.load_vector(row["vector"]))


def _ends(patches: Sequence[EdgePatch]) -> list[tuple[str, str]]:
    return [(patch["source"], patch["target"]) for patch in patches]


def _pairs(edit: Edit, ends: Sequence[tuple[str, str]], *, create: bool) -> list[Pair]:
    """The keys of each edge's ends, as the table orders them, with -1 for a node that is not there."""
    side = target_side(edit.kind)
    names = [name for source, target in ends for name in ((source, Side.SOURCE), (target, side))]
    rows = _find_nodes(edit, names, _FIND_KEYS)
    if create:
        rows |= _add_nodes(edit, names, rows)
    keys = [rows[name]["key"] if name in rows else -1 for name in names]
    pairs = list(zip(keys[::2], keys[1::2], strict=True))
    return [(min(pair), max(pair)) for pair in pairs] if edit.kind is Kind.UNDIRECTED else pairs


def _find_nodes(edit: Edit, names: Iterable[Name], query: sa.Select) -> dict[Name, dict[str, Any]]:
    wanted, rows = set(names), {}
    for ids in batched({id for id, _ in wanted}, _IDS_A_QUERY, strict=False):
        for row in edit.connection.execute(query, {"ids": ids}):
            if (name := (row.id, Side.TARGET if row.is_target else Side.SOURCE)) in wanted:
                rows[name] = row._asdict()
    return rows


def _add_nodes(edit: Edit, names: Iterable[Name], stored: Mapping[Name, Any]) -> dict[Name, dict[str, Any]]:
    """The rows of those that were missing."""
    rows = {}
    if missing := [name for name in dict.fromkeys(names) if name not in stored]:
        for key, (id, side) in enumerate(missing, next_key(edit)):
            rows[id, side] = {"key": key, "id": id, "is_target": side is Side.TARGET, **_NO_DETAILS}
        edit.run(_ADD_NODE, list(rows.values()))
        edit.changes += [Node(*name) for name in missing]
        edit.counts.update(nodes_added=len(missing))
    return rows


def _find_edges(edit: Edit, pairs: list[Pair]) -> dict[Pair, Sequence[Any]]:
    """The stored values of these edges, and perhaps of some others."""
    found: dict[Pair, Sequence[Any]] = {}
    for run in batched(sorted(pairs), _PAIRS_A_QUERY, strict=False):
        sources, targets = (list(set(ends)) for ends in zip(*run, strict=True))
        rows = edit.connection.execute(_FIND_EDGES, {"sources": sources, "targets": targets})
        found.update({(source, target): values for source, target, *values in rows})
    return found
