"""Hashing and finding ids, which are UTF-8 bytes cut by offsets as in an Arrow array."""

import numpy as np

from linkcast.kernels.adjacency import bisect
from linkcast.kernels.jit import inline, kernel


@inline
def mix(value: int) -> int:
    """Scramble 64 bits (the finalizer of SplitMix64)."""
    bits = np.uint64(value)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> np.uint64(31)))


@inline
def _hash(text: np.ndarray, start: int, stop: int, side: int) -> int:
    """Keys decide which neighbors are sampled, so changing this function changes the scores of stored models."""
    state = mix(np.int64(side) + 1)
    for at in range(start, stop):
        state = mix(state + text[at] + 1)
    return state


@kernel
def hash_ids(text: np.ndarray, offsets: np.ndarray, sides: np.ndarray, keys: np.ndarray) -> None:
    for index in range(len(keys)):
        keys[index] = _hash(text, offsets[index], offsets[index + 1], sides[index])


@kernel
def find_ids(
    text: np.ndarray,
    offsets: np.ndarray,
    is_target: bool,
    known_text: np.ndarray,
    known_offsets: np.ndarray,
    sorted_keys: np.ndarray,
    order: np.ndarray,
    found: np.ndarray,
) -> None:
    """The row that has each id's key and text, or -1."""
    for index in range(len(found)):
        first, length = offsets[index], offsets[index + 1] - offsets[index]
        key = _hash(text, first, first + length, is_target)
        at, found[index] = bisect(sorted_keys, np.int64(0), np.int64(len(order)), key), -1
        while at < len(order) and sorted_keys[at] == key:
            start = known_offsets[order[at]]
            same = known_offsets[order[at] + 1] - start == length
            for byte in range(length if same else 0):
                same &= known_text[start + byte] == text[first + byte]
            if same:
                found[index] = order[at]
            at += 1
