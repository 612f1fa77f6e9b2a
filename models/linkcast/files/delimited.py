"""Text tables: CSV, TSV, and columns set apart by blanks. pyarrow parses them all, so no row costs any Python."""

import re
from collections import Counter
from dataclasses import replace
from typing import NamedTuple, NoReturn, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from linkcast.errors import InputError
from linkcast.files.bad_rows import BadRowError, BadRows
from linkcast.files.layout import (
    ATTRIBUTES,
    BLANK_RUNS,
    COLONS,
    LINE_END,
    SEPARATORS,
    Layout,
    find_layout,
    has_double_colons,
    is_blank,
)
from linkcast.files.names import Shape
from linkcast.files.options import ReadOptions
from linkcast.files.table import BLANKS, SAMPLE_BYTES, SAMPLE_ROWS, Table, matches, quote

_QUOTED = r'"(?:[^"]|"")*"'
_OWN_START = re.compile(r'(?:source[,\t]target|id[,\t]label)[\w,\t]*\n"')  # a bare header above quoted ids
_SEPARATOR_NAMES = SEPARATORS | {COLONS: "double colons"}
_BLOCK_BYTES = 1 << 24  # also the longest row


class Body(NamedTuple):
    """A text table below its header, as UTF-8."""

    data: bytes
    layout: Layout
    is_own: bool  # whether linkcast wrote it

    @classmethod
    def of(cls, text: str, origin: str, shape: Shape, options: ReadOptions, separator: str | None = None) -> Self:
        if "\0" in text[:4]:
            raise InputError(f"{origin} is not a text table. If it is UTF-16 with no mark, give --encoding utf-16-le.")
        if separator is None and has_double_colons(text):
            text, separator = text.replace("::", COLONS), COLONS
        layout = find_layout(text, shape, options, separator)
        return cls(text[layout.start :].encode(), layout, bool(_OWN_START.match(text)))

    def continued(self, text: str, first_line: int) -> Self:
        """Later rows of the same table."""
        text = text.replace("::", COLONS) if self.layout.separator == COLONS else text
        return self._replace(data=text.encode(), layout=replace(self.layout, first_line=first_line))


def read_delimited(whole: Body, origin: str, options: ReadOptions) -> Table:
    body, layout, is_own = whole
    if options.header is None:
        _refuse_second_header(body, layout, origin)
    ends_in_attributes = rf"[^\r\n]*[{layout.separator}] *{ATTRIBUTES}\s*?[\r\n]"
    has_attributes = re.match(ends_in_attributes.encode(), body[:SAMPLE_BYTES] + b"\n")
    if has_attributes:
        body = _replace(body.replace(b'"', b"'"), rf"(?m)({ATTRIBUTES})[ \t]*(\r?)$", r'"\1"\2')
    if layout.separator == BLANK_RUNS:
        body = _single_blanks(body)
    body, quoted = _regular_quotes(body, layout, origin)
    if options.extra_fields:
        body = _without_extra_fields(body, quoted, layout)
    bad = BadRows()
    columns, lines, blanks = _parse(body, quoted, layout, origin, bad if options.skip_bad_rows else None)

    table = Table(origin, options, columns, layout.names, lambda row: f"line {lines[row]}", escaped=not options.raw)
    table.is_own = is_own
    table.typed = is_own or bool(re.search(rb'"\d+\.0+"', body[:SAMPLE_BYTES]))  # quotes mark `17.0` as text
    table.description = f"separated by {_SEPARATOR_NAMES[layout.separator]}"
    table.skipped, table.bad = layout.skipped + Counter(blank=blanks), bad
    if has_attributes and len(columns) == 3:
        _spread_attributes(table)
    return table


def _refuse(origin: str, line: int, problem: str) -> NoReturn:
    raise InputError(f"{origin}, line {line}: {problem}")


def _line_at(body: bytes, position: int, layout: Layout) -> int:
    return layout.first_line + count_line_ends(body[:position])


def _whole(body: bytes) -> pa.Array:
    """The text as an array of one value, for RE2, whose time is linear whatever the text."""
    offsets = pa.py_buffer(np.array([0, len(body)], np.int64))
    return pa.LargeStringArray.from_buffers(1, offsets, pa.py_buffer(body))


