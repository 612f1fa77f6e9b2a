"""Model S: a network that predicts a pair's weight from its stored embeddings and, by default, its neighborhood."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import torch

from linkcast.embeddings.projection import Projection
from linkcast.embeddings.table import Embeddings
from linkcast.graph.snapshot import Graph
from linkcast.learning.model import Run, WeightModel
from linkcast.learning.networks import load_arrays, seeded, to_arrays, torch_device
from linkcast.terms import Kind
from linkcast.threads import map_chunks
from linkcast.weights.calibration import levels_of
from linkcast.weights.config import WeightConfig
from linkcast.weights.examples import MOST_REPLAYED, Memory
from linkcast.weights.fitting import calibrate, fit_network
from linkcast.weights.folds import Folds
from linkcast.weights.inputs import pair_inputs
from linkcast.weights.network import WeightNetwork
from linkcast.weights.newcomers import Calibrations, has_newcomer

RATE = 0.005
CHUNK = 256  # pairs; their activations then stay in the cache


class ModelS(WeightModel):
    config_class = WeightConfig
    embeddings: Embeddings

    def __init__(
        self,
        name: str,
        kind: Kind,
        config: WeightConfig,
        embeddings: Embeddings,
        network: WeightNetwork,
        calibration: Calibrations,
        memory: Memory | None = None,
        effects: Projection | None = None,
    ) -> None:
        super().__init__(name, kind, config)
        self.embeddings, self.calibration, self._memory, self.effects = embeddings, calibration, memory, effects
        self.network, self._layers = network.requires_grad_(False), network.frozen()

    @property
    def memory(self) -> Memory | None:
        """A node that is taken out of `embeddings` takes its examples with it."""
        return self._memory and self._memory.within(self.embeddings)

    @classmethod
    def fit(cls, name: str, graph: Graph, config: Any, run: Run) -> Self:
        torch_device(run.device)  # a missing GPU is reported before any work is done
        folds = Folds(graph, config, run)
        config, scale, weights, examples = folds.config, folds.scale, folds.weights, folds.examples()
        with seeded(run.seed):
            network = _network(graph.kind, config, examples.inputs.shape[2])
        network.standardize(torch.from_numpy(examples.inputs))
        outputs, held = fit_network(network, examples, scale, config.passes, config.steps, RATE, run)
        calibration, metrics = calibrate(outputs, held, scale, levels_of(weights, scale), weights)
        memory = Memory(examples.sample(MOST_REPLAYED, np.random.default_rng(run.seed)), len(weights), folds.ridge)
        table = folds.final_table()
        model = cls(name, graph.kind, config, table, network, calibration, memory, folds.effects(graph, table))
        model.metrics = metrics
        return model

    def predict(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        def answer(chunk: np.ndarray) -> np.ndarray:
            inputs = pair_inputs(graph, self.embeddings, self.calibration.scale, chunk, self.effects)
            outputs = np.add.reduce(self._layers.answer(inputs)) / self.network.members
            return self.calibration.apply(outputs, has_newcomer(inputs))

        return map_chunks(answer, pairs, CHUNK) if len(pairs) else np.empty((0, 3))

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = self.embeddings.arrays() | to_arrays(self.network, "network.") | self.calibration.arrays()
        if memory := self.memory:
            arrays |= memory.arrays()
        return arrays | (self.effects.arrays("effects.") if self.effects else {})

    @classmethod
    def restore(cls, name: str, kind: Kind, config: Any, arrays: Mapping[str, np.ndarray]) -> Self:
        network = _network(kind, config, arrays["network.center"].shape[1])
        load_arrays(network, arrays, "network.")
        embeddings, calibration = Embeddings.restore(arrays), Calibrations.restore(arrays)
        effects = Projection.restore(arrays, "effects.") if config.features else None
        return cls(name, kind, config, embeddings, network, calibration, Memory.restore(arrays), effects)


def _network(kind: Kind, config: WeightConfig, inputs: int) -> WeightNetwork:
    return WeightNetwork(inputs, config.width, config.depth, config.members, kind is Kind.UNDIRECTED)
