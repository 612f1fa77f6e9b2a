"""Mixed predictions, lists, timed and typed writes and model swaps against a scratch server on loopback.

Linux only; it needs httpx. Exits with status 1 on any failed request, any lost write, or memory that keeps growing.
"""

import re
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import httpx
import numpy as np
from typer import Exit, Option

from harness.deployment import scratch
from linkcast import terminal
from linkcast.graph.edge_list import EdgeList, node_table
from linkcast.learning.model import Run
from linkcast.terms import DISMISS, Kind
from linkcast_service import trainer
from linkcast_service.settings import Settings
from linkcast_service.store import Store

NODES, EDGES, GROUP = 2000, 30_000, 50
MODELS: dict[str, dict[str, int]] = {"mlink": {"steps": 30}, "next": {"steps": 30, "examples": 2000}, "model-s": {}}
WRITTEN_NODES = 200  # writes go round a fixed set of edges, so that the graph's own size is flat
MOST_GROWTH = 1.1  # the peak memory of the last third of the run, against that of the middle third

app = terminal.make_app()


class Edge(NamedTuple):
    weight: float
    types: set[str]


class Load:
    def __init__(self, address: str) -> None:
        self.address, self.stopping = address, threading.Event()
        self.counts: Counter[str] = Counter()
        self.errors: list[str] = []
        self.written: dict[tuple[str, str], Edge] = {}  # what the acknowledged writes add up to

    def repeat(self, step: Callable[[httpx.Client, np.random.Generator], None], pause: float, seed: int) -> None:
        rng = np.random.default_rng(seed)
        with httpx.Client(base_url=self.address, timeout=30, trust_env=False) as client:
            while not self.stopping.wait(pause):
                try:
                    step(client, rng)
                    self.counts[step.__name__] += 1
                except Exception as error:
                    self.errors.append(f"{step.__name__}: {error!r}")

    def read(self, client: httpx.Client, rng: np.random.Generator) -> None:
        ends = rng.choice(NODES, (rng.choice([1, 1, 20, 500]), 2), replace=False).tolist()
        pairs = [{"source": source, "target": target} for source, target in ends]
        for task in ("score", "weight"):
            rows = ask(client, "POST", f"/v1/links/{task}", pairs=pairs)["results"]
            assert sum(row[task] is not None for row in rows) == len(pairs), "a pair was not answered"
        assert len(ask(client, "POST", "/v1/recommendations", node=ends[0][0])["items"]) == 10, "a short list"

    def browse(self, client: httpx.Client, rng: np.random.Generator) -> None:
        node, *recent = map(str, rng.choice(NODES, rng.choice([2, 6, 101]), replace=False))
        bodies: list[tuple[str, dict[str, Any]]] = [
            ("recommendations", {"node": node, "recent": recent}),
            ("recommendations", {"recent": recent}),
            ("recommendations", {"node": f"w{rng.integers(WRITTEN_NODES)}", "model": "recent-walks"}),
            ("similar", {"node": node}),
            ("trending", {"category": f"group {rng.integers(NODES // GROUP)}"}),
            ("trending", {}),
        ]
        for route, body in bodies:
            ids = {item["candidate"] for item in ask(client, "POST", f"/v1/{route}", **body)["items"]}
            assert len(ids) == 10, f"a short list from {route}"
            assert not ids & {body.get("node"), *body.get("recent", ())}, f"{route} listed what it started from"

    def write(self, client: httpx.Client, rng: np.random.Generator) -> None:
        pair = f"w{rng.integers(WRITTEN_NODES)}", str(rng.integers(GROUP))
        edge, draw = {"source": pair[0], "target": pair[1]}, rng.random()
        name = str(rng.choice(["view", "buy", DISMISS], p=[0.6, 0.35, 0.05]))
        late = datetime.now(UTC) - timedelta(seconds=rng.exponential(60))  # events come a little out of order
        timed = edge | ({"time": late.isoformat()} if rng.random() < 0.8 else {})
        if draw < 0.4:
            reply = ask(client, "PUT", "/v1/edges", edges=[timed | {"weight": 5, "types": [name]}])
            self.written[pair] = Edge(5, {name})
        elif draw < 0.8:
            key = {"Idempotency-Key": uuid.uuid4().hex}
            for _ in range(rng.integers(1, 3)):  # sometimes retried
                reply = ask(client, "POST", "/v1/edges/increment", key, edges=[timed | {"type": name}])
            before = self.written.get(pair, Edge(0, set()))
            self.written[pair] = Edge(before.weight + 1, before.types | {name})
        elif draw < 0.99:
            reply = ask(client, "POST", "/v1/edges/delete", edges=[edge])
            self.written.pop(pair, None)
        else:
            reply = client.delete("/v1/node", params={"id": pair[0]}).raise_for_status().json()
            self.written = {other: kept for other, kept in self.written.items() if other[0] != pair[0]}
        self._read_back(client, pair, reply["revision"])

    def _read_back(self, client: httpx.Client, pair: tuple[str, str], revision: int) -> None:
        edge, written = {"source": pair[0], "target": pair[1]}, self.written.get(pair)
        if written and DISMISS in written.types:
            options = {"candidates": [pair[1]], "linked": "include", "min_revision": revision}
            assert not ask(client, "POST", "/v1/recommendations", None, node=pair[0], **options)["items"], (
                "not dismissed"
            )
        else:
            (row,) = ask(client, "POST", "/v1/links/weight", pairs=[edge], min_revision=revision)["results"]
            assert row["observed"] == (written and written.weight), "a write was not read back"

    def swap(self, client: httpx.Client, rng: np.random.Generator) -> None:
        for name in MODELS:
            ask(client, "POST", f"/v1/models/{name}/activate", version=1 + self.counts["swap"] % 2)


