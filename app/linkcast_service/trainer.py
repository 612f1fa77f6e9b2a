"""Training a deployment's models: once, by an update, or again and again as its graph moves on."""

import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from linkcast.errors import InputError, LinkcastError, TrainingError
from linkcast.evaluation.recommendations import RecommendationTest
from linkcast.graph import overlay
from linkcast.graph.changes import DeleteEdge
from linkcast.graph.snapshot import Graph, as_pairs
from linkcast.learning import checkpoint, training
from linkcast.learning.catalog import DEFAULT_MODELS, lookup
from linkcast.learning.metrics import auc
from linkcast.learning.model import Model, Run, WeightModel
from linkcast.learning.settings import share_settings
from linkcast.learning.splits import HeldOut, NonEdges
from linkcast.terms import Side, Task
from linkcast.weights.metrics import weight_metrics
from linkcast_service.errors import UnavailableError
from linkcast_service.store import Snapshot, Store, Version

FEWEST_RECENT, MOST_HELD_OUT = 40, 1000  # half of the recent edges are held out, to judge the new version by
FEWEST_JUDGED = 10
# Of the graph's edges; below it, a weight model is only updated.
RETRAIN_SHARE = {Task.LINK: 0.01, Task.RECOMMEND: 0.01, Task.WEIGHT: 0.2}
_UPDATED = "updated_edges"  # a metric: how many edges the version has taken in since it was trained afresh


def train(
    store: Store, names: Sequence[str], settings: Mapping[str, Any], run: Run, *, activate: bool = True
) -> Iterator[Version]:
    """Train and register each named model, or with no names the default ones, and yield each version as it is stored.

    A version that comes back inactive although `activate` is set was held back by a pin.
    """
    _check_trainable(names)
    graph, revision, _ = store.snapshot()
    for name, own in share_settings(names or training.default_models(graph), settings).items():
        model = _train(graph, name, own, run)
        yield store.registry.add(checkpoint.dumps(model), activate=activate, revision=revision)


def update(store: Store, names: Sequence[str], run: Run, *, activate: bool = True) -> Iterator[Version]:
    """Continue the active version of each named weight model on the edges written since it was trained."""
    if links := [name for name in names if lookup(name).task is not Task.WEIGHT]:
        raise InputError(f"Only a weight model can be continued. Train {links[0]} without --incremental.")
    snapshot = store.snapshot()
    for name in names or [DEFAULT_MODELS[Task.WEIGHT]]:
        active = store.registry.version(name)
        pairs = _recent(store, snapshot, active.revision, Task.WEIGHT, only_new=False)
        model = _continue(store.registry.load(name, active.version).model, snapshot.graph, pairs, run)
        yield store.registry.add(checkpoint.dumps(model), activate=activate, revision=snapshot.revision)


def watch(
    store: Store, names: Sequence[str], settings: Mapping[str, Any], run: Run, *, interval: float = 60, keep: int = 5
) -> Iterator[str]:
    """Run for ever, and yield a sentence for each thing that happens. One that would be repeated is left out."""
    watcher = Watcher(store, names, settings, run, keep)
    yield f"Watching the graph from revision {store.head().revision}, every {interval:g} seconds."
    said: deque[str] = deque(maxlen=len(names) or len(Task))
    while True:
        for event in watcher.look():
            if event not in said:
                said.append(event)
                yield event
        time.sleep(interval)


