"""The one place that decides how many threads compute."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")


@cache
def thread_count() -> int:
    """`LINKCAST_THREADS`, or the cores that this process's affinity and container quota allow."""
    from joblib import cpu_count

    return max(1, int(os.environ.get("LINKCAST_THREADS") or cpu_count()))


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_count(), thread_name_prefix="linkcast")


def map_chunks(work: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, size: int) -> np.ndarray:
    """Apply `work` to runs of at most `size` rows on every core, and join the results in order.

    `work` must not use the pool itself. A single run stays on the caller's thread, which spares small requests a
    hand-over.
    """
    if len(rows) <= size:
        return work(rows)
    chunks = np.array_split(rows, -(-len(rows) // size))
    return np.concatenate(list((map if thread_count() == 1 else _pool().map)(work, chunks)))


def prefetch(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Yield `work(item)` in order, computed a bounded number of items ahead of the consumer."""
    pending: deque[Future[Result]] = deque()
    for item in items:
        pending.append(_pool().submit(work, item))
        if len(pending) > thread_count():
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
