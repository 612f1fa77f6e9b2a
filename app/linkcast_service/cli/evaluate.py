"""`linkcast evaluate`"""

import json
import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Option

from linkcast import terminal
from linkcast.terms import Device, Question, Split
from linkcast_service.cli.common import Home, open_store

if TYPE_CHECKING:
    from linkcast.evaluation.compare import Comparison


def evaluate(
    task: Annotated[Question, Option(help="What to measure.")] = Question.LINK,
    models: Annotated[
        list[str] | None, Option("--model", metavar="NAME", help="Repeatable. By default, the task's model and rivals.")
    ] = None,
    splits: Annotated[int, Option(min=1, help="How many times to split, train and test.")] = 3,
    split: Annotated[Split, Option(help="Hold out edges at random, or the latest.")] = Split.RANDOM,
    train_share: Annotated[float, Option(help="The share of the edges to train on.")] = 0.8,
    k: Annotated[int, Option(min=1, max=100, help="The length of the list, for Hits, Recall and NDCG.")] = 10,
    assignments: terminal.Settings = None,
    embedding: terminal.Embedding = None,
    device: terminal.DeviceOption = Device.AUTO,
    seed: terminal.Seed = 0,
    as_json: Annotated[bool, Option("--json", help="Print JSON, with each split's figures, not a table.")] = False,
    home: Home = None,
) -> None:
    """Compare models on held-out edges. Nothing that is served changes."""
    from linkcast.evaluation.compare import Plan, compare, contenders

    entered = contenders(task, models or [], terminal.model_settings(assignments, embedding))
    with open_store(home) as store:
        edges = store.export()
    with terminal.progress_bar() as progress:
        comparison = compare(edges, entered, Plan(task, splits, split, train_share, k, seed, device), progress)
    if as_json:
        results = {"graph": comparison.graph, "plan": asdict(comparison.plan), "models": comparison.summary()}
        print(json.dumps(results, indent=2))
    else:
        _print_table(comparison)


def _print_table(comparison: "Comparison") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    from linkcast.evaluation.compare import format_figure

    table = Table("Model", *comparison.titles().values(), box=box.MARKDOWN, show_edge=False)
    for label, figures in comparison.summary().items():
        table.add_row(label, *map(format_figure, figures.values()))
    Console(width=None if sys.stdout.isatty() else 200).print(table)
    terminal.say(comparison.caption())