class Watcher:
    def __init__(self, store: Store, names: Sequence[str], settings: Mapping[str, Any], run: Run, keep: int) -> None:
        _check_trainable(names)
        self._store, self._names, self._settings, self._run, self._keep = store, names, settings, run, keep
        self._seen: object = None
        self._tried: dict[str, int] = {}  # by the active version's token: the recent edges at the last attempt

    def look(self) -> Iterator[str]:
        """Give each model that is due a new version, if a better one can be made."""
        try:
            yield from self._look()
        except UnavailableError as error:
            self._tried.clear()
            yield f"{error} Trying again."

    def _look(self) -> Iterator[str]:
        active = self._store.registry.active()
        if (state := (self._store.head(), active)) == self._seen:
            return
        snapshot = self._store.snapshot()
        names = self._names or training.default_models(snapshot.graph)
        # By default a weight model joins once there are weights, so its settings are allowed from the start.
        settings = share_settings(self._names or list(DEFAULT_MODELS.values()), self._settings)
        for name in names:
            try:
                if event := self._renew(name, settings[name], active.get(name), snapshot):
                    yield event
            except UnavailableError:
                raise
            except LinkcastError as error:
                yield f"{name} stays as it is. {error}"
        self._seen = state

    def _renew(self, name: str, settings: dict[str, Any], active: Version | None, snapshot: Snapshot) -> str | None:
        graph, task = snapshot.graph, lookup(name).task
        if active is None:
            return self._register(_train(graph, name, settings, self._run), snapshot, "there was none")
        if active.pinned:
            return (
                f"{name} version {active.version} is pinned. Run `linkcast models unpin {name}` to let it be replaced."
            )

        # A link model has nothing to learn from a new weight on a link that it knows.
        recent = _recent(self._store, snapshot, active.revision, task, only_new=task is not Task.WEIGHT)
        afresh = len(recent) + float(active.metrics.get(_UPDATED) or 0) >= RETRAIN_SHARE[task] * graph.edge_count
        tried = self._tried.get(active.token, 0)  # a version that lost is not tried again until there is more to go on
        if len(recent) < max(tried + FEWEST_RECENT, 1.25 * tried) or not (afresh or task is Task.WEIGHT):
            return None

        self._tried[active.token] = len(recent)
        new = _recent(self._store, snapshot, active.revision, task, only_new=True)
        rng = np.random.default_rng([self._run.seed, snapshot.revision])
        pool = new if len(new) >= FEWEST_RECENT else recent  # else the active version saw these, at other weights
        pool = _newest_first(graph, rng.permutation(pool)) if task is Task.RECOMMEND else rng.permutation(pool)
        held_out = pool[: min(len(pool) // 2, MOST_HELD_OUT)]
        ids = ([node.id for node in graph.nodes.get(ends)] for ends in held_out.T)
        rest = overlay.apply(graph, map(DeleteEdge, *ids))

        judge = {Task.LINK: _link_judge, Task.RECOMMEND: _list_judge, Task.WEIGHT: _weight_judge}[task](
            graph, rest, held_out, rng
        )
        old = self._store.registry.load(name, active.version).model

        def successor(known: Graph) -> Model:
            model = None if afresh else _continue_if_possible(old, known, recent, self._run)
            return model or _train(known, name, active.settings | settings, self._run)

        was, now = judge.measure(old), judge.measure(successor(rest))
        figures = (
            f"{judge.metric} on {len(judge.edges):,} recent edges is {now:.4g}, "
            f"against {was:.4g} for version {active.version}"
        )
        if not (now <= was if task is Task.WEIGHT else now >= was):
            return f"A new {name} was discarded: its {figures}."
        # A version stands for its whole revision: no later update comes back for the edges that were held out.
        model = successor(graph)
        model.metrics |= {f"recent_{judge.metric}": now, f"previous_recent_{judge.metric}": was}
        return self._register(model, snapshot, f"its {figures}")

    def _register(self, model: Model, snapshot: Snapshot, reason: str) -> str:
        version = self._store.registry.add(checkpoint.dumps(model), revision=snapshot.revision)
        self._store.registry.prune(self._keep, model.name)
        outcome = f"is active: {reason}" if version.active else "is stored, and a pin keeps it inactive"
        return f"{model.name} version {version.version} {outcome}."


def _check_trainable(names: Sequence[str]) -> None:
    for name in names:
        if not lookup(name).needs_training:
            raise InputError(f"{name} needs no training: name it as the model of a request or a command.")


def _train(graph: Graph, name: str, settings: Mapping[str, Any], run: Run) -> Model:
    return training.train(graph, name, settings, seed=run.seed, device=run.device, progress=run.progress)


def _continue(old: Model, graph: Graph, pairs: np.ndarray, run: Run) -> Model:
    from linkcast.weights.incremental import continue_training

    assert isinstance(old, WeightModel)
    model = continue_training(old, graph, pairs, run)
    model.metrics[_UPDATED] = float(old.metrics.get(_UPDATED, 0)) + len(pairs)
    return model


def _continue_if_possible(old: Model, graph: Graph, pairs: np.ndarray, run: Run) -> Model | None:
    try:
        return _continue(old, graph, pairs, run)
    except TrainingError:
        return None


def _recent(store: Store, snapshot: Snapshot, revision: int, task: Task, *, only_new: bool) -> np.ndarray:
    """The snapshot's edges, by its indices, that were written after `revision` and that this task can learn from."""
    graph, edges = snapshot.graph, store.edges_since(revision, until=snapshot.revision, only_new=only_new)
    ids = (edges.nodes["id"].take(ends).to_pylist() for ends in edges.pairs.T)
    pairs = np.column_stack([graph.find(names, side) for names, side in zip(ids, Side, strict=True)])
    pairs = as_pairs(pairs[pairs.min(1) >= 0])
    linked, weights = graph.edges_between(pairs)
    return pairs[~np.isnan(weights) if task is Task.WEIGHT else linked]


class _Judge(NamedTuple):
    """Measures models on the same held-out edges, read from the graph without them."""

    metric: str
    edges: np.ndarray
    measure: Callable[[Any], float]


def _link_judge(whole: Graph, rest: Graph, edges: np.ndarray, rng: np.random.Generator) -> _Judge:
    held_out = HeldOut.draw(NonEdges(whole), rest, edges, rng)
    if not held_out.suffices(FEWEST_JUDGED):
        raise TrainingError("Too few recent edges join nodes that have other links, so a new version cannot be judged.")
    links, hard = held_out.links, held_out.hard
    return _Judge("matched_auc", links, lambda model: auc(model.score(rest, links), model.score(rest, hard)))


def _weight_judge(whole: Graph, rest: Graph, edges: np.ndarray, _: np.random.Generator) -> _Judge:
    truth, known = whole.edges_between(edges)[1], whole.edge_list().weights
    assert known is not None
    return _Judge("mse", edges, lambda model: weight_metrics(model.predict(rest, edges), truth, known)["mse"])


def _list_judge(whole: Graph, rest: Graph, edges: np.ndarray, rng: np.random.Generator) -> _Judge:
    test = RecommendationTest.draw(rest, whole.links_between(edges), MOST_HELD_OUT, rng)
    return _Judge("ndcg", edges, lambda model: test.outcome(model, 10).metrics["ndcg"])


def _newest_first(graph: Graph, pairs: np.ndarray) -> np.ndarray:
    edges = graph.links_between(pairs)
    moments = [column.view(np.int64) for column in (edges.times, edges.arrivals) if column is not None]
    return pairs[np.argsort(np.max(moments, 0), kind="stable")[::-1]] if moments else pairs
