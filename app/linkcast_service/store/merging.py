"""What becomes of a stored edge when it is written again. Requests and imports of every size follow this one rule."""

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from linkcast.errors import InputError
from linkcast.files.table import quote
from linkcast.graph.edge_list import NO_ARRIVAL, TIME, EdgeList
from linkcast.terms import DISMISS, MOST_TYPES

NO_TIME = NO_ARRIVAL  # and NaT
_NEVER = np.iinfo(np.int64).max
_GAP = 1000  # microseconds between the latest time and the arrivals that follow it
_DAY = 86_400 * 10**6

# What edges carry, by name. A column with no dimension holds for every edge, so an unused one costs no memory.
Columns = dict[str, np.ndarray]
EMPTY: Columns = {
    "weight": np.array(np.nan),
    "time": np.array(NO_TIME),
    "since": np.array(NO_TIME),
    "arrival": np.array(NO_ARRIVAL),
    "types": np.array(0, np.int64),  # a bit for each of the graph's `TypeNames`
}
STATED = ("weight", "time", "since", "types")  # what a write can say
CLEARABLE = ("weight", "time", "types")


class TypeNames:
    """The name of each bit of `types`. None is a free bit."""

    def __init__(self, names: Iterable[str | None] = ()) -> None:
        self.names = list(names)

    def mask(self, names: Iterable[str]) -> int:
        """A new name takes a free bit."""
        return sum(1 << self._bit(name) for name in dict.fromkeys(names))

    def of(self, mask: int) -> tuple[str, ...]:
        return tuple(sorted(name for bit, name in enumerate(self.names) if name is not None and mask >> bit & 1))

    def recode(self, masks: np.ndarray, names: Sequence[str | None]) -> np.ndarray:
        """Masks over other names, as masks over these."""
        recoded, used = np.zeros(masks.shape, np.int64), used_bits(masks)
        for bit, name in enumerate(names):
            if name is not None and used >> bit & 1:
                recoded[masks >> bit & 1 == 1] |= self.mask([name])
        return recoded

    def keep(self, mask: int) -> None:
        """Free the other bits. Snapshots keep the names that they have met, so the log must end here."""
        self.names = [name if mask >> bit & 1 else None for bit, name in enumerate(self.names)]

    def _bit(self, name: str) -> int:
        if name not in self.names:
            if None not in self.names:
                if len(self.names) == MOST_TYPES:
                    raise InputError(
                        f"A graph may have {MOST_TYPES} types of edge, and {quote(name)} would be one more. "
                        "`linkcast purge` frees those that no edge has any longer."
                    )
                self.names.append(None)
            self.names[self.names.index(None)] = name
        return self.names.index(name)


class Incoming(NamedTuple):
    """What a request or a file says of its edges."""

    values: Columns
    stated: Columns  # bool; where false the stored value stays, and where true an empty value clears it
    add: bool  # weights add up, types gather, and the later time stays
    lasting: int = 0  # the stored types that stay, whatever is stated

    @classmethod
    def of_patches(cls, patches: Sequence[Mapping[str, Any]], types: TypeNames, *, add: bool) -> Self:
        values, stated = dict(EMPTY), dict.fromkeys(STATED, np.array(False))
        for name in STATED:
            if any(given := [name in patch for patch in patches]):
                cells = [patch.get(name) for patch in patches]
                if name == "types":
                    cells = [types.mask(names or ()) for names in cells]
                values[name], stated[name] = column_of(name, cells), np.array(given)
        return cls(values, stated, add)

    @classmethod
    def of_file(cls, edges: EdgeList, types: TypeNames, *, add: bool, replace: bool = False) -> Self:
        times = {"time": edges.times, "since": edges.since}
        given = {name: np.asarray(at, TIME).view(np.int64) for name, at in times.items() if at is not None}
        if edges.weights is not None:
            given["weight"] = edges.weights
        elif add:
            given["weight"] = np.array(1.0)
        if edges.types is not None:
            given["types"] = types.recode(edges.types, edges.type_names)
        values = EMPTY | given
        stated = {name: filled(name, values[name]) if add else np.array(replace or name in given) for name in STATED}
        # A file seldom knows what users have dismissed, and importing it again must not bring that back.
        lasting = types.mask([DISMISS]) if DISMISS in types.names and not replace else 0
        return cls(values, stated, add, lasting)

    def take(self, rows: np.ndarray) -> Self:
        return self._replace(values=take(self.values, rows), stated=take(self.stated, rows))


