"""Training again whenever the graph has moved on, and measuring the lists in between."""

import time
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from linkcast.errors import LinkcastError, TrainingError
from linkcast.graph.snapshot import Graph
from linkcast.learning import training
from linkcast.learning.catalog import DEFAULT_MODELS, lookup
from linkcast.learning.model import Model, Run
from linkcast.learning.settings import share_settings
from linkcast.terms import Task
from linkcast_service.errors import UnavailableError
from linkcast_service.store import Store, Version
from linkcast_service.trainer import versions
from linkcast_service.trainer.monitor import Monitor
from linkcast_service.trainer.objections import objection
from linkcast_service.trainer.stored_graph import StoredGraph
from linkcast_service.trainer.trial import FEWEST_RECENT, Trial

# Of the graph's edges; below it, a weight model is only updated.
RETRAIN_SHARE = {Task.LINK: 0.01, Task.RECOMMEND: 0.01, Task.WEIGHT: 0.2}
RETRY_GROWTH = 1.25  # of the edges to learn from, before a try that failed is made again


def watch(
    store: Store, names: Sequence[str], settings: Mapping[str, Any], run: Run, *, interval: float = 60, keep: int = 5
) -> Iterator[str]:
    """Run for ever, and yield a sentence for each thing that happens. One that would be repeated is left out."""
    watcher = Watcher(store, names, settings, run, keep)
    yield f"Watching the graph from revision {store.head().revision}, every {interval:g} seconds."
    said: deque[str] = deque(maxlen=(len(names) or len(Task)) + 1)
    while True:
        for event in watcher.look():
            if event not in said:
                said.append(event)
                yield event
        time.sleep(interval)


class Watcher:
    def __init__(self, store: Store, names: Sequence[str], settings: Mapping[str, Any], run: Run, keep: int) -> None:
        versions.check_trainable(names)
        self._store, self._names, self._settings, self._run, self._keep = store, names, settings, run, keep
        self._monitor = Monitor(store, run.seed)
        self._seen: object = None
        self._tried: dict[str, int] = {}  # by the active version's token, or else the name: the edges at the last try

    def look(self) -> Iterator[str]:
        """Measure the lists, and give each model that is due a new version, if a better one can be made."""
        try:
            yield from self._look()
        except UnavailableError as error:
            self._tried.clear()
            yield f"{error} Trying again."

    def _look(self) -> Iterator[str]:
        active = self._store.registry.active()
        if (state := (self._store.head(), active)) == self._seen:
            return
        stored = StoredGraph(self._store)
        yield from self._measure(stored)
        # By default a weight model joins once there are weights, so its settings are allowed from the start.
        settings = share_settings(self._names or list(DEFAULT_MODELS.values()), self._settings)
        for name in self._names or training.default_models(stored.graph):
            try:
                yield from self._renew(name, settings[name], active.get(name), stored)
            except UnavailableError:
                raise
            except LinkcastError as error:
                yield f"{name} stays as it is. {error}"
        self._seen = state

    def _measure(self, stored: StoredGraph) -> Iterator[str]:
        try:
            self._monitor.measure(stored)
        except UnavailableError:
            raise
        except LinkcastError as error:
            yield f"The lists' quality cannot be measured. {error}"

    def _renew(self, name: str, settings: dict[str, Any], active: Version | None, stored: StoredGraph) -> Iterator[str]:
        graph, task = stored.graph, lookup(name).task
        if active is None:
            if name not in self._tried or self._has_more(name, graph.edge_count):
                model = versions.fit(graph, name, settings, self._run)
                self._tried[name] = graph.edge_count
                yield from self._register(model, stored, "there was none")
            return
        if active.pinned:
            remedy = f"Run `linkcast models unpin {name}` to let it be replaced."
            yield f"{name} version {active.version} is pinned. {remedy}"
            return

        recent = stored.recent(active.revision, task)
        taken_in = float(active.metrics.get(versions.UPDATED) or 0)
        afresh = len(recent) + taken_in >= RETRAIN_SHARE[task] * graph.edge_count
        if not self._has_more(active.token, len(recent)) or not (afresh or task is Task.WEIGHT):
            return
        self._tried[active.token] = len(recent)
        new = stored.recent(active.revision, task, only_new=True) if task is Task.WEIGHT else recent
        # Failing new edges, changed ones judge, though the active version saw them at other weights.
        trial = Trial(stored, task, new if len(new) >= FEWEST_RECENT else recent, self._run.seed)
        old = self._store.registry.load(name, active.version).model

        def successor(known: Graph) -> Model:
            if not afresh:
                with suppress(TrainingError):
                    return versions.continued(old, known, recent, self._run)
            return versions.fit(known, name, versions.asked_settings(active) | settings, self._run)

        result = trial.result(old, successor(trial.graph_to_train_on()))
        if result.is_worse:
            yield f"A new {name} was discarded: {trial.describe(result, active.version)}."
            return
        # A version stands for its whole revision: no later update comes back for the edges that were held out.
        model = successor(graph)
        model.metrics |= {f"recent_{trial.metric}": result.new, f"previous_recent_{trial.metric}": result.old}
        yield from self._register(model, stored, trial.describe(result, active.version))

    def _has_more(self, key: str, edges: int) -> bool:
        """A try that failed is not repeated until there is more to go on."""
        tried = self._tried.get(key, 0)
        return edges >= max(tried + FEWEST_RECENT, RETRY_GROWTH * tried)

    def _register(self, model: Model, stored: StoredGraph, reason: str) -> Iterator[str]:
        if self._store.head().revision != stored.revision:  # the links made during the training met the old version
            yield from self._measure(StoredGraph(self._store))
        fault = objection(model, stored.graph, None)
        version = versions.register(self._store, stored, model, fault)
        self._store.registry.prune(self._keep, model.name)
        if version.active:
            outcome = f"is active: {reason}"
        else:
            outcome = f"is stored, but not activated: {fault}" if fault else "is stored, and a pin keeps it inactive"
        yield f"{model.name} version {version.version} {outcome}."
