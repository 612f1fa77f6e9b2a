"""The one place that decides how many threads compute, and when they stop."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache

import numpy as np

from linkcast.errors import InputError

_this_thread = threading.local()
_is_wanted: ContextVar[Callable[[], bool]] = ContextVar("is_wanted", default=lambda: True)


class AbandonedError(Exception):
    """Whoever asked for this work no longer waits for it."""


def while_wanted[Result](is_wanted: Callable[[], bool], work: Callable[[], Result]) -> Result:
    """Do the work, which raises AbandonedError between two of its parts once it is not wanted."""
    token = _is_wanted.set(is_wanted)
    try:
        return work()
    finally:
        _is_wanted.reset(token)


def stop_if_abandoned() -> None:
    if not _is_wanted.get()():
        raise AbandonedError


@cache
def thread_count() -> int:
    """`LINKCAST_THREADS`, or the cores that this process's affinity and container quota allow."""
    from joblib import cpu_count

    wanted = os.environ.get("LINKCAST_THREADS") or str(cpu_count())
    if not wanted.isdecimal() or not int(wanted):
        raise InputError(f"LINKCAST_THREADS must be a whole number from 1, not {wanted!r}.")
    return int(wanted)


def limit_blas() -> None:
    """NumPy's matrix products run on their caller's thread. Ours are small, and are already spread over the cores."""
    from threadpoolctl import threadpool_limits

    threadpool_limits(1, "blas")


def work_alone() -> None:
    """From now on this thread hands no work to the pool: it is one of the pool's, or its process has one core."""
    _this_thread.is_alone = True


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_count(), "linkcast", initializer=work_alone)


def map_chunks(work: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, size: int) -> np.ndarray:
    """Apply `work` to runs of at most `size` rows on every core, and join the results in order.

    A single run stays on the caller's thread, which spares small requests a hand-over. So does work that is already
    on the pool, which would otherwise wait for itself.
    """
    if len(rows) <= size:
        return work(rows)
    chunks, is_wanted = np.array_split(rows, -(-len(rows) // size)), _is_wanted.get()

    def work_on(chunk: np.ndarray) -> np.ndarray:
        if not is_wanted():
            raise AbandonedError
        return work(chunk)

    alone = thread_count() == 1 or hasattr(_this_thread, "is_alone")
    return np.concatenate(list(map(work_on, chunks) if alone else _pool().map(work_on, chunks)))


def prefetch[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], pool: Executor | None = None
) -> Iterator[Result]:
    """Yield `work(item)` in order, computed a bounded number of items ahead of the consumer."""
    if hasattr(_this_thread, "is_alone"):
        yield from map(work, items)
        return
    pending: deque[Future[Result]] = deque()
    for item in items:
        pending.append((pool or _pool()).submit(work, item))
        if len(pending) > thread_count():
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
