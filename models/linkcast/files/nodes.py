"""The nodes file: `id[,label][,categories][,hidden][,vector][,side]`."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkcast.files.columns import find_node_details
from linkcast.files.ids import encode_nodes, read_text
from linkcast.files.lists import read_names, read_vectors
from linkcast.files.names import named, named_side
from linkcast.files.summary import Summary, counted
from linkcast.files.table import Table, matches
from linkcast.graph.edge_list import EdgeList, node_table
from linkcast.terms import MOST_CATEGORIES, Kind, Side


def nodes_from_table(table: Table, known: pa.Table, kind: Kind) -> tuple[pa.Table, Summary]:
    """The table's distinct nodes, in its order. The known nodes show the sides that it does not state."""
    return table.read_good_rows(lambda: _read(table, known, kind))


def _id_column(table: Table, known: pa.Array) -> int:
    """In `sku,product_name` either could be the id. If no known node has such a name, the other is."""
    names, (found,) = table.names or [], table.keys
    if table.options.id is not None or not named(names[found : found + 1], "label"):
        return found
    others = [at for at, name in enumerate(names) if at != found and named([name], "id")]
    matching = (at for at in [found, *others] if pc.any(pc.is_in(read_text(table, at), known)).as_py())
    return next(matching, found)


def _read(table: Table, known: pa.Table, kind: Kind) -> tuple[pa.Table, Summary]:
    table.keys = (_id_column(table, known["id"].combine_chunks()),)
    ids, (codes,) = encode_nodes(table, *table.keys)
    ids, roles = ids.take(codes), find_node_details(table)
    if kind is Kind.BIPARTITE:
        is_target = _sides(table, roles.get("side"), ids, known)
    elif table.options.nodes_side == Side.TARGET:
        table.refuse(f"only a bipartite graph has a target side, and this one is {kind}. Leave out --nodes-side.")
    else:
        is_target = np.zeros(len(ids), bool)
    readers = {
        "label": read_text,
        "categories": _categories,
        "hidden": _hidden,
        "vector": lambda table, at: read_vectors(table, at, is_target),
    }
    details = {role: read(table, roles[role]) for role, read in readers.items() if role in roles}
    listed = node_table(ids, is_target, **details)

    _, firsts, groups = np.unique(2 * codes.astype(np.int64) + is_target, return_index=True, return_inverse=True)
    again = np.flatnonzero(firsts[groups] != np.arange(len(ids)))
    differs = np.zeros(len(ids), bool)
    pairs = zip(listed.take(again).to_pylist(), listed.take(firsts[groups[again]]).to_pylist(), strict=True)
    differs[again] = [row != first for row, first in pairs]
    table.reject(differs, table.keys[0], "is listed above with other details. Keep one row for each node.")

    targets = int(is_target[firsts].sum())
    counts = {"source": len(firsts) - targets, "target": targets} if kind is Kind.BIPARTITE else {"node": len(firsts)}
    summary = Summary.of(table, roles, [counted(count, noun) for noun, count in counts.items()], len(firsts))
    return listed.take(np.sort(firsts)), summary


def with_nodes(edges: EdgeList, listed: pa.Table) -> EdgeList:
    """The same edges over the listed nodes, in their order and with their details, and then the other nodes."""
    as_source, as_target = _places(edges.nodes, listed["id"])
    known = np.where(listed["is_target"].to_numpy(), as_target, as_source)
    rows = np.full(len(edges.nodes), -1, np.int32)
    rows[known[known >= 0]] = np.flatnonzero(known >= 0)
    unlisted = np.flatnonzero(rows < 0)
    rows[unlisted] = len(listed) + np.arange(len(unlisted))
    return replace(edges, nodes=pa.concat_tables([listed, edges.nodes.take(unlisted)]), pairs=rows[edges.pairs])


def _places(nodes: pa.Table, ids: pa.Array | pa.ChunkedArray) -> list[np.ndarray]:
    """The row of `nodes` that each id has as a source, and as a target; or -1."""
    places = []
    for is_target in (False, True):
        rows = np.flatnonzero(nodes["is_target"].to_numpy() == is_target)
        found = pc.index_in(ids, nodes["id"].take(rows).combine_chunks())
        places.append(np.append(rows, -1)[found.fill_null(-1).to_numpy()])
    return places


def _sides(table: Table, at: int | None, ids: pa.Array, known: pa.Table) -> np.ndarray:
    """Which rows are targets: as a side column says, else the option, else the id column's name, else the edges."""
    chosen = table.options.nodes_side
    if at is not None:
        is_target, given = _flags(table, at, "target|item", "source|user", "is not a side. Write source or target.")
        if chosen:
            problem = f"is not {chosen}. Leave out --nodes-side."
            table.refuse_any(given & (is_target != (chosen == Side.TARGET)), at, problem)
        elif given.any():
            table.reject(~given, at, "is not a side. Write source or target.")
            return is_target
    if side := chosen or (table.names and named_side(table.names[table.keys[0]])):
        return np.full(len(table), side == Side.TARGET)
    is_source, is_target = (rows >= 0 for rows in _places(known, ids))
    if is_source.any() != is_target.any():
        return np.full(len(table), is_target.any())
    problem = "could be a source or a target. Give --nodes-side source or --nodes-side target, or add a column `side`."
    table.refuse_any(is_source == is_target, table.keys[0], problem)
    return is_target


def _flags(table: Table, at: int, yes: str, no: str, problem: str) -> tuple[np.ndarray, np.ndarray]:
    """Which rows say yes, and which say anything."""
    text = read_text(table, at)
    given = text.is_valid().to_numpy(zero_copy_only=False)
    table.reject(given & ~matches(text, f"(?i){yes}|{no}"), at, problem)
    return matches(text, f"(?i){yes}"), given


def _hidden(table: Table, at: int) -> pa.Array:
    hidden, given = _flags(table, at, r"true|t|yes|y|1|1\.0", r"false|f|no|n|0|0\.0", "is neither true nor false.")
    return pa.array(hidden, mask=~given)


def _categories(table: Table, at: int) -> pa.Array:
    lists = read_names(table, at)
    too_many = pc.list_value_length(lists).fill_null(0).to_numpy() > MOST_CATEGORIES
    table.reject(too_many, at, f"names more than the {MOST_CATEGORIES:,} categories that a node may have.")
    return lists
