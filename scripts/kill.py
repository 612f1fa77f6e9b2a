"""Kill servers, the trainer, imports, migrations and the database at random moments, under writes. Linux only.

After each SIGKILL it checks every acknowledged write, that nothing was stored in part, and both servers' answers.
It runs on scratch databases of its own, needs the dev extra, and exits with status 1 at the first fault.
"""

import os
import random
import shutil
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import httpx
import numpy as np
import psycopg
from typer import Option

import linkcast_service.server  # noqa: F401  (so that no fork has to import it)
from harness import old_database
from harness.forks import Command, Server
from harness.ledger import Ledger, Stored
from harness.postgres import Postgres, find_binaries
from linkcast import terminal
from linkcast.errors import InputError, LinkcastError
from linkcast.files.reader import read_edges
from linkcast.graph.edge_list import EdgeList
from linkcast.graph.snapshot import Graph
from linkcast.learning.model import Run
from linkcast.predictor import Predictor
from linkcast.terms import Kind
from linkcast_service import trainer
from linkcast_service.runtime.live_graph import LiveGraph
from linkcast_service.settings import Settings
from linkcast_service.store import Store, edits
from linkcast_service.store.importing import MOST_LOGGED

MODEL, STEPS = "walks", 3
TARGETS = [f"t{at}" for at in range(400)]
FILES = {"small": 300, "large": MOST_LOGGED + 1}  # by their edges; the two take different paths into the store

app = terminal.make_app()


class Database(StrEnum):
    SQLITE = "sqlite"
    POSTGRESQL = "postgresql"


class Trial:
    """Two servers on one database, each with a client that writes. The methods that kill say whether they did."""

    def __init__(self, folder: Path, postgres: Postgres | None, seed: int) -> None:
        self.folder, self.postgres, self.rng = folder, postgres, random.Random(seed)
        url = postgres.url() if postgres else None
        homes = ("first", "second" if postgres else "first")
        self.settings = [Settings.model_construct(home=folder / home, database_url=url) for home in homes]
        self.ledgers = [Ledger(name, TARGETS, seed + at) for at, name in enumerate("ab")]
        self.servers: dict[int, Server] = {}
        self.weights = {name: {1} for name in FILES}  # one of which all the edges of each file must have
        self.seconds: dict[str, float] = {}  # that each command took when it last finished
        self.commands = 0

    def prepare(self) -> None:
        """Whatever is done here once, no fork has to load again."""
        with Store(self.settings[0], create=True) as store:
            for name in FILES:
                store.import_edges(read_edges(self._write_file(name, 1), Kind.DIRECTED)[0])
            list(trainer.train(store, [MODEL], {"steps": STEPS}, Run()))
            live = LiveGraph(store)
            store.write(edits.set_edges, [edits.EdgePatch(source="warm", target="t0", weight=1, time=1, types=["buy"])])
            live.follow()
            Predictor(live.snapshot.graph, store.registry.load(MODEL).model).warm_up()
        if self.postgres:
            with psycopg.connect(self.postgres.url(), autocommit=True) as connection:
                connection.execute("CREATE DATABASE old")
        self.restart()

    def restart(self) -> None:
        for at in {0, 1} - self.servers.keys():
            self.servers[at] = Server(self.settings[at], self.folder / f"server-{at}.log")
        for server in self.servers.values():
            server.wait_until_ready()

    def close(self) -> None:
        for server in self.servers.values():
            server.kill()

    def kill_server(self) -> bool:
        at = self.rng.randrange(2)
        with self._writing(may_fail={at}):
            time.sleep(self.rng.uniform(0.02, 0.3))
            return self.servers.pop(at).kill()

    def kill_database(self) -> bool:
        """SQLite lives in the processes that have it open."""
        with self._writing(may_fail={0, 1}):
            time.sleep(self.rng.uniform(0.02, 0.3))
            if self.postgres:
                self.postgres.crash()
            else:
                self.close()
                self.servers.clear()
        if self.postgres:
            self.postgres.start()
        return True

    def kill_trainer(self) -> bool:
        return self._interrupt("train", self.settings[0], "train", "--model", MODEL, "--set", f"steps={STEPS}")

    def kill_import(self) -> bool:
        name, weight = self.rng.choice(list(FILES)), self.commands + 2
        killed = self._interrupt(name, self.settings[0], "import", self._write_file(name, weight))
        self.weights[name] = self.weights[name] | {weight} if killed else {weight}
        return killed

    def kill_migration(self) -> bool:
        """Of another database, since nothing may write to one that is being upgraded."""
        shutil.rmtree(self.folder / "old", ignore_errors=True)
        url = self.postgres.empty_database("old") if self.postgres else None
        old = Settings.model_construct(home=self.folder / "old", database_url=url)
        old_database.make(old)
        killed = self._interrupt("migrate", old, "init", "--kind", "directed")
        require(old_database.opens_whole(old), "the migration lost something")
        return killed

    def check(self) -> None:
        """Before the unanswered writes are sent again, which could hide one that was stored in part."""
        with Store(self.settings[0]) as store:
            revision, edges = store.head().revision, store.export()
            for version in store.registry.versions():
                loaded = store.registry.load(MODEL, version.version)  # which verifies its checksum
            require(version.active, "the newest model is not active")
            store.registry.prune(keep=2)
        stored = _by_source(edges)
        for ledger in self.ledgers:
            wrong = ledger.wrong_sources(stored)
            require(not wrong, f"writes were lost, repeated or stored in part, for {wrong[:5]}")
        for name, size in FILES.items():
            weights = Counter(
                weight for source in stored if source.startswith(name) for weight in stored[source].values()
            )
            whole = len(weights) == 1 and weights.total() == size and weights.keys() <= self.weights[name]
            require(whole, f"the {name} import was lost or stored in part: {weights}")
            self.weights[name] = set(map(int, weights))
        revisions = [revision for ledger in self.ledgers for revision in ledger.revisions]
        require(len(set(revisions)) == len(revisions), "two writes were given one revision")
        self._check_answers(Predictor(Graph.build(edges), loaded.model), revision, version.version)

    def _check_answers(self, fresh: Predictor, revision: int, version: int) -> None:
        """They must be those of a graph built afresh from the tables."""
        sources = ["small0", "large0", *(source for ledger in self.ledgers for source in [*ledger.expected][-10:])]
        targets = self.rng.choices(TARGETS[:5], k=len(sources))
        pairs = [{"source": source, "target": target} for source, target in zip(sources, targets, strict=True)]
        lists = []
        for server in self.servers.values():
            deadline, reply = time.monotonic() + 120, None
            while not (reply and reply.is_success and reply.json()["model"]["version"] == version):
                require(time.monotonic() < deadline, f"a server never caught up: {reply and reply.text}")
                time.sleep(0.02 * bool(reply))
                body = {"pairs": pairs, "model": MODEL, "min_revision": revision}
                reply = server.client.post("/v1/links/score", json=body)
                require(reply.status_code in (200, 503), reply.text)
            scores = np.array([row["score"] for row in reply.json()["results"]], float)
            same = np.allclose(scores, fresh.score(sources, targets)[0], atol=1e-4, equal_nan=True)
            require(same, "a server's scores are not those of the stored graph")
            require(server.client.get("/v1/graph").json()["edges"] == fresh.graph.edge_count, "a server lacks edges")
            lists.append(server.client.post("/v1/recommendations", json={"node": "small0"}).json()["items"])
        require(lists[0] == lists[1] != [], "the servers' lists differ")

    def _interrupt(self, name: str, settings: Settings, *arguments: object) -> bool:
        """The first run of each command is left to finish, to learn how long it takes."""
        self.commands += 1
        start, command = time.monotonic(), Command(settings, *arguments, log=self.folder / "command.log")
        with self._writing(may_fail=set()):
            command.wait(self.rng.uniform(0.1, 1.1) * self.seconds[name] if name in self.seconds else 300)
            killed = command.kill()
            self.seconds[name] = self.seconds[name] * 1.03 if killed else time.monotonic() - start
        return killed

    @contextmanager
    def _writing(self, may_fail: set[int]) -> Iterator[None]:
        """A client whose server and database live must see no failure."""
        stopping = threading.Event()

        def write(at: int, client: httpx.Client) -> None:
            try:
                while not stopping.wait(0.01):
                    self.ledgers[at].write(client)
                self.ledgers[at].write(client)
            except httpx.HTTPError as error:
                refused = not isinstance(error, httpx.HTTPStatusError) or error.response.status_code == 503
                require(refused and at in may_fail, f"a write failed: {error!r} {getattr(error, 'response', '')}")

        with ThreadPoolExecutor(2) as pool:
            writers = [pool.submit(write, at, server.client) for at, server in self.servers.items()]
            try:
                yield
            finally:
                stopping.set()
        for writer in writers:
            writer.result()

    def _write_file(self, name: str, weight: int) -> Path:
        rows = (f"{name}{at // 25},{TARGETS[(at // 25 * 7 + at % 25) % 400]},{weight}\n" for at in range(FILES[name]))
        (path := self.folder / f"{name}.csv").write_text("source,target,weight\n" + "".join(rows))
        return path


