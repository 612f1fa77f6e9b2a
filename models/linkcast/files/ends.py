"""Whether columns that no name settles can be taken for the ends of the edges."""

from typing import NoReturn

import pyarrow as pa
import pyarrow.compute as pc

from linkcast.files.names import is_named_as_id, named
from linkcast.files.numbers import looks_numeric
from linkcast.files.table import SAMPLE_ROWS, Table, matches, quote
from linkcast.files.times import looks_dated, looks_unix

_BOOLEAN = "(?i)true|false|yes|no"
_FRACTION = r"[+\-−]?\d*[.,]\d*[1-9]\d*"
_RATING = r"(?:-?\d|-?10)(?:[.,]0+)?"
_EVENT = "(?i)view(?:ed)?|pv|click(?:ed)?|(?:add_?to_?)?cart|buy|purchased?|like|fav|play|watch|read|share|dismiss"
_FEW = 10  # different values, as of ratings or event names
_MANY = 30  # rows, enough to tell that a column has few values


def check_ends(table: Table, guessed: list[int], spare: list[int]) -> None:
    """Refuse unless the guessed columns hold ids, and no spare one could be meant in their place."""
    rivals = [at for at in spare if _could_be_ids(table, at)]
    doubted = [at for at in guessed if not _could_be_ids(table, at) or (rivals and _numbers_rows(table, at))]
    if not spare:
        doubted = [at for at in doubted if holds_no_ids(table, at)]
    if all(table.mostly(at, looks_unix) for at in table.keys):
        doubted = []  # long ids, since no edge joins two times
    is_usual = len(guessed) == len(table.keys) and _is_weight_then_time(table, spare)
    if doubted or (rivals and not is_usual):
        refuse_ends(table, [at for at in guessed if at not in doubted] + rivals, guessed)


def refuse_ends(table: Table, likely: list[int], open_ends: list[int]) -> NoReturn:
    spares = iter(dict.fromkeys(likely + open_ends))
    source, target = (next(spares) + 1 if at in open_ends else at + 1 for at in table.keys)
    lines = []
    for at, name in enumerate(table.names or [""] * len(table.columns)):
        values = table.columns[at][:SAMPLE_ROWS].drop_null()[:1].to_pylist()
        lines.append(f"  {at + 1}{f' {quote(name)}' if name else ''}: {quote(values[0] if values else '')}")
    fix = f"Give --source and --target a name or a number each, as in --source {source} --target {target}."
    table.refuse(
        "\n".join(["it does not say which columns are the ends. Its columns, with a value of each:", *lines, fix])
    )


def holds_no_ids(table: Table, at: int) -> bool:
    return table.mostly(at, looks_dated) or table.mostly(at, lambda text: matches(text, _BOOLEAN))


def _could_be_ids(table: Table, at: int) -> bool:
    sample = table.sample(at)
    if not len(sample) or holds_no_ids(table, at) or matches(sample, _EVENT).all():
        return False
    if looks_numeric(sample).all() and matches(sample, _FRACTION).any():
        return False
    if looks_unix(sample).all() and not any(
        looks_unix(table.sample(later)).any() for later in table.filled()[at + 1 :]
    ):
        return False
    is_float = pa.types.is_floating(table.columns[at].type) or matches(sample, r".*[.,]0+").all()
    if is_float and matches(sample, _RATING).all():
        return False
    if len(table) < _MANY:
        return True
    is_few = len(sample.unique()) <= _FEW and pc.count_distinct(table.columns[at]).as_py() <= _FEW
    return not (is_few and (matches(sample, _RATING).all() or not matches(sample, r".*\d.*").any()))


def _numbers_rows(table: Table, at: int) -> bool:
    if table.names and named([table.names[at]], "row number"):
        return True
    sample = table.sample(at).to_pylist()
    return len(sample) >= _MANY and any(sample == [str(first + row) for row in range(len(sample))] for first in (0, 1))


def _is_weight_then_time(table: Table, spare: list[int]) -> bool:
    """The layout of most published edge lists: after the ends a number, and then at most a time."""
    if not spare or spare[0] < max(table.keys) or (table.names and is_named_as_id(table.names[spare[0]])):
        return False
    if table.names and matches(table.sample(spare[0]), r"\d{3,}").all():
        return False  # with never a small value, as likely ids as counts
    are_times = all(table.mostly(at, looks_unix) or table.mostly(at, looks_dated) for at in spare[1:])
    return table.mostly(spare[0], looks_numeric) and are_times
