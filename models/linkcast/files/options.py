"""What a user may state about a file. Importing this loads no numerical library, so `--help` stays quick."""

from dataclasses import dataclass
from enum import StrEnum

from linkcast.errors import InputError
from linkcast.terms import Side

NO_COLUMN = "none"


class Repeats(StrEnum):
    """What weight a pair gets when several rows name it."""

    SUM = "sum"
    MEAN = "mean"
    MAX = "max"
    LAST = "last"
    COUNT = "count"


class TimeFormat(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"
    UNIX = "unix"
    SPREADSHEET = "spreadsheet"


class Ids(StrEnum):
    """Whether `17.0` and `NULL` are ids as they stand, or the number 17 and a missing value."""

    TEXT = "text"
    NUMBERS = "numbers"


@dataclass(frozen=True)
class ReadOptions:
    """None leaves the matter to the file, which is refused if it does not settle it."""

    source: str | None = None  # a column's name, or its number from 1
    target: str | None = None
    weight: str | None = None  # or NO_COLUMN
    time: str | None = None  # or NO_COLUMN
    since: str | None = None  # or NO_COLUMN
    type: str | None = None  # or NO_COLUMN
    id: str | None = None  # this and the next three are about the nodes file
    label: str | None = None  # or NO_COLUMN
    categories: str | None = None  # or NO_COLUMN
    nodes_side: Side | None = None
    header: bool | None = None
    ids: Ids | None = None
    repeats: Repeats | None = None
    decimal: str | None = None  # "point" or "comma", or the mark itself
    time_format: TimeFormat | None = None
    encoding: str | None = None
    sheet: str | None = None
    adjacency: bool = False  # each line is a source followed by its targets
    extra_fields: bool = False  # drop the fields that a row has beyond the first line's
    skip_bad_rows: bool = False
    raw: bool = False  # keep the apostrophe that shields a formula-like id from spreadsheets
    adding: bool = False  # unless `repeats` is given, a pair's weights add up, and with no weights its rows count
    longest_id: int = 1024

    def __post_init__(self) -> None:
        for name, choices in {"ids": Ids, "repeats": Repeats, "time_format": TimeFormat, "nodes_side": Side}.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"{name} takes one of {', '.join(choices)}, not {value!r}.")