def _replace(body: bytes, pattern: str, replacement: str) -> bytes:
    return pc.replace_substring_regex(_whole(body), pattern, replacement)[0].as_buffer().to_pybytes()


def _refuse_second_header(body: bytes, layout: Layout, origin: str) -> None:
    """Files that were joined keep their headers, which would be read as edges."""
    pattern = rf"(?:^|[\r\n\x{{feff}}])\Q{layout.header_line}\E(?:[\r\n]|$)"
    if layout.header_line and layout.header_line.encode() in body:
        position = pc.find_substring_regex(_whole(body), pattern)[0].as_py()
        if position >= 0:
            problem = "the header occurs again. Remove that line or, if it is data, give --header."
            _refuse(origin, _line_at(body, position + 1, layout), problem)


def _single_blanks(body: bytes) -> bytes:
    """Outside quotes, make each run of blanks between fields one space, and drop those at the ends of lines."""
    codes = np.frombuffer(b"\n" + body + b"\n", np.uint8)
    outside = ~np.logical_xor.accumulate(codes == ord('"')) if b'"' in body else True
    blank = ((codes == ord(" ")) | (codes == ord("\t"))) & outside
    kept = ~(blank & np.roll(blank, 1))
    codes, blank = np.where(blank, np.uint8(ord(" ")), codes)[kept], blank[kept]
    line_end = (codes == ord("\n")) | (codes == ord("\r"))
    return codes[~(blank & (np.roll(line_end, 1) | np.roll(line_end, -1)))][1:-1].tobytes()


def _regular_quotes(body: bytes, layout: Layout, origin: str) -> tuple[bytes, bool]:
    """The text, and whether quotes enclose its fields. pyarrow would let a stray quote swallow the lines after it."""
    if b'"' not in body:
        return body, False
    ends = rf"{layout.separator}\r\n"
    padding = "" if layout.separator == BLANK_RUNS else " *"
    field = rf'(?:{_QUOTED}|{padding}(?:[^" {ends}][^{ends}]*)?)'
    regular = f"(?:{field}[{ends}])*"
    if matches(_whole(body), regular + field)[0]:
        return body, True
    unpadded = _replace(body, rf"(^|[{ends}]){padding}({_QUOTED}){padding}", r"\1\2")
    if matches(_whole(unpadded), regular + field)[0]:
        return unpadded, True
    if layout.separator in ("\t", COLONS) and not layout.header_line.startswith('"'):
        return body, False  # most programs write TSV with no quoting, so these quotes are part of the text
    rest = _replace(unpadded, f"^{regular}", "")
    start = quote(rest[:200].decode(errors="ignore").splitlines()[0])
    problem = f'the quotes in {start} do not enclose one field. Close them, and write a quote inside them as "".'
    _refuse(origin, _line_at(unpadded, len(unpadded) - len(rest), layout), problem)


def _without_extra_fields(body: bytes, quoted: bool, layout: Layout) -> bytes:
    plain = rf"[^{layout.separator}\r\n]*"
    field = f"(?:{_QUOTED}|{plain})" if quoted else plain
    further = f"(?:[{layout.separator}]{field})"
    return _replace(body, f"({field}{f'{further}?' * (layout.width - 1)}){further}*({LINE_END}|$)", r"\1\2")


