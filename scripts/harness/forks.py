"""The real `linkcast` command, forked from a process that has already paid for the imports and the kernels."""

import multiprocessing
import os
import signal
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx

from linkcast import threads
from linkcast_service import cli
from linkcast_service.settings import Settings

PATIENCE = 300  # seconds


class Command:
    """Start one only while this process has no open database and no thread at work."""

    def __init__(self, settings: Settings, *arguments: object, log: Path) -> None:
        self.log = log
        self._process = multiprocessing.get_context("fork").Process(target=_run, args=(settings, arguments, log))
        self._process.start()

    def wait(self, seconds: float = PATIENCE) -> bool:
        """Whether it has ended. It is an error for it to fail by itself."""
        self._process.join(seconds)
        if self._process.exitcode not in (None, 0, -signal.SIGKILL):
            raise RuntimeError(f"A command failed with status {self._process.exitcode}:\n{self.log.read_text()}")
        return self._process.exitcode is not None

    def kill(self) -> bool:
        """False if it had finished first."""
        self._process.kill()
        self.wait()
        return self._process.exitcode != 0


class Server(Command):
    def __init__(self, settings: Settings, log: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        super().__init__(settings, "serve", "--port", port, log=log)
        address = f"http://127.0.0.1:{port}"
        self.client = httpx.Client(base_url=address, trust_env=False, timeout=PATIENCE)

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + PATIENCE
        while not self.wait(0.02) and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if self.client.get("/health/ready").is_success:
                    return
        raise RuntimeError(f"A server did not become ready:\n{self.log.read_text()}")


def _run(settings: Settings, arguments: tuple[object, ...], log: Path) -> None:
    threads._pool.cache_clear()  # its threads stayed in the parent
    with log.open("wb") as sink:
        for stream in (sys.stdout, sys.stderr):
            os.dup2(sink.fileno(), stream.fileno())
    os.environ["LINKCAST_HOME"], os.environ["LINKCAST_DATABASE_URL"] = str(settings.home), settings.database_url or ""
    sys.argv = ["linkcast", *map(str, arguments)]
    cli.main()
