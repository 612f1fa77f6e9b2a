"""`linkcast evaluate`"""

import json
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from linkcast import terminal
from linkcast.errors import InputError, TrainingError
from linkcast.learning.catalog import DEFAULT_MODELS, lookup
from linkcast.learning.settings import make_config, share_settings
from linkcast.terms import Device, Split, Task
from linkcast_service.cli.common import Home, open_store

if TYPE_CHECKING:
    from linkcast.evaluation.compare import Contender
    from linkcast.evaluation.comparison import Comparison


def evaluate(
    task: Annotated[
        Task | None, Option(help="By default the models' task, or lists; JSON and a report add the others.")
    ] = None,
    models: Annotated[
        list[str] | None, Option("--model", metavar="NAME", help="Repeatable. By default, the task's model and rivals.")
    ] = None,
    cutoff: Annotated[
        str | None, Option(metavar="DATE|SHARE", help="Train on the edges before this, such as 2024-03-01 or 0.9.")
    ] = None,
    splits: Annotated[
        int | None, Option(min=1, help="How many runs. By default 1, or 3 for links or weights at random.")
    ] = None,
    split: Annotated[Split | None, Option(help="By default the latest edges are held out, if there are times.")] = None,
    train_share: Annotated[float, Option(help="The share of the edges to train on.")] = 0.8,
    k: Annotated[int, Option(min=1, max=100, help="The length of the list, for Hits, Recall and NDCG.")] = 10,
    lists: Annotated[
        int | None, Option(min=1, max=20_000, help="How many to test: 2,500, or 500 with a link model.")
    ] = None,
    liked_from: Annotated[
        float | None, Option(metavar="WEIGHT", help="The lowest weight of a link that a list should hold.")
    ] = None,
    assignments: terminal.Settings = None,
    embedding: terminal.Embedding = None,
    device: terminal.DeviceOption = Device.AUTO,
    seed: terminal.Seed = 0,
    as_json: Annotated[bool, Option("--json", help="Print JSON, with each split's figures, not a table.")] = False,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Also write a page with charts.")] = None,
    home: Home = None,
) -> None:
    """Find how well the lists would have foreseen your latest links. Nothing that is served changes."""
    from linkcast.evaluation.compare import DEFAULTS, compare, contenders
    from linkcast.evaluation.plan import Plan

    if report:
        from linkcast_service.report import page

        page.check_path(report)
    plan = Plan(Task.RECOMMEND, splits, split, train_share, k, seed, device, lists=lists, liked_from=liked_from)
    plan = replace(plan, **_read_cutoff(cutoff, split)) if cutoff else plan
    with open_store(home) as store:
        edges = store.export()
    names, settings = models or [], terminal.model_settings(assignments, embedding)
    if task:
        beside = ["pagerank"] if task is Task.RECOMMEND else []  # too slow a rival for the default
        entered = {task: contenders(task, [*(names or DEFAULTS[task]), *beside], settings)}
    elif report:
        weights = [] if edges.weights is None else [Task.WEIGHT]
        entered = _by_task(names, settings, [Task.RECOMMEND, Task.LINK, *weights])
    else:
        entered = _by_task(names, settings, [] if names else _default_questions(settings, as_json))

    comparisons: list[Comparison] = []
    for question, own in entered.items():
        try:
            with terminal.progress_bar() as progress:
                comparisons.append(compare(edges, own, replace(plan, question=question), progress))
        except (InputError, TrainingError) as error:
            if not comparisons:
                raise
            terminal.say(f"The {question}s are left out. {error}")  # too few of them must not cost the other results

    if as_json:
        tasks = {each.plan.question: each.as_json() for each in comparisons}
        print(json.dumps({"graph": comparisons[0].graph, "tasks": tasks}, indent=2))
    else:
        for comparison in comparisons:
            print(end="\n" * (comparison is not comparisons[0]))
            _print_comparison(comparison)
        if verdict := comparisons[0].verdict():
            print(f"\n{verdict}")
    if report:
        page.write_report(comparisons, report)
        terminal.say(f"Wrote {report}.")


def _read_cutoff(text: str, split: Split | None) -> dict[str, Any]:
    with suppress(ValueError):
        return {"cutoff": datetime.fromisoformat(text)}
    with suppress(ValueError):
        if 0 < (share := float(text)) < 1:
            return {"train_share": share, "split": split or Split.TIME}
    raise InputError(f"--cutoff takes a date such as 2024-03-01 or 2024-03-01T12:00, or a share under 1, not {text!r}.")


def _default_questions(settings: dict[str, str], as_json: bool) -> list[Task]:
    """Lists, and links too for a program that reads their figures, or for a setting that the list model lacks."""
    config = make_config(DEFAULT_MODELS[Task.RECOMMEND], {})
    with_links = as_json or not all(hasattr(config, name) for name in settings)
    return [Task.RECOMMEND, Task.LINK] if with_links else [Task.RECOMMEND]


def _by_task(names: list[str], settings: dict[str, str], always: list[Task]) -> "dict[Task, list[Contender]]":
    """Each named model goes to its own task, and each setting to the models of any task that have it."""
    from linkcast.evaluation.compare import DEFAULTS, contenders

    named = {question: [name for name in names if lookup(name).task is question] for question in DEFAULTS}
    entered = {question: contenders(question, own, {}) for question, own in named.items() if own or question in always}
    shared = share_settings([each.name for own in entered.values() for each in own], settings)
    return {question: [each._replace(settings=shared[each.name]) for each in own] for question, own in entered.items()}


def _print_comparison(comparison: "Comparison") -> None:
    from linkcast.evaluation.comparison import format_figure

    rows = {label: map(format_figure, figures.values()) for label, figures in comparison.summary().items()}
    _print_table(comparison.titles().values(), rows)
    if not comparison.findings:
        terminal.say(comparison.caption())
        return
    print(f"\n{comparison.caption()}")
    if comparison.findings.link_count:
        print()
        _print_table(*comparison.by_group())
        print(f"\n{comparison.group_caption()}")


def _print_table(headings: Iterable[str], rows: Mapping[str, Iterable[str]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table("Model", *headings, box=box.MARKDOWN, show_edge=False)
    for label, cells in rows.items():
        table.add_row(label, *cells)
    Console(width=None if sys.stdout.isatty() else 200).print(table)
