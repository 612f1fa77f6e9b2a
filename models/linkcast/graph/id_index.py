"""Finding rows by id, with no Python object for each id, so that an index can be memory-mapped."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from linkcast.kernels.ids import find_ids, hash_ids

_TEXT = pa.large_string()


def _buffers(ids: pa.LargeStringArray) -> tuple[np.ndarray, np.ndarray]:
    _, offsets, text = ids.buffers()
    views = np.frombuffer(text or b"", np.uint8), np.frombuffer(offsets, np.int64)[ids.offset :]
    for view in views:
        view.flags.writeable = False  # numba would compile the kernels again for writable ones
    return views


def _encoded(ids: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    if len(ids) != 1:
        return _buffers(pa.array(ids, _TEXT))
    text = ids[0].encode()  # a list asks for one id, and Arrow's fixed cost is many times the search's
    offsets = np.array([0, len(text)])
    offsets.flags.writeable = False
    return np.frombuffer(text, np.uint8), offsets


def id_keys(ids: pa.LargeStringArray, is_target: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each id and its side: a node's identity across snapshots, processes and checkpoints."""
    keys = np.empty(len(ids), np.int64)
    hash_ids(*_buffers(ids), is_target.astype(np.uint8), keys)
    return keys


class Texts:
    """An Arrow array of text, read one value at a time several times as fast as through Arrow's scalars."""

    def __init__(self, texts: pa.LargeStringArray) -> None:
        self.buffers = _buffers(texts)
        self._text, self._offsets = (view.data for view in self.buffers)

    def __getitem__(self, row: int) -> str:
        return str(self._text[self._offsets[row] : self._offsets[row + 1]], "utf-8")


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
        found = np.empty(len(ids), np.int32)
        find_ids(*_encoded(ids), is_target, *self.texts.buffers, self.sorted_keys, self.order, found)
        return found

    def find_keys(self, keys: np.ndarray) -> np.ndarray:
        """The row of each key, or -1."""
        if not len(self.order):
            return np.full(len(keys), -1, np.int32)
        at = self.sorted_keys[:-1].searchsorted(keys)
        return np.where(self.sorted_keys[at] == keys, self.order[at], -1)

    @cached_property
    def texts(self) -> Texts:
        return Texts(self.ids)
