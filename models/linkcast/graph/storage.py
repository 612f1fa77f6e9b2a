"""Room in the arrays behind a snapshot, which all the snapshots written from it share."""

import threading
from collections.abc import Container
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from linkcast.errors import InputError
from linkcast.graph.records import OPTIONAL_COLUMNS
from linkcast.kernels.adjacency import LATEST, PAGE, SPAN_COLUMNS, Adjacency
from linkcast.kernels.rows import Records

MOST_EDGES = 500_000_000  # entries, with their spare room, are numbered in 32 bits
SPARE_ENTRIES, SPARE_SLOTS = 1 << 20, 1 << 20


def allocate(size: int, entries: int, directed: bool, optional: Container[str] = ()) -> Adjacency:
    """Arrays for `size` nodes, with spare room, which costs no memory until it is written."""
    if entries > 2 * MOST_EDGES:
        raise InputError(f"A graph can have at most {MOST_EDGES:,} edges.")
    slots, capacity = 2 * size + SPARE_SLOTS, 2 * entries + SPARE_ENTRIES
    return Adjacency(
        pages=np.arange(0, size, PAGE, dtype=np.int32),
        spans=new_spans(slots),
        keys=np.zeros(slots, np.int64),
        flags=np.zeros(slots, np.uint8),
        neighbors=np.empty(capacity, np.int32),
        marks=np.zeros(capacity, np.uint8),
        moments=np.empty(capacity, np.int64),
        **{name: np.zeros(capacity * (name in optional), dtype) for name, dtype in OPTIONAL_COLUMNS.items()},
        removed=np.empty(0, np.int32),
        now=LATEST,
        directed=directed,
    )


def new_spans(slots: int) -> np.ndarray:
    return np.zeros((slots, SPAN_COLUMNS), np.int32)


def optional_columns(holder: Adjacency | Records) -> list[str]:
    return [name for name in OPTIONAL_COLUMNS if len(getattr(holder, name))]


def with_columns_for(arrays: Adjacency, records: Records) -> Adjacency:
    """The same arrays, with any column that these records are the first to need. Zeros say nothing, and are free."""
    new = set(optional_columns(records)) - set(optional_columns(arrays))
    columns: dict[str, Any] = {name: np.zeros(len(arrays.marks), OPTIONAL_COLUMNS[name]) for name in new}
    return arrays._replace(**columns)


class OutOfRoomError(Exception):
    """A write needs the arrays packed anew, with room for this many more entries."""

    def __init__(self, entries: int = 0) -> None:
        self.entries = entries


@dataclass
class Room:
    """How many slots and entries are taken. Room is handed out once, so no snapshot overwrites another's rows."""

    slots: int
    entries: int
    writing: threading.Lock = field(default_factory=threading.Lock)  # held throughout a write

    def __post_init__(self) -> None:
        self.packed = self.slots, self.entries

    def claim_slots(self, arrays: Adjacency, count: int) -> int:
        """The first of the slots claimed."""
        if self.slots + count > len(arrays.keys):
            raise OutOfRoomError
        self.slots += count
        return self.slots - count

    def claim_entries(self, arrays: Adjacency, count: int) -> int:
        if self.entries + count > len(arrays.neighbors):
            raise OutOfRoomError(count)
        self.entries += count
        return self.entries - count

    def share_used(self, arrays: Adjacency) -> float:
        slots, entries = self.packed
        return max(
            (self.slots - slots) / (len(arrays.keys) - slots),
            (self.entries - entries) / (len(arrays.neighbors) - entries),
        )
