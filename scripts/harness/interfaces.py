"""Each feature through each interface that users call, and how HTTP behaves with small requests."""

import asyncio
import time
from contextlib import AsyncExitStack
from functools import partial

import numpy as np

import linkcast
from harness.deployment import SCORE, Server, pairs_body, scratch
from harness.timing import Case, against_first_column, alternate, seconds, show, show_table
from harness.workloads import BARELY, Workload, shop_categories, times_of
from linkcast.graph.changes import SetEdge
from linkcast.graph.overlay import apply

FILE_PAIRS, CALLS, CLIENTS, ROUNDS, BATCHES = 100_000, 200, 32, 21, 33


async def features(workloads: list[Workload]) -> None:
    """With the default models and made-up weights. A command's time includes starting it."""
    columns = [await _features(workload) for workload in workloads]
    show("Task", *(workload.name for workload in workloads), header=True)
    for task in sorted(columns[0], key=lambda task: task.split(",")[0]):
        show(task, *(column[task] for column in columns))


async def _features(workload: Workload) -> dict[str, float]:
    rng, asked, times = np.random.default_rng(0), workload.asked[:1000], {}
    ids = asked.T.astype(str).tolist()
    with scratch() as deployment:
        edges = deployment.write("edges.csv", workload.edges, weight=rng.lognormal(size=len(workload.edges)).round(2))
        times["Import, command, s"] = deployment.run("import", edges, "--kind", "undirected").seconds
        times["Train, command, s"] = deployment.run("train", "--activate").seconds
        pairs = deployment.write("pairs.csv", np.resize(workload.asked, (FILE_PAIRS, 2)))
        for task, model in (("Scores", "mlink"), ("Weights", "model-s")):
            usage = deployment.run_to_file(FILE_PAIRS, "score", pairs, "--model", model)
            times[f"{task}, command, s for {FILE_PAIRS:,}"] = usage.seconds
        async with deployment.serve(cores=2) as server:
            times["Start-up, HTTP, s"] = server.start_seconds
            for task, path in (("Scores", SCORE), ("Weights", "/v1/links/weight")):
                times[f"{task}, HTTP, µs a pair"] = (
                    await server.median(path, [pairs_body(asked)] * 5) * 1e6 / len(asked)
                )
            writes = [pairs_body(pair[None], "edges") for pair in asked[:CALLS]]
            times["Write one edge, HTTP, ms"] = 1000 * await server.median("/v1/edges", writes, "PUT")

        graph = linkcast.from_file(edges, "undirected")
        times["Import, library, s"] = seconds(partial(linkcast.from_file, edges, "undirected"))
    start = time.perf_counter()
    predictor = linkcast.Predictor(graph, *(linkcast.train(graph, name) for name in ("mlink", "next", "model-s")))
    times["Train, library, s"] = time.perf_counter() - start
    for task, call in (("Scores", predictor.score), ("Weights", predictor.weigh)):
        times[f"{task}, library, µs a pair"] = (
            np.median([seconds(partial(call, *ids)) for _ in range(5)]) * 1e6 / len(asked)
        )
    changes = [[SetEdge(*pair)] for pair in zip(*ids, strict=True)]
    times["Write one edge, library, ms"] = 1000 * np.median([seconds(partial(apply, graph, c)) for c in changes])
    return times


async def inputs(workloads: list[Workload]) -> None:
    """The same pairs over HTTP, on a bare graph and with made-up times, weights and categories."""
    cases = {}
    async with AsyncExitStack() as stack:
        for workload in workloads:
            rng, edges, nodes = np.random.default_rng(0), workload.edges, np.unique(workload.edges)
            bare, rich = stack.enter_context(scratch()), stack.enter_context(scratch())
            bare.run("import", bare.write("edges.csv", edges), "--kind", "undirected")
            weights, times = rng.lognormal(size=len(edges)).round(2), rng.permutation(times_of(len(edges)))
            details = rich.write("nodes.csv", id=nodes, categories=shop_categories(len(nodes), rng))
            file = rich.write("edges.csv", edges, weight=weights, time=times)
            rich.run("import", file, "--kind", "undirected", "--nodes", details)
            bodies = [pairs_body(rng.choice(workload.asked, 1000)) for _ in range(BATCHES)]
            for title, deployment in (("Bare", bare), ("With times, weights and categories", rich)):
                deployment.run("train", "--model=mlink", *BARELY)
                server = await stack.enter_async_context(deployment.serve())
                cases[workload.name, title] = Case(partial(server.time, SCORE), bodies)
        show_table("1,000 pairs, ms", against_first_column(await alternate(cases)))


async def latency(workloads: list[Workload]) -> None:
    """The server has one core, and the client the other; a second server has both, for one large request at a time."""
    titles = "Probe, ms", "One pair, ms", f"{CLIENTS} clients against one", "200 pairs, ms", "Two cores"
    show("Graph", *titles, header=True)
    for workload in workloads:
        with scratch() as deployment:
            deployment.run("import", deployment.write("edges.csv", workload.edges), "--kind", "undirected")
            deployment.run("train", "--model=mlink", *BARELY)
            async with deployment.serve() as narrow, deployment.serve(cores=2) as wide:
                # Short rounds, so that a machine whose speed drifts moves both sides of each ratio alike.
                rounds = [await _round(narrow, wide, workload.asked, seed) for seed in range(ROUNDS)]
        probe, pair, slowdown, crowd, batch, cores = np.median(rounds, 0).tolist()
        show(workload.name, probe, f"{pair:.2f} ({slowdown:.1f}x)", f"{crowd:.1f}x", batch, f"{cores:.2f}x")


async def _round(narrow: Server, wide: Server, asked: np.ndarray, seed: int) -> tuple[float, ...]:
    asked = np.random.default_rng(seed).choice(asked, 10_000)
    lone, large = [pairs_body(pair[None]) for pair in asked[:1000]], pairs_body(asked)
    probe, pair = await narrow.median("/health/live", [None] * CALLS, "GET"), await narrow.median(SCORE, lone[:CALLS])
    crowd = await _rate(narrow, lone, CLIENTS) / await _rate(narrow, lone[:CALLS], 1)
    batch = await narrow.median(SCORE, list(map(pairs_body, asked[:2000].reshape(-1, 200, 2))))
    cores = await narrow.time(SCORE, large) / await wide.time(SCORE, large)
    return 1000 * probe, 1000 * pair, pair / probe, crowd, 1000 * batch, cores


async def _rate(server: Server, bodies: list[dict], clients: int) -> float:
    start = time.perf_counter()
    await asyncio.gather(*(server.median(SCORE, bodies[client::clients]) for client in range(clients)))
    return len(bodies) / (time.perf_counter() - start)
