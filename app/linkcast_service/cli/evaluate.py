"""`linkcast evaluate`"""

import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from linkcast import terminal
from linkcast.errors import TrainingError
from linkcast.learning.catalog import lookup
from linkcast.learning.settings import share_settings
from linkcast.terms import Device, Question, Split
from linkcast_service.cli.common import Home, open_store

if TYPE_CHECKING:
    from linkcast.evaluation.compare import Comparison, Contender


def evaluate(
    task: Annotated[
        Question | None, Option(help="By default the models' task, or links; a report adds weights.")
    ] = None,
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
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Also write a page with charts.")] = None,
    home: Home = None,
) -> None:
    """Compare models on held-out edges. Nothing that is served changes."""
    from linkcast.evaluation.compare import Plan, compare, contenders

    if report:
        from linkcast_service.report import page

        page.check_path(report)
    with open_store(home) as store:
        edges = store.export()
    names, settings = models or [], terminal.model_settings(assignments, embedding)
    if task:
        entered = {task: contenders(task, names, settings)}
    else:
        entered = _by_task(names, settings, both=bool(report) and edges.weights is not None)

    comparisons: list[Comparison] = []
    for question, own in entered.items():
        try:
            with terminal.progress_bar() as progress:
                plan = Plan(question, splits, split, train_share, k, seed, device)
                comparisons.append(compare(edges, own, plan, progress))
        except TrainingError as error:
            if not comparisons:
                raise
            terminal.say(f"The weights are left out. {error}")  # too few of them must not cost the links' results

    if as_json:
        tasks = {each.plan.question: {"plan": asdict(each.plan), "models": each.summary()} for each in comparisons}
        print(json.dumps({"graph": comparisons[0].graph, "tasks": tasks}, indent=2))
    else:
        for comparison in comparisons:
            print(end="\n" * (comparison is not comparisons[0]))
            _print_table(comparison)
    if report:
        page.write_report(comparisons, report)
        terminal.say(f"Wrote {report}.")


def _by_task(names: list[str], settings: dict[str, str], *, both: bool) -> "dict[Question, list[Contender]]":
    """Each named model goes to its own task, and each setting to the models of either task that have it."""
    from linkcast.evaluation.compare import contenders

    named = {
        question: [name for name in names if lookup(name).task.value == question.value]
        for question in (Question.LINK, Question.WEIGHT)
    }
    asked = [question for question, own in named.items() if own or both] or [Question.LINK]
    entered = {question: contenders(question, named[question], {}) for question in asked}
    shared = share_settings([each.name for own in entered.values() for each in own], settings)
    return {question: [each._replace(settings=shared[each.name]) for each in own] for question, own in entered.items()}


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
