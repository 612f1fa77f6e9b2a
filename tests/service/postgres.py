"""A real PostgreSQL in a temporary folder, from whatever binaries are installed."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg


def find_binaries():
    on_path = [Path(found).resolve()] if (found := shutil.which("initdb")) else []
    return next((path.parent for path in [*on_path, *Path("/usr/lib/postgresql").glob("*/bin/initdb")]), None)


class Postgres:
    """It listens only on a socket in its own folder."""

    def __init__(self, binaries):
        self.binaries, self.folder = binaries, Path(tempfile.mkdtemp(prefix="linkcast-pg-"))
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "--username=linkcast", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        self.start()

    def start(self):
        # Tests stop the server, never the machine, so what it has written need not reach the disk.
        options = f"-c fsync=off -c listen_addresses='' -k {self.folder}"
        self._run("pg_ctl", "start", "--wait", "--options", options, "--log", self.folder / "log")

    def crash(self):
        """Stop with no checkpoint, so that the next start has to recover."""
        self._run("pg_ctl", "stop", "--mode=immediate")

    def remove(self):
        self.crash()
        shutil.rmtree(self.folder)

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def url(self, name):
        return f"postgresql://linkcast@/{name}?host={self.folder}"

    def _run(self, program, *arguments):
        command = [self.binaries / program, "--pgdata", self.folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self.folder, check=True, capture_output=True)