def ask(client: httpx.Client, method: str, path: str, headers: dict[str, str] | None = None, **body: Any) -> Any:
    return client.request(method, path, json=body, headers=headers).raise_for_status().json()


def prepare(store: Store) -> None:
    rng = np.random.default_rng(0)
    sources = rng.integers(NODES, size=EDGES)
    targets = np.where(
        rng.random(EDGES) < 0.8, sources // GROUP * GROUP + rng.integers(GROUP, size=EDGES), sources[::-1]
    )
    pairs = np.unique(np.column_stack([sources, targets]), axis=0).astype(np.int32)
    groups = [[f"group {node // GROUP}"] for node in range(NODES)]
    nodes = node_table([str(node) for node in range(NODES)], categories=groups)
    times = np.datetime64("now", "us") - rng.integers(30 * 86_400, size=len(pairs)).astype("timedelta64[s]")
    store.import_edges(EdgeList(Kind.DIRECTED, nodes, pairs, rng.lognormal(pairs[:, 0] / NODES), times=times))
    for name, settings in MODELS.items():
        list(trainer.train(store, [name], settings, Run()))
        store.registry.add(store.registry.checkpoint(name)[0])


def megabytes(pid: int) -> float:
    """Of the process and its workers, with the pages that they share counted once."""
    pids = [str(pid), *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    return sum(int(re.findall(r"Pss:\s+(\d+)", Path(f"/proc/{p}/smaps_rollup").read_text())[0]) for p in pids) / 1024


def lost_writes(store: Store, written: dict[tuple[str, str], Edge]) -> int:
    edges, stored = store.export(), {}
    assert edges.weights is not None
    assert edges.types is not None
    ids = edges.nodes["id"].to_pylist()
    for (source, target), weight, mask in zip(edges.pairs, edges.weights, edges.types, strict=True):
        if ids[source][0] == "w":
            types = {name for bit, name in enumerate(edges.type_names) if mask >> bit & 1}
            stored[ids[source], ids[target]] = Edge(weight, types)
    return sum(stored.get(pair) != written.get(pair) for pair in stored.keys() | written.keys())


@app.command(help=__doc__)
def soak(seconds: Annotated[int, Option(min=9)] = 600, workers: Annotated[int, Option(min=1)] = 1) -> None:
    with scratch() as deployment, Store(Settings.model_construct(home=deployment.home), create=True) as store:
        prepare(store)
        with deployment.start(workers=workers) as (address, pid):
            load, memory = Load(address), []
            steps = ((load.read, 0.01), (load.browse, 0.01), (load.write, 0.002), (load.swap, 3))
            threads = [threading.Thread(target=load.repeat, args=(*step, seed)) for seed, step in enumerate(steps)]
            for thread in threads:
                thread.start()
            try:
                for second in range(1, seconds + 1):
                    time.sleep(1)
                    memory.append(megabytes(pid))
                    if second % max(1, seconds // 10) == 0:
                        print(
                            f"{second:5} s {memory[-1]:6.0f} MB {dict(load.counts)} {len(load.errors)} errors",
                            flush=True,
                        )
            finally:
                load.stopping.set()
                for thread in threads:
                    thread.join()
        lost = lost_writes(store, load.written)

    _, middle, last = (third.max() for third in np.array_split(memory, 3))
    for error in load.errors[:10]:
        print(error)
    print(f"{len(load.errors)} errors, {lost} lost writes; peak memory {middle:.0f} MB, then {last:.0f} MB.")
    if load.errors or lost or last > MOST_GROWTH * middle or len(load.counts) < len(steps):
        raise Exit(1)


if __name__ == "__main__":
    terminal.run(app)
