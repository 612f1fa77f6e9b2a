"""What routes work with: the runtime, the scheduler and the limits."""

import time
from collections.abc import Callable, Iterable, Sized

from fastapi import Request

from linkcast.errors import InputError
from linkcast_service.api.access import Access
from linkcast_service.api.batching import Batcher
from linkcast_service.api.bodies import Bodies
from linkcast_service.api.scheduler import Scheduler
from linkcast_service.api.waiting import Revisions
from linkcast_service.errors import UnavailableError
from linkcast_service.metrics import Metrics
from linkcast_service.runtime import Runtime
from linkcast_service.settings import Settings
from linkcast_service.store import Store


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.access, self.metrics = settings, Access(settings), Metrics()
        self.runtime = Runtime(Store(settings), self.metrics)
        self.bodies = Bodies(settings)
        self.scheduler = Scheduler(settings.max_queue, self.metrics)
        self.batcher = Batcher(self.runtime, self.metrics, self.scheduler)
        self.reach = Revisions(self.runtime, settings.revision_timeout).reach

    def close(self) -> None:
        self.scheduler.close()
        self.runtime.stop()

    async def in_turn[Result](self, write: Callable[[], Result]) -> Result:
        """Run a write after all those that were handed in before it."""
        deadline = time.monotonic() + self.settings.write_timeout

        def unless_late() -> Result:
            if time.monotonic() > deadline:
                raise UnavailableError("The writes ahead of this one took too long, and it was not made. Try again.")
            return write()

        with self.scheduler.bulk.giving_way():
            return await self.scheduler.writer.run(unless_late)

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
