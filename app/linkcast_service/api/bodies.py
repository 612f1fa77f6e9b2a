"""Receiving bodies, within a limit for each and a limit for all that are in hand."""

import asyncio
from collections import Counter

from fastapi import Request
from starlette.exceptions import HTTPException

from linkcast_service.api.access import caller_of
from linkcast_service.errors import UnavailableError
from linkcast_service.settings import Settings

SMALL_BYTES = 16 * 1024  # less than a connection's own buffers, so such a body is never refused for lack of room


class Bodies:
    """Each group of routes has room of its own, so that large reads leave room for large writes."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._room = settings, max(settings.max_held_bytes, settings.max_body_bytes)
        self.held: Counter[str] = Counter()

    async def receive(self, request: Request, group: str) -> bytes:
        """The caller must `release` it. Only bytes that have come take room, so an idle sender takes none."""
        self._admit(request, int(request.headers.get("content-length", 0)), 0, group)
        chunks, size, seconds = [], 0, self._settings.body_timeout
        try:
            async with asyncio.timeout(seconds):
                async for chunk in request.stream():
                    self._admit(request, size + len(chunk), _counted(size), group)
                    self.held[group] += _counted(size + len(chunk)) - _counted(size)
                    size += len(chunk)
                    chunks.append(chunk)
        except BaseException as error:
            self.release(size, group)
            if isinstance(error, TimeoutError):
                raise HTTPException(408, f"The body did not arrive within {seconds:g} seconds.") from None
            raise
        return b"".join(chunks)

    def release(self, size: int, group: str) -> None:
        self.held[group] -= _counted(size)

    def _admit(self, request: Request, size: int, own: int, group: str) -> None:
        if size > SMALL_BYTES and caller_of(request).token:
            raise HTTPException(413, f"With a token, a body may have {SMALL_BYTES:,} bytes.")
        if size > (most := self._settings.max_body_bytes):
            raise HTTPException(413, f"A body may have {most:,} bytes (LINKCAST_MAX_BODY_BYTES). Send smaller batches.")
        if self.held[group] - own + _counted(size) > self._room:
            raise UnavailableError("The server is overloaded with large requests. Try again shortly.")


def _counted(size: int) -> int:
    return size if size > SMALL_BYTES else 0
