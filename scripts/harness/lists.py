"""Every list, through the library, HTTP and the command line."""

import pickle
import sys
import time
from collections.abc import Awaitable, Callable, Iterator, Sized
from contextlib import AsyncExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from harness.deployment import TOP, Deployment, K, connect, scratch
from harness.homes import Home, predictor_of
from harness.timing import CALLS, Case, Cell, against_first_column, alternate, show_table, with_ratio
from linkcast.files.convert import to_scipy
from linkcast.graph.categories import count_categories
from linkcast.lists.query import Query
from linkcast.predictor import Predictor
from linkcast.terms import Side
from linkcast_service.store import edits

SIMILAR, TRENDING = "/v1/similar", "/v1/trending"
DEFAULT, HIDDEN = "Top ten", "Nearly all hidden"
LIBRARY, HTTP = "in process", "over HTTP"
BASKET, EXCLUDED, COLD_STARTS = 20, 10_000, 3
FEWEST_LEFT = 50  # by a filter, so that a list can be full whatever its node already links to
VISIBLE_SHARE = 0.01

Body = dict[str, Any]
Interfaces = dict[str, Callable[[str, Body], Awaitable[float]]]  # each times a route's answer to a body


async def top(homes: list[Home]) -> None:
    """The default list alone, each graph against the first."""
    cases = {}
    async with AsyncExitStack() as stack:
        for home in homes:
            for through, ask in (await _interfaces(home.deployment, stack)).items():
                cases[f"Top ten {through}", home.name] = Case(partial(ask, TOP), top_bodies(home))
        show_table("ms", against_first_column(await alternate(cases)))


async def lists(homes: list[Home]) -> None:
    """Each list against the default one of its column."""
    cases: dict[Cell, Case] = {}
    async with AsyncExitStack() as stack:
        for home in homes:
            hidden = stack.enter_context(_mostly_hidden(home))
            usual, hiding = await _interfaces(home.deployment, stack), await _interfaces(hidden, stack)
            for through in usual:
                for title, (path, bodies) in _requests(home).items():
                    ask = (hiding if title == HIDDEN else usual)[through]
                    cases[title, f"{home.name}, {through}"] = Case(partial(ask, path), bodies)
        times = await alternate(cases)
    figures = {
        (row, column): taken if row == DEFAULT else with_ratio(taken, times[DEFAULT, column])
        for (row, column), taken in times.items()
    }
    show_table("List, ms", figures)


async def beside_als(homes: list[Home]) -> None:
    """Both sides are asked about the same nodes, on one core."""
    figures: dict[Cell, object] = {}
    for home in homes:
        cases = {}
        async with AsyncExitStack() as stack:
            ours, theirs = await _interfaces(home.deployment, stack), await _als_interfaces(home, stack)
            for through in ours:
                bodies = top_bodies(home)
                cases[through, "linkcast"] = Case(partial(ours[through], TOP), bodies)
                cases[through, "ALS"] = Case(partial(theirs[through], TOP), bodies)
            times = await alternate(cases)
        figures[home.name, "Items"] = len(home.targets)
        for through in ours:
            figures |= {(home.name, f"{side}, {through}"): times[through, side] for side in ("linkcast", "ALS")}
            figures[home.name, f"Speed, {through}"] = f"{times[through, 'ALS'] / times[through, 'linkcast']:.2f}x"
    show_table("Top ten, ms", figures)


async def _als_interfaces(home: Home, stack: AsyncExitStack) -> Interfaces:
    from harness.als import Als

    stack.enter_context(threadpool_limits(1))  # again, for the pools that implicit has just loaded
    als = Als(*to_scipy(home.graph))
    deployment = stack.enter_context(scratch())
    deployment.environment["PYTHONPATH"] = str(Path(__file__).parents[1])
    fitted = deployment.folder / "als.pickle"
    fitted.write_bytes(pickle.dumps(als))
    starting = deployment.listen([sys.executable, "-m", "harness.als", fitted], 1, b"Uvicorn running")
    server = await stack.enter_async_context(connect(starting))

    async def in_process(_: str, body: Body) -> float:
        return _time_list(partial(als.recommend, body["node"]), body)

    return {LIBRARY: in_process, HTTP: server.time}


async def _interfaces(deployment: Deployment, stack: AsyncExitStack) -> Interfaces:
    server = await stack.enter_async_context(deployment.serve())
    return {LIBRARY: partial(_in_process, predictor_of(deployment)), HTTP: server.time}


