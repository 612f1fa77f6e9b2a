"""What routes work with: the runtime, the limits, and the threads that keep long work off the event loop."""

import asyncio
import time
from collections.abc import Callable, Iterable, Sized
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from fastapi import Request

from linkcast.errors import InputError
from linkcast.threads import thread_count
from linkcast_service.api.access import Access, Role
from linkcast_service.api.batching import Batcher
from linkcast_service.errors import UnavailableError
from linkcast_service.metrics import Metrics
from linkcast_service.runtime import Runtime
from linkcast_service.settings import Settings
from linkcast_service.store import Store

Result = TypeVar("Result")


class Lane:
    """The requests of one role. Each role has its own, so that stalled writes leave room for predictions."""

    def __init__(self, role: Role, capacity: int, metrics: Metrics) -> None:
        self._capacity, self._count, self._gauge = capacity, 0, metrics.queue.labels(role)

    def __enter__(self) -> None:
        if self._count >= self._capacity:
            raise UnavailableError("The server is overloaded. Try again shortly.")
        self._count += 1
        self._gauge.set(self._count)

    def __exit__(self, *_: object) -> None:
        self._count -= 1
        self._gauge.set(self._count)


class Threads(ThreadPoolExecutor):
    def run(self, work: Callable[..., Result], *arguments: Any) -> "asyncio.Future[Result]":
        return asyncio.get_running_loop().run_in_executor(self, work, *arguments)


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.access, self.metrics = settings, Access(settings), Metrics()
        self.runtime = Runtime(Store(settings), self.metrics)
        self.lanes = {role: Lane(role, settings.max_queue, self.metrics) for role in Role}
        # Apart, so that a recommendation waits neither for a batch of 10,000 pairs nor for the database.
        self.interactive = Threads(max(2, thread_count()), "interactive")
        self.bulk = Threads(2, "bulk")
        self.admin = Threads(2, "admin")
        self._writer = Threads(1, "writer")
        self.batcher = Batcher(self.runtime, self.metrics, self.interactive)

    def close(self) -> None:
        for threads in (self.interactive, self.bulk, self.admin, self._writer):
            threads.shutdown(cancel_futures=True)
        self.runtime.stop()

    async def in_turn(self, write: Callable[[], Result]) -> Result:
        """Run a write after all those that were handed in before it."""
        deadline = time.monotonic() + self.settings.write_timeout

        def unless_late() -> Result:
            if time.monotonic() > deadline:
                raise UnavailableError("The writes ahead of this one took too long, and it was not made. Try again.")
            return write()

        return await self._writer.run(unless_late)

    async def reach(self, revision: int | None) -> None:
        """Wait briefly until this process serves the revision."""
        deadline = time.monotonic() + self.settings.revision_timeout
        while revision is not None and (served := self.runtime.graph.snapshot.revision) < revision:
            if time.monotonic() > deadline:
                raise UnavailableError(f"This server is at revision {served}, and has not yet seen {revision}.")
            self.runtime.hurry()
            await asyncio.sleep(0.005)

    def check_count(self, what: str, items: Sized) -> None:
        if len(items) > (most := self.settings.max_pairs):
            raise InputError(f"A request may hold {most:,} {what} (LINKCAST_MAX_PAIRS), and this has {len(items):,}.")

    def check_lengths(self, texts: Iterable[str]) -> None:
        if max(map(len, texts), default=0) > (most := self.settings.max_id_length):
            raise InputError(f"An id, label or category may have {most:,} characters (LINKCAST_MAX_ID_LENGTH).")

    def check_rank(self, what: str, rank: int) -> None:
        if rank > (most := self.settings.max_rank):
            raise InputError(f"{what} may be at most {most:,} (LINKCAST_MAX_RANK).")


def service_of(request: Request) -> Service:
    return request.app.state.service
