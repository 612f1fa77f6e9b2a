"""A scratch deployment, driven from outside as a user would."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AbstractContextManager, asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import aiohttp
import numpy as np
import orjson
import pyarrow as pa
import pyarrow.csv

from linkcast_service.settings import Settings
from linkcast_service.store import Store

CORES = sorted(os.sched_getaffinity(0))
LINKCAST = Path(sys.executable).with_name("linkcast")
SCORE, TOP = "/v1/links/score", "/v1/recommendations"
K = 10  # the length of every list that is timed
START_SECONDS = 900


class Usage(NamedTuple):
    seconds: float
    peak_megabytes: float


@dataclass
class Server:
    session: aiohttp.ClientSession
    pid: int
    start_seconds: float

    async def time(self, path: str, body: Any = None, method: str = "POST", **counts: int) -> float:
        """The seconds from sending a request to having read its reply, which must be whole and have these counts."""
        data, start = None if body is None else orjson.dumps(body), time.perf_counter()
        async with self.session.request(method, path, data=data) as response:
            text = await response.read()
            taken = time.perf_counter() - start
        if response.status != 200 or not _is_whole(orjson.loads(text), body, counts):
            raise RuntimeError(f"{method} {path} {str(body)[:200]} got {response.status}: {text[:600]!r}")
        return taken

    async def median(self, path: str, bodies: list[Any], method: str = "POST") -> float:
        return float(np.median([await self.time(path, body, method) for body in bodies]))

    def megabytes(self, field: str = "VmRSS") -> float:
        return int(re.findall(rf"{field}:\s+(\d+)", Path(f"/proc/{self.pid}/status").read_text())[0]) / 1024


def _is_whole(reply: dict[str, Any], body: Any, counts: dict[str, int]) -> bool:
    if "items" in reply:
        return len(reply["items"]) == K
    if "results" in reply:
        return sum("error" not in result for result in reply["results"]) == len(body["pairs"])
    return all(reply[name] == count for name, count in counts.items())


class Deployment:
    """`folder` takes its files and, unless another is named, its home."""

    def __init__(self, folder: Path, home: Path | None = None, command: Path = LINKCAST) -> None:
        self.folder, self.home, self.command = folder, home or folder / "home", command
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("LINKCAST_")}
        self.environment["LINKCAST_HOME"] = str(self.home)

    def store(self, *, create: bool = False) -> Store:
        return Store(Settings.model_construct(home=self.home), create=create)

    def run(self, *arguments: object, cores: int = len(CORES)) -> Usage:
        # A direct child's peak would start from that of this process, so GNU time stands in between.
        command = _pinned(cores, ["time", "--format=\n%M", self.command, *arguments])
        start = time.perf_counter()
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{command} failed: {done.stderr}")
        return Usage(time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024)

    def run_to_file(self, rows: int, *arguments: object) -> Usage:
        """Run a command that must write so many rows."""
        output = self.folder / "output.csv"
        usage = self.run(*arguments, "--output", output)
        with output.open("rb") as lines:
            written = sum(1 for _ in lines) - 1
        output.unlink()
        if written != rows:
            raise RuntimeError(f"{arguments} wrote {written:,} rows, not {rows:,}.")
        return usage

    def write(self, name: str, pairs: np.ndarray | None = None, **columns: Any) -> Path:
        ends = {} if pairs is None else {"source": pairs[:, 0], "target": pairs[:, 1]}
        pyarrow.csv.write_csv(pa.table(ends | columns), self.folder / name)
        return self.folder / name

    @contextmanager
    def copy(self) -> Iterator["Deployment"]:
        """One to write to, so that this one stays as it is."""
        with scratch() as copy:
            subprocess.run(["cp", "--recursive", "--sparse=always", f"{self.home}/.", copy.home], check=True)
            # Or the first timed commits would wait for the copy to reach the disk.
            subprocess.run(["sync", *copy.home.rglob("*")], check=True)
            yield copy

    def start(self, cores: int = len(CORES), workers: int = 1) -> AbstractContextManager[tuple[str, int]]:
        return self.listen([self.command, "serve", "--workers", workers], cores, b'"Ready, with', workers)

    @contextmanager
    def listen(self, command: Sequence[object], cores: int, ready: bytes, times: int = 1) -> Iterator[tuple[str, int]]:
        """A server's address and process, once its log has said `ready` so many times."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        with (
            tempfile.NamedTemporaryFile(dir=self.folder, suffix=".log") as sink,
            subprocess.Popen(_pinned(cores, [*command, "--port", port]), env=self.environment, stderr=sink) as process,
        ):
            try:
                log, deadline = Path(sink.name), time.monotonic() + START_SECONDS
                while log.read_bytes().count(ready) < times:
                    if process.poll() is not None or time.monotonic() > deadline:
                        raise RuntimeError(log.read_text())
                    time.sleep(0.02)
                yield f"http://127.0.0.1:{port}", process.pid
            finally:
                process.terminate()

    @asynccontextmanager
    async def serve(self, cores: int = 1) -> AsyncIterator[Server]:
        async with connect(self.start(cores)) as server:
            yield server


@asynccontextmanager
async def connect(starting: AbstractContextManager[tuple[str, int]]) -> AsyncIterator[Server]:
    start, headers = time.perf_counter(), {"content-type": "application/json"}
    with starting as (address, pid):
        taken = time.perf_counter() - start
        # A connection that idles while others take their turns is dropped here before the server can drop it.
        connector = aiohttp.TCPConnector(keepalive_timeout=2)
        async with aiohttp.ClientSession(address, headers=headers, connector=connector) as session:
            yield Server(session, pid, taken)


def _pinned(cores: int, command: Sequence[object]) -> list[str]:
    return ["taskset", "-c", ",".join(map(str, CORES[:cores])), *map(str, command)]


@contextmanager
def scratch() -> Iterator[Deployment]:
    with tempfile.TemporaryDirectory(prefix="linkcast-") as folder:
        yield Deployment(Path(folder))


def pairs_body(pairs: np.ndarray, field: str = "pairs", **more: Any) -> dict[str, Any]:
    return {field: [{"source": str(source), "target": str(target)} for source, target in pairs.tolist()], **more}
