"""Predictions, every list, tokens, writes of edges and nodes, and model swaps against a scratch server on loopback.

Linux only; it needs httpx. Exits with status 1 on any failed request, any lost write, or memory that keeps growing.
"""

import re
import secrets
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
from linkcast_service.store import Store

NODES, EDGES, GROUP = 2000, 30_000, 50
MODELS: dict[str, dict[str, int]] = {"mlink": {"steps": 30}, "next": {"steps": 30, "examples": 2000}, "model-s": {}}
WRITTEN_NODES = 200  # writes go round a fixed set of edges, so that the graph's own size is flat
TYPES = ("view", "buy")
MOST_GROWTH = 1.1  # the peak memory of the last third of the run, against that of the middle; the first warms up

Headers = dict[str, str]

app = terminal.make_app()


class Edge(NamedTuple):
    weight: float
    types: set[str]


class Load:
    def __init__(self, address: str, key: str) -> None:
        self.address, self.key, self.stopping = address, key, threading.Event()
        self.counts: Counter[str] = Counter()
        self.errors: list[str] = []
        self.written: dict[tuple[str, str], Edge] = {}  # what the acknowledged writes add up to

    def repeat(self, step: Callable[[httpx.Client, np.random.Generator], None], pause: float, seed: int) -> None:
        rng = np.random.default_rng(seed)
        with httpx.Client(base_url=self.address, headers=bearer(self.key), timeout=30, trust_env=False) as client:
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
        group, many = f"group {rng.integers(NODES // GROUP)}", rng.choice(NODES, NODES // 2).astype(str).tolist()
        bodies: list[tuple[str, dict[str, Any]]] = [
            ("recommendations", {"node": node, "recent": recent}),
            ("recommendations", {"recent": recent}),
            ("recommendations", {"node": f"w{rng.integers(WRITTEN_NODES)}", "model": "recent-walks"}),
            ("recommendations", {"node": uuid.uuid4().hex}),
            ("recommendations", {"node": node, "exclude_category": group, "offset": 20, "rank_by": "weight"}),
            ("recommendations", {"node": node, "linked": "include", "exclude_type": "buy", "category": group}),
            ("recommendations", {"node": node, "exclude": many}),
            ("recommendations", {"node": node, "candidates": many[:200]}),
            ("similar", {"node": node}),
            ("trending", {"category": group}),
            ("trending", {}),
        ]
        for route, body in bodies:
            ids = full_list(client, rng, route, body)
            left_out = {body.get("node"), *body.get("recent", ()), *body.get("exclude", ())}
            assert not ids & left_out, f"{route} listed what it should leave out"
        assert client.get("/v1/categories").raise_for_status().json()["total"] >= NODES // GROUP, "a category is gone"

    def visit(self, client: httpx.Client, rng: np.random.Generator) -> None:
        """A browser, with a new token each time."""
        node, other = map(str, rng.choice(NODES, 2, replace=False))
        token = token_of(client, node)
        for route, body in (("recommendations", {"node": node}), ("similar", {"node": node}), ("trending", {})):
            full_list(client, rng, route, body, token)
        refused = client.get("/v1/recommendations", params={"node": other}, headers=token)
        assert refused.status_code == httpx.codes.FORBIDDEN, "a token got another node's list"

    def describe(self, client: httpx.Client, rng: np.random.Generator) -> None:
        id, group, hidden = (
            f"d{rng.integers(WRITTEN_NODES)}",
            f"group {rng.integers(NODES // GROUP)}",
            rng.random() < 0.3,
        )
        node = {"id": id, "label": f"Of {group}", "categories": [group], "vector": rng.random(8).tolist()}
        revision = ask(client, "PUT", "/v1/nodes", nodes=[node | {"hidden": hidden}])["revision"]
        listed = ask(client, "POST", "/v1/trending", candidates=[id], category=group, min_revision=revision)["items"]
        assert [item["label"] for item in listed] == [node["label"]] * (not hidden), "a node was not read back"

    def write(self, client: httpx.Client, rng: np.random.Generator) -> None:
        pair = f"w{rng.integers(WRITTEN_NODES)}", str(rng.integers(GROUP))
        edge, draw = {"source": pair[0], "target": pair[1]}, rng.random()
        name = str(rng.choice([*TYPES, DISMISS], p=[0.6, 0.35, 0.05]))
        late = datetime.now(UTC) - timedelta(seconds=rng.exponential(60))  # events come a little out of order
        timed = edge | ({"time": late.isoformat()} if rng.random() < 0.8 else {})
        caller = token_of(client, pair[0]) if rng.random() < 0.3 else {}
        if draw < 0.4:
            reply = ask(client, "PUT", "/v1/edges", caller, edges=[timed | {"weight": 5, "types": [name]}])
            self.written[pair] = Edge(5, {name})
        elif draw < 0.8:
            key = caller | {"Idempotency-Key": uuid.uuid4().hex}
            for _ in range(rng.integers(1, 3)):  # sometimes retried
                reply = ask(client, "POST", "/v1/edges/increment", key, edges=[timed | {"type": name}])
            before = self.written.get(pair, Edge(0, set()))
            self.written[pair] = Edge(before.weight + 1, before.types | {name})
        elif draw < 0.99:
            reply = ask(client, "POST", "/v1/edges/delete", caller, edges=[edge])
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


def ask(client: httpx.Client, method: str, path: str, headers: Headers | None = None, **body: Any) -> Any:
    return client.request(method, path, json=body, headers=headers).raise_for_status().json()


def full_list(
    client: httpx.Client, rng: np.random.Generator, route: str, body: dict[str, Any], headers: Headers | None = None
) -> set[str]:
    """The ids of a list, asked for by GET or by POST."""
    if rng.random() < 0.5:
        reply = client.get(f"/v1/{route}", params=body, headers=headers).raise_for_status().json()
    else:
        reply = ask(client, "POST", f"/v1/{route}", headers, **body)
    ids = {item["candidate"] for item in reply["items"]}
    assert len(ids) == 10, f"a short list from {route}"
    return ids


def token_of(client: httpx.Client, node: str) -> Headers:
    return bearer(ask(client, "POST", "/v1/tokens", node=node)["token"])


def bearer(credential: str) -> Headers:
    return {"Authorization": f"Bearer {credential}"}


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
    weights, types = rng.lognormal(pairs[:, 0] / NODES), rng.integers(1, 2 ** len(TYPES), len(pairs), np.uint32)
    store.import_edges(EdgeList(Kind.DIRECTED, nodes, pairs, weights, times=times, types=types, type_names=TYPES))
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
    with scratch() as deployment, deployment.store(create=True) as store:
        prepare(store)
        key = deployment.environment["LINKCAST_ADMIN_KEYS"] = secrets.token_urlsafe()
        with deployment.start(workers=workers) as (address, pid):
            load, memory = Load(address, key), []
            steps = (
                (load.read, 0.01),
                (load.browse, 0.01),
                (load.visit, 0.02),
                (load.write, 0.002),
                (load.describe, 0.02),
                (load.swap, 3),
            )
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
    flat = last <= MOST_GROWTH * middle
    print(f"{len(load.errors)} errors and {lost} lost writes, in these rounds: {dict(load.counts)}.")
    print(f"After warm-up, peak memory was {middle:.0f} MB and then {last:.0f} MB: {'flat' if flat else 'GROWING'}.")
    if load.errors or lost or not flat or len(load.counts) < len(steps):
        raise Exit(1)


if __name__ == "__main__":
    terminal.run(app)
