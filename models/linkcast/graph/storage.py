"""Room in the arrays behind a snapshot, which all the snapshots written from it share."""

import threading
from dataclasses import dataclass, field

import numpy as np

from linkcast.errors import InputError
from linkcast.kernels.adjacency import PAGE, Adjacency

MOST_EDGES = 500_000_000  # entries, with their spare room, are numbered in 32 bits
SPARE_ENTRIES, SPARE_SLOTS = 1 << 20, 1 << 20


def allocate(size: int, entries: int, weight_columns: int) -> Adjacency:
    """Arrays for `size` nodes, with spare room, which costs no memory until it is written."""
    if entries > 2 * MOST_EDGES:
        raise InputError(f"A graph can have at most {MOST_EDGES:,} edges.")
    slots, capacity = 2 * size + SPARE_SLOTS, 2 * entries + SPARE_ENTRIES
    return Adjacency(
        pages=np.arange(0, size, PAGE, dtype=np.int32),
        spans=np.zeros((slots, 4), np.int32),
        keys=np.zeros(slots, np.int64),
        flags=np.zeros(slots, np.uint8),
        neighbors=np.empty(capacity, np.int32),
        directions=np.empty(capacity, np.uint8),
        weights=np.empty((capacity, weight_columns), np.float64),
    )


@dataclass
class Room:
    """How many slots and entries are taken. Room is handed out once, so no snapshot overwrites another's rows."""

    slots: int
    entries: int
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def __post_init__(self) -> None:
        self.packed = self.slots, self.entries

    def claim(self, arrays: Adjacency, slots: int, entries: int) -> tuple[int, int] | None:
        """The first of the slots and of the entries claimed, or None if they do not fit."""
        with self._lock:
            first = self.slots, self.entries
            if self.slots + slots > len(arrays.keys) or self.entries + entries > len(arrays.neighbors):
                return None
            self.slots += slots
            self.entries += entries
            return first

    def share_used(self, arrays: Adjacency) -> float:
        slots, entries = self.packed
        return max(
            (self.slots - slots) / (len(arrays.keys) - slots),
            (self.entries - entries) / (len(arrays.neighbors) - entries),
        )
