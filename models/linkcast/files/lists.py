"""Cells that hold several values: a node's categories and vector, and an edge's types."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkcast.files.ids import normalized, read_text
from linkcast.files.table import Table, matches, stated
from linkcast.terms import DISMISS, LONGEST_VECTOR, MOST_TYPES, normalize_id

NAMES = pa.list_(pa.string())
_SEPARATORS = "|;,"  # likeliest first
_LIST_TYPES = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)


def read_names(table: Table, at: int) -> pa.Array:
    """A list of names for each row, or null."""
    column = table.columns[at]
    if isinstance(column.type, _LIST_TYPES):
        try:
            lists = column.combine_chunks().cast(NAMES)
        except pa.ArrowException:
            table.refuse(f"{table.title(at)} holds values of type {column.type}, where names are needed.")
        names = normalized(lists.flatten(), escaped=False).fill_null("")
        kept = pc.not_equal(names, "")
        counts = np.bincount(pc.list_parent_indices(lists).filter(kept), minlength=len(lists))
        return _lists(names.filter(kept), counts, lists.is_null())
    encoded = read_text(table, at).dictionary_encode()  # rows share their names, so Python reads each spelling once
    spellings = encoded.dictionary.to_pylist()
    lists = [_as_list(spelling) for spelling in spellings]
    joined = "".join(spelling for spelling, found in zip(spellings, lists, strict=True) if found is None)
    is_spaced = table.names and table.names[at].endswith(":token_seq")  # RecBole's notation
    separator = next((mark for mark in _SEPARATORS if mark in joined), " " if is_spaced else _SEPARATORS[0])
    split = [
        list(filter(None, map(normalize_id, spelling.split(separator) if found is None else found)))
        for spelling, found in zip(spellings, lists, strict=True)
    ]
    return pa.array(split, NAMES).take(encoded.indices)


def _as_list(spelling: str) -> list[str] | None:
    """A list as JSON or pandas writes it."""
    if spelling.startswith("["):
        with suppress(ValueError, TypeError, SyntaxError, RecursionError):
            if isinstance(found := ast.literal_eval(spelling), list):
                return list(map(str, flattened(found)))
    return None


def flattened(value: Any) -> list[Any]:
    """The values in nested lists, such as a shop's paths of categories. An object stands for its `name`."""
    if isinstance(value, list):
        return [inner for item in value for inner in flattened(item)]
    return [value.get("name", value) if isinstance(value, dict) else value]


def _lists(values: pa.Array, counts: np.ndarray, missing: pa.Array) -> pa.Array:
    return pa.ListArray.from_arrays(np.append(0, counts.cumsum()).astype(np.int32), values, mask=missing)


def read_types(table: Table, at: int) -> tuple[np.ndarray, tuple[str, ...]]:
    """A mask for each row, and the names of its bits. A cell is one name, except in a column `types`."""
    if isinstance(table.columns[at].type, _LIST_TYPES) or (table.names and table.names[at].casefold() == "types"):
        lists = read_names(table, at)
        names, rows = lists.flatten(), pc.list_parent_indices(lists).to_numpy()
    else:
        text = stated(read_text(table, at))
        names, rows = _in_one_case(text.drop_null()), np.flatnonzero(text.is_valid())
    distinct = names.unique().sort()
    if len(distinct) > MOST_TYPES:
        table.refuse(
            f"{table.title(at)} names {len(distinct):,} types of event, and a graph may have {MOST_TYPES}. "
            "Give --type another column, or --type none."
        )
    masks = np.zeros(len(table), np.uint32)
    np.bitwise_or.at(masks, rows, np.uint32(1) << pc.index_in(names, distinct).to_numpy().astype(np.uint32))
    return masks, tuple(distinct.to_pylist())


def _in_one_case(names: pa.Array) -> pa.Array:
    """`VIEW` and `view` are one type, spelled as most rows spell it."""
    encoded = names.dictionary_encode()
    spellings, usual = encoded.dictionary.to_pylist(), {DISMISS: DISMISS}
    for code in np.argsort(-np.bincount(encoded.indices), kind="stable"):
        usual.setdefault(spellings[code].casefold(), spellings[code])
    return pa.array([usual[spelling.casefold()] for spelling in spellings], names.type).take(encoded.indices)


def type_lists(masks: np.ndarray, names: tuple[str, ...]) -> pa.Array:
    """The names in each mask, or null where it has none."""
    distinct, codes = np.unique(masks, return_inverse=True)
    lists = [sorted(name for bit, name in enumerate(names) if mask >> bit & 1) or None for mask in distinct.tolist()]
    return pa.array(lists, NAMES).take(codes)


def read_vectors(table: Table, at: int, is_target: np.ndarray) -> pa.Array:
    """From a column of lists, or of text such as `[0.1, 0.2]`."""
    lists = table.columns[at].combine_chunks()
    if not isinstance(lists.type, _LIST_TYPES):
        text = pc.utf8_trim(stated(read_text(table, at)), "[]{} ")
        lists = pc.ascii_split_whitespace(pc.replace_substring(pc.if_else(pc.equal(text, ""), None, text), ",", " "))
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    table.reject(lengths > LONGEST_VECTOR, at, f"has more than the {LONGEST_VECTOR:,} numbers a vector may have.")
    for side in (is_target, ~is_target):
        given = side & (lengths > 0)
        usual = np.bincount(lengths[given], minlength=1).argmax()
        table.reject(given & (lengths != usual), at, f"is not as long as the other vectors, of {usual:,} numbers.")

    def rows_with(bad: np.ndarray) -> np.ndarray:
        return np.isin(np.arange(len(table)), np.searchsorted(lengths.cumsum(), np.flatnonzero(bad), "right"))

    values, problem = lists.flatten(), "is not a list of finite numbers."
    try:
        values = values.cast(pa.float32(), safe=False)
    except pa.ArrowException:
        if pa.types.is_nested(values.type):
            table.reject(lengths > 0, at, problem)
        table.reject(rows_with(~matches(values, r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?")), at, problem)
    table.reject(rows_with(~np.isfinite(values.to_numpy(zero_copy_only=False))), at, problem)
    return pa.LargeListArray.from_arrays(np.append(0, lengths.cumsum()), values, mask=pa.array(lengths == 0))


def join_lists(column: pa.ChunkedArray) -> pa.Array:
    """One text for each list of names or numbers, which is read back as it was."""
    lists = column.combine_chunks()
    if pa.types.is_floating(lists.type.value_type):
        start, comma, end, nothing = pa.array(["[", ",", "]", ""], pa.large_string())
        numbers = pc.binary_join(lists.cast(pa.large_list(pa.large_string())), comma)
        return pc.binary_join_element_wise(start, numbers, end, nothing)
    text = pc.binary_join(lists, _SEPARATORS[0])
    awkward = pc.equal(pc.list_value_length(lists), 0).fill_null(False).to_numpy(zero_copy_only=False)
    awkward[pc.list_parent_indices(lists).to_numpy()[matches(lists.flatten(), r"(?s).*[|;,\[].*")]] = True
    spelled_out = [_as_json(names) for names in lists.filter(awkward).to_pylist()]
    return pc.replace_with_mask(text, pa.array(awkward), pa.array(spelled_out, text.type))


def _as_json(names: list[str]) -> str:
    """Loose accents are escaped, or normalizing the cell would join one to the letter of an escape before it."""
    return re.sub(
        "[\\u0300-\\u036f]", lambda accent: json.dumps(accent[0])[1:-1], json.dumps(names, ensure_ascii=False)
    )
