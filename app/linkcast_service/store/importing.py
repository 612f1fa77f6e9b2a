"""Merging an edge list into the stored graph. Only the rows that differ are written."""

from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkcast.errors import InputError
from linkcast.graph.edge_list import EdgeList, node_table
from linkcast.terms import Kind, Side
from linkcast_service.store import bulk, edits, tables
from linkcast_service.store.bulk import NO_TIME, Rows
from linkcast_service.store.edits import Edit

MOST_LOGGED = 10_000  # a larger import is not logged, and servers load the snapshot that it leaves in the cache
_UNFORCED_SHARE = 0.1
_ENDS = ("source", "target")
_DETAILS = ("label", "categories", "hidden")


class Imported(NamedTuple):
    revision: int
    edges_added: int
    edges_changed: int
    edges_removed: int
    nodes_added: int
    nodes_removed: int


def check_text(nodes: pa.Table, longest: int) -> None:
    for what, texts in (
        ("id", nodes["id"]),
        ("label", nodes["label"]),
        ("category", pc.list_flatten(nodes["categories"])),
    ):
        for faulty, fault in (
            (pc.match_substring(texts, "\0"), "holds a NUL character, which a database cannot store"),
            (pc.greater(pc.utf8_length(texts), longest), f"is over {longest:,} characters (LINKCAST_MAX_ID_LENGTH)"),
        ):
            if len(found := texts.filter(faulty)):
                raise InputError(f"The {what} {found[0].as_py()[:60]!r} {fault}. Nothing was imported.")


def import_few(edit: Edit, incoming: EdgeList) -> Imported:
    """As ordinary writes, which cost what they change and which servers follow."""
    rows = incoming.nodes.to_pylist()
    nodes: list[Any] = [
        {"side": Side.TARGET if row["is_target"] else Side.SOURCE}
        | {name: row[name] for name in ("id", *_DETAILS) if row[name] is not None}
        for row in rows
    ]
    edits.set_nodes(edit, nodes)
    ends = {name: incoming.nodes["id"].take(incoming.pairs[:, at]) for at, name in enumerate(_ENDS)}
    values = {name: _nullable(column) for name, column in _values(incoming).items()}
    edits.set_edges(edit, pa.table(ends | values).to_pylist())
    return Imported(edit.revision, edit.edges_added, edit.edges_changed, 0, edit.nodes_added, 0)


def import_many(edit: Edit, incoming: EdgeList, *, replace: bool, force: bool) -> tuple[Imported, EdgeList]:
    """As a comparison with the whole stored graph. Also returns the graph that results."""
    connection = edit.connection
    stored = bulk.read(connection, "time", "created")
    keys, nodes, place = _merge_nodes(stored, incoming.nodes)
    new = _in_table_order(incoming, place)
    added, changed, absent, outdated = _compare(stored.edges, new, edit.revision, replace=replace)
    removed = absent & replace
    if not force and removed.sum() > _UNFORCED_SHARE * len(removed):
        raise InputError(
            f"This would remove {removed.sum():,} of the graph's {len(removed):,} edges. Nothing was imported. "
            "If the file is complete, add --force."
        )

    # A node that is hidden or described outlives a replacement, so that it is as it was if a later file has it.
    kept = _described(nodes) if replace else np.ones(len(keys), bool)
    kept[place] = True
    fresh = np.arange(len(keys)) >= len(stored.keys)
    rewritten = fresh.copy()
    rewritten[place] |= np.any([incoming.nodes[name].is_valid().to_numpy() for name in _DETAILS], axis=0)

    doomed, written = removed | outdated, added | changed
    # On PostgreSQL, dropping an index would shut out the graph's readers until the import ends.
    large = connection.dialect.name == "sqlite" and doomed.sum() + written.sum() > len(doomed) / 4
    with bulk.indexing_afterwards(connection) if large or fresh.all() else nullcontext():
        bulk.delete(connection, tables.nodes, pa.table({"key": keys[(rewritten | ~kept) & ~fresh]}))
        bulk.insert(connection, tables.nodes, _node_rows(keys[rewritten], nodes.filter(rewritten)))
        bulk.delete(connection, tables.edges, pa.table({end: keys[stored.edges[end][doomed]] for end in _ENDS}))
        bulk.insert(connection, tables.edges, _edge_rows(keys, new, written, edit.revision))

    after = {name: np.concatenate([stored.edges[name][absent & ~removed], new[name]]) for name in (*_ENDS, "weight")}
    row = np.cumsum(kept, dtype=np.int32) - 1
    result = Rows(keys[kept], nodes.filter(kept), after | {end: row[after[end]] for end in _ENDS})
    counts = (int(mask.sum()) for mask in (added, changed, removed, fresh, ~kept))
    return Imported(edit.revision, *counts), result.edge_list(edit.kind)


