"""What a user may state about a file. Importing this loads no numerical library, so `--help` stays quick."""

from dataclasses import dataclass
from enum import StrEnum

from linkcast.errors import InputError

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
    """Whether `17.0` is an id as it stands, or the number 17."""

    TEXT = "text"
    NUMBERS = "numbers"


@dataclass(frozen=True)
class ReadOptions:
    """None leaves the matter to the file, which is refused if it does not settle it."""

    source: str | None = None  # a column's name, or its number from 1
    target: str | None = None
    weight: str | None = None  # or NO_COLUMN
    time: str | None = None  # or NO_COLUMN
    header: bool | None = None
    ids: Ids | None = None
    repeats: Repeats | None = None
    decimal: str | None = None  # "point" or "comma", or the mark itself
    time_format: TimeFormat | None = None
    encoding: str | None = None
    sheet: str | None = None
    raw: bool = False  # keep the apostrophe that shields a formula-like id from spreadsheets
    longest_id: int = 1024

    def __post_init__(self) -> None:
        for name, choices in (("ids", Ids), ("repeats", Repeats), ("time_format", TimeFormat)):
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"{name} takes one of {', '.join(choices)}, not {value!r}.")
