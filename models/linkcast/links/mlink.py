"""mLink as a model: scoring, and what a checkpoint holds."""

from collections.abc import Mapping
from functools import partial
from typing import Self

import numpy as np
import torch

from linkcast.graph.snapshot import Graph
from linkcast.kernels.subgraphs import Subgraphs
from linkcast.learning.model import LinkModel, Run
from linkcast.learning.networks import load_arrays, to_arrays
from linkcast.links.config import MLinkConfig
from linkcast.links.inputs import Reader
from linkcast.links.layers import Batch
from linkcast.links.network import Network
from linkcast.links.trainer import train_network
from linkcast.terms import Kind
from linkcast.threads import map_chunks

NODES_A_CHUNK = 12_000  # few enough for a chunk's activations to stay in the cache
PAIRS_A_CHUNK = (64, 256)  # enough to bear the fixed cost of each call to torch, and few enough to share among cores


class MLink(LinkModel):
    config_class = MLinkConfig

    def __init__(self, name: str, kind: Kind, reader: Reader, network: Network) -> None:
        super().__init__(name, kind, reader.config)
        self.network, self.reader = network.eval().requires_grad_(False), reader
        nodes_a_pair = reader.recipe.scales * (2 + self.config.hops * self.config.nodes_per_hop)
        self._chunk = int(np.clip(NODES_A_CHUNK // max(nodes_a_pair, 1), *PAIRS_A_CHUNK))

    @classmethod
    def fit(cls, name: str, graph: Graph, config: MLinkConfig, run: Run) -> Self:
        reader, network, metrics = train_network(name, graph, config, run)
        model = cls(name, graph.kind, reader, network)
        model.metrics = metrics
        return model

    def arrays(self) -> dict[str, np.ndarray]:
        return to_arrays(self.network) | self.reader.arrays() | {"kept": np.array([self.network.kept])}

    @classmethod
    def restore(cls, name: str, kind: Kind, config: MLinkConfig, arrays: Mapping[str, np.ndarray]) -> Self:
        network = Network(config, kind, int(arrays["kept"][0]))
        load_arrays(network, arrays)
        return cls(name, kind, Reader.restore(config, kind, arrays), network)

    def score(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        return map_chunks(partial(self._scores, graph), pairs, self._chunk)

    def subgraphs(self, graph: Graph, pairs: np.ndarray) -> Subgraphs | None:
        return self.reader.read(graph, pairs).subgraphs if self.config.scales else None

    def _scores(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            logits = self.network(Batch.of(self.reader.read(graph, pairs)))
            # In float64, so that the best candidates, whose scores are all near 1, keep their order.
            return logits.double().sigmoid().numpy()
