"""Setting one version against another, each by its own job, on edges that the older one never saw."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from linkcast.errors import TrainingError
from linkcast.evaluation.history import only_linked_nodes
from linkcast.evaluation.intervals import is_clearly_above, resampled
from linkcast.evaluation.lists import ListTest
from linkcast.graph.edge_list import EdgeList
from linkcast.graph.snapshot import Graph, as_pairs
from linkcast.learning.metrics import placements
from linkcast.learning.model import Model
from linkcast.learning.splits import HeldOut, NonEdges
from linkcast.terms import Task
from linkcast.weights.metrics import weight_metrics
from linkcast_service.trainer.stored_graph import StoredGraph

FEWEST_RECENT, MOST_HELD_OUT = 40, 1000  # half of the recent edges are held out
FEWEST_JUDGED = 10  # held-out edges whose ends have other links
TOP = 10  # the length of the lists that are judged
WEIGHT_BATCHES = 20
MOST_SCALING = 20_000  # weights, which set the scale of the error
METRICS = {Task.LINK: "matched_auc", Task.RECOMMEND: "ndcg", Task.WEIGHT: "mse"}


class Result(NamedTuple):
    old: float
    new: float
    is_worse: bool
    is_clearly_worse: bool


class _Judge(NamedTuple):
    edges: int
    shares: np.ndarray  # for each case: a model's figure is the sum of its credits over the sum of these
    groups: np.ndarray  # for each case; those of one group are resampled together
    credits: Callable[[Sequence[Any]], list[np.ndarray]]


class Trial:
    """Holds out the latest half of the recent edges or, where they are not the latest or are weights, a random half."""

    def __init__(self, stored: StoredGraph, task: Task, recent: np.ndarray, seed: int) -> None:
        history, rng = stored.history, stored.rng(seed)
        self._stored, self._task, self.metric = stored, task, METRICS[task]
        unseen, count = stored.marks(recent), min(len(recent) // 2, MOST_HELD_OUT)
        self._cutoff = cutoff = None if task is Task.WEIGHT else _cutoff(stored, unseen, count)
        if cutoff is None:
            held_out = stored.marks(rng.permutation(recent)[:count])
            self._known = history.edges.take(~held_out)
        else:
            held_out, self._known = unseen & history.later(cutoff), history.before(cutoff)

        hidden = history.edges.take(held_out)
        if task is not Task.RECOMMEND:
            judge = _link_judge if task is Task.LINK else _weight_judge
            self._judge = judge(stored.graph, Graph.build(self._known), hidden, rng)
        elif cutoff is None:
            self._judge = _list_judge(ListTest.hidden(self._known, hidden, MOST_HELD_OUT, rng))
        else:
            self._judge = _list_judge(ListTest.replay(history, cutoff, MOST_HELD_OUT, rng, among=held_out))
        if self._judge.edges < FEWEST_JUDGED:
            raise _cannot_judge()

    def graph_to_train_on(self) -> Graph:
        """For weights, its nodes have the indices of the stored graph."""
        return Graph.build(self._known if self._cutoff is None else only_linked_nodes(self._known))

    def result(self, old: Model, new: Model) -> Result:
        judge, sign = self._judge, -1 if self._task is Task.WEIGHT else 1
        credits = judge.credits([old, new])
        was, now = (float(own.sum() / judge.shares.sum()) for own in credits)
        draws = sign * resampled(credits, judge.shares, judge.groups)
        return Result(was, now, sign * now < sign * was, is_clearly_above(*draws))

    def describe(self, result: Result, old_version: int) -> str:
        return (
            f"its {self.metric} on {self._judge.edges:,} recent edges is {result.new:.4g}, "
            f"against {result.old:.4g} for version {old_version}"
        )


def _cutoff(stored: StoredGraph, unseen: np.ndarray, count: int) -> int | None:
    """The moment before the latest `count` links. None if they are not the unseen ones, as after a backfill."""
    cutoff = stored.history.cutoff(1 - count / stored.graph.edge_count)
    if cutoff is None:
        return None
    later = stored.history.later(cutoff)
    return cutoff if count / 2 <= (later & unseen).sum() and later.sum() <= unseen.sum() else None


def _cannot_judge() -> TrainingError:
    return TrainingError("Too few recent edges join nodes that have other links, so a new version cannot be judged.")


def _list_judge(test: ListTest) -> _Judge:
    def credits(models: Sequence[Model]) -> list[np.ndarray]:
        return [outcome.details["ndcg"] for outcome in test.outcomes(models, TOP)]

    return _Judge(len(test.pairs), test.shares, test.pairs[:, 0], credits)


def _link_judge(whole: Graph, known: Graph, hidden: EdgeList, rng: np.random.Generator) -> _Judge:
    held_out = HeldOut.draw(NonEdges(whole), known, rng.permutation(hidden.pairs)[:MOST_HELD_OUT], rng)
    if not held_out.suffices(FEWEST_JUDGED):
        raise _cannot_judge()
    links, hard = held_out.links, held_out.hard

    def credits(models: Sequence[Any]) -> list[np.ndarray]:
        return [placements(model.score(known, links), model.score(known, hard)) for model in models]

    return _Judge(len(links), np.ones(len(links)), links[:, 0], credits)


def _weight_judge(whole: Graph, known: Graph, hidden: EdgeList, rng: np.random.Generator) -> _Judge:
    """The error is known only for a batch of edges, so batches are the cases."""
    truth, weights = hidden.weights, whole.edge_list().weights
    assert truth is not None
    assert weights is not None
    scaling = rng.permutation(weights[~np.isnan(weights)])[:MOST_SCALING]
    batches = np.array_split(rng.permutation(len(truth)), min(WEIGHT_BATCHES, len(truth)))

    def errors(model: Any) -> np.ndarray:
        predicted = model.predict(known, as_pairs(hidden.pairs))
        return np.array([len(rows) * weight_metrics(predicted[rows], truth[rows], scaling)["mse"] for rows in batches])

    sizes = np.array([len(rows) for rows in batches])
    return _Judge(len(truth), sizes, np.arange(len(batches)), lambda models: list(map(errors, models)))
