"""Making new versions, and registering them: as the active one, unless there is an objection."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from linkcast.errors import CheckpointError, InputError, TrainingError
from linkcast.graph.snapshot import Graph
from linkcast.learning import checkpoint, training
from linkcast.learning.catalog import DEFAULT_MODELS, lookup
from linkcast.learning.model import Model, Run, WeightModel
from linkcast.learning.settings import make_config, share_settings
from linkcast.terms import Task
from linkcast_service.store import Store, Version
from linkcast_service.store.registry import HELD_BACK
from linkcast_service.trainer.objections import objection
from linkcast_service.trainer.stored_graph import StoredGraph
from linkcast_service.trainer.trial import FEWEST_RECENT, Trial

UPDATED = "updated_edges"  # a metric: how many edges the version has taken in since it was trained afresh
UNUSED = "unused"  # a metric: the settings that training turned off, since the graph had nothing for them


def train(
    store: Store, names: Sequence[str], settings: Mapping[str, Any], run: Run, *, activate: bool | None = None
) -> Iterator[Version]:
    """Train and register each named model, or with no names the default ones, and yield each version as it is stored.

    Unless `activate` is given, a version is activated if it is not clearly worse than the active one or its baseline.
    A pin keeps any version inactive.
    """
    check_trainable(names)
    stored = StoredGraph(store)
    for name, own in share_settings(names or training.default_models(stored.graph), settings).items():
        yield _register_checked(store, stored, fit(stored.graph, name, own, run), run, activate)


def update(store: Store, names: Sequence[str], run: Run, *, activate: bool | None = None) -> Iterator[Version]:
    """Continue the active version of each named weight model on the edges written since it was trained."""
    if others := [name for name in names if lookup(name).task is not Task.WEIGHT]:
        raise InputError(f"Only a weight model can be continued. Train {others[0]} without --incremental.")
    stored = StoredGraph(store)
    for name in names or [DEFAULT_MODELS[Task.WEIGHT]]:
        active = store.registry.version(name)
        old, pairs = store.registry.load(name, active.version).model, stored.recent(active.revision, Task.WEIGHT)
        yield _register_checked(store, stored, continued(old, stored.graph, pairs, run), run, activate)


def check_trainable(names: Sequence[str]) -> None:
    for name in names:
        if not lookup(name).needs_training:
            raise InputError(f"{name} needs no training: name it as the model of a request or a command.")


def fit(graph: Graph, name: str, settings: Mapping[str, Any], run: Run) -> Model:
    model = training.train(graph, name, settings, seed=run.seed, device=run.device, progress=run.progress)
    asked = asdict(make_config(name, settings))
    if unused := [option for option, value in asdict(model.config).items() if value is False and asked[option]]:
        model.metrics[UNUSED] = " ".join(unused)
    return model


def asked_settings(version: Version) -> dict[str, Any]:
    """Those that a successor inherits. Its graph may have gained the times or weights that this one's lacked."""
    unused = str(version.metrics.get(UNUSED) or "").split()
    return version.settings | dict.fromkeys(unused, True)


def continued(old: Model, graph: Graph, pairs: np.ndarray, run: Run) -> Model:
    from linkcast.weights.incremental import continue_training

    assert isinstance(old, WeightModel)
    model = continue_training(old, graph, pairs, run)
    model.metrics[UPDATED] = float(old.metrics.get(UPDATED, 0)) + len(pairs)
    if UNUSED in old.metrics:
        model.metrics[UNUSED] = old.metrics[UNUSED]
    return model


def register(store: Store, stored: StoredGraph, model: Model, fault: str | None, activate: bool = True) -> Version:
    """A version with a fault is kept, with the fault among its metrics, so that it can be activated by hand."""
    if fault:
        model.metrics[HELD_BACK] = fault
    return store.registry.add(checkpoint.dumps(model), activate=activate and not fault, revision=stored.revision)


def _register_checked(store: Store, stored: StoredGraph, model: Model, run: Run, activate: bool | None) -> Version:
    if activate is not None:
        return register(store, stored, model, None, activate)
    active = store.registry.active().get(model.name)
    fault = objection(model, stored.graph, active) or (active and _lost_to(active, store, stored, model, run))
    return register(store, stored, model, fault or None)


def _lost_to(active: Version, store: Store, stored: StoredGraph, model: Model, run: Run) -> str | None:
    """The new version was trained on the trial's edges. That only flatters it, so a clear loss is a real one."""
    task = lookup(model.name).task
    if len(recent := stored.recent(active.revision, task, only_new=True)) < FEWEST_RECENT:
        return None
    try:
        old, trial = store.registry.load(active.name, active.version).model, Trial(stored, task, recent, run.seed)
    except (CheckpointError, TrainingError):
        return None
    result = trial.result(old, model)
    return trial.describe(result, active.version) if result.is_clearly_worse else None
