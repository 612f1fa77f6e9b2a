"""`linkcast models`: the registry."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from linkcast.errors import NotFoundError
from linkcast.terminal import describe_metrics, make_app, say
from linkcast.terms import Task
from linkcast_service.cli.common import Home, load_model, open_store

if TYPE_CHECKING:
    from linkcast_service.store import Version

app = make_app(help="List, add, activate and remove versions of the trained models.")
Name = Annotated[str, Argument(help="The model's name.")]


def report_added(version: "Version", activate: bool | None) -> None:
    from linkcast_service.store.registry import HELD_BACK

    name, number, metrics = version.name, version.version, dict(version.metrics)
    if version.active:
        state = "and it is active"
    elif fault := metrics.pop(HELD_BACK, None):
        state = f"but did not activate it: {fault}. To use it anyway, run `linkcast models activate {name} {number}`"
    elif activate is not False:
        state = f"but a pinned version stays active until `linkcast models activate {name} {number}`"
    else:
        state = f"and it waits for `linkcast models activate {name} {number}`"
    say(f"Registered {name} version {number}, {state}.")
    if metrics:
        say(f"  {describe_metrics(metrics)}")


@app.command("list")
def list_(home: Home = None) -> None:
    """Show every version, with its validation figures."""
    from rich.console import Console
    from rich.table import Table

    with open_store(home) as store:
        versions = store.registry.versions()
    if not versions:
        say("No model is trained yet. Run `linkcast train`.")
        return
    table = Table("name", "version", "state", "trained (UTC)", "revision", "metrics", box=None, pad_edge=False)
    for version in versions:
        state = "active, pinned" if version.pinned else "active" if version.active else ""
        facts = (version.name, version.version, state, f"{version.created:%Y-%m-%d %H:%M}", version.revision)
        table.add_row(*map(str, facts), describe_metrics(version.metrics))
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 1000  # one line a version, for grep
    console.print(table)


@app.command()
def add(
    files: Annotated[list[Path], Argument(metavar="FILE...", help="Checkpoints, as scripts/train.py writes them.")],
    activate: Annotated[bool, Option(help="Whether the new version starts to answer.")] = True,
    home: Home = None,
) -> None:
    """Register a checkpoint as the next version of its model."""
    with open_store(home) as store:
        for file in files:
            report_added(store.registry.add(file.read_bytes(), origin=str(file), activate=activate), activate)


@app.command()
def activate(name: Name, version: Annotated[int, Argument(help="Its number.")], home: Home = None) -> None:
    """Make a version answer. An older one is pinned: no training replaces it until `unpin`."""
    with open_store(home) as store:
        pinned = store.registry.activate(name, version).pinned
    say(f"{name} version {version} is active{f', and pinned until `linkcast models unpin {name}`' * pinned}.")


@app.command()
def unpin(name: Name, home: Home = None) -> None:
    """Let the next training replace the active version."""
    with open_store(home) as store:
        say(f"{name} version {store.registry.unpin(name).version} stays active until the next training.")


@app.command()
def prune(
    name: Annotated[str | None, Argument(help="By default, every model.")] = None,
    keep: Annotated[int, Option(min=1, help="How many of the newest versions to keep.")] = 3,
    home: Home = None,
) -> None:
    """Delete old versions. The active one always stays."""
    with open_store(home) as store:
        removed = [f"{old.name} version {old.version}" for old in store.registry.prune(keep, name)]
    say(f"Deleted {', '.join(removed) or 'nothing'}.")


@app.command()
def embeddings(
    output: Annotated[Path, Option(metavar="FILE", help="A .csv or .parquet file, or .txt for word2vec text.")],
    name: Annotated[str | None, Argument(help="By default, the weight model that answers.")] = None,
    home: Home = None,
) -> None:
    """Write the node vectors of a model's active version."""
    from linkcast.embeddings.files import write_embeddings

    with open_store(home) as store:
        model = load_model(store, name, None if name else Task.WEIGHT)
    vectors = getattr(model, "embeddings", None)
    if vectors is None:
        cause = f"{model.name} has no embeddings" if model else "No weight model is trained"
        raise NotFoundError(f"{cause}. Train model-s on a graph with weights, or node2vec on any graph.")
    write_embeddings(vectors, output)
    say(f"Wrote {output}.")
