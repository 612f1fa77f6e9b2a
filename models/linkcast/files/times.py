"""Times as people write them. One with no zone is in UTC, wherever it is read."""

import re
from contextlib import suppress
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkcast.files.numbers import read_numbers
from linkcast.files.options import TimeFormat
from linkcast.files.table import SAMPLE_ROWS, Table, is_text, matches, stated
from linkcast.graph.edge_list import TIME

_DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)|\d{4}[01]\d[0-3]\d"
    r"|\d\d?(?:st|nd|rd|th|\.)?[- ]?[a-z]{3,9}\.?,?[- ]?(?:\d{4}|\d\d)|[a-z]{3,9}\.? \d\d?(?:st|nd|rd|th)?,? \d{4}"
)
_CLOCK = r"(?P<hour>\d\d?):?(?P<minute>\d\d)(?::?(?P<second>\d\d)(?P<fraction>[.,]\d+)?)?[\s\x{202f}]*(?P<half>[ap]m)?"
_ZONE = r"(?:z|utc|gmt)?(?:(?P<sign>[+-])(?P<zone_hour>\d\d?):?(?P<zone_minute>\d\d)?)?(?: utc|\[[\w/+-]+\])?"
_MOMENT = rf"(?i)(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>{_DAY})(?:(?:t|,? +| at ){_CLOCK} ?{_ZONE})?"
_NUMBER = r"[+-]?\d+(?:[.,]\d*)?(?:[eE][+-]?\d+)?"
_SPREADSHEET_EPOCH = 25569  # 1970-01-01, in a spreadsheet's count of days
_UNIX_LIKE = 6e8  # 1989 in seconds. Smaller numbers may count from the start of a study.
_MILLISECONDS_A_DAY = 86400e3
_PACKED_DATES = {1: r"\10101", 1e4: r"\1\2", 1e10: r"\1\2T\3"}  # 2024, 20240305 and 20240305103000, by the year's place
_LIKELY_YEARS = (1800, 2200)
# The microseconds in a unit, by the size of its numbers. Seconds would pass 1e11 only after the year 5000.
_UNITS = {1e11: 1e6, 1e14: 1e3, 1e17: 1.0, np.inf: 1e-3}
_FAR = 1e18  # microseconds: beyond any year, yet within 64 bits
_SAMPLED = 10_000
_RANGE = np.array(["0001-01-01", "9999-12-31T23:59:59.999999"], TIME)


def looks_dated(text: pa.ChunkedArray) -> np.ndarray:
    return matches(text, _MOMENT) & ~matches(text, _NUMBER)


def looks_unix(text: pa.ChunkedArray) -> np.ndarray:
    """Seconds from 1989 to 2096, or their thousandths, millionths or billionths."""
    return matches(text, r"(?:[6-9]\d{8}|[1-3]\d{9})(?:\d{3}){0,3}(?:\.\d*)?|1\.\d+[eE]\+?(?:0?9|12)")


def read_times(table: Table, at: int, role: str) -> np.ndarray:
    """datetime64[us] in UTC for each row, NaT where it has none."""
    column = table.columns[at]
    if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type):
        times = column.to_numpy().astype(TIME)
    elif is_text(column) and not matches(stated(column[:SAMPLE_ROWS]).drop_null()[:1], _NUMBER).any():
        times = _from_text(table, at, stated(column), role)
    else:
        times = _from_numbers(table, at, read_numbers(table, at), role)
    table.reject((times < _RANGE[0]) | (times > _RANGE[1]), at, "is not a time in the years 1 to 9999.")
    return times


def _from_numbers(table: Table, at: int, values: np.ndarray, role: str) -> np.ndarray:
    present, chosen = ~np.isnan(values), table.options.time_format
    low, middle, high = _spread(values, present)
    if chosen not in (TimeFormat.UNIX, TimeFormat.SPREADSHEET):
        for scale, pattern in _PACKED_DATES.items():
            if low >= _LIKELY_YEARS[0] * scale and high < _LIKELY_YEARS[1] * scale:
                digits = pa.array(values, mask=~present).cast(pa.int64(), safe=False).cast(pa.string())
                text = pc.replace_substring_regex(digits, r"^(\d{4})(\d{4})?(\d{6})?$", pattern)
                return _from_text(table, at, pa.chunked_array([text]), role)
        if low > _SPREADSHEET_EPOCH and high < 3 * _SPREADSHEET_EPOCH:
            fix = "Give --time-format spreadsheet or --time-format unix."
            table.refuse_any(present, at, f"could count a spreadsheet's days or seconds. {fix}")
        if middle > _UNIX_LIKE:
            short = np.abs(values) < middle / 1e2
            short[-1] |= 0 <= values[-1] < low / 5
            problem = (
                "has too few digits beside the other times, as if cut short. If it is right, give --time-format unix."
            )
            table.reject(short, at, problem)
    if chosen == TimeFormat.SPREADSHEET:
        microseconds = np.round((values - _SPREADSHEET_EPOCH) * _MILLISECONDS_A_DAY) * 1e3
    else:
        microseconds = values * next(unit for limit, unit in _UNITS.items() if abs(middle) < limit)
    np.round(microseconds, out=microseconds)
    return microseconds.clip(-_FAR, _FAR, out=microseconds).astype(TIME)


