"""A file's rows as columns, with enough of their origin to point at a bad value."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NoReturn, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkcast.errors import InputError
from linkcast.files.options import Ids, ReadOptions

SAMPLE_ROWS = 1000  # how many rows are looked at to tell a file's layout and what a column holds
BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001))))  # what str.strip removes
_NO_VALUE = pa.array(["", "NA", "null", "NULL", "\\N"])  # as spreadsheets, R, Neo4j and databases write it


def quote(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= 80 else text[:77] + "...")


def is_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def stated(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column of numbers or times as trimmed text, null where it has no value."""
    text = pc.utf8_trim(column, BLANKS)
    return pc.if_else(pc.is_in(text, _NO_VALUE), pa.scalar(None, text.type), text)


def matches(text: pa.Array | pa.ChunkedArray, pattern: str) -> np.ndarray:
    """Which values match the pattern whole. A null does not."""
    return pc.match_substring_regex(text, f"^(?:{pattern})$").fill_null(False).to_numpy(zero_copy_only=False)


@dataclass
class Table:
    origin: str  # the file, as messages name it
    options: ReadOptions
    columns: list[pa.ChunkedArray]
    names: list[str] | None = None  # None: there is no header
    place: Callable[[int], str] = lambda row: f"row {row + 1}"
    keys: tuple[int, ...] = ()  # the columns of ids: source and target, or the one id
    escaped: bool = False  # whether the format is one in which linkcast shields formulas
    description: str = "table"
    skipped: Counter[str] = field(default_factory=Counter)  # the lines that are not rows, by what they are

    @classmethod
    def from_arrow(cls, table: pa.Table, origin: str, options: ReadOptions, description: str = "table") -> Self:
        options = replace(options, ids=options.ids or Ids.TEXT)  # a typed column says whether it is text
        return cls(origin, options, list(map(_plain, table.columns)), table.column_names, description=description)

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def others(self) -> list[int]:
        """The columns that hold no ids, less those that hold nothing or only number the rows."""
        return [at for at in self.filled() if at not in self.keys]

    def filled(self) -> list[int]:
        """The columns, less a data frame's index and those with neither a name nor a value."""
        names = self.names or [""] * len(self.columns)
        index = self.names and len(names) > 1 and names[0] in ("", "Unnamed: 0") and self._counts_rows(0)
        return [
            at
            for at, name in enumerate(names)
            if not (at == 0 and index) and name != "__index_level_0__" and (name or not self._is_empty(at))
        ]

    def title(self, at: int) -> str:
        return f"column {quote(self.names[at])}" if self.names and self.names[at] else f"column {at + 1}"

    def refuse(self, message: str) -> NoReturn:
        raise InputError(f"{self.origin}: {message}")

    def refuse_any(self, bad: np.ndarray, at: int, problem: str) -> None:
        """Refuse the file at the first row where `bad` is true, if there is one."""
        if bad.any():
            row = int(bad.argmax())
            value = self.columns[at][row].as_py()
            shown = quote("" if value is None else value)
            raise InputError(f"{self.origin}, {self.place(row)}: {shown} in {self.title(at)} {problem}")

    def _is_empty(self, at: int) -> bool:
        column = self.columns[at]
        if not is_text(column):
            return column.null_count == len(column)
        return not any(pc.any(pc.not_equal(pc.utf8_trim(part, BLANKS), "")).as_py() for part in column.chunks)

    def _counts_rows(self, at: int) -> bool:
        sample = self.columns[at][:SAMPLE_ROWS]
        return bool(matches(sample, r"\s*\d+\s*").all()) if is_text(sample) else pa.types.is_integer(sample.type)


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A typed column in the few types that the rest of the reader knows."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    textual = (pa.types.is_null, pa.types.is_string_view, pa.types.is_decimal)
    return column.cast(pa.large_string()) if any(test(column.type) for test in textual) else column
