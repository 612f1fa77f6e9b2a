"""Numbers as people write them. The decimal mark is chosen once for a column."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkcast.errors import InputError
from linkcast.files.table import Table, is_text, matches, stated

_MARKS = {"point": ".", "comma": ",", ".": ".", ",": ","}
_GAP = r" \x{a0}\x{2009}\x{202f}'’"  # spaces and apostrophes that set thousands apart


def _pattern(decimal: str, thousands: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{thousands}{_GAP}]\d{{3}})+|[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    return rf"[+\-−]?(?:(?:\d+|{grouped})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?"


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def looks_numeric(text: pa.Array | pa.ChunkedArray) -> np.ndarray:
    return matches(text, "|".join(_NUMBER.values()))


def read_numbers(table: Table, at: int) -> np.ndarray:
    """float64 for each row: finite, or NaN where the row has no value."""
    column = table.columns[at]
    if is_text(column):
        values = _parse(table, at)
    elif any(test(column.type) for test in (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean)):
        values = column.cast(pa.float64(), safe=False).to_numpy()
    else:
        table.refuse(f"{table.title(at)} holds values of type {column.type}, where numbers are needed.")
    table.reject(np.isinf(values), at, "is not a finite number.")
    return values


def _parse(table: Table, at: int) -> np.ndarray:
    if table.options.decimal not in (None, *_MARKS):
        raise InputError(f"--decimal takes point or comma, not {table.options.decimal!r}.")
    mark = _MARKS.get(table.options.decimal or "")
    if mark != ",":
        with suppress(pa.ArrowInvalid):
            return table.columns[at].cast(pa.float64()).to_numpy()

    text = stated(table.columns[at])
    mark = mark or _decimal_mark(table, at, text)
    bad = text.is_valid().to_numpy() & ~matches(text, _NUMBER[mark])
    has_other_mark = looks_numeric(text.filter(bad)[:1]).any()
    wanted = f" with a decimal {'point' if mark == '.' else 'comma'}" if has_other_mark else ""
    table.reject(bad, at, f"is not a number{wanted}. Correct it, or leave it empty.")
    digits = pc.replace_substring_regex(text, f"^[+]|[{_GAP}{',' if mark == '.' else '.'}]", "")
    return pc.replace_substring(pc.replace_substring(digits, ",", "."), "−", "-").cast(pa.float64()).to_numpy()


def _decimal_mark(table: Table, at: int, text: pa.ChunkedArray) -> str:
    commas, points = (pc.match_substring(text, mark).fill_null(False).to_numpy() for mark in ",.")
    if commas.any() and not points.any() and matches(text.filter(commas), r"[^,]*\d(?:,\d{3})+").all():
        problem = "could have a decimal comma or a thousands comma. Give --decimal comma or --decimal point."
        table.refuse_any(commas, at, problem)
    with_point, with_comma = (matches(text, _NUMBER[mark]) for mark in ".,")
    # In a column that shows both, the rarer spelling is the mistake to point at.
    return "," if (with_comma & ~with_point).sum() > (with_point & ~with_comma).sum() else "."
