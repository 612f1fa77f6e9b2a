"""Training a deployment's models: once, by an update, or again and again as its graph moves on."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from linkcast import checkpoint, training
from linkcast.catalog import lookup
from linkcast.errors import InputError
from linkcast.model import Run
from linkcast_service.store import Store, Version


def train(
    store: Store, names: Sequence[str], settings: Mapping[str, Any], run: Run, *, activate: bool = True
) -> Iterator[Version]:
    """Train and register each named model, or with no names the default ones, and yield each version as it is stored.

    A version that comes back inactive although `activate` is set was held back by a pin.
    """
    _check_trainable(names)
    graph, revision, _ = store.snapshot()
    for name in names or training.default_models(graph):
        model = training.train(graph, name, settings, seed=run.seed, device=run.device, progress=run.progress)
        yield store.registry.add(checkpoint.dumps(model), activate=activate, revision=revision)


def _check_trainable(names: Sequence[str]) -> None:
    for name in names:
        if not lookup(name).needs_training:
            raise InputError(f"{name} needs no training: name it as the model of a request or a command.")
