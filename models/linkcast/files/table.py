"""A file's rows as columns, with enough of their origin to point at a bad value."""

import uuid
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NoReturn, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkcast.errors import InputError
from linkcast.files.bad_rows import BadRowError, BadRows
from linkcast.files.options import ReadOptions

SAMPLE_ROWS = 1000  # how many rows are looked at to tell a file's layout and what a column holds
SAMPLE_BYTES = 1 << 16  # and how much of its text, to tell its format
BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001))))  # what str.strip removes
# As spreadsheets, R, pandas, Neo4j and databases write it.
NO_VALUE = pa.array(["", "NA", "N/A", "n/a", "<NA>", "nan", "NaN", "NAN", "NaT", "None", "null", "NULL", "\\N"])
OWN_MARK = {b"written_by": b"linkcast"}  # in the metadata of a Parquet file
_LONGEST_QUOTED = 80  # characters of a value in a message


class _RowsDroppedError(Exception):
    """What was read so far no longer fits the table."""


def quote(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= _LONGEST_QUOTED else text[: _LONGEST_QUOTED - len("...")] + "...")


def is_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def stated(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A column of numbers or times as trimmed text, null where it has no value."""
    text = pc.utf8_trim(column, BLANKS)
    return pc.if_else(pc.is_in(text, NO_VALUE), pa.scalar(None, text.type), text)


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
    typed: bool = False  # whether the format tells text from numbers, so that `17.0` is meant as text
    is_own: bool = False  # whether linkcast wrote it, so that every id is meant, even `NULL`
    description: str = "table"
    skipped: Counter[str] = field(default_factory=Counter)  # the lines that are not rows, by what they are
    bad: BadRows = field(default_factory=BadRows)

    @classmethod
    def from_arrow(cls, table: pa.Table, origin: str, options: ReadOptions, description: str = "table") -> Self:
        columns = list(map(_plain, table.columns))
        return cls(origin, options, columns, table.column_names, typed=True, description=description)

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def release(self) -> None:
        """Let go of the values once they have been read. The columns keep their length and their titles."""
        self.columns = [pa.chunked_array([pa.nulls(len(self))])] * len(self.columns)
        pa.default_memory_pool().release_unused()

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

    def sample(self, at: int) -> pa.ChunkedArray:
        """A column's first values as text; none if its type has no spelling."""
        try:
            sample = stated(self.columns[at][:SAMPLE_ROWS].cast(pa.large_string())).drop_null()
            return sample if len(sample) else stated(self.columns[at].cast(pa.large_string())).drop_null()[:SAMPLE_ROWS]
        except pa.ArrowException:
            return pa.chunked_array([], pa.large_string())

    def mostly(self, at: int, test: Callable[[pa.ChunkedArray], np.ndarray]) -> bool:
        """Whether half of a column's first values pass. A few that do not are bad values, to be pointed at later."""
        sample = self.sample(at)
        return len(sample) > 0 and test(sample).mean() >= 0.5

    def title(self, at: int) -> str:
        return f"column {quote(self.names[at])}" if self.names and self.names[at] else f"column {at + 1}"

    def refuse(self, message: str) -> NoReturn:
        raise InputError(f"{self.origin}: {message}")

    def refuse_any(self, bad: np.ndarray, at: int, problem: str) -> None:
        """Refuse the file at the first row where `bad` is true, if there is one."""
        if bad.any():
            raise InputError(self._at_first(bad, at, problem))

    def reject(self, bad: np.ndarray, at: int, problem: str) -> None:
        """As `refuse_any`, for a fault of these rows alone. Under `read_good_rows` they can be skipped."""
        if not bad.any():
            return
        if not self.options.skip_bad_rows:
            raise BadRowError(self._at_first(bad, at, problem), row=int(bad.argmax()))
        if bad.all():
            raise InputError(f"{self._at_first(bad, at, problem)} No row is left to import.")
        examples = (f"{self.place(row)}: {self._shown(row, at)}" for row in map(int, np.flatnonzero(bad)))
        self.bad.add(f"{self.title(at)} {problem.partition('. ')[0].rstrip('.')}", int(bad.sum()), examples)
        place, kept = self.place, np.flatnonzero(~bad)
        self.columns = [column.take(kept) for column in self.columns]
        self.place = lambda row: place(kept[row])
        raise _RowsDroppedError

    def read_good_rows[Result](self, read: Callable[[], Result]) -> Result:
        """Read again after each cause of bad rows, so that they have no say in how the others are read."""
        while True:
            with suppress(_RowsDroppedError):
                return read()

    def _at_first(self, bad: np.ndarray, at: int, problem: str) -> str:
        row = int(bad.argmax())
        return f"{self.origin}, {self.place(row)}: {self._shown(row, at)} in {self.title(at)} {problem}"

    def _shown(self, row: int, at: int) -> str:
        value = self.columns[at][row]
        if pa.types.is_temporal(value.type):
            value = value.cast(pa.string())  # it may lie beyond Python's years
        return quote(value.as_py() if value.is_valid else "")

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
    if column.type in (pa.uuid(), pa.binary(16)):
        encoded = column.cast(pa.binary(16)).combine_chunks().dictionary_encode()
        spelled = [str(uuid.UUID(bytes=value)) for value in encoded.dictionary.to_pylist()]
        return pa.chunked_array([pa.array(spelled, pa.large_string()).take(encoded.indices)])
    if pa.types.is_decimal(column.type):  # 17.00 is 17, and Arrow spells zero as 0E-10
        return pc.replace_substring_regex(column.cast(pa.large_string()), r"\.0+$|^(0)E-\d+$", r"\1")
    is_textual = pa.types.is_null(column.type) or pa.types.is_string_view(column.type)
    return column.cast(pa.large_string()) if is_textual else column
