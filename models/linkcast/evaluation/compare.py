"""Comparing models: each is trained afresh on the same splits, and tested on the same held-out links."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from linkcast.errors import InputError
from linkcast.evaluation.comparison import Comparison
from linkcast.evaluation.findings import TRENDING
from linkcast.evaluation.history import History, only_linked_nodes
from linkcast.evaluation.links import LinkTest
from linkcast.evaluation.listers import ITEM_TO_ITEM, POPULAR, RIVALS
from linkcast.evaluation.lists import ListTest
from linkcast.evaluation.outcome import Outcome
from linkcast.evaluation.plan import Plan
from linkcast.evaluation.weights import evaluate_weights
from linkcast.graph.edge_list import EdgeList
from linkcast.graph.snapshot import Graph
from linkcast.learning.catalog import lookup, model_names
from linkcast.learning.model import Progress, no_progress
from linkcast.learning.settings import make_config, share_settings
from linkcast.learning.splits import split_edges
from linkcast.learning.training import train
from linkcast.terms import Task

DEFAULT_PLAN = Plan()
DEFAULTS = {
    Task.RECOMMEND: ("next",),
    Task.LINK: ("mlink", "adamic-adar", "preferential-attachment", "pagerank"),
    Task.WEIGHT: ("model-s",),
}
BASELINES = {  # always shown
    Task.RECOMMEND: ("recent-walks", ITEM_TO_ITEM, TRENDING, POPULAR),
    Task.LINK: (),
    Task.WEIGHT: ("mean",),
}


class Contender(NamedTuple):
    """A model with settings, under the label that its row carries."""

    label: str
    name: str
    settings: Mapping[str, Any] = {}


def contenders(question: Task, names: Sequence[str], settings: Mapping[str, Any]) -> list[Contender]:
    """The named models, or the default ones, each with those of the settings that it has."""
    names = names or DEFAULTS[question]
    shared = share_settings([name for name in names if name not in RIVALS], settings)
    return [Contender(name, name, shared.get(name, {})) for name in names]


def compare(
    edges: EdgeList,
    models: Sequence[str | Contender] = (),
    plan: Plan = DEFAULT_PLAN,
    progress: Progress = no_progress,
) -> Comparison:
    named = [*(models or DEFAULTS[plan.question]), *BASELINES[plan.question]]
    entered: dict[str, Contender] = {}
    for contender in (Contender(each, each) if isinstance(each, str) else each for each in named):
        entered.setdefault(contender.label, contender)
        if contender.name not in RIVALS or plan.question != Task.RECOMMEND:  # mistakes come before any training
            lookup(contender.name, plan.question)
            make_config(contender.name, contender.settings)

    history = History(edges)
    plan, cutoff = plan.settled(history, by_pairs=any(each.name in model_names(Task.LINK) for each in entered.values()))
    outcomes: dict[str, list[Outcome]] = {label: [] for label in entered}
    left_out: Counter[str] = Counter()
    for index in range(plan.splits or 1):
        run = _Run(history, plan, cutoff, index, progress)
        for own, outcome in zip(outcomes.values(), run.outcomes(list(entered.values()), left_out), strict=True):
            own.append(outcome)

    graph = {"kind": edges.kind, "nodes": len(edges.nodes), "edges": int(history.is_link.sum())}
    held_out: dict[str, Any] = {"edges": len(run.hidden)} | ({} if cutoff is None else _dates(history, cutoff))
    return Comparison(plan, graph, held_out | ({"left_out": dict(left_out)} if left_out else {}), outcomes)


class _Run:
    """One split. Each test is drawn first, so that a graph with too little to test is refused before any training."""

    def __init__(self, history: History, plan: Plan, cutoff: int | None, index: int, progress: Progress) -> None:
        self._history, self._plan, self._cutoff, self._progress = history, plan, cutoff, progress
        self._seed, self._rng = plan.seed + index, np.random.default_rng([plan.seed, index])
        if cutoff is None:
            self.known, hidden = split_edges(history.edges, plan.train_share, self._rng)
            self.hidden = hidden.links()
        else:
            self.known, self.hidden = history.before(cutoff), history.edges.take(history.later(cutoff))
        if not len(self.hidden):
            raise InputError(f"The graph's {history.is_link.sum()} edges leave none to hold out. Import more edges.")

    def outcomes(self, entered: Sequence[Contender], left_out: Counter[str]) -> list[Outcome]:
        plan = self._plan
        if plan.question == Task.RECOMMEND:
            lists = self._list_test()
            left_out.update(lists.left_out)
            return lists.outcomes(self._trained(entered), plan.k, self._progress)
        graph = Graph.build(self.known)
        if plan.question == Task.WEIGHT:
            return [evaluate_weights(model, self.known.links(), graph, self.hidden) for model in self._trained(entered)]
        whole = Graph.build(self._history.edges, graph.nodes)
        links = LinkTest.draw(whole, graph, self.hidden, plan.ranked, self._rng, plan.all_nodes)
        return [links.outcome(model, plan.k) for model in self._trained(entered)]

    def _list_test(self) -> ListTest:
        most, liked_from = self._plan.lists, self._plan.liked_from
        assert most
        if self._cutoff is None:
            return ListTest.hidden(self.known, self.hidden, most, self._rng, liked_from)
        return ListTest.replay(self._history, self._cutoff, most, self._rng, liked_from)

    def _trained(self, entered: Sequence[Contender]) -> list[Any]:
        graph = Graph.build(self.known if self._cutoff is None else only_linked_nodes(self.known))
        return [
            RIVALS[name]
            if name in RIVALS
            else train(graph, name, settings, seed=self._seed, device=self._plan.device, progress=self._progress)
            for _, name, settings in entered
        ]


def _dates(history: History, cutoff: int) -> dict[str, str | None]:
    """When the first link of training was made, and the first and the last that are held out."""
    timed, later = history.is_link & history.is_timed, history.later(cutoff)
    earlier, after = history.times(timed & ~later), history.times(timed & later)
    ends = {"first": (earlier, np.min), "from": (after, np.min), "until": (after, np.max)}
    return {
        name: str(np.datetime_as_string(pick(times), "s", "UTC")) if len(times) else None
        for name, (times, pick) in ends.items()
    }
