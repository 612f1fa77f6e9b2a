"""A real PostgreSQL in a temporary folder, from whatever binaries are installed."""

import os
import shutil
import subprocess
import tempfile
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

    def empty_database(self):
        """The same one each time: a database is hundreds of files, which are slow to make and to remove."""
        url = f"postgresql://linkcast@/postgres?host={self.folder}"
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        return url

    def _run(self, program, *arguments):
        command = [self.binaries / program, "--pgdata", self.folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self.folder, check=True, capture_output=True)
