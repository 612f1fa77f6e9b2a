"""Mixed reads, writes and model swaps against a scratch server on loopback. Linux only; it needs httpx.

Exits with status 1 on any failed request, any lost write, or memory that keeps growing.
"""

import re
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import httpx
import numpy as np
from typer import Exit, Option

from harness.deployment import scratch
from linkcast import terminal
from linkcast.graph.edge_list import EdgeList, node_table
from linkcast.learning.model import Run
from linkcast.terms import Kind
from linkcast_service import trainer
from linkcast_service.settings import Settings
from linkcast_service.store import Store

NODES, EDGES, GROUP = 2000, 30_000, 50
WRITTEN_NODES = 200  # writes go round a fixed set of edges, so that the graph's own size is flat
MOST_GROWTH = 1.1  # the peak memory of the last third of the run, against that of the middle third

app = terminal.make_app()


class Load:
    def __init__(self, address: str) -> None:
        self.address, self.stopping = address, threading.Event()
        self.counts: Counter[str] = Counter()
        self.errors: list[str] = []
        self.written: dict[tuple[str, str], float] = {}  # what the acknowledged writes add up to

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

    def write(self, client: httpx.Client, rng: np.random.Generator) -> None:
        pair = f"w{rng.integers(WRITTEN_NODES)}", str(rng.integers(GROUP))
        edge, draw = {"source": pair[0], "target": pair[1]}, rng.random()
        if draw < 0.4:
            reply = ask(client, "PUT", "/v1/edges", edges=[edge | {"weight": 5}])
            self.written[pair] = 5
        elif draw < 0.8:
            key = {"Idempotency-Key": uuid.uuid4().hex}
            for _ in range(rng.integers(1, 3)):  # sometimes retried
                reply = ask(client, "POST", "/v1/edges/increment", key, edges=[edge])
            self.written[pair] = self.written.get(pair, 0) + 1
        elif draw < 0.99:
            reply = ask(client, "POST", "/v1/edges/delete", edges=[edge])
            self.written.pop(pair, None)
        else:
            reply = client.delete("/v1/node", params={"id": pair[0]}).raise_for_status().json()
            self.written = {other: weight for other, weight in self.written.items() if other[0] != pair[0]}
        (row,) = ask(client, "POST", "/v1/links/weight", pairs=[edge], min_revision=reply["revision"])["results"]
        assert row["observed"] == self.written.get(pair), "a write was not read back"

    def swap(self, client: httpx.Client, rng: np.random.Generator) -> None:
        for name in ("mlink", "model-s"):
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
    nodes = node_table([str(node) for node in range(NODES)])
    store.import_edges(EdgeList(Kind.DIRECTED, nodes, pairs, rng.lognormal(pairs[:, 0] / NODES)))
    for name, settings in (("mlink", {"steps": 30}), ("model-s", {})):
        list(trainer.train(store, [name], settings, Run()))
        store.registry.add(store.registry.checkpoint(name)[0])


def megabytes(pid: int) -> float:
    """Of the process and its workers, with the pages that they share counted once."""
    pids = [str(pid), *Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    return sum(int(re.findall(r"Pss:\s+(\d+)", Path(f"/proc/{p}/smaps_rollup").read_text())[0]) for p in pids) / 1024


def lost_writes(store: Store, written: dict[tuple[str, str], float]) -> int:
    edges = store.export()
    assert edges.weights is not None
    ids = edges.nodes["id"].to_pylist()
    rows = zip(edges.pairs.tolist(), edges.weights.tolist(), strict=True)
    stored = {(ids[source], ids[target]): weight for (source, target), weight in rows if ids[source][0] == "w"}
    return sum(stored.get(pair) != written.get(pair) for pair in stored.keys() | written.keys())


@app.command(help=__doc__)
def soak(seconds: Annotated[int, Option(min=9)] = 600, workers: Annotated[int, Option(min=1)] = 1) -> None:
    with scratch() as deployment, Store(Settings.model_construct(home=deployment.home), create=True) as store:
        prepare(store)
        with deployment.start(workers=workers) as (address, pid):
            load, memory = Load(address), []
            steps = ((load.read, 0.01), (load.read, 0.01), (load.write, 0.002), (load.swap, 3))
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
    if load.errors or lost or last > MOST_GROWTH * middle or len(load.counts) < 3:
        raise Exit(1)


if __name__ == "__main__":
    terminal.run(app)
