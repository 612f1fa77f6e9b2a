"""Arrays that a thread keeps between calls, since kernels allocate nothing."""

import threading
from collections.abc import Callable

import numpy as np

_kept = threading.local()


def scratch[Scratch](make: Callable[[int], Scratch], size: int) -> Scratch:
    """This thread's `make(n)`, for an n of at least `size`. It is made with room for the graph to grow."""
    capacity, made = vars(_kept).get(make, (-1, None))  # type: ignore[call-overload]
    if capacity < size:
        capacity = size + size // 8 + 1024
        made = make(capacity)
        vars(_kept)[make] = capacity, made  # type: ignore[index]
    return made


def _node_flags(size: int) -> np.ndarray:
    return np.zeros(size, np.uint8)


def node_flags(size: int) -> np.ndarray:
    """A zero for each node. Whoever sets some clears them again."""
    return scratch(_node_flags, size)
