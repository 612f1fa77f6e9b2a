"""Where a request's work runs, by what such work has lately cost.

Brief work runs on the event loop, since a hand-over would cost as much as the work. Short work has threads of its own.
Long work goes to the bulk lane, which gives way to all the rest.
"""

import asyncio
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from linkcast.threads import thread_count, while_wanted
from linkcast_service.errors import UnavailableError
from linkcast_service.metrics import Metrics

BRIEF_SECONDS, SHORT_SECONDS = 0.003, 0.025
SMALL = 256  # items; work of a kind that has not been timed yet counts as short up to this size
LARGE = 2048  # and past this size none does, since a stream of it would keep the GIL from small requests
_REMEMBERED = 9  # timings of each kind
_DELAY_AN_ITEM = 0.001  # seconds of later arrivals that may overtake
_LULL, _LEAST_PAUSE, _LONGEST_PAUSE = 0.002, 0.01, 1.0


class Cost(NamedTuple):
    """Work of one kind, and of nearly one size, is expected to take about as long as it did before."""

    kind: Hashable  # of few different values, and never a caller's own text
    size: int = 1  # pairs, ids or nodes


class Lane:
    """A queue with its own places and threads, so that a full or stalled one holds up no other."""

    def __init__(self, name: str, threads: int, places: int, metrics: Metrics) -> None:
        self._threads, self._places, self._gauge = ThreadPoolExecutor(threads, name), places, metrics.queue.labels(name)
        self._taken, self._lock = 0, threading.Lock()
        self._waiting: dict[Future[Any], tuple[float, Callable[[], Any]]] = {}

    async def run[Result](self, work: Callable[[], Result], size: int = 0) -> Result:
        """Work of one size starts in the order in which it came. If its caller is cancelled, it stops where it can."""
        return (await self.run_parts([work], size))[0]

    async def run_parts[Result](self, parts: Sequence[Callable[[], Result]], size: int) -> list[Result]:
        """One after another. Between two, smaller work may overtake, and a cancelled caller's work ends."""
        if self._taken >= self._places:
            raise UnavailableError("The server is overloaded. Try again shortly.")
        rank = time.monotonic() + size * _DELAY_AN_ITEM
        self._take(1)
        try:
            return [await self._run(part, rank) for part in parts]
        finally:
            self._take(-1)

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for future in list(self._waiting):
            future.cancel()

    def _take(self, places: int) -> None:
        self._taken += places
        self._gauge.set(self._taken)

    async def _run[Result](self, work: Callable[[], Result], rank: float) -> Result:
        future: Future[Result] = Future()
        awaited = True
        with self._lock:
            self._waiting[future] = rank, partial(while_wanted, lambda: awaited, work)
        self._threads.submit(self._run_first)
        try:
            return await asyncio.wrap_future(future)
        finally:
            awaited = False
            with self._lock:
                self._waiting.pop(future, None)

    def _run_first(self) -> None:
        with self._lock:
            if not self._waiting:
                return
            future = min(self._waiting, key=lambda each: self._waiting[each][0])
            _, work = self._waiting.pop(future)
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)


class BulkLane(Lane):
    """While other work keeps coming it rests for as long as it has worked, since all threads share the GIL."""

    def __init__(self, places: int, metrics: Metrics) -> None:
        super().__init__("bulk", max(1, thread_count() // 2), places, metrics)
        self._others, self._last_other, self._worked = 0, 0.0, 0.0

    @contextmanager
    def giving_way(self) -> Iterator[None]:
        """For the event loop, around other work."""
        self._others += 1
        try:
            yield
        finally:
            self._others, self._last_other = self._others - 1, time.monotonic()

    def _run_first(self) -> None:
        deadline = time.monotonic() + min(max(_LEAST_PAUSE, self._worked), _LONGEST_PAUSE)
        while (now := time.monotonic()) < deadline and (self._others or now < self._last_other + _LULL):
            time.sleep(_LULL)
        super()._run_first()
        self._worked = time.monotonic() - now


class Scheduler:
    def __init__(self, places: int, metrics: Metrics) -> None:
        self.short = Lane("read", max(2, thread_count()), places, metrics)
        self.bulk = BulkLane(places, metrics)
        self.admin = Lane("admin", 2, places, metrics)  # for what waits on the database
        self.writer = Lane("write", 1, places, metrics)
        self._timings: dict[Hashable, deque[float]] = defaultdict(lambda: deque(maxlen=_REMEMBERED))

    async def run[Result](self, cost: Cost, work: Callable[[], Result]) -> Result:
        timings = self._timings[cost.kind, cost.size.bit_length()]

        def timed() -> Result:
            start = time.perf_counter()
            result = work()
            timings.append(time.perf_counter() - start)
            return result

        known, large = sorted(timings), cost.size > LARGE
        brief = bool(known) and known[(len(known) - 1) // 2] < BRIEF_SECONDS
        # A busy moment must not send cheap work to wait behind long work, so the fastest timing decides that.
        long = known[0] > SHORT_SECONDS if known else cost.size > SMALL
        if long or large:
            return timed() if brief else await self.bulk.run(timed, cost.size)
        with self.bulk.giving_way():
            return timed() if brief else await self.short.run(timed, cost.size)

    async def run_parts[Result](self, cost: Cost, parts: Sequence[Callable[[], Result]]) -> list[Result]:
        if len(parts) == 1:
            return [await self.run(cost, parts[0])]
        return await self.bulk.run_parts(parts, cost.size)

    def close(self) -> None:
        for lane in (self.short, self.bulk, self.admin, self.writer):
            lane.close()
