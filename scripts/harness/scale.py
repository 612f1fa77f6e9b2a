"""How set-up, memory and the scoring of pairs grow with a graph."""

import sqlite3
from contextlib import AsyncExitStack, closing
from functools import partial

import numpy as np

from harness.deployment import SCORE, TOP, Deployment, K, pairs_body, scratch
from harness.homes import Home
from harness.lists import top_bodies
from harness.timing import CALLS, ROUNDS, Case, Cell, against_first_column, alternate, seconds, show_table

BATCH = 300
FILE_PAIRS, FILE_NODES = (200_000, 2_000_000), (4_000, 40_000)
MEGABYTE = 2**20


async def setup(homes: list[Home]) -> None:
    """As measured when each home was made."""
    figures: dict[Cell, object] = {}
    for home in homes:
        figures["Nodes", home.name], figures["Edges", home.name] = home.graph.node_count, home.graph.edge_count
        for command, usage in home.setup.items():
            figures[f"`{command}`, s", home.name], figures[f"`{command}`, peak MB", home.name] = usage
    show_table("", figures)


async def bare_insert(homes: list[Home]) -> None:
    """The floor under an import: the same rows, already parsed and sorted, with the second index built afterwards."""
    figures = {}
    for home in homes:
        with (
            scratch() as spare,
            closing(sqlite3.connect(next(home.deployment.home.glob("*.db")))) as ours,
            closing(sqlite3.connect(spare.folder / "bare.db")) as bare,
        ):
            table, index = (sql for (sql,) in ours.execute("SELECT sql FROM sqlite_master WHERE tbl_name = 'edges'"))
            bare.execute(table)
            stored, taken = ours.execute("SELECT * FROM edges"), 0.0
            insert = f"INSERT INTO edges VALUES ({', '.join('?' * len(stored.description))})"
            while rows := stored.fetchmany(100_000):
                taken += seconds(partial(bare.executemany, insert, rows))
            taken += seconds(partial(bare.execute, index)) + seconds(bare.commit)
        figures["A bare `sqlite3` insert, s", home.name] = taken
    show_table("", figures)


async def memory(homes: list[Home]) -> None:
    """An edge's bytes are what a graph holds beyond the first, for each edge more, so that fixed costs cancel."""
    figures: dict[Cell, object] = {}
    first: dict[str, tuple[float, int]] = {}
    for home in homes:
        variants = {"": home.deployment} | ({", with no times": home.untimed()} if home.is_own else {})
        for variant, deployment in variants.items():
            async with deployment.serve() as server:
                await server.median(TOP, top_bodies(home))
                await server.time(SCORE, pairs_body(home.ids(home.draw_unlinked(BATCH))))
                held = server.megabytes("RssAnon") + _snapshot_megabytes(deployment)
                if deployment is home.deployment:
                    figures["Restart, s", home.name] = server.start_seconds
                    figures["`serve`, peak MB", home.name] = server.megabytes("VmHWM")
                    figures["Its own memory and the whole snapshot, MB", home.name] = held
            base, edges = first.setdefault(variant, (held, home.graph.edge_count))
            if more := home.graph.edge_count - edges:
                figures[f"Bytes an edge{variant}", home.name] = (held - base) * MEGABYTE / more
    show_table("", figures)


def _snapshot_megabytes(deployment: Deployment) -> float:
    """It is mapped, so a server's resident memory counts only the pages that requests have read so far."""
    return sum(512 * path.stat().st_blocks for path in (deployment.home / "snapshots").rglob("*")) / MEGABYTE


async def pairs(homes: list[Home]) -> None:
    """Scores over HTTP, each graph against the first."""
    cases = {}
    async with AsyncExitStack() as stack:
        for home in homes:
            server = await stack.enter_async_context(home.deployment.serve())
            for title, size, count in (("One pair", 1, CALLS), (f"{BATCH} pairs", BATCH, ROUNDS)):
                usual = home.draw_unlinked(size * count)
                with_hub = np.column_stack([home.draw(home.others, len(usual)), np.full(len(usual), home.hub)])
                for variant, asked in (("", usual), (" with the hub", with_hub)):
                    bodies = list(map(pairs_body, home.ids(asked).reshape(count, size, 2)))
                    cases[title + variant, home.name] = Case(partial(server.time, SCORE), bodies)
        show_table("Scores, ms", against_first_column(await alternate(cases)))


async def batch(homes: list[Home]) -> None:
    """Peak memory at two sizes of input. The models are the quickest, since it is the files that are measured."""
    figures = {}
    for home in homes:
        deployment = home.deployment
        for count in FILE_PAIRS:
            file = deployment.write("pairs.csv", home.ids(np.resize(home.draw_unlinked(10_000), (count, 2))))
            usage = deployment.run_to_file(count, "score", file, "--model", "preferential-attachment")
            figures[f"`score`, {count:,} pairs", home.name] = usage.peak_megabytes
        for count in FILE_NODES:
            file = deployment.write("asked.csv", id=home.ids(home.draw(home.sources, count)))
            usage = deployment.run_to_file(K * count, "recommend", "--for", file, "--model", "trending")
            figures[f"`recommend --for`, {count:,} nodes", home.name] = usage.peak_megabytes
    show_table("Peak MB", figures)


async def export(homes: list[Home]) -> None:
    """Of graphs with no self-loops and no dismissals, which are exported and not counted."""
    figures = {}
    for home in homes:
        usage = home.deployment.run_to_file(home.graph.edge_count, "export")
        figures["`export`, s", home.name], figures["`export`, peak MB", home.name] = usage
    show_table("", figures)
