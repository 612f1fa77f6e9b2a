"""The nodes file: `id[,label][,categories][,hidden][,side]`."""

import ast
import json
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkcast.files.columns import find_column
from linkcast.files.ids import as_text, encode_ids, normalized
from linkcast.files.names import named_side
from linkcast.files.table import BLANKS, Table, matches
from linkcast.graph.edge_list import NODE_SCHEMA, EdgeList, node_table
from linkcast.terms import Kind, Side

_CATEGORY_SEPARATORS = "|;,"  # likeliest first
_CATEGORIES = NODE_SCHEMA.field("categories").type


def with_nodes(edges: EdgeList, table: Table) -> EdgeList:
    """The same edges over the nodes of this table, in its order and with their details, and then the other nodes."""
    ids, (codes,) = encode_ids(table, *table.keys)
    ids = ids.take(codes)
    places = [_places(edges.nodes, ids, is_target) for is_target in (False, True)]
    is_target = _sides(table, *places) if edges.kind is Kind.BIPARTITE else np.zeros(len(ids), bool)
    details = {}
    for role, read in (("label", _text), ("categories", _categories), ("hidden", _hidden)):
        if (at := find_column(table, role)) is not None:
            details[role] = read(table, at)
    listed = node_table(ids, is_target, **details)

    _, firsts, groups = np.unique(2 * codes.astype(np.int64) + is_target, return_index=True, return_inverse=True)
    again = np.flatnonzero(firsts[groups] != np.arange(len(ids)))
    differs = np.zeros(len(ids), bool)
    pairs = zip(listed.take(again).to_pylist(), listed.take(firsts[groups[again]]).to_pylist(), strict=True)
    differs[again] = [row != first for row, first in pairs]
    table.refuse_any(differs, table.keys[0], "is listed above with other details. Keep one row for each node.")

    firsts.sort()
    known, rows = np.where(is_target, places[1], places[0])[firsts], np.full(len(edges.nodes), -1, np.int32)
    rows[known[known >= 0]] = np.flatnonzero(known >= 0)
    unlisted = np.flatnonzero(rows < 0)
    rows[unlisted] = len(firsts) + np.arange(len(unlisted))
    nodes = pa.concat_tables([listed.take(firsts), edges.nodes.take(unlisted)])
    return replace(edges, nodes=nodes, pairs=rows[edges.pairs])


def join_categories(lists: pa.ChunkedArray) -> pa.Array:
    """Categories as one text a node, which `with_nodes` reads back as they were."""
    lists = lists.combine_chunks()
    text = pc.binary_join(lists, _CATEGORY_SEPARATORS[0])
    awkward = np.zeros(len(lists), bool)
    awkward[pc.list_parent_indices(lists).to_numpy()[matches(lists.flatten(), r"(?s).*[|;,\[].*|\s.*|.*\s|")]] = True
    spelled_out = [json.dumps(categories, ensure_ascii=False) for categories in lists.filter(awkward).to_pylist()]
    return pc.replace_with_mask(text, pa.array(awkward), pa.array(spelled_out, text.type))


def _places(nodes: pa.Table, ids: pa.Array, is_target: bool) -> np.ndarray:
    """The row of `nodes` that each id has on one side, or -1."""
    rows = np.flatnonzero(nodes["is_target"].to_numpy() == is_target)
    return np.append(rows, -1)[pc.index_in(ids, nodes["id"].take(rows).combine_chunks()).fill_null(-1).to_numpy()]


def _sides(table: Table, as_source: np.ndarray, as_target: np.ndarray) -> np.ndarray:
    """Which rows are targets: as a side column says, else as the id column's name does, else as the edges show."""
    if (at := find_column(table, "side")) is not None:
        return _flags(table, at, "target|item", "source|user", "is not a side. Write source or target.")
    if table.names and (side := named_side(table.names[table.keys[0]])):
        return np.full(len(table), side is Side.TARGET)
    is_source, is_target = as_source >= 0, as_target >= 0
    if is_target.any() and not is_source.any():
        return np.ones(len(table), bool)
    if (is_target & ~is_source).any() or (table.others() and (is_source == is_target).all()):
        problem = "could be a source or a target. Add a column `side` that says which each node is."
        table.refuse_any((is_source == is_target) & (is_source | bool(table.others())), table.keys[0], problem)
    return is_target & ~is_source


def _text(table: Table, at: int) -> pa.Array:
    text = normalized(as_text(table, at).combine_chunks(), table.escaped)
    table.refuse_any(matches(text, r"(?s).*\x00.*"), at, "holds a NUL character, which cannot be stored.")
    return pc.if_else(pc.equal(text, ""), pa.scalar(None, text.type), text)


def _flags(table: Table, at: int, yes: str, no: str, problem: str) -> np.ndarray:
    text = _text(table, at)
    table.refuse_any(text.is_valid().to_numpy(zero_copy_only=False) & ~matches(text, f"(?i){yes}|{no}"), at, problem)
    return matches(text, f"(?i){yes}")


def _hidden(table: Table, at: int) -> pa.Array:
    hidden = _flags(table, at, r"true|t|yes|y|1|1\.0", r"false|f|no|n|0|0\.0", "is neither true nor false.")
    return pa.array(hidden, mask=_text(table, at).is_null().to_numpy(zero_copy_only=False))


def _categories(table: Table, at: int) -> pa.Array:
    column = table.columns[at]
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        return column.combine_chunks().cast(_CATEGORIES)
    encoded = _text(table, at).dictionary_encode()  # nodes share their categories, so Python reads each spelling once
    spellings = encoded.dictionary.to_pylist()
    lists = [_as_list(spelling) for spelling in spellings]
    joined = "".join(spelling for spelling, found in zip(spellings, lists, strict=True) if found is None)
    separator = next((mark for mark in _CATEGORY_SEPARATORS if mark in joined), _CATEGORY_SEPARATORS[0])
    split = [
        [name for part in spelling.split(separator) if (name := part.strip(BLANKS))] if found is None else found
        for spelling, found in zip(spellings, lists, strict=True)
    ]
    return pa.array(split, _CATEGORIES).take(encoded.indices)


def _as_list(spelling: str) -> list[str] | None:
    """A list as JSON or pandas writes it."""
    if spelling.startswith("["):
        with suppress(ValueError, TypeError, SyntaxError, RecursionError):
            if isinstance(found := ast.literal_eval(spelling), list):
                return list(map(str, found))
    return None
