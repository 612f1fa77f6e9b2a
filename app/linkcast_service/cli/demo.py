"""`linkcast demo`"""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from linkcast.errors import InputError
from linkcast.learning.catalog import DEFAULT_MODELS
from linkcast.terminal import progress_bar, say
from linkcast.terms import Kind
from linkcast_service.cli.models import report_added

DATA = Path(__file__).parents[1] / "demo_data"
_HOST = "127.0.0.1"
_MARK = "demo"  # an empty file, which tells the demo's home from a user's
_PAIRS = json.dumps({"pairs": [{"source": "SFO", "target": "MSY"}]})


def demo(
    port: Annotated[int, Option(min=1, max=65535)] = 8000,
    home: Annotated[Path, Option(metavar="FOLDER", help="A home for the demo alone.")] = Path("linkcast-demo"),
) -> None:
    """Import US flight routes, train on them, and serve."""
    from linkcast.files.reader import read_edges
    from linkcast.learning.model import Run
    from linkcast_service import trainer
    from linkcast_service.server import check_address, run_server
    from linkcast_service.settings import Settings
    from linkcast_service.store import Store

    home = home.expanduser()
    if home.exists() and any(home.iterdir()) and not (home / _MARK).exists():
        raise InputError(f"{home} is in use, and not by the demo. Name a new folder with --home.")
    check_address(_HOST, port)
    home.mkdir(parents=True, exist_ok=True)
    (home / _MARK).touch()
    # The defaults, and not the environment, which may name a real database and its keys.
    settings = Settings.model_construct(home=home, log_level="warning")
    with Store(settings, create=True) as store:
        if store.kind() is None:
            edges, summary = read_edges(DATA / "routes.csv", Kind.DIRECTED, nodes=DATA / "airports.csv")
            store.import_edges(edges)
            say(f"Imported {summary.edges:,} flight routes between {summary.nodes} US airports into {home}.")
        if untrained := [name for name in DEFAULT_MODELS.values() if name not in store.registry.active()]:
            with progress_bar() as progress:
                for version in trainer.train(store, untrained, {}, Run(progress=progress)):
                    report_added(version, activate=True)
    run_server(settings, host=_HOST, port=port, on_ready=lambda: _invite(f"http://{_HOST}:{port}"))


def _invite(address: str) -> None:
    post = f"-H 'Content-Type: application/json' -d '{_PAIRS}'"
    say(
        f"\nlinkcast is ready at {address}. Open that for the console, or /docs for the API. Ctrl-C stops it.\n\n"
        f"Is a route from San Francisco to New Orleans likely, and with how many flights a year?\n"
        f"  curl {address}/v1/links/score {post}\n"
        f"  curl {address}/v1/links/weight {post}\n"
        f"Where should San Francisco fly next?\n"
        f"  curl '{address}/v1/recommendations?node=SFO&k=5'\n"
    )
