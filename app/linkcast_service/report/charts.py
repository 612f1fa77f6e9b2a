"""Which charts a comparison gets, and what they say."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from linkcast.evaluation.comparison import Comparison
from linkcast.evaluation.findings import Findings
from linkcast.evaluation.outcome import Outcome
from linkcast.terms import Task
from linkcast_service.report import curves
from linkcast_service.report.axes import Axis, category_axis, gain_axis, share_axis, stretched_share_axis, weight_axis

CURVE_POINTS, MOST_DOTS = 200, 1500
_STEPS = np.linspace(0, 1, CURVE_POINTS + 1)


class Series(NamedTuple):
    color: int | None  # the model's row in the table; None for a line to compare with
    x: np.ndarray
    y: np.ndarray
    style: Literal["line", "marked", "dots"] = "line"


class Chart(NamedTuple):
    title: str
    note: str
    x: Axis
    y: Axis
    series: list[Series]


def charts_of(comparison: Comparison) -> list[Chart]:
    runs = list(comparison.outcomes.values())
    match comparison.plan.question:
        case Task.LINK:
            note = "The AUC of the links whose less linked end has this many neighbors, against all the random pairs."
            axis = partial(share_axis, style=".2f")
            return [_roc(runs), _precision_recall(runs), *_by_degree(runs, "AUC", curves.link_auc, note, axis)]
        case Task.WEIGHT:
            return _predicted_against_true(comparison)
        case Task.RECOMMEND:
            assert comparison.findings
            titles, note = comparison.titles(), "The recall of the lists for nodes that have this many neighbors."
            by_degree = _by_degree(runs, titles["recall"], curves.mean_recall, note, gain_axis)
            return [*_over_time(comparison.findings, titles["ndcg"]), *by_degree]


def _over_time(findings: Findings, metric: str) -> list[Chart]:
    times = findings.links["times"]
    if not (periods := curves.periods(times)):
        return []
    lines = np.array([list(findings.figures("ndcg", cases).values()) for cases in periods]).T
    starts = [times[cases[0]].item() for cases in periods]
    style = "%d %b\n%H:%M" if (starts[-1] - starts[0]).days < 2 * len(starts) else "%d %b\n%Y"
    x = category_axis("Start of the period (UTC)", [format(start, style) for start in starts])
    note = (
        f"Each period has about {len(periods[0]):,} tested links. A model is trained once, before the first: "
        "if it falls back towards the others, it needs training that often."
    )
    series = [Series(row, np.arange(len(periods)), line, "marked") for row, line in enumerate(lines)]
    return [Chart("Quality over time", note, x, gain_axis(metric, list(lines)), series)]


def _roc(runs: Sequence[Sequence[Outcome]]) -> Chart:
    rates = _STEPS**2
    return Chart(
        "ROC curve",
        "How many links are found, at the cost of how many false alarms. Higher is better, and the dashes are chance.",
        stretched_share_axis("Random pairs taken for links (stretched near 0)"),
        share_axis("Links found"),
        [Series(None, rates, rates)]
        + [Series(row, rates, curves.true_positive_rates(own, rates)) for row, own in enumerate(runs)],
    )


def _precision_recall(runs: Sequence[Sequence[Outcome]]) -> Chart:
    recalls = _STEPS[1:]
    lines = [curves.precisions(own, recalls) for own in runs]
    return Chart(
        "Precision and recall",
        "How many of the pairs taken for links are real, in an even mix of links and random pairs. Higher is better.",
        share_axis("Links found (recall)"),
        share_axis("Precision", lines),
        [Series(row, recalls, line) for row, line in enumerate(lines)],
    )


def _by_degree(
    runs: Sequence[Sequence[Outcome]],
    metric: str,
    measure: curves.Measure,
    note: str,
    y_axis: Callable[[str, Sequence[np.ndarray]], Axis],
) -> list[Chart]:
    """No chart if too few cases were held out. Every model has the same cases."""
    if not (bands := curves.degree_bands(runs[0])):
        return []
    lines = [curves.by_band(own, bands, measure) for own in runs]
    names = [f"{_band_name(band)}\n({band.cases:,})" for band in bands]
    x = category_axis("Degree in training (and number of links)", names)
    series = [Series(row, np.arange(len(bands)), line, "marked") for row, line in enumerate(lines)]
    return [Chart("Accuracy by node degree", note, x, y_axis(metric, lines), series)]


def _band_name(band: curves.Band) -> str:
    if band.least == band.most:
        return str(band.least)
    return f"{band.least}–{band.most}" if band.most < 100 else f"{band.least}+"  # more would not fit


def _predicted_against_true(comparison: Comparison) -> list[Chart]:
    """One chart a model, of the same links on the same axes."""
    runs = comparison.outcomes
    truth = np.concatenate([outcome.details["truth"] for outcome in next(iter(runs.values()))])
    shown = np.random.default_rng(0).permutation(len(truth))[:MOST_DOTS]
    predicted = [
        np.concatenate([outcome.details["predicted"][:, 0] for outcome in own])[shown] for own in runs.values()
    ]
    axis = weight_axis(np.concatenate([truth[shown], *predicted]))
    x, y = (axis._replace(title=f"{which} {axis.title}") for which in ("True", "Predicted"))
    ends = np.array([axis.least, axis.most])
    sample = f", of {len(shown):,} drawn at random from {len(truth):,}" * (len(shown) < len(truth))
    note = f"Each dot is a held-out link{sample}. Perfect predictions would lie on the dashes."
    series = [[Series(row, truth[shown], own, "dots"), Series(None, ends, ends)] for row, own in enumerate(predicted)]
    return [Chart(f"{label}: predicted against true", note, x, y, own) for label, own in zip(runs, series, strict=True)]
