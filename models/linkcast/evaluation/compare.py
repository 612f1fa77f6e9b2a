"""Comparing models: each is trained afresh on the same splits, and tested on the same held-out pairs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from linkcast.errors import InputError
from linkcast.evaluation.links import LinkTest
from linkcast.evaluation.outcome import Outcome
from linkcast.evaluation.recommendations import POPULAR, RecommendationTest
from linkcast.evaluation.weights import evaluate_weights
from linkcast.graph.edge_list import EdgeList
from linkcast.graph.snapshot import Graph
from linkcast.learning.catalog import lookup
from linkcast.learning.model import Progress, no_progress
from linkcast.learning.settings import make_config, share_settings
from linkcast.learning.splits import split_edges
from linkcast.learning.training import train
from linkcast.terms import Device, Question, Split, Task

DEFAULTS = {
    Question.LINK: ("mlink", "adamic-adar", "preferential-attachment", "pagerank"),
    Question.WEIGHT: ("model-s",),
    Question.RECOMMEND: ("mlink",),
}
BASELINES = {Question.LINK: (), Question.WEIGHT: ("mean",), Question.RECOMMEND: ("pagerank", POPULAR)}  # always shown
_TITLES = {
    "auc": "AUC",
    "average_precision": "AP",
    "matched_auc": "AUC, degrees matched",
    "hits": "Hits@{k}",
    "mrr": "MRR",
    "mse": "MSE",
    "mae": "MAE",
    "spearman": "Rank correlation",
    "coverage": "Coverage",
    "recall": "Recall@{k}",
    "ndcg": "NDCG@{k}",
}


class Contender(NamedTuple):
    """A model with settings, under the label that its row carries."""

    label: str
    name: str
    settings: Mapping[str, Any] = {}


@dataclass(frozen=True)
class Plan:
    question: Question = Question.LINK
    splits: int = 3
    split: Split = Split.RANDOM  # by time there is one split, and repeats differ only in their seeds
    train_share: float = 0.8
    k: int = 10
    seed: int = 0
    device: Device = Device.AUTO
    ranked: int = 500  # how many links or nodes the ranking metrics sample: each costs about 100 scores
    all_nodes: bool = False  # as papers do, also test links whose ends are known only through held-out links


@dataclass(frozen=True)
class Comparison:
    plan: Plan
    graph: dict[str, Any]  # kind, nodes, edges
    outcomes: dict[str, list[Outcome]] = field(default_factory=dict)  # by label, one a split

    def titles(self) -> dict[str, str]:
        """Each metric's heading, in column order."""
        return {name: _TITLES[name].format(k=self.plan.k) for name in next(iter(self.outcomes.values()))[0].metrics}

    def caption(self) -> str:
        plan, held_out = self.plan, f"{1 - self.plan.train_share:.0%} of {self.graph['edges']:,} edges"
        how = f"the latest {held_out}" if plan.split is Split.TIME else f"a random {held_out}"
        runs = "One run" if plan.splits == 1 else f"Mean ± standard deviation of {plan.splits} runs, each"
        if plan.question is not Question.LINK or plan.all_nodes:
            return f"{runs} tested on {how}."
        tested = np.mean([len(outcome.details["links"]) for outcome in next(iter(self.outcomes.values()))])
        return f"{runs} tested on {how}: on {tested:,.0f} of those whose ends both have a link in training."

    def summary(self) -> dict[str, dict[str, dict[str, Any]]]:
        """By label and metric: `mean`, `spread` (the standard deviation) and `splits`; None where undefined."""
        return {
            label: {name: _summarize([outcome.metrics[name] for outcome in outcomes]) for name in self.titles()}
            for label, outcomes in self.outcomes.items()
        }


def _summarize(values: list[float]) -> dict[str, Any]:
    known = [value for value in values if not np.isnan(value)]
    return {
        "mean": float(np.mean(known)) if known else None,
        "spread": float(np.std(known, ddof=1)) if len(known) > 1 else None,
        "splits": [None if np.isnan(value) else value for value in values],
    }


def format_figure(figure: Mapping[str, Any]) -> str:
    """One cell of `Comparison.summary`, as text."""
    if figure["mean"] is None:
        return "-"
    size = abs(figure["mean"])
    style = ".2e" if 0 < size < 0.001 or size >= 1e12 else ".4f" if size < 100 else ",.0f"
    return f"{figure['mean']:{style}}" + ("" if figure["spread"] is None else f" ± {figure['spread']:{style}}")


def contenders(question: Question, names: Sequence[str], settings: Mapping[str, Any]) -> list[Contender]:
    """The named models, or the default ones, each with those of the settings that it has."""
    names = [name for name in names or DEFAULTS[question] if name not in BASELINES[question]] or BASELINES[question][:1]
    return [Contender(name, name, own) for name, own in share_settings(names, settings).items()]


def compare(
    edges: EdgeList,
    models: Sequence[str | Contender] = (),
    plan: Plan = Plan(),
    progress: Progress = no_progress,
) -> Comparison:
    named = [*(models or DEFAULTS[plan.question]), *BASELINES[plan.question]]
    entered = {c.label: c for c in (Contender(m, m) if isinstance(m, str) else m for m in named)}
    for contender in entered.values():  # so that a mistake is found before any training
        if (contender.name, plan.question) != (POPULAR, Question.RECOMMEND):
            lookup(contender.name, Task(plan.question))
            make_config(contender.name, contender.settings)
    if not 0 < plan.train_share < 1 or plan.splits < 1 or plan.k < 1:
        raise InputError("The training share must lie between 0 and 1, and the splits and k must be at least 1.")

    whole = Graph.build(edges)
    comparison = Comparison(plan, {"kind": whole.kind, "nodes": whole.node_count, "edges": whole.edge_count})
    for index in range(plan.splits):
        rng = np.random.default_rng([plan.seed, index])
        known, hidden = split_edges(edges, plan.train_share, rng, by_time=plan.split is Split.TIME)
        if not len(hidden):
            raise InputError(f"The graph's {whole.edge_count} edges leave none to hold out. Import more edges.")
        graph = Graph.build(known)
        judge = _judge(plan, whole, known, graph, hidden, rng)
        for label, name, settings in entered.values():
            progress("Evaluating", sum(map(len, comparison.outcomes.values())), plan.splits * len(entered))
            model = None
            if name != POPULAR:
                model = train(graph, name, settings, seed=plan.seed + index, device=plan.device, progress=progress)
            comparison.outcomes.setdefault(label, []).append(judge(model))
    progress("Evaluating", plan.splits * len(entered), plan.splits * len(entered))
    return comparison


def _judge(
    plan: Plan, whole: Graph, known: EdgeList, graph: Graph, hidden: EdgeList, rng: np.random.Generator
) -> Callable[[Any], Outcome]:
    if plan.question is Question.WEIGHT:
        return lambda model: evaluate_weights(model, known, graph, hidden)
    test = (
        LinkTest.draw(whole, graph, hidden, plan.ranked, rng, plan.all_nodes)
        if plan.question is Question.LINK
        else RecommendationTest.draw(graph, hidden, plan.ranked, rng)
    )
    return lambda model: test.outcome(model, plan.k)
