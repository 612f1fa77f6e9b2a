"""Time linkcast, and print Markdown tables.

It needs Linux, two cores, GNU time, and `pip install -e '.[benchmark]'`.
A request that is not answered in full stops it.
"""

import asyncio
import os
import tempfile
from collections.abc import Callable, Coroutine, Mapping
from pathlib import Path
from typing import Annotated, Any

from threadpoolctl import threadpool_limits
from typer import Argument, Option

from harness import interfaces, lists, peers, scale, writes
from harness.homes import Home
from harness.workloads import Workload
from linkcast import terminal
from linkcast.errors import InputError

Table = Callable[[Any], Coroutine[Any, Any, None]]

PEERS: dict[str, Table] = {"seal": peers.seal, "training": peers.training, "heuristics": peers.heuristics}
ON_PAIRS = PEERS | {"features": interfaces.features, "inputs": interfaces.inputs, "latency": interfaces.latency}
ON_HOMES: dict[str, Table] = {
    "setup": scale.setup,
    "top": lists.top,
    "lists": lists.lists,
    "als": lists.beside_als,
    "commands": lists.commands,
    "every-node": lists.every_node,
    "pairs": scale.pairs,
    "writes": writes.writes,
    "small-import": writes.small_import,
    "live": writes.live,
    "memory": scale.memory,
    "batch": scale.batch,
    "export": scale.export,
    "bare-insert": scale.bare_insert,
}
_GRAPHS = "Each is a number of edges to make up, KIND:FILE[:NODES], or a trained home. Ratios are to the first."
_KEEP = "Keep the homes here, and reuse those of earlier runs. They are told apart by a graph's name and its training."

app = terminal.make_app(help=__doc__)


@app.command()
def graphs(
    table: Annotated[str, Argument(help=", ".join(ON_PAIRS))],
    folder: Path,
    names: Annotated[list[str], Argument(help="Without extensions.")],
) -> None:
    """One table about pairs, on undirected edge lists from a folder."""
    measure = _choose(table, ON_PAIRS)
    if table in PEERS:
        os.environ["LINKCAST_THREADS"] = "1"
    _run(measure, [Workload.read(folder, name) for name in names])


@app.command()
def homes(
    tables: Annotated[str, Argument(help=f"Separated by commas: {', '.join(ON_HOMES)}")],
    graphs: Annotated[list[str], Argument(help=_GRAPHS)],
    keep: Annotated[Path | None, Option(metavar="FOLDER", help=_KEEP)] = None,
    models: terminal.Models = None,
    settings: terminal.Settings = None,
    beside: Annotated[Path | None, Option(metavar="FILE", help="Another linkcast command, for every-node.")] = None,
) -> None:
    """Tables about lists, writes and memory, on graphs that are imported and trained once."""
    chosen = [_choose(table, ON_HOMES) for table in tables.split(",")]
    training = [f"--model={name}" for name in models or ()] + [f"--set={setting}" for setting in settings or ()]
    with tempfile.TemporaryDirectory(prefix="linkcast-") as spare:
        prepared = [Home(given, keep or Path(spare), training, beside and beside.absolute()) for given in graphs]
        if len({home.name for home in prepared}) < len(prepared):
            raise InputError("Two of the graphs have the same name.")
        for measure in chosen:
            _run(measure, prepared)


def _choose(name: str, tables: Mapping[str, Table]) -> Table:
    if name not in tables:
        raise InputError(f"There is no table {name!r}. Choose from {', '.join(tables)}.")
    return tables[name]


def _run(measure: Table, graphs: list[Any]) -> None:
    with threadpool_limits(1):
        asyncio.run(measure(graphs))


if __name__ == "__main__":
    terminal.run(app)
