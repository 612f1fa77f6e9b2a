"""A real PostgreSQL in a temporary folder, from whatever binaries are installed, to be frozen and killed."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg


def find_binaries() -> Path | None:
    on_path = [Path(found).resolve()] if (found := shutil.which("initdb")) else []
    return next((path.parent for path in [*on_path, *Path("/usr/lib/postgresql").glob("*/bin/initdb")]), None)


class Postgres:
    """It listens only on a socket in its own folder."""

    def __init__(self, binaries: Path) -> None:
        self.binaries, self.folder = binaries, Path(tempfile.mkdtemp(prefix="linkcast-pg-"))
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        if self._user:
            shutil.chown(self.folder, self._user)
        options = ("--username=linkcast", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        if self._spawn("initdb", *options).wait():
            raise RuntimeError((self.folder / "log").read_text())
        self.start()

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://linkcast@/{database}?host={self.folder}"

    def start(self) -> None:
        # The server is stopped, never the machine, so what it has written need not reach the disk.
        self._server = self._spawn("postgres", "-F", "-h", "", "-k", str(self.folder))
        deadline = time.monotonic() + 300
        while self._server.poll() is None and time.monotonic() < deadline:
            with suppress(psycopg.OperationalError), psycopg.connect(self.url()):
                return
            time.sleep(0.02)
        raise RuntimeError((self.folder / "log").read_text())

    def crash(self) -> None:
        """SIGKILL for all its processes, so that the next start has to recover."""
        processes = self._suspend()
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._server.wait()
        for process in processes:  # it does not start while one of them still maps the shared memory
            with suppress(psutil.NoSuchProcess):
                while process.status() != psutil.STATUS_ZOMBIE:
                    time.sleep(0.005)

    @contextmanager
    def frozen(self) -> Iterator[None]:
        processes = self._suspend()
        try:
            yield
        finally:
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.resume()

    def remove(self) -> None:
        self._server.send_signal(signal.SIGQUIT)  # at once, but it frees its shared memory
        self._server.wait()
        shutil.rmtree(self.folder)

    def empty_database(self, name: str = "postgres") -> str:
        """The same one each time: a database is hundreds of files, which are slow to make and to remove."""
        with psycopg.connect(self.url(name), autocommit=True) as connection:
            connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        return self.url(name)

    def _suspend(self) -> list[psutil.Process]:
        """The parent first, so that it starts no others meanwhile."""
        parent = psutil.Process(self._server.pid)
        parent.suspend()
        while parent.status() != psutil.STATUS_STOPPED:
            time.sleep(0.001)
        children = parent.children()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.suspend()
        return [*children, parent]

    def _spawn(self, program: str, *arguments: str) -> subprocess.Popen:
        command = [str(self.binaries / program), "-D", str(self.folder / "data"), *arguments]
        with (self.folder / "log").open("ab") as log:
            return subprocess.Popen(command, user=self._user, cwd=self.folder, stdout=log, stderr=log)