def require(holds: object, fault: str) -> None:
    if not holds:
        raise LinkcastError(f"Found a fault: {fault}.")


def _by_source(edges: EdgeList) -> Stored:
    assert edges.weights is not None
    ids, stored = edges.nodes["id"].to_pylist(), defaultdict[str, dict[str, float]](dict)
    for (source, target), weight in zip(edges.pairs.tolist(), edges.weights.tolist(), strict=True):
        stored[ids[source]][ids[target]] = weight
    return stored


def run_trial(database: Database, kills: int, seed: int) -> None:
    with ExitStack() as stack:
        folder, postgres = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="linkcast-"))), None
        if database is Database.POSTGRESQL:
            if (binaries := find_binaries()) is None:
                raise InputError("PostgreSQL's initdb is not installed. Install it, or add --database sqlite.")
            stack.callback((postgres := Postgres(binaries)).remove)
        stack.callback((trial := Trial(folder, postgres, seed)).close)
        trial.prepare()
        victims: dict[str, Callable[[], bool]] = {
            "server": trial.kill_server,
            "trainer": trial.kill_trainer,
            "import": trial.kill_import,
            "migration": trial.kill_migration,
            "database": trial.kill_database,
        }
        done: Counter[str] = Counter()
        while done.total() < kills:
            victim = trial.rng.choice(list(victims))
            done[victim] += (killed := victims[victim]())
            trial.restart()
            trial.check()
            if killed and (done.total() % 10 == 0 or done.total() == kills):
                writes = sum(len(ledger.revisions) for ledger in trial.ledgers)
                print(
                    f"{database}: {done.total()} kills {dict(done)}, {writes} acknowledged writes, no fault", flush=True
                )


@app.command(help=__doc__)
def kill(
    kills: Annotated[int, Option(min=1, help="On each database. A command that finished first does not count.")] = 150,
    database: Annotated[Database | None, Option(help="By default, both.")] = None,
    seed: int = 0,
) -> None:
    for name in [name for name in os.environ if name.startswith("LINKCAST_")]:
        del os.environ[name]
    os.environ.update(LINKCAST_THREADS="1", LINKCAST_LOG_LEVEL="warning")
    for each in [database] if database else Database:
        run_trial(each, kills, seed)


if __name__ == "__main__":
    terminal.run(app)
