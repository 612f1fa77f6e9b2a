"""`next` as a model: what it learned of the graph's weights and types, its item vectors, and its network."""

import json
from collections.abc import Mapping
from typing import Self

import numpy as np
from scipy.special import expit

from linkcast.graph.snapshot import Graph
from linkcast.kernels.clock import Taste
from linkcast.learning.model import Run
from linkcast.lists.config import NextConfig
from linkcast.lists.context import Context
from linkcast.lists.inputs import BLOCKS, Inputs, Reading
from linkcast.lists.item_vectors import ItemVectors
from linkcast.lists.model import ListModel
from linkcast.lists.network import Ranker
from linkcast.lists.retrieval import ALL_SOURCES, Found, Plan, make_recipe, retrieve
from linkcast.terms import Kind


class Next(ListModel):
    config_class = NextConfig
    network: Ranker
    embeddings: ItemVectors | None = None

    def __init__(self, name: str, kind: Kind, config: NextConfig, taste: Taste, type_groups: list[list[str]]) -> None:
        super().__init__(name, kind, config)
        self.taste, self.type_groups = taste, type_groups
        always = {"walks": True, "directions": kind is Kind.DIRECTED}
        blocks = [block for block in BLOCKS if always.get(block, getattr(config, block, False))]
        self._recipe = make_recipe(config.time, taste)
        self.inputs = Inputs(blocks, self._learned_inputs if config.learned else None)

    @classmethod
    def fit(cls, name: str, graph: Graph, config: NextConfig, run: Run) -> Self:
        from linkcast.lists.course import fit_next  # it imports torch, which making a list does not need

        return fit_next(cls, name, graph, config, run)

    def retrieve(self, context: Context) -> Found:
        graph, config = context.graph, self.config
        recipe = self._recipe
        if config.types:
            recipe = recipe._replace(type_groups=np.array(list(map(graph.type_bits, self.type_groups)), np.uint32))
        length = graph.features.vector_length(context.side) if config.vectors else 0
        found = retrieve(context, Plan(recipe, ALL_SOURCES, config.terms, length))
        if self.embeddings is not None:
            self.embeddings.nominate(found)
        return found

    def rank(self, context: Context, found: Found | None, nodes: np.ndarray) -> np.ndarray:
        assert found is not None
        return expit(self.network.logits(*self.inputs.read(Reading(found, nodes))))

    def arrays(self) -> dict[str, np.ndarray]:
        arrays: dict[str, np.ndarray] = self.network.arrays() | {
            "taste": np.array(self.taste, np.float64),
            "type_groups": np.frombuffer(json.dumps(self.type_groups).encode(), np.uint8),
        }
        if self.embeddings is not None:
            arrays |= self.embeddings.arrays()
        return arrays

    @classmethod
    def restore(cls, name: str, kind: Kind, config: NextConfig, arrays: Mapping[str, np.ndarray]) -> Self:
        center, unit, curved = arrays["taste"].tolist()
        model = cls(name, kind, config, Taste(center, unit, bool(curved)), json.loads(bytes(arrays["type_groups"])))
        model.network = Ranker.restore(arrays)
        model.embeddings = ItemVectors.restore(arrays) if config.learned else None
        return model

    def _learned_inputs(self, found: Found, nodes: np.ndarray) -> np.ndarray:
        assert self.embeddings is not None
        return self.embeddings.inputs(found, nodes)
