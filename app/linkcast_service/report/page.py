"""Filling the report's template, and writing the page."""

import os
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from linkcast.errors import InputError
from linkcast.evaluation.comparison import Comparison, format_figure
from linkcast.terms import Task
from linkcast_service.report.charts import charts_of

_HEADINGS = {
    Task.LINK: "Will two nodes link?",
    Task.WEIGHT: "How heavy will the link be?",
    Task.RECOMMEND: "Whom should a node link to next?",
}
_MEANINGS = {
    "auc": "The chance that a held-out link outscores a random pair of nodes that have links. Guessing gets 0.5.",
    "average_precision": "Average precision: the area under the precision and recall curve.",
    "matched_auc": "AUC against pairs whose nodes are as well linked as the links' are, so popularity earns little.",
    "hits": "How often a link ranks that high among random pairs with the same source.",
    "mrr": "The mean of 1 divided by that rank.",
    "mse": "The mean squared error of the scaled logarithms. Lower is better.",
    "mae": "The mean error, in the graph's own units. Lower is better.",
    "spearman": "How well the predictions put the links in order of weight. 1 is perfect.",
    "coverage": "The share of true weights inside the 80% interval. 0.8 is ideal.",
    "ndcg": "How often the list holds the link that is then made, with more credit for the top of the list.",
    "recall": "The share of a node's held-out links that its list holds, of as many as would fit.",
    "catalogue": "The share of the linked targets that are on at least one of the tested lists.",
}
_NOT_AS_STORED = {
    Task.RECOMMEND: (
        "They come from fewer links, which also chose the epoch, and count a link by how much it is liked. "
        "They include the first link of a node, which is left out here."
    ),
    Task.LINK: "They come from fewer links, which also chose the epoch, and from a model trained on more edges.",
    Task.WEIGHT: (
        "They come from edges that also chose the epoch, and whose reverse edges stay in training. Here a directed "
        "edge is held out with its reverse, so where the two weigh alike, the errors are much larger."
    ),
}
_BEST = {"mse": min, "mae": min, "coverage": None, "catalogue": None}  # else the highest; guessing covers much


def check_path(path: Path) -> None:
    """Refuse now what could not be written after the training. The suffix keeps a slip from replacing a data file."""
    final = path.resolve()
    if path.suffix.lower() not in (".html", ".htm"):
        fault = "its name must end in .html"
    elif final.is_dir():
        fault = "it is a folder"
    elif not final.parent.is_dir():
        fault = f"there is no folder {final.parent}"
    elif not os.access(final if final.exists() else final.parent, os.W_OK):
        fault = "permission is denied"
    else:
        return
    raise InputError(f"Cannot write the report {path}: {fault}.")


def write_report(comparisons: Sequence[Comparison], path: Path) -> None:
    templates = Environment(
        loader=PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("page.html").render(
        graph=comparisons[0].graph,
        made=f"linkcast {version('linkcast')} on {datetime.now(UTC):%Y-%m-%d at %H:%M} UTC",
        verdict=comparisons[0].verdict(),
        sections=list(map(_section, comparisons)),
        zip=zip,
    )
    path.write_text(page, encoding="utf-8")


def _section(comparison: Comparison) -> dict[str, Any]:
    summary, titles = comparison.summary(), comparison.titles()
    best = {name: _best(name, [figures[name] for figures in summary.values()]) for name in titles}
    rows = {
        label: [(format_figure(figure), figure["mean"] in best[name]) for name, figure in figures.items()]
        for label, figures in summary.items()
    }
    return {
        "heading": _HEADINGS[comparison.plan.question],
        "caption": f"{comparison.caption()} Seed {comparison.plan.seed}.",
        "columns": {title: _MEANINGS[name] for name, title in titles.items()},
        "rows": rows,
        "groups": (comparison.group_caption(), *comparison.by_group()) if comparison.findings else None,
        "charts": charts_of(comparison),
        "not_as_stored": _NOT_AS_STORED[comparison.plan.question],
    }


def _best(metric: str, figures: Sequence[Mapping[str, Any]]) -> list[float]:
    """The column's best mean, if it has one."""
    means, pick = [figure["mean"] for figure in figures if figure["mean"] is not None], _BEST.get(metric, max)
    return [pick(means)] if pick and len(means) > 1 else []
