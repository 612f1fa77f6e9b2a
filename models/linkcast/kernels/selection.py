"""Picking the largest of some values, in falling order and the earlier first among equals."""

import numpy as np

from linkcast.kernels.jit import inline, kernel, step, vectorized

HALVINGS, SPARE_SHARE = 16, 8  # in search of a floor, which may let an eighth more pass than are wanted


@inline
def keep_largest(values: np.ndarray, items: np.ndarray, count: int, most: int, value: float, item: int) -> int:
    """Add an item to the `count` kept so far, if it is among the `most` largest. Returns their new number."""
    if count == most and value <= values[most - 1]:
        return count
    at, one = np.uint64(min(count, most - 1)), np.uint64(1)
    while at > 0 and values[at - one] < value:
        values[at], items[at] = values[at - one], items[at - one]
        at -= one
    values[at], items[at] = value, item
    return min(count + 1, most)


@vectorized
def _count_above(values: np.ndarray, floor: float) -> int:
    count = np.int32(0)
    for at in range(np.uint64(len(values))):
        count = np.int32(count + (values[at] > floor))
    return count


@step
def select_largest(values: np.ndarray, largest: np.ndarray, positions: np.ndarray) -> int:
    """Fill `largest` and `positions` from the positive float32 values, and return how many they hold.

    Counting is many times faster than keeping, so it first finds a floor that few more than those pass.
    """
    most, floor, ceiling = len(positions), np.float32(0), np.float32(np.inf)
    for _ in range(HALVINGS if len(values) > most else 0):
        trial = np.float32(2 * floor + 1 if np.isinf(ceiling) else (floor + ceiling) / 2)
        above = _count_above(values, trial)
        floor, ceiling = (trial, ceiling) if above >= most else (floor, trial)
        if most <= above <= most + most // SPARE_SHARE:
            break
    count = 0
    for at in range(np.uint64(len(values))):
        if values[at] > floor:
            count = keep_largest(largest, positions, count, most, values[at], at)
    return count


@kernel
def find_largest(values: np.ndarray, largest: np.ndarray, positions: np.ndarray) -> int:
    return select_largest(values, largest, positions)
