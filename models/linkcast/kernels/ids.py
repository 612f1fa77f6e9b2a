"""Hashing and finding ids, which are UTF-8 bytes cut by offsets as in an Arrow array."""

import numpy as np

from linkcast.kernels.jit import inline, kernel


@inline
def mix(value: int) -> int:
    """Scramble 64 bits (the finalizer of SplitMix64)."""
    bits = np.uint64(value)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(bits ^ (bits >> np.uint64(31)))


@kernel
def hash_ids(text: np.ndarray, offsets: np.ndarray, sides: np.ndarray, keys: np.ndarray) -> None:
    """Keys decide which neighbors are sampled, so changing this function changes the scores of stored models."""
    for index in range(len(keys)):
        state = mix(np.int64(sides[index]) + 1)
        for at in range(offsets[index], offsets[index + 1]):
            state = mix(state + text[at] + 1)
        keys[index] = state


@kernel
def match_ids(
    text: np.ndarray,
    offsets: np.ndarray,
    keys: np.ndarray,
    known_text: np.ndarray,
    known_offsets: np.ndarray,
    sorted_keys: np.ndarray,
    order: np.ndarray,
    found: np.ndarray,
) -> None:
    """Turn each position in `sorted_keys`, given in `found`, into the row of the same text, or -1."""
    for index in range(len(keys)):
        at, length = found[index], offsets[index + 1] - offsets[index]
        found[index] = -1
        while at < len(order) and sorted_keys[at] == keys[index]:
            start = known_offsets[order[at]]
            same = known_offsets[order[at] + 1] - start == length
            for byte in range(length if same else 0):
                same &= known_text[start + byte] == text[offsets[index] + byte]
            if same:
                found[index] = order[at]
            at += 1
