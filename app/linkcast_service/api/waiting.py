"""Waiting that takes no place in a queue: for a revision, and for a client to leave."""

import asyncio
from collections.abc import Awaitable

from starlette.requests import ClientDisconnect
from starlette.types import Receive

from linkcast_service.errors import UnavailableError
from linkcast_service.runtime import Runtime

_POLL_SECONDS = 0.005
_UNWATCHED_SECONDS = 0.005  # most requests end sooner, and are spared a task


class Revisions:
    """One timer serves all the requests that wait, however many they are."""

    def __init__(self, runtime: Runtime, seconds: float) -> None:
        self._runtime, self._seconds = runtime, seconds
        self._waiting: dict[asyncio.Future[None], int] = {}
        self._polling = self._newcomers = False

    async def reach(self, revision: int | None) -> None:
        """Wait briefly until this process serves the revision."""
        if revision is None or self._served() >= revision:
            return
        reached = asyncio.get_running_loop().create_future()
        self._waiting[reached], self._newcomers = revision, True
        if not self._polling:
            self._poll()
        try:
            await asyncio.wait_for(reached, self._seconds)
        except TimeoutError:
            raise UnavailableError(
                f"This server is at revision {self._served()}, and has not yet seen {revision}."
            ) from None
        finally:
            del self._waiting[reached]

    def _served(self) -> int:
        return self._runtime.graph.snapshot.revision

    def _poll(self) -> None:
        served = self._served()
        for reached, revision in self._waiting.items():
            if revision <= served and not reached.done():
                reached.set_result(None)
        self._polling = bool(self._waiting)
        if self._newcomers:  # one look finds any revision that a client has been told of
            self._newcomers = False
            self._runtime.hurry()
        if self._polling:
            asyncio.get_running_loop().call_later(_POLL_SECONDS, self._poll)


async def unless_abandoned[Result](work: Awaitable[Result], receive: Receive) -> Result:
    """Cancel the work if its client disconnects. The request's body must have been read."""
    task, watcher, gone = asyncio.current_task(), None, False
    assert task is not None

    async def watch() -> None:
        nonlocal gone
        while (await receive())["type"] != "http.disconnect":
            pass
        gone = True
        task.cancel()

    def start_watching() -> None:
        nonlocal watcher
        watcher = asyncio.create_task(watch())

    timer = asyncio.get_running_loop().call_later(_UNWATCHED_SECONDS, start_watching)
    try:
        return await work
    except asyncio.CancelledError:
        if gone and not task.uncancel():
            raise ClientDisconnect from None
        raise
    finally:
        timer.cancel()
        if watcher:
            watcher.cancel()