def merge(stored: Columns, incoming: Incoming) -> Columns:
    """Row by row. An edge that is not stored yet comes with empty values. A weight may overflow to infinity."""
    new = dict(incoming.values)
    if incoming.lasting:
        new["types"] = new["types"] | stored["types"] & incoming.lasting
    if incoming.add:
        with np.errstate(over="ignore"):
            new["weight"] = np.nan_to_num(stored["weight"], posinf=np.inf, neginf=-np.inf) + new["weight"]
        new["types"] = stored["types"] | new["types"]
        new["time"] = np.where(new["time"] == NO_TIME, NO_TIME, np.maximum(stored["time"], new["time"]))
    merged = {name: np.where(incoming.stated[name], new[name], stored[name]) for name in CLEARABLE}

    timed = merged["time"] != NO_TIME
    # `since` is only ever lowered, but it goes with a time that is cleared.
    known = np.where(~timed & (stored["time"] != NO_TIME), NO_TIME, _earlier(stored["since"], stored["time"]))
    first = _earlier(known, _earlier(incoming.values["since"], incoming.values["time"]))
    return merged | {
        "since": _or_empty("since", np.where(first == merged["time"], NO_TIME, first)),
        "arrival": _or_empty("arrival", np.where(timed, NO_ARRIVAL, stored["arrival"])),
    }


def arrive(edges: Columns, count: int, rows: np.ndarray, clock: int) -> int:
    """Make those of these rows that have no time the newest edges, in this order. Returns the new clock."""
    clock = _advance(clock, edges)
    untimed = rows[np.broadcast_to(edges["time"], count)[rows] == NO_TIME]
    if len(untimed):
        edges["arrival"] = np.full(count, edges["arrival"])
        edges["arrival"][untimed] = clock + 1 + np.arange(len(untimed))
    return clock + len(untimed)


def horizon() -> int:
    """A time after this is taken for a mistake, unless the graph has no other kind."""
    return time.time_ns() // 1000 + _DAY


def differ(before: Columns, after: Columns, count: int) -> np.ndarray:
    changed = np.zeros(count, bool)
    for name in STATED:
        changed |= (before[name] != after[name]) & (filled(name, before[name]) | filled(name, after[name]))
    return changed


def cleared(before: Columns, after: Columns) -> dict[str, int]:
    """How many edges lose their weight, their time and their types."""
    return {name: int(np.sum(filled(name, before[name]) & ~filled(name, after[name]))) for name in CLEARABLE}


def first_overflow(edges: Columns) -> int | None:
    """The first row whose weight has become infinite."""
    rows = np.flatnonzero(np.isinf(edges["weight"]))
    return int(rows[0]) if len(rows) else None


def too_large(source: str, target: str) -> InputError:
    return InputError(f"The weight of {source!r} to {target!r} would be too large to store.")


def take(columns: Columns, rows: np.ndarray | slice) -> Columns:
    return {name: column[rows] if column.ndim else column for name, column in columns.items()}


def filled(name: str, column: np.ndarray) -> np.ndarray:
    return np.asarray(~np.isnan(column) if name == "weight" else column != EMPTY[name])


def used_bits(masks: np.ndarray) -> int:
    return int(np.bitwise_or.reduce(masks, axis=None))


def column_of(name: str, cells: Sequence[Any]) -> np.ndarray:
    empty = EMPTY[name].item()
    return np.array([empty if cell is None else cell for cell in cells], EMPTY[name].dtype)


def cells_of(name: str, column: np.ndarray) -> list[Any]:
    cells = column.astype(object)
    cells[~filled(name, column)] = None
    return cells.tolist()


def nullable(name: str, column: np.ndarray) -> pa.Array:
    return pa.array(column, mask=~filled(name, column))


def _advance(clock: int, edges: Columns) -> int:
    """Past these edges. A mistaken time would put every later arrival after all real times, so it is passed over."""

    def latest(name: str, limit: int) -> int:
        return int(edges[name].max(initial=NO_TIME, where=edges[name] <= limit))

    limit = horizon()
    if max(latest("time", limit), latest("since", limit)) != NO_TIME:
        clock = max(clock, 1) if clock <= limit else 1
    elif not 0 < clock <= limit:  # nor has any earlier write had a sane moment
        limit = _NEVER
    return max(clock, latest("time", limit) + _GAP, latest("since", limit) + _GAP, latest("arrival", limit))


def _earlier(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    least = np.minimum(np.where(first == NO_TIME, _NEVER, first), np.where(second == NO_TIME, _NEVER, second))
    return np.where(least == _NEVER, NO_TIME, least)


def _or_empty(name: str, column: np.ndarray) -> np.ndarray:
    return column if filled(name, column).any() else EMPTY[name]