def _compare(
    stored: dict[str, np.ndarray], new: dict[str, np.ndarray], revision: int, *, replace: bool
) -> tuple[np.ndarray, ...]:
    """Which new edges are added and which changed; then which stored ones are absent and which outdated.

    It also gives `new` the columns that it lacks: with their stored values, unless it replaces the graph.
    """
    match = _match(stored, new)
    known, changed = match >= 0, np.zeros(len(match), bool)
    for name, empty in (("weight", np.nan), ("time", NO_TIME), ("created", revision)):
        before = np.full(len(match), empty)
        before[known] = stored[name][match[known]]
        if name not in new:
            new[name] = np.full(len(match), empty) if replace and name != "created" else before
        changed |= known & (new[name] != before) & ~(np.isnan(new[name]) & np.isnan(before))
    absent, outdated = np.ones(len(stored["source"]), bool), np.zeros(len(stored["source"]), bool)
    absent[match[known]], outdated[match[changed]] = False, True
    return ~known, changed, absent, outdated


def _merge_nodes(stored: Rows, incoming: pa.Table) -> tuple[np.ndarray, pa.Table, np.ndarray]:
    """The keys and the table of the stored nodes followed by the new ones, and the row there of each incoming node."""
    place = np.full(len(incoming), -1, np.int32)
    for is_target in (False, True):
        old, new = (np.flatnonzero(table["is_target"].to_numpy() == is_target) for table in (stored.nodes, incoming))
        found = pc.index_in(incoming["id"].take(new), stored.nodes["id"].take(old)).fill_null(-1).to_numpy()
        place[new] = np.append(old, -1)[found]
    fresh = place < 0
    place[fresh] = len(stored.keys) + np.arange(fresh.sum())
    keys = np.concatenate([stored.keys, stored.keys.max(initial=-1) + 1 + np.arange(fresh.sum())])
    nodes = pa.concat_tables([stored.nodes, incoming.filter(fresh)])
    origin = np.full(len(keys), -1)
    origin[place] = np.arange(len(place))
    stated = incoming.select(_DETAILS).take(pa.array(origin, mask=origin < 0))
    details = {name: pc.coalesce(stated[name], nodes[name]) for name in _DETAILS}
    return keys, node_table(nodes["id"], nodes["is_target"].to_numpy(), **details), place


def _described(nodes: pa.Table) -> np.ndarray:
    categories = pc.list_value_length(nodes["categories"]).fill_null(0).to_numpy()
    return nodes["label"].is_valid().to_numpy() | (categories > 0) | nodes["hidden"].fill_null(False).to_numpy()


def _values(edges: EdgeList) -> dict[str, np.ndarray]:
    times = None if edges.times is None else edges.times.astype("datetime64[us]").view(np.int64)
    return {name: column for name, column in (("weight", edges.weights), ("time", times)) if column is not None}


def _in_table_order(edges: EdgeList, place: np.ndarray) -> dict[str, np.ndarray]:
    source, target = place[edges.pairs[:, 0]], place[edges.pairs[:, 1]]
    if edges.kind is Kind.UNDIRECTED:
        source, target = np.minimum(source, target), np.maximum(source, target)
    columns = {"source": source, "target": target, **_values(edges)}
    order = np.argsort(_codes(columns))
    return {name: column[order] for name, column in columns.items()}


def _codes(edges: dict[str, np.ndarray]) -> np.ndarray:
    return edges["source"].astype(np.int64) << 32 | edges["target"]


def _match(stored: dict[str, np.ndarray], new: dict[str, np.ndarray]) -> np.ndarray:
    """The stored row of each new edge, or -1."""
    codes, wanted = _codes(stored), _codes(new)
    at = codes.searchsorted(wanted)
    return np.where(np.append(codes, -1)[at] == wanted, at, -1)


def _nullable(column: np.ndarray) -> pa.Array:
    return pa.array(column, mask=np.isnan(column) if column.dtype.kind == "f" else column == NO_TIME)


def _node_rows(keys: np.ndarray, nodes: pa.Table) -> pa.Table:
    rows = {"key": keys, "id": nodes["id"], "is_target": nodes["is_target"], "hidden": nodes["hidden"].fill_null(False)}
    if nodes["label"].null_count < len(nodes):
        rows["label"] = nodes["label"]
    if nodes["categories"].null_count < len(nodes):
        rows["categories"] = pa.array(map(edits.dump_categories, nodes["categories"].to_pylist()), pa.string())
    return pa.table(rows)


def _edge_rows(keys: np.ndarray, edges: dict[str, np.ndarray], rows: np.ndarray, revision: int) -> pa.Table:
    values = {name: _nullable(edges[name][rows]) for name in ("weight", "time")}
    return pa.table(
        {end: keys[edges[end][rows]] for end in _ENDS}
        | {name: column for name, column in values.items() if column.null_count < len(column)}
        | {"created": edges["created"][rows], "revision": np.full(rows.sum(), revision)}
    )
