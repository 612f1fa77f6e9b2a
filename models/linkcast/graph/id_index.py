"""Finding rows by id, with no Python object for each id, so that an index can be memory-mapped."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from linkcast.kernels.ids import hash_ids, match_ids

_TEXT = pa.large_string()


def _buffers(ids: pa.LargeStringArray) -> tuple[np.ndarray, np.ndarray]:
    _, offsets, text = ids.buffers()
    views = np.frombuffer(text or b"", np.uint8), np.frombuffer(offsets, np.int64)[ids.offset :]
    for view in views:
        view.flags.writeable = False  # numba would compile the kernels again for writable ones
    return views


def id_keys(ids: pa.LargeStringArray, is_target: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each id and its side: a node's identity across snapshots, processes and checkpoints."""
    keys = np.empty(len(ids), np.int64)
    hash_ids(*_buffers(ids), is_target.astype(np.uint8), keys)
    return keys


@dataclass(frozen=True)
class IdIndex:
    ids: pa.LargeStringArray
    sorted_keys: np.ndarray  # int64
    order: np.ndarray  # int32: the row of each sorted key

    @classmethod
    def build(cls, ids: pa.LargeStringArray, keys: np.ndarray, rows: np.ndarray | None = None) -> Self:
        """Index the given rows, by default all."""
        rows = np.arange(len(ids)) if rows is None else rows
        order = rows[np.argsort(keys[rows], kind="stable")].astype(np.int32)
        return cls(ids, keys[order], order)

    def find(self, ids: Sequence[str], is_target: bool) -> np.ndarray:
        """The row of each id, or -1."""
        wanted, keys = _buffers(pa.array(ids, _TEXT)), np.empty(len(ids), np.int64)
        hash_ids(*wanted, np.full(len(ids), is_target, np.uint8), keys)
        found = self.sorted_keys.searchsorted(keys)
        match_ids(*wanted, keys, *self._known, self.sorted_keys, self.order, found)
        return found.astype(np.int32)

    @cached_property
    def _known(self) -> tuple[np.ndarray, np.ndarray]:
        return _buffers(self.ids)
