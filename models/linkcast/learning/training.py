"""The one way in to training, for notebooks, scripts and the service alike."""

from collections.abc import Mapping
from typing import Any

from linkcast.errors import TrainingError
from linkcast.graph.snapshot import Graph
from linkcast.learning.catalog import DEFAULT_MODELS, lookup
from linkcast.learning.model import Model, Progress, Run, no_progress
from linkcast.learning.settings import make_config
from linkcast.terms import Device, Task

FEWEST_EDGES = 20


def default_models(graph: Graph) -> list[str]:
    """What to train when none is named: a link and a list model, and a weight model if enough edges have weights."""
    weights = graph.edge_list().weights if graph.weighted else None
    weighted = weights is not None and (weights == weights).sum() >= FEWEST_EDGES  # NaN differs from itself
    return [name for task, name in DEFAULT_MODELS.items() if task is not Task.WEIGHT or weighted]


def train(
    graph: Graph,
    name: str = DEFAULT_MODELS[Task.LINK],
    settings: Mapping[str, Any] | None = None,
    *,
    seed: int = 0,
    device: Device | str = Device.AUTO,
    progress: Progress = no_progress,
) -> Model:
    """Train the named model. On the CPU, the same graph, settings and seed give the same model."""
    entry, config = lookup(name), make_config(name, settings or {})
    if entry.needs_training and graph.edge_count < FEWEST_EDGES:
        raise TrainingError(
            f"The graph has {graph.edge_count} edges, and training needs at least {FEWEST_EDGES}. Import or write "
            "more. Until then, pagerank and the other heuristics score links with no training."
        )
    if graph.node_count < graph.size:
        graph = Graph.build(graph.edge_list(dismissals=True))
    return entry.model_class().fit(name, graph, config, Run(seed, Device(device), progress))
