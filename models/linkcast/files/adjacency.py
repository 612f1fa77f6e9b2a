"""Adjacency lists: each line is a source followed by its targets."""

import csv
import re

import numpy as np
import pyarrow as pa

from linkcast.errors import InputError
from linkcast.files.layout import COMMENT, LINE_END, is_blank
from linkcast.files.names import PAIR, has_known_name
from linkcast.files.options import ReadOptions
from linkcast.files.table import Table
from linkcast.terms import normalize_id


def read_adjacency(text: str, origin: str, options: ReadOptions) -> tuple[Table, list[str]]:
    """A row for each pair, and the sources that have no targets."""
    lines = [(number, line) for number, line in enumerate(re.split(LINE_END, text), 1) if not is_blank(line)]
    comments = next((at for at, (_, line) in enumerate(lines) if not COMMENT.match(line)), len(lines))
    lines = lines[comments:]
    if not lines:
        raise InputError(f"{origin} is empty.")
    is_numbered = all(re.fullmatch(r"[\d\s,;:\[\]]*", line) for _, line in lines[1:] or lines)
    separator = next((mark for mark in "\t;," if any(mark in line for _, line in lines)), " ")
    rows = []
    for number, line in lines:
        try:
            rows.append(re.findall(r"[^\s,;:\[\]]+", line) if is_numbered else _fields(line, separator))
        except csv.Error as error:
            raise InputError(f"{origin}, line {number}: {error}. Check its quotes.") from None
    has_header = options.header
    if has_header is None:
        has_header = has_known_name(rows[0][:1], PAIR) or (is_numbered and not "".join(rows[0]).isdecimal())
    numbers = [number for (number, _), row in zip(lines[has_header:], rows[has_header:], strict=True) for _ in row[1:]]
    rows = [row for row in rows[has_header:] if row]

    sources = pa.array([row[0] for row in rows], pa.large_string())
    sources = sources.take(np.repeat(np.arange(len(rows)), [len(row) - 1 for row in rows]))
    targets = pa.array([target for row in rows for target in row[1:]], pa.large_string())
    table = Table(origin, options, [pa.chunked_array([sources]), pa.chunked_array([targets])], keys=(0, 1))
    table.place, table.description = lambda row: f"line {numbers[row]}", "adjacency lists"
    table.skipped.update(comment=comments, header=int(has_header))
    return table, [name for row in rows if len(row) == 1 and (name := normalize_id(row[0]))]


def _fields(line: str, separator: str) -> list[str]:
    """A colon may follow the source, as in `ann: bo, cy`."""
    line = re.sub(rf'^([^"{separator}]+):(?:\s+|$)', rf"\1{separator}", line.strip(" "))
    source, *targets = next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True), [""])
    return [source, *filter(str.strip, targets)]
