"""Several server processes on one port, and the supervisor that replaces them.

A worker takes no connection until it has loaded. Until the first has, the supervisor answers the probes itself.
Each worker reports through a pipe, and stops when that closes, so none outlives its supervisor.
"""

import asyncio
import logging
import multiprocessing
import signal
import socket
import sys
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from multiprocessing.connection import Connection, wait
from typing import Any

import uvicorn
from fastapi import FastAPI

from linkcast.errors import LinkcastError
from linkcast_service import metrics
from linkcast_service.errors import UnavailableError

MakeApp = Callable[[Callable[[], None] | None], FastAPI]  # from what it calls once it is ready; it must pickle

LONGEST_SILENCE = 60  # seconds; a worker that is importing its libraries on a busy machine is slow to report
_BEAT = 0.1  # seconds between reports
_LINGERING_BEATS = 10
_SPAWN = multiprocessing.get_context("spawn")

logger = logging.getLogger(__name__)


def supervise(make_app: MakeApp, count: int, options: dict[str, Any]) -> None:
    """Serve until SIGTERM or Ctrl-C. `options` are uvicorn's."""
    stopping: list[int] = []  # a handler must take no lock
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, _: stopping.append(number))
    listener, workers = uvicorn.Config("", **options).bind_socket(), []
    stand_in = _StandIn(make_app(None), listener, options)

    def new_worker() -> _Worker:
        return _Worker(make_app, listener, options | {"workers": count})

    try:
        workers += [new_worker() for _ in range(count)]
        while not stopping:
            before = time.monotonic()
            wait([worker.pipe for worker in workers], 1)
            waited = min(time.monotonic() - before, 1)  # time that the whole machine slept is not held against them
            for at, worker in enumerate(workers):
                worker.listen(waited)
                if worker.loaded and not worker.admitted:
                    stand_in.stop()
                    worker.admit()
                if not stopping and (code := worker.process.exitcode) is not None:
                    if code > 0 and stand_in.is_alive():
                        raise UnavailableError("A worker could not start. The log says why.")
                    cause = f"was killed by signal {-code}" if code < 0 else f"exited with status {code}"
                    logger.error("Worker %d %s. Starting another.", worker.process.pid, cause)
                    worker.end(0)
                    workers[at] = new_worker()
    finally:
        stand_in.stop()
        listener.close()
        for worker in workers:
            worker.pipe.close()
        for worker in workers:
            worker.end(options["timeout_graceful_shutdown"] + 5)


class _Lingering(uvicorn.Server):
    """uvicorn's shutdown resets a connection that it has accepted and whose request is still on its way."""

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for server in self.servers:
            server.close()
        for _ in range(_LINGERING_BEATS):
            await asyncio.sleep(_BEAT)
            if not self.server_state.connections:
                break
        await super().shutdown(sockets)


class _StandIn(threading.Thread):
    """The application with nothing loaded: it is live, and not ready."""

    def __init__(self, app: FastAPI, listener: socket.socket, options: dict[str, Any]) -> None:
        super().__init__(daemon=True)
        # No client may keep a connection to it.
        options = options | {"lifespan": "off", "headers": [("connection", "close")], "timeout_graceful_shutdown": 1}
        self._app, self._listener = app, listener.dup()
        self._server = _Lingering(uvicorn.Config(app, **options))
        self.start()

    def run(self) -> None:
        self._server.run([self._listener])
        self._app.state.service.close()

    def stop(self) -> None:
        self._server.should_exit = True
        self.join()


class _Worker:
    """As its supervisor sees it."""

    def __init__(self, make_app: MakeApp, listener: socket.socket, options: dict[str, Any]) -> None:
        self.loaded = self.admitted = False
        self._silence = 0.0
        self.pipe, far_end = _SPAWN.Pipe()
        self.process = _SPAWN.Process(target=_work, args=(make_app, listener, options, far_end))
        self.process.start()
        far_end.close()

    def listen(self, waited: float) -> None:
        self._silence += waited
        try:
            while self.pipe.poll():
                self.loaded, self._silence = self.pipe.recv(), 0.0
        except (EOFError, OSError):
            self.end(1)
        if self._silence > LONGEST_SILENCE:
            logger.error("Worker %d has been silent for %d seconds.", self.process.pid, LONGEST_SILENCE)
            self.end(0)

    def admit(self) -> None:
        self.admitted = True
        with suppress(OSError):  # it has just died
            self.pipe.send(None)

    def end(self, patience: float) -> None:
        self.pipe.close()
        self.process.join(patience)
        self.process.kill()
        self.process.join()
        metrics.forget_worker(self.process.pid)


def _work(make_app: MakeApp, listener: socket.socket, options: dict[str, Any], pipe: Connection) -> None:
    """A worker's whole life."""
    loaded, admitted = threading.Event(), threading.Event()
    server = uvicorn.Server(uvicorn.Config(lambda: app, factory=True, **options))

    def report() -> None:
        with suppress(EOFError, OSError):
            while True:
                pipe.send(loaded.is_set())
                if pipe.poll(1 if admitted.is_set() else _BEAT):
                    pipe.recv()
                    admitted.set()
        server.should_exit = True

    @asynccontextmanager
    async def load_first(app: FastAPI) -> AsyncIterator[None]:
        """uvicorn accepts connections once this has yielded."""
        async with lifespan(app):
            while not (admitted.is_set() or server.should_exit):
                await asyncio.sleep(_BEAT / 10)
            yield

    threading.Thread(target=report, name="report", daemon=True).start()
    try:
        app: FastAPI = make_app(loaded.set)
    except LinkcastError as error:
        logger.error("Cannot start. %s", error)
        sys.exit(1)
    lifespan, app.router.lifespan_context = app.router.lifespan_context, load_first
    with suppress(KeyboardInterrupt):
        server.run([listener])
