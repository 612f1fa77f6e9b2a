"""Why a new version should not answer, as far as the validation figures of its own training show."""

from collections.abc import Mapping
from math import hypot, isclose, sqrt
from typing import Any, NamedTuple

import numpy as np

from linkcast.graph.snapshot import Graph
from linkcast.learning.catalog import DEFAULT_MODELS, lookup
from linkcast.learning.model import Model
from linkcast.terms import Task
from linkcast.weights.edges import held_out_count
from linkcast_service.store import Version
from linkcast_service.trainer.trial import METRICS

CLEAR = 3  # standard errors, so that chance seldom leaves a small graph with no model


class _Figure(NamedTuple):
    value: float
    baseline: float
    error: float  # the standard error of the gap between the two


def objection(model: Model, graph: Graph, active: Version | None) -> str | None:
    """Only a task's default model has to keep up with its baseline: any other was asked for by name."""
    task = lookup(model.name).task
    if not (new := _figure(task, model.metrics, graph)):
        return None
    sign = -1 if task is Task.WEIGHT else 1  # an error is better when lower
    said = f"its validation {METRICS[task]} is {new.value:.4g}"
    if model.name == DEFAULT_MODELS[task] and sign * (new.baseline - new.value) > CLEAR * new.error:
        return f"{said}, against {new.baseline:.4g} for {model.metrics['baseline']}"
    old = active and _figure(task, active.metrics, graph)
    # Figures on other edges cannot be compared. The baseline has the same figure only on the same edges.
    comparable = old and isclose(old.baseline, new.baseline)
    if active and old and comparable and sign * (old.value - new.value) > CLEAR * max(old.error, new.error):
        return f"{said}, against {old.value:.4g} for version {active.version}"
    return None


def _figure(task: Task, metrics: Mapping[str, Any], graph: Graph) -> _Figure | None:
    """None where training had too little to validate on."""
    value, baseline = metrics.get(METRICS[task]), metrics.get(f"baseline_{METRICS[task]}")
    if value is None or baseline is None:
        return None
    if task is Task.RECOMMEND:
        error = metrics.get("ndcg_error")
    elif task is Task.LINK:  # the most that an AUC can vary; near 1, a few links would make it seem certain
        count = metrics.get("validation_links")
        error = count and sqrt((value * (1 - value) + baseline * (1 - baseline) + 1 / count) / count)
    else:  # as if the errors were normal, and those of the two unrelated
        weights = graph.edge_list().weights
        count = 0 if weights is None else held_out_count(int(np.count_nonzero(~np.isnan(weights))))
        error = count and hypot(value, baseline) * sqrt(2 / count)
    return _Figure(value, baseline, error) if error else None
