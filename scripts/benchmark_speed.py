"""Time linkcast, and print Markdown tables. It needs Linux, two cores, and `pip install -e '.[benchmark]'`."""

import asyncio
import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from threadpoolctl import threadpool_limits
from typer import Argument

from harness import interfaces, peers, scale
from harness.workloads import Workload
from linkcast import terminal


class Table(StrEnum):
    SEAL = "seal"
    TRAINING = "training"
    HEURISTICS = "heuristics"
    TOP_K = "top-k"
    FEATURES = "features"
    LATENCY = "latency"


PEERS = {
    Table.SEAL: peers.seal,
    Table.TRAINING: peers.training,
    Table.HEURISTICS: peers.heuristics,
    Table.TOP_K: peers.top_k,
}
OWN = {Table.FEATURES: interfaces.features, Table.LATENCY: interfaces.latency}

app = terminal.make_app(help=__doc__)


@app.command()
def graphs(table: Table, folder: Path, names: Annotated[list[str], Argument(help="Without extensions.")]) -> None:
    """One table, on undirected edge lists from a folder."""
    if table in PEERS:
        os.environ["LINKCAST_THREADS"] = "1"
    workloads = [Workload.read(folder, name) for name in names]
    with threadpool_limits(1):
        asyncio.run((PEERS | OWN)[table](workloads))


@app.command()
def growth(edges: list[int]) -> None:
    """Import, restart, latency, memory and writes, on made-up graphs of about these many edges."""
    asyncio.run(scale.growth(edges))


@app.command()
def live(edges: int) -> None:
    """Recommendations under a stream of writes, on a made-up bipartite graph of about this many edges."""
    asyncio.run(scale.live(edges))


if __name__ == "__main__":
    terminal.run(app)
