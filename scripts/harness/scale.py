"""Large graphs, beside small ones and beside themselves at rest."""

import asyncio
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from harness.deployment import Deployment, Server, pairs_body, scratch, show
from harness.interfaces import SCORE, TOP
from harness.workloads import shopping_edges, social_edges
from linkcast_service import cli

HUB_DEGREE, CALLS = 100_000, 300
WRITES_A_SECOND, LIVE_SECONDS = 200, 45


async def growth(edge_counts: list[int]) -> None:
    """The demo graph, then made-up undirected graphs whose node 0 is linked with 100,000 others."""
    with scratch() as deployment:
        routes = Path(cli.__file__).parents[1] / "demo_data" / "routes.csv"
        ends = np.loadtxt(routes, str, delimiter=",", skiprows=1, usecols=(0, 1))
        columns = {"Demo": await _measure(deployment, routes, "directed", ends)}
    for count in edge_counts:
        edges = social_edges(count, np.random.default_rng(0))
        spokes = np.arange(1, min(HUB_DEGREE + 1, edges.max()))
        edges = np.concatenate([edges[edges[:, 0] != 0], np.column_stack([0 * spokes, spokes])])
        with scratch() as deployment:
            figures = await _measure(deployment, deployment.write("edges.csv", edges), "undirected", edges)
            columns[f"{len(edges):,} edges"] = figures | {"Bare `sqlite3` insert, s": _bare_insert(deployment, edges)}
    show("", *columns, header=True)
    for task in list(columns.values())[-1]:
        show(task, *(column.get(task, "") for column in columns.values()))


async def _measure(deployment: Deployment, path: Path, kind: str, edges: np.ndarray) -> dict[str, float]:
    rng = np.random.default_rng(0)
    pairs = np.column_stack([rng.choice(edges[:, 0], CALLS), rng.choice(edges[:, 1], CALLS)])
    figures = {"Import, s": deployment.run("import", path, "--kind", kind), "Train, s": deployment.run("train")}
    async with deployment.serve() as server:
        figures["Restart, s"] = server.start_seconds
        hub_pairs = np.column_stack([np.full(CALLS, edges[-1, 0]), pairs[:, 1]])
        for name, asked in (("", pairs), (" with the hub", hub_pairs)):
            figures[f"One pair{name}, ms"] = 1000 * await server.median(SCORE, [pairs_body(p[None]) for p in asked])
            # The hub is at each end in turn, so that no walk from it is shared.
            asked = np.where(np.arange(CALLS)[:, None] % 2, asked, asked[:, ::-1])
            figures[f"{CALLS} pairs{name}, ms"] = 1000 * await server.median(SCORE, [pairs_body(asked)] * 5)
        figures["Top 10, ms"] = 1000 * await server.median(TOP, [{"node": str(node)} for node in pairs[:, 1]])
        figures["Server memory, MB"] = server.megabytes()
        writes = [pairs_body(pair[None], "edges") for pair in pairs]
        figures["Write one edge, ms"] = 1000 * await server.median("/v1/edges", writes, "PUT")
    return figures


def _bare_insert(deployment: Deployment, edges: np.ndarray) -> float:
    """At its best: rows already parsed and sorted, and the second index built afterwards."""
    rows = edges[np.lexsort(edges.T[::-1])].tolist()
    with closing(sqlite3.connect(next(deployment.home.glob("*.db")))) as ours:
        table, index = (sql for (sql,) in ours.execute("SELECT sql FROM sqlite_master WHERE tbl_name = 'edges'"))
    start = time.perf_counter()
    with closing(sqlite3.connect(deployment.folder / "bare.db")) as bare, bare:
        bare.execute(table)
        bare.executemany("INSERT INTO edges VALUES (?, ?, NULL, NULL, 1, 1)", rows)
        bare.execute(index)
    return time.perf_counter() - start


async def live(edge_count: int) -> None:
    """Top 10 on a bipartite graph, at rest and while it takes writes, folds its overlay and swaps its model."""
    rng = np.random.default_rng(0)
    edges = shopping_edges(edge_count, rng)
    with scratch() as deployment:
        deployment.run("import", deployment.write("edges.csv", edges), "--kind", "bipartite")
        for _ in range(2):
            deployment.run("train", "--set", "steps=20")
        async with deployment.serve(cores=2) as server:
            show("", "Top 10 p50, ms", "p99, ms", "Writes a second", "Peak memory, MB", header=True)
            idle = await _top_times(server, edges, LIVE_SECONDS / 3)
            show("At rest", *idle, 0, server.megabytes("VmHWM"))
            cached = set(deployment.home.rglob("graph.json"))
            busy, rate, _ = await asyncio.gather(
                _top_times(server, edges, LIVE_SECONDS), _write(server, edges), _swap(server)
            )
            show("With writes", *busy, rate, server.megabytes("VmHWM"))
            if set(deployment.home.rglob("graph.json")) == cached:
                raise RuntimeError("The run was too short to fold the overlay.")


async def _top_times(server: Server, edges: np.ndarray, seconds: float) -> list[float]:
    rng, end, times = np.random.default_rng(), time.perf_counter() + seconds, []
    while time.perf_counter() < end:
        times.append(await server.time(TOP, {"node": str(edges[rng.integers(len(edges)), 0])}))
    return np.percentile(1000 * np.array(times), [50, 99]).tolist()


async def _write(server: Server, edges: np.ndarray) -> float:
    """At a fixed rate, whether or not earlier writes have been answered."""
    rng, start, count = np.random.default_rng(1), time.perf_counter(), WRITES_A_SECOND * LIVE_SECONDS
    async with asyncio.TaskGroup() as writes:
        for at, pair in enumerate(np.column_stack([rng.choice(edges[:, end], count) for end in (0, 1)])):
            await asyncio.sleep(start + at / WRITES_A_SECOND - time.perf_counter())
            writes.create_task(server.time("/v1/edges", pairs_body(pair[None], "edges"), "PUT"))
    return count / (time.perf_counter() - start)


async def _swap(server: Server) -> None:
    await asyncio.sleep(LIVE_SECONDS / 2)
    await server.time("/v1/models/mlink/activate", {"version": 1})
