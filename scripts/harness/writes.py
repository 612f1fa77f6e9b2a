"""What writes cost as a graph grows, and what they do to lists. Each table writes to a copy of the home."""

import asyncio
import time
from contextlib import AsyncExitStack
from functools import partial
from urllib.parse import urlencode

import numpy as np

from harness.deployment import TOP, Deployment, Server, pairs_body
from harness.homes import Home, predictor_of
from harness.timing import CALLS, Case, Cell, against_first_column, alternate, seconds, show, show_table
from linkcast.graph.changes import Change, DeleteNode, SetEdge
from linkcast.graph.overlay import apply
from linkcast.graph.snapshot import Graph
from linkcast.terms import Side

IMPORTED_ROWS = (1, 10_000)
WRITES_A_SECOND, LIVE_SECONDS = 200, 45


class InMemory:
    """A graph that takes one change after another."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    async def time(self, change: Change) -> float:
        before = self.graph.edge_count
        taken = seconds(lambda: setattr(self, "graph", apply(self.graph, [change])))
        if self.graph.edge_count == before:
            raise RuntimeError(f"{change} changed no link.")
        return taken


async def writes(homes: list[Home]) -> None:
    """Each graph against the first. The library's writes stay in memory, and those over HTTP reach SQLite."""
    cases: dict[Cell, Case] = {}
    async with AsyncExitStack() as stack:
        for home in homes:
            copy = stack.enter_context(home.deployment.copy())
            graph, server = InMemory(predictor_of(copy).graph), await stack.enter_async_context(copy.serve())
            usual, to_hub, deleted = _changes(home)
            for title, pairs in (("One edge", usual), ("One edge to the hub", to_hub)):
                put = partial(server.time, "/v1/edges", method="PUT", edges_added=1)
                cases[f"{title}, in process", home.name] = Case(graph.time, [SetEdge(*pair) for pair in pairs])
                cases[f"{title}, over HTTP", home.name] = Case(put, [pairs_body(pair[None], "edges") for pair in pairs])
            title, delete = (
                "A small node deleted beside the hub",
                partial(server.time, method="DELETE", nodes_removed=1),
            )
            paths = [f"/v1/node?{urlencode({'id': id, 'side': Side.SOURCE})}" for id in deleted]
            cases[f"{title}, in process", home.name] = Case(graph.time, list(map(DeleteNode, deleted)))
            cases[f"{title}, over HTTP", home.name] = Case(delete, paths)
        times = await alternate(cases)
    degrees = {("The hub's links", home.name): len(home.graph.neighbors(home.hub)) for home in homes}
    show_table("Writes, ms", {**degrees, **against_first_column(times)})


def _changes(home: Home) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """New pairs, new pairs with the hub, and nodes to delete: from the smaller half of its neighbors, of any age."""
    graph = home.graph
    neighbors = graph.neighbors(home.hub)
    small = home.rng.permutation(neighbors[graph.degrees(neighbors) <= np.median(graph.degrees(neighbors))])[:CALLS]
    strangers = home.rng.permutation(np.setdiff1d(home.others, neighbors))[:CALLS]
    usual = home.draw_unlinked(CALLS)
    usual = usual[~np.isin(usual, [home.hub, *small]).any(1)]
    return home.ids(usual), home.ids(np.column_stack([strangers, np.full_like(strangers, home.hub)])), home.ids(small)


async def small_import(homes: list[Home]) -> None:
    """New links between stored nodes, by command. The import of one row shows what starting it costs."""
    figures = {}
    for home in homes:
        pairs = home.ids(home.draw_unlinked(sum(IMPORTED_ROWS)))
        with home.deployment.copy() as copy:
            for rows in np.split(pairs, np.cumsum(IMPORTED_ROWS)[:-1]):
                usage = copy.run("import", copy.write("new.csv", rows, time=np.full(len(rows), int(time.time()))))
                figures[f"{len(rows):,}, s", home.name], figures[f"{len(rows):,}, peak MB", home.name] = usage
            if predictor_of(copy).graph.edge_count != home.graph.edge_count + len(pairs):
                raise RuntimeError(f"Not every row was added to {home.name}.")
    show_table("Rows imported", against_first_column(figures))


async def live(homes: list[Home]) -> None:
    """The top ten at rest, and while the server takes writes, folds its overlay and swaps its model."""
    show("Top ten", "p50, ms", "p99, ms", "Writes a second", "Peak memory, MB", header=True)
    for home in homes:
        nodes = home.ids(home.draw(home.sources, 100_000))
        pairs = home.ids(home.draw_unlinked(WRITES_A_SECOND * LIVE_SECONDS))
        with home.deployment.copy() as copy:
            with copy.store() as store:
                earlier = store.registry.add(store.registry.checkpoint("next")[0]).version - 1
            async with copy.serve(cores=2) as server:
                idle = await _top_times(server, nodes, LIVE_SECONDS / 3)
                show(f"{home.name}, at rest", *idle, 0, server.megabytes("VmHWM"))
                cached = _snapshots(copy)
                busy, rate, _ = await asyncio.gather(
                    _top_times(server, nodes, LIVE_SECONDS), _write(server, pairs), _swap(server, earlier)
                )
                if _snapshots(copy) == cached:
                    raise RuntimeError("The run was too short to fold the overlay.")
                show(f"{home.name}, with writes", *busy, rate, server.megabytes("VmHWM"))


def _snapshots(deployment: Deployment) -> set[str]:
    return {folder.name for folder in deployment.home.glob("snapshots/layout*")}


async def _top_times(server: Server, nodes: np.ndarray, duration: float) -> list[float]:
    rng, end, times = np.random.default_rng(), time.perf_counter() + duration, []
    while time.perf_counter() < end:
        times.append(await server.time(TOP, {"node": rng.choice(nodes)}))
    return np.percentile(1000 * np.array(times), [50, 99]).tolist()


async def _write(server: Server, pairs: np.ndarray) -> float:
    """At a fixed rate, whether or not earlier writes have been answered."""
    start = time.perf_counter()
    async with asyncio.TaskGroup() as sent:
        for at, pair in enumerate(pairs):
            await asyncio.sleep(start + at / WRITES_A_SECOND - time.perf_counter())
            sent.create_task(server.time("/v1/edges", pairs_body(pair[None], "edges"), "PUT", edges_added=1))
    return len(pairs) / (time.perf_counter() - start)


async def _swap(server: Server, version: int) -> None:
    await asyncio.sleep(LIVE_SECONDS / 2)
    await server.time("/v1/models/next/activate", {"version": version})
