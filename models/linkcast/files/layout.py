"""How a text table is laid out, as told by its first lines: the separator, the header, and what lies above it."""

import csv
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from linkcast.files.names import PAIR, Shape, are_like_ids, is_known_header
from linkcast.files.options import ReadOptions
from linkcast.files.table import SAMPLE_BYTES, SAMPLE_ROWS

BLANK_RUNS = " "  # as a separator: any run of spaces and tabs
COLONS = "\x1f"  # stands in for `::`, since CSV parsers split at one character
LINE_END = r"\r\n?|\n"
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", BLANK_RUNS: "blanks"}  # likeliest first
ATTRIBUTES = r"\{(?:'.*)?\}"  # the dictionary with which NetworkX ends each line of an edge list

_MOST_TITLES = 50  # lines above a header
_MOST_LINES = 10 * SAMPLE_ROWS  # looked at, with the blank ones and the comments
_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|$)")
_BLANK_LINE = re.compile(r'(?:[\s,;|]|"")*|```\w*\s*')  # or a Markdown fence, copied along with a table
COMMENT = re.compile(r"\s*[#%]+")
_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d")
_NUMBER = re.compile(r"[+-]?[\d.,]+(?:[eE][+-]?\d+)?")


class Line(NamedTuple):
    number: int
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Layout:
    separator: str
    names: list[str] | None  # a header of known names; any other header is left as the first row
    width: int
    start: int  # where the rows begin in the text
    first_line: int
    header_line: str
    skipped: Counter[str]


def is_blank(line: str) -> bool:
    return bool(_BLANK_LINE.fullmatch(line))


