"""Train from a file with the library alone: no database and no server, as on a GPU machine."""

from pathlib import Path
from typing import Annotated

import typer

from linkcast import terminal
from linkcast.errors import InputError
from linkcast.files.options import ReadOptions
from linkcast.learning.catalog import lookup
from linkcast.learning.settings import share_settings
from linkcast.terms import Device

app = terminal.make_app()


@app.command(no_args_is_help=True)
@terminal.reading_options()
def train(
    file: terminal.EdgesFile,
    output: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to write the checkpoints.")],
    reading: ReadOptions,
    kind: terminal.KindOption = None,
    nodes: terminal.NodesFile = None,
    models: terminal.Models = None,
    device: terminal.DeviceOption = Device.AUTO,
    seed: terminal.Seed = 0,
    assignments: terminal.Settings = None,
    embedding: terminal.Embedding = None,
) -> None:
    """Train on the edges in FILE, and write one checkpoint a model for `linkcast models add`."""
    from linkcast.files.reader import read_edges
    from linkcast.graph.snapshot import Graph
    from linkcast.learning import checkpoint, training

    settings = terminal.model_settings(assignments, embedding)
    for name in models or ():
        if not lookup(name).needs_training:
            raise InputError(f"{name} needs no training, and so has no checkpoint.")
    edges, summary = read_edges(file, kind, reading, nodes)
    terminal.say(summary)
    graph = Graph.build(edges)
    output.mkdir(parents=True, exist_ok=True)
    for name, own in share_settings(models or training.default_models(graph), settings).items():
        with terminal.progress_bar() as progress:
            model = training.train(graph, name, own, seed=seed, device=device, progress=progress)
        path = output / f"{name}{checkpoint.SUFFIX}"
        checkpoint.save(model, path)
        terminal.say(f"Trained {name}. {terminal.describe_metrics(model.metrics)}")
        print(path)


if __name__ == "__main__":
    terminal.run(app)