def top_bodies(home: Home, **fields: Any) -> list[Body]:
    return [{"node": node, **fields} for node in home.ids(home.draw(home.sources, CALLS))]


def _requests(home: Home) -> dict[str, tuple[str, list[Body]]]:
    """Each has nodes of its own, so that none finds its rows in the processor's cache because of another."""
    drawn = home.ids(home.draw_linked(CALLS * 5 * BASKET).reshape(CALLS, -1))
    baskets = [list(dict.fromkeys(ids))[:BASKET] for ids in drawn]
    excluded = home.ids(home.draw(home.targets, min(EXCLUDED, len(home.targets) // 2))).tolist()
    excluded += [f"unknown {at}" for at in range(len(excluded), EXCLUDED)]
    requests: dict[str, tuple[str, list[Body]]] = {
        DEFAULT: (TOP, top_bodies(home)),
        "Similar": (SIMILAR, [{"node": node, "side": home.side} for node in home.ids(home.draw_linked(CALLS))]),
        "Trending": (TRENDING, [{}] * CALLS),
        f"A basket of {BASKET}": (TOP, [{"recent": basket} for basket in baskets]),
        HIDDEN: (TOP, top_bodies(home)),
        "An unknown node": (TOP, [{"node": f"unknown {at}"} for at in range(CALLS)]),
        f"`exclude` of {EXCLUDED:,}": (TOP, top_bodies(home, exclude=excluded)),
    }
    counted = count_categories(home.graph, home.side).to_pylist()
    if names := [category["name"] for category in counted if category["nodes"] >= FEWEST_LEFT]:
        requests["A rare category"] = TOP, top_bodies(home, category=names[-1])
    return requests


@contextmanager
def _mostly_hidden(home: Home) -> Iterator[Deployment]:
    visible = max(FEWEST_LEFT, int(VISIBLE_SHARE * len(home.targets)))
    ids = home.ids(home.rng.permutation(home.targets)[visible:])
    with home.deployment.copy() as copy:
        with copy.store() as store:
            store.write(edits.set_nodes, [edits.NodePatch(id=id, side=home.side, hidden=True) for id in ids])
            store.snapshot()  # caches it, so that no server folds it while it is timed
        yield copy


async def _in_process(predictor: Predictor, path: str, body: Body) -> float:
    """The library's call for the same request."""
    fields = dict(body)
    node = fields.pop("node", None)
    calls: dict[str, Callable[[Query], Sized]] = {
        TOP: partial(predictor.recommend, node),
        SIMILAR: partial(predictor.similar, node),
        TRENDING: predictor.trending,
    }
    return _time_list(lambda: calls[path](Query(**fields)), body)


def _time_list(make: Callable[[], Sized], body: Body) -> float:
    start = time.perf_counter()
    items = make()
    taken = time.perf_counter() - start
    if len(items) != K:
        raise RuntimeError(f"{str(body)[:200]} got {len(items)} items, not {K}.")
    return taken


async def commands(homes: list[Home]) -> None:
    """One list from a cold start."""
    figures = {}
    for home in homes:
        (source,), (target,) = home.ids(home.draw(home.sources, 1)), home.ids(home.draw_linked(1))
        for arguments in (
            ["recommend", "--node", source],
            ["similar", "--node", target, "--side", home.side],
            ["trending"],
        ):
            runs = [home.deployment.run_to_file(K, *arguments).seconds for _ in range(COLD_STARTS)]
            figures[f"`{arguments[0]}`", home.name] = float(np.median(runs))
    show_table("One list by command, s", figures)


async def every_node(homes: list[Home]) -> None:
    """A command's time includes starting it and writing its file."""
    figures: dict[Cell, object] = {}
    for home in homes:
        count = figures["Nodes", home.name] = int(home.graph.is_on(Side.SOURCE).sum())
        rate = figures["`linkcast recommend`", home.name] = _lists_a_second(home.deployment, count)
        if home.beside:
            other = home.of_command(home.beside)
            other.run_to_file(K, "recommend", "--node", home.ids(home.sources[:1])[0])  # compiles its kernels
            theirs = figures[f"`{home.beside} recommend`", home.name] = _lists_a_second(other, count)
            figures["Ratio", home.name] = f"{rate / theirs:.1f}x"
    show_table("Lists a second", figures)


def _lists_a_second(deployment: Deployment, count: int) -> float:
    return count / deployment.run_to_file(K * count, "recommend").seconds