def _parse(
    body: bytes, quoted: bool, layout: Layout, origin: str, bad: BadRows | None
) -> tuple[list[pa.ChunkedArray], np.ndarray | range, int]:
    """The columns, the line on which each row starts, and the number of blank lines. Ragged rows go to `bad`."""
    odd_rows: list[pyarrow.csv.InvalidRow] = []

    def note(row: pyarrow.csv.InvalidRow) -> str:
        if bad is not None or not odd_rows or is_blank(odd_rows[-1].text):  # a refusal needs only the first
            odd_rows.append(row)
        return "skip"

    names = [str(at) for at in range(layout.width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(body if body.endswith((b"\n", b"\r")) else body + b"\n"),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),  # numbers the rows
            pyarrow.csv.ParseOptions(
                delimiter=layout.separator,
                quote_char=quoted and '"',
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=note,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string()), check_utf8=False),
        )
    except pa.ArrowInvalid:
        raise InputError(f"{origin} is not a table: it has a row of over {_BLOCK_BYTES >> 20} MiB.") from None

    parsed = np.ones(len(table) + len(odd_rows), bool)
    parsed[[row.number - 1 for row in odd_rows]] = False
    lines: np.ndarray | range = range(layout.first_line, layout.first_line + len(parsed))  # which takes no memory
    if quoted and count_line_ends(body) >= len(parsed) + body.endswith(b"\n"):
        heights = _heights(table, odd_rows, parsed)
        lines = layout.first_line + np.cumsum(heights) - heights
    ragged = [row for row in odd_rows if not is_blank(row.text)]
    if ragged and (bad is None or not len(table)):
        _refuse_ragged(ragged[0], f"{origin}, line {lines[ragged[0].number - 1]}", layout)
    if ragged and bad is not None:
        examples = (f"line {lines[row.number - 1]}: {_shown(row)}" for row in ragged)
        bad.add(f"not {layout.width} fields", len(ragged), examples)

    kept, blank = parsed.copy(), _blank_rows(table)
    kept[parsed] = ~blank
    if blank.any():
        table = table.filter(~blank)
    if not kept.all():
        lines = np.flatnonzero(kept) + lines.start if isinstance(lines, range) else lines[kept]
    return table.columns, lines, (len(parsed) - len(table) - len(ragged)) if body else 0


def count_line_ends(body: bytes) -> int:
    return body.count(b"\n") + body.count(b"\r") - body.count(b"\r\n")


def _heights(table: pa.Table, odd_rows: list[pyarrow.csv.InvalidRow], parsed: np.ndarray) -> np.ndarray:
    """How many lines each row takes, since a quoted value may hold line ends."""
    heights = np.ones(len(parsed), np.int32)
    heights[parsed] += sum(pc.count_substring_regex(column, LINE_END).to_numpy() for column in table.columns)
    heights[~parsed] += np.array([len(re.findall(LINE_END, row.text)) for row in odd_rows], np.int32)
    return heights


def _blank_rows(table: pa.Table) -> np.ndarray:
    blank = np.ones(len(table), bool)
    for column in table.columns:
        if blank.any():  # a chunk at a time, since trimming copies the text
            empty = [pc.equal(pc.utf8_trim(chunk, BLANKS), "") for chunk in column.chunks]
            blank &= pa.chunked_array(empty).to_numpy()
    return blank


def _shown(row: pyarrow.csv.InvalidRow) -> str:
    return quote(row.text.replace(COLONS, "::"))


def _refuse_ragged(row: pyarrow.csv.InvalidRow, where: str, layout: Layout) -> NoReturn:
    count = f"{row.actual_columns} field{'s' * (row.actual_columns != 1)}"
    split = _SEPARATOR_NAMES[layout.separator]
    problem = f"{where}: {_shown(row)} has {count} where the lines above have {layout.width}, split at {split}."
    if layout.width == 1 and not layout.names:
        problem += " If the first line is a title, start it with #."
    fixes = ["If each line is a source followed by its targets, give --adjacency."]
    if row.actual_columns > layout.width > 1:
        fixes.append("If only fields at the end are extra, give --extra-fields to drop them.")
    raise BadRowError(problem, " ".join(fixes))


def _spread_attributes(table: Table) -> None:
    """Give each attribute in NetworkX's dictionaries a column."""
    dictionaries = table.columns.pop()
    keys = dict.fromkeys(re.findall(r"'(\w+)': ", " ".join(dictionaries[:SAMPLE_ROWS].to_pylist())))
    if pc.any(pc.match_substring(dictionaries, "'weight': ")).as_py():
        keys["weight"] = None
    table.names = ["source", "target", *keys]
    for key in keys:
        found = pc.extract_regex(dictionaries, rf"'{key}': (?:np\.\w+\()?'?(?P<value>[^',)}}]*)")
        table.columns.append(pc.struct_field(found, "value"))
