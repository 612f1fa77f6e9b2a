"""A scratch deployment, driven from outside as a user would."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import aiohttp
import numpy as np
import orjson
import pyarrow as pa
import pyarrow.csv

CORES = sorted(os.sched_getaffinity(0))
_COMMAND = str(Path(sys.executable).with_name("linkcast"))


@dataclass
class Server:
    session: aiohttp.ClientSession
    pid: int
    start_seconds: float

    async def time(self, path: str, body: dict[str, Any] | None = None, method: str = "POST") -> float:
        """The seconds from sending a request to having read its reply, which must be a success."""
        data, start = orjson.dumps(body) if body else None, time.perf_counter()
        async with self.session.request(method if body else "GET", path, data=data) as reply:
            await reply.read()
            return time.perf_counter() - start

    async def median(self, path: str, bodies: list[Any], method: str = "POST") -> float:
        return float(np.median([await self.time(path, body, method) for body in bodies]))

    def megabytes(self, field: str = "VmRSS") -> float:
        return int(re.findall(rf"{field}:\s+(\d+)", Path(f"/proc/{self.pid}/status").read_text())[0]) / 1024


class Deployment:
    def __init__(self, folder: Path) -> None:
        self.folder, self.home = folder, folder / "home"
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("LINKCAST_")}
        self.environment["LINKCAST_HOME"] = str(self.home)

    def run(self, *arguments: object, cores: int = len(CORES)) -> float:
        """Run a command, and return the seconds that it took."""
        start = time.perf_counter()
        done = subprocess.run(_pinned(cores, arguments), env=self.environment, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        return time.perf_counter() - start

    def write(self, name: str, pairs: np.ndarray, **columns: np.ndarray) -> Path:
        pyarrow.csv.write_csv(pa.table({"source": pairs[:, 0], "target": pairs[:, 1], **columns}), self.folder / name)
        return self.folder / name

    @contextmanager
    def start(self, cores: int = len(CORES), workers: int = 1) -> Iterator[tuple[str, int]]:
        """A server's address and process, once it is ready."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        command, log = _pinned(cores, ("serve", "--port", port, "--workers", workers)), self.folder / "server.log"
        with log.open("wb") as sink, subprocess.Popen(command, env=self.environment, stderr=sink) as process:
            try:
                deadline = time.monotonic() + 300
                while log.read_bytes().count(b'"Ready, with') < workers:
                    if process.poll() is not None or time.monotonic() > deadline:
                        raise RuntimeError(log.read_text())
                    time.sleep(0.02)
                yield f"http://127.0.0.1:{port}", process.pid
            finally:
                process.terminate()

    @asynccontextmanager
    async def serve(self, cores: int = 1) -> AsyncIterator[Server]:
        start, headers = time.perf_counter(), {"content-type": "application/json"}
        with self.start(cores) as (address, pid):
            seconds = time.perf_counter() - start
            async with aiohttp.ClientSession(address, headers=headers, raise_for_status=True) as session:
                yield Server(session, pid, seconds)


def _pinned(cores: int, arguments: tuple[object, ...]) -> list[str]:
    return ["taskset", "-c", ",".join(map(str, CORES[:cores])), _COMMAND, *map(str, arguments)]


@contextmanager
def scratch() -> Iterator[Deployment]:
    with tempfile.TemporaryDirectory(prefix="linkcast-") as folder:
        yield Deployment(Path(folder))


def pairs_body(pairs: np.ndarray, field: str = "pairs", **more: Any) -> dict[str, Any]:
    return {field: [{"source": str(source), "target": str(target)} for source, target in pairs.tolist()], **more}


def show(*cells: object, header: bool = False) -> None:
    """Print one row of a Markdown table."""
    texts = [
        f"{cell:,.{0 if cell >= 100 else 1 if cell >= 10 else 2}f}" if isinstance(cell, float) else cell
        for cell in cells
    ]
    print("\n" * header + "|", " | ".join(map(str, texts)), "|" + header * ("\n|" + "---|" * len(cells)), flush=True)