def _spread(values: np.ndarray, present: np.ndarray) -> np.ndarray:
    """The least, the middle and the greatest of a sample. The last value is left out, since it may be cut short."""
    whole = values[:-1][present[:-1]] if present[:-1].any() else values[present]
    return np.quantile(whole[:: len(whole) // _SAMPLED + 1], (0, 0.5, 1)) if len(whole) else np.zeros(3)


def _from_text(table: Table, at: int, text: pa.ChunkedArray, role: str) -> np.ndarray:
    for iso in (pa.timestamp("us", "UTC"), pa.timestamp("us")):
        with suppress(pa.ArrowInvalid):
            text[:SAMPLE_ROWS].cast(iso)  # a failing cast is slow, so it is tried on a few values first
            return text.cast(iso).to_numpy()

    parts = pc.extract_regex(text, f"^{_MOMENT}$")
    problem = f"is not a time. Write it as in 2024-03-31T14:30:00Z, or give --{role} another column or none."
    present = text.is_valid().to_numpy()
    table.reject(present & parts.is_null().to_numpy(), at, problem)

    if len(text) > 1 and matches(text[:-1].drop_null(), r"\d{4}-\d\d-\d\d.*").all():
        is_last = np.arange(len(text)) == len(text) - 1
        table.reject(is_last & matches(text, r"\d{4}-\d\d-\d"), at, "is a date cut short. Complete it.")

    def number(name: str) -> np.ndarray:
        digits = pc.replace_substring(pc.struct_field(parts, name).fill_null(""), ",", ".")
        return pc.utf8_replace_slice(digits, 0, 0, "0").cast(pa.float64()).to_numpy()

    hour, minute, second = number("hour"), number("minute"), number("second")
    morning, afternoon = (matches(pc.struct_field(parts, "half"), f"(?i){half}") for half in ("am", "pm"))
    days = _days(table, at, pc.struct_field(parts, "day").fill_null("1970-01-01"))
    table.reject(np.isnat(days) | (hour > np.where(morning, 12, 24)) | (minute > 59) | (second > 60), at, problem)
    hour = np.where(morning | afternoon, hour % 12 + 12 * afternoon, hour)
    sign = np.where(matches(pc.struct_field(parts, "sign"), "-"), -1, 1)
    east = sign * (60 * number("zone_hour") + number("zone_minute"))  # minutes ahead of UTC
    seconds = 60 * (60 * hour + minute - east) + second + number("fraction")
    return np.where(present, days + np.round(seconds * 1e6).astype("timedelta64[us]"), np.datetime64("NaT", "us"))


def _days(table: Table, at: int, text: pa.ChunkedArray) -> np.ndarray:
    """The order of day and month is chosen once for a column. There are few distinct days, so Python reads them."""
    encoded = text.combine_chunks().dictionary_encode()
    spellings, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    readings = {
        order: np.array([_day(spelling, order) for spelling in spellings], TIME)
        for order in (TimeFormat.DAY_FIRST, TimeFormat.MONTH_FIRST)
    }
    if table.options.time_format in readings:
        return readings[table.options.time_format][codes]
    best, other = sorted(readings.values(), key=lambda days: np.isnat(days).sum())
    if not np.isnat(other).any():
        fix = "Give --time-format day-first or --time-format month-first."
        table.refuse_any((best != other)[codes], at, f"could have the day or the month first. {fix}")
    return best[codes]


def _day(spelling: str, order: TimeFormat) -> datetime | None:
    parts = re.sub(r"(?<=\d)(?:st|nd|rd|th)|(?<=sep)t\b", "", spelling.lower())
    parts = " ".join(re.findall(r"\d+|[a-z]+", parts))
    # Nobody puts the month first with points.
    numeric = "%d %m" if order is TimeFormat.DAY_FIRST or "." in spelling else "%m %d"
    starts = (numeric, "%d %b", "%d %B", "%b %d", "%B %d")
    for form in ("%Y %m %d", "%Y%m%d", *(f"{start} {year}" for start in starts for year in ("%Y", "%y"))):
        with suppress(ValueError):
            return datetime.strptime(parts, form)
    return None
