"""JSON Lines, or one JSON array, of objects."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.json

from linkcast.files.bad_rows import BadRowError
from linkcast.files.lists import flattened
from linkcast.files.options import ReadOptions
from linkcast.files.table import SAMPLE_BYTES, SAMPLE_ROWS, Table, quote

Records = Iterator[tuple[int, dict[str, Any]]]

_BETWEEN = re.compile(r"(?:[\s,\[\]]|```\w*|(?://|#)[^\r\n]*)*+")  # records may have comments between them
_START = re.compile(_BETWEEN.pattern + r'\{\s*"[^"\n]*"\s*:')
_TYPES = {
    frozenset([str]): pa.large_string(),
    frozenset([int]): pa.int64(),
    frozenset([float]): pa.float64(),
    frozenset([int, float]): pa.float64(),
    frozenset([list[float]]): pa.list_(pa.float64()),
}


def is_json(text: str) -> bool:
    return bool(_START.match(text[:SAMPLE_BYTES]))


def read_records(text: str, origin: str, options: ReadOptions) -> Table:
    broken: dict[int, str] | None = {} if options.skip_bad_rows else None
    records = partial(_records, text, origin, broken)
    arrow = _typed(text, records())
    if arrow is None:
        # Numbers stay as they are spelled, so that no id loses a digit.
        rows = [record for _, record in records(parse_int=str, parse_float=str, parse_constant=str)]
        names = dict.fromkeys(name for record in rows for name in record)
        arrow = pa.table({name: _column([record.get(name) for record in rows]) for name in names})
        options = replace(options, decimal=options.decimal or _decimal_mark(text))
    table = Table.from_arrow(arrow, origin, options, "JSON")
    table.place = lambda row: f"line {_line(text, next(islice(records(), row, None))[0])}"
    if broken:
        examples = (f"line {_line(text, start)}: {line}" for start, line in broken.items())
        table.bad.add("not a JSON object", len(broken), examples)
    return table


def _typed(text: str, records: Records) -> pa.Table | None:
    """The table, if each field keeps the type it has in the first records. pyarrow's own guess makes dates of ids."""
    kinds: dict[str, set[Any]] = {}
    for _, record in islice(records, SAMPLE_ROWS):
        for name, value in record.items():
            kinds.setdefault(name, set()).update([] if value is None else [_kind(value)])
    # NaN and Infinity are not JSON, yet pyarrow takes them.
    if all(frozenset(found) in _TYPES for found in kinds.values()) and "NaN" not in text:
        schema = pa.schema({name: _TYPES[frozenset(found)] for name, found in kinds.items()})
        with suppress(pa.ArrowInvalid):
            parsing = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
            table = pyarrow.json.read_json(pa.BufferReader(text.encode()), parse_options=parsing)
            table.validate(full=True)
            return table
    return None


def _kind(value: Any) -> Any:
    return list[float] if isinstance(value, list) and any(type(item) is float for item in value) else type(value)


def _decimal_mark(text: str) -> str | None:
    """A JSON number has a decimal point, whatever the strings beside it have."""
    return "point" if re.search(r'":\s*-?\d+\.\d', text) else None


def _records(text: str, origin: str, broken: dict[int, str] | None, **parsers: Any) -> Records:
    """Each object, and where it starts. A line that holds none goes to `broken` or, without that, is refused."""
    decoder, end = json.JSONDecoder(**parsers), 0
    while (start := _BETWEEN.match(text, end).end()) < len(text):  # type: ignore[union-attr]
        try:
            record, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            record = getattr(error, "msg", "Too large")
        else:
            if isinstance(record, dict):
                yield start, record
                continue
            record = "Expecting an object"
        line = quote(text[start : start + 200].splitlines()[0])
        if broken is None:
            raise BadRowError(f"{origin}, line {_line(text, start)}: {line} is not a JSON object. {record}.")
        broken[start], end = line, text.find("\n", start) + 1 or len(text)


def _column(values: list[Any]) -> pa.Array:
    """Text, or lists of text. Anything else keeps its JSON spelling, and is refused if it is put to use."""
    if any(isinstance(value, dict) for value in values):
        return pa.array([{"object": value is not None} for value in values])
    if any(isinstance(value, list) for value in values):
        lists = [None if value is None else flattened(value) for value in values]
        return pa.array([items and list(map(_text, items)) for items in lists], pa.list_(pa.string()))
    return pa.array([None if value is None else _text(value) for value in values], pa.large_string())


def _text(value: Any) -> str:
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else json.dumps(value)


def _line(text: str, position: int) -> int:
    return 1 + len(re.findall(r"\r\n?|\n", text[:position]))