def split(line: str, separator: str) -> list[str]:
    line = re.sub(f"{ATTRIBUTES}\\s*$", "{}", line[: csv.field_size_limit()])
    if separator == BLANK_RUNS:
        return [field.strip('"') for field in re.findall(r'(?:"[^"]*")+|[^ \t]+', line)]
    return [field.strip() for field in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def has_double_colons(text: str) -> bool:
    """Whether `::` separates the fields, as in MovieLens, rather than being part of ids such as `std::map`."""
    lines = [line for line in re.split(LINE_END, text[:SAMPLE_BYTES]) if not is_blank(line) and not COMMENT.match(line)]
    lines = lines[:SAMPLE_ROWS]
    if 2 * sum("::" in line for line in lines) <= len(lines):
        return False
    rivals = {mark for mark in SEPARATORS if all(len(split(line, mark)) > 1 for line in lines)}
    is_numbered = all(re.match(r"\d+::", line) for line in lines[1:-1] or lines[:1])
    return not rivals or (
        is_numbered and not any(len({line.count(mark) for line in lines}) == 1 for mark in rivals & {*"\t;,"})
    )


def find_layout(text: str, shape: Shape, options: ReadOptions, separator: str | None = None) -> Layout:
    head = islice((match for match in _LINE.finditer(text) if match[0]), _MOST_LINES)
    lines = [Line(number, *match.span(), match[1]) for number, match in enumerate(head, 1)]
    filled = [line for line in lines if not is_blank(line.text)]
    if filled and (hint := re.fullmatch(r'"?sep=([\t;,|])"?[\t;,|]*', filled[0].text)):
        separator, filled = hint[1], filled[1:]
    comments = next((at for at, line in enumerate(filled) if not COMMENT.match(line.text)), len(filled))
    rows = filled[comments:][:SAMPLE_ROWS]
    separators = [separator] if separator else list(SEPARATORS)

    names, header = None, None
    if options.header is not False and (found := _known_header(rows, separators, shape, options)):
        at, separator = found
        names, header, rows = split(rows[at].text, separator), rows[at], rows[at + 1 :]
    else:
        separator = separator or (_separator(rows) if shape == PAIR else _list_separator(rows))
        if comments and rows and options.header is not False:
            names = _commented_header(filled[comments - 1], rows[0], separator, shape, options)

    start = header.end if header else rows[0].start if rows else len(text)
    above = [line for line in lines if line.start < start]
    skipped = Counter("header" if line is header else _kind_of(line.text) for line in above)
    first = split(rows[0].text, separator) if rows else names or [""] * len(shape)
    if names and header:
        names = _fitted(names, first, header.text)
        names += [""] * _unnamed_numbers(names, [split(row.text, separator) for row in rows], separator)
    # A quoted line break cuts the first row short, so the header is the better witness.
    width = len(names or first)
    return Layout(separator, names, width, start, len(above) + 1, header.text if header else "", skipped)


def _kind_of(line: str) -> str:
    """Of a line above the table."""
    if is_blank(line):
        return "blank"
    return "comment" if COMMENT.match(line) else "title"


def _known_header(
    rows: list[Line], separators: list[str], shape: Shape, options: ReadOptions
) -> tuple[int, str] | None:
    """The first line of known names that is shaped like the lines below it, and its separator."""
    for at, line in enumerate(rows[:_MOST_TITLES]):
        for separator in separators:
            fields = split(line.text, separator)
            if len(fields) == 1 and len(separators) > 1 and (separator != "," or re.search(r"[\t;|]", line.text)):
                continue  # a lone column is read as CSV
            if not is_known_header(fields, shape, options) or any(map(_DATE.match, fields)):
                continue  # a title may read `From,2024-01-01,To,2024-03-31`
            if separator == "\t" and _separator(rows[at:]) == BLANK_RUNS:
                continue
            below = [split(row.text, separator) for row in rows[at + 1 :]]
            above = [split(row.text, separator) for row in rows[:at]]
            if are_like_ids(fields, above + below) or any(_is_row(row, fields, below) for row in above):
                return None
            # Prose, such as the title "Links from users to items", can hold known names too.
            prose = separator == BLANK_RUNS and below and len(_fitted(fields, below[0], line.text)) != len(below[0])
            if not prose:
                return at, separator
    return None


def _is_row(fields: list[str], header: list[str], below: list[list[str]]) -> bool:
    """Whether a line above known names is data, as in a graph of words that holds the edge `from,to`."""
    if len(fields) != len(header) or not all(fields):
        return False
    return (
        len(fields) == 1 or all(map(_NUMBER.fullmatch, fields)) or any({*fields} & {*row} for row in [header, *below])
    )


def _commented_header(line: Line, row: Line, separator: str, shape: Shape, options: ReadOptions) -> list[str] | None:
    """SNAP and NumPy write the header as the last comment."""
    text = COMMENT.sub("", line.text, count=1)
    for names in (split(text, separator), split(text, BLANK_RUNS)):
        if len(names) == len(split(row.text, separator)) and is_known_header(names, shape, options):
            return names
    return None


def _fitted(names: list[str], row: list[str], header_line: str) -> list[str]:
    """The header, made as wide as the rows where they differ only by a closing separator or by R's row names."""
    if len(row) == len(names) + 1 and header_line.startswith('"') and row[0].isdecimal() and row[-1]:
        return ["", *names]
    if len(row) > len(names) and not any(row[len(names) :]):
        return names + row[len(names) :]
    return names[: len(row)] if not any(names[len(row) :]) else names


def _unnamed_numbers(names: list[str], rows: list[list[str]], separator: str) -> int:
    """How many columns of numbers or dates all rows have beyond the header, if nothing else explains them."""
    extras = [row[len(names) :] for row in rows]
    if len({*map(len, extras)}) != 1 or not all(_NUMBER.fullmatch(f) or _DATE.match(f) for row in extras for f in row):
        return 0
    could_be_decimals = separator == "," and all(re.fullmatch(r"\d{1,8}", "".join(row[:1])) for row in extras)
    could_be_row_names = [row[0] for row in rows] == [str(number + 1) for number in range(len(rows))]
    return 0 if could_be_row_names or (could_be_decimals and len(names) > 2) else len(extras[0])


def _separator(rows: list[Line]) -> str:
    """The likeliest separator that splits every line alike or, failing that, most lines."""
    tables = {separator: [split(row.text, separator) for row in rows] for separator in SEPARATORS}
    widths = {separator: [len(fields) for fields in table] for separator, table in tables.items()}
    even = [separator for separator, found in widths.items() if len(set(found)) == 1 and found[0] > 1]
    usual = [separator for separator, found in widths.items() if 2 * sum(width > 1 for width in found) >= len(found)]
    likeliest = next(iter(usual or even), ",")
    if BLANK_RUNS in even and likeliest != BLANK_RUNS and _is_aligned(tables[BLANK_RUNS], likeliest, likeliest in even):
        return BLANK_RUNS
    return next((separator for separator in even if separator != BLANK_RUNS), likeliest)


def _is_aligned(table: list[list[str]], rival: str, rival_is_even: bool) -> bool:
    """Whether blanks separate the fields although another separator occurs: a tab among spaces, or a decimal comma."""
    if rival == "\t":
        return not rival_is_even or all(_NUMBER.fullmatch(field) for row in table for field in row)
    return all(len(row) > 2 and rival not in row[0] + row[1] and all(map(_NUMBER.fullmatch, row[2:])) for row in table)


def _list_separator(rows: list[Line]) -> str:
    """In a list of nodes a blank is part of an id, unless numbers follow it as they do in a file of vectors."""
    separator = _separator(rows)
    if separator != BLANK_RUNS:
        return separator
    fields = [split(row.text, separator) for row in rows]
    return separator if all(len(row) > 2 and all(map(_NUMBER.fullmatch, row[1:])) for row in fields) else ","
