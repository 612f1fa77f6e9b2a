"""`linkcast demo`"""

import json
import multiprocessing
import signal
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Option

from linkcast.errors import InputError
from linkcast.learning.catalog import DEFAULT_MODELS
from linkcast.terminal import progress_bar, say
from linkcast.terms import Kind, Task
from linkcast_service.cli.models import report_added

if TYPE_CHECKING:
    from linkcast.learning.model import Run
    from linkcast_service.settings import Settings
    from linkcast_service.store import Version

DATA = Path(__file__).parents[1] / "demo_data"
_HOST = "127.0.0.1"
_HOME = "A home for this demo alone. By default ./linkcast-demo, or ./linkcast-demo-films."


class Name(StrEnum):
    FLIGHTS = "flights"
    FILMS = "films"


class Demo(NamedTuple):
    mark: str  # an empty file, which tells this demo's home from the other's and from a user's
    kind: Kind
    edges: Path
    nodes: Path
    contents: str
    settings: dict[str, dict[str, int]]  # by model
    questions: dict[str, str]  # each with the arguments of the curl that answers it


def _get(route: str) -> str:
    return f"'ADDRESS/v1/{route}'"


def _post(route: str, source: str, target: str) -> str:
    body = json.dumps({"pairs": [{"source": source, "target": target}]})
    return f"ADDRESS/v1/{route} -H 'Content-Type: application/json' -d '{body}'"


DEMOS = {
    Name.FLIGHTS: Demo(
        mark="demo",
        kind=Kind.DIRECTED,
        edges=DATA / "routes.csv",
        nodes=DATA / "airports.csv",
        contents="routes between US airports",
        settings={},
        questions={
            "Where should San Francisco fly next?": _get("recommendations?node=SFO&k=5"),
            "Is a route from there to New Orleans likely?": _post("links/score", "SFO", "MSY"),
            "With how many flights a year?": _post("links/weight", "SFO", "MSY"),
        },
    ),
    Name.FILMS: Demo(
        mark="demo-films",
        kind=Kind.BIPARTITE,
        edges=DATA / "films" / "ratings.csv.gz",
        nodes=DATA / "films" / "films.csv.gz",
        contents="ratings of films from MovieTweetings",
        settings={"mlink": {"steps": 300}},  # it only scores pairs, and in full it takes longer than all the rest
        questions={
            "What will user 53 watch next?": _get("recommendations?node=53&k=5"),
            "What would they rate highest?": _get("recommendations?node=53&rank_by=weight&k=5"),
            "What is like Toy Story?": _get("similar?node=tt0114709&side=target&k=5"),
            "Which comedies are trending?": _get("trending?category=comedy&k=5"),
        },
    ),
}


def demo(
    graph: Annotated[Name, Option(help="US flight routes, or ratings of films.")] = Name.FLIGHTS,
    port: Annotated[int, Option(min=1, max=65535)] = 8000,
    home: Annotated[Path | None, Option(metavar="FOLDER", help=_HOME)] = None,
) -> None:
    """Import a public graph, train on it, and serve."""
    from linkcast.files.reader import read_edges
    from linkcast_service.server import check_address, run_server
    from linkcast_service.settings import Settings
    from linkcast_service.store import Store

    chosen = DEMOS[graph]
    home = (home or Path(f"linkcast-{chosen.mark}")).expanduser()
    if home.exists() and any(home.iterdir()) and not (home / chosen.mark).exists():
        raise InputError(f"{home} is in use, and not by the demo of {graph}. Name a new folder with --home.")
    check_address(_HOST, port)
    home.mkdir(parents=True, exist_ok=True)
    (home / chosen.mark).touch()
    # The defaults, and not the environment, which may name a real database and its keys.
    settings = Settings.model_construct(home=home, log_level="warning")
    with Store(settings, create=True) as store:
        if store.kind() is None:
            edges, summary = read_edges(chosen.edges, chosen.kind, nodes=chosen.nodes)
            store.import_edges(edges)
            say(f"Imported {summary.edges:,} {chosen.contents} into {home}.")
        untrained = [name for name in DEFAULT_MODELS.values() if name not in store.registry.active()]
    if untrained:
        _train_side_by_side(settings, chosen, untrained)
    run_server(settings, host=_HOST, port=port, on_ready=lambda: _invite(chosen, f"http://{_HOST}:{port}"))


def _train_side_by_side(settings: "Settings", chosen: Demo, names: list[str]) -> None:
    """Much of a first run is compiling kernels, which one process does on one core."""
    from linkcast.learning.model import Run

    here = [name for name in names if name == DEFAULT_MODELS[Task.RECOMMEND]]  # about as slow as the others together
    aside = [name for name in names if name not in here]
    say(f"Training {', '.join(names)}.")
    # Ctrl-C is left to this process, which ends the other on leaving the block.
    with multiprocessing.get_context("spawn").Pool(1, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        others = pool.apply_async(_train, (settings, chosen, aside, Run()))
        with progress_bar() as progress:
            versions = _train(settings, chosen, here, Run(progress=progress))
        for version in versions + others.get():
            report_added(version, activate=True)


def _train(settings: "Settings", chosen: Demo, names: list[str], run: "Run") -> list["Version"]:
    from linkcast_service import trainer
    from linkcast_service.store import Store

    with Store(settings) as store:
        return [made for name in names for made in trainer.train(store, [name], chosen.settings.get(name, {}), run)]


def _invite(chosen: Demo, address: str) -> None:
    lines = [f"\nlinkcast is ready at {address}. Open that for the console, or /docs for the API. Ctrl-C stops it.\n"]
    for question, arguments in chosen.questions.items():
        lines += [question, f"  curl {arguments.replace('ADDRESS', address)}"]
    say("\n".join(lines) + "\n")
