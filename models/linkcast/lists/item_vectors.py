"""Reading learned item vectors: more candidates for a context, and inputs for the ranker."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from linkcast.embeddings.table import Embeddings
from linkcast.graph.snapshot import Graph
from linkcast.kernels import list_vectors as kernels
from linkcast.kernels.fetching import CACHE_LINE
from linkcast.kernels.scratch import scratch
from linkcast.lists.retrieval import Found
from linkcast.terms import Side

NOMINEES = 96
LEAST_PRODUCT = -1.1  # of two unit vectors, once they are rounded


class ItemVectors(Embeddings):
    """With how they are summed over a context's last links, and a coarse copy to search."""

    def __init__(self, table: Embeddings, place_weights: np.ndarray) -> None:
        super().__init__(table.ids, table.is_target, {name: table.part(name) for name in table.parts})
        self.place_weights = np.array(place_weights)
        numbers, biases = self.vectors[:, :-1], self.vectors[:, -1]
        # An odd number of lines a dimension, or they would all compete for one part of the cache.
        rounded = np.zeros((numbers.shape[1], (len(self) // CACHE_LINE + 1 | 1) * CACHE_LINE), np.int8)
        rounded[:, : len(self)] = np.rint(kernels.ITEM_STEPS * numbers.T)
        self._coarse = kernels.Coarse(rounded, biases - biases.min(initial=0) - np.float32(LEAST_PRODUCT))
        self._nodes: tuple[np.ndarray, np.ndarray] | None = None  # an id index's order, and each row's node in it

    def nominate(self, found: Found) -> None:
        """Work out the context's vectors, and offer the items that lie nearest."""
        graph, dimensions = found.context.graph, self.place_weights.shape[1]
        views = found.learned_views = np.zeros((kernels.VIEWS, dimensions + 1), np.float32)
        if found.context.wants_sources:
            return
        rows, search = np.empty(NOMINEES, np.int32), scratch(kernels.new_search, max(len(self), NOMINEES, dimensions))
        count, found.learned_floor = kernels.nearest_items(
            graph.adjacency, found.walk, self.lookup, self._coarse, self.place_weights, views, search, rows
        )
        kernels.nominate(found.walk, self._nodes_of(graph, rows[:count]))

    def inputs(self, found: Found, nodes: np.ndarray) -> np.ndarray:
        """Three likenesses and the first against the nominees', all 0 for an item that has no vector yet."""
        rows, out = np.empty(len(nodes), np.int32), np.zeros((len(nodes), kernels.INPUTS), np.float32)
        graph = found.context.graph
        kernels.item_inputs(graph.adjacency, self.lookup, found.learned_views, found.learned_floor, nodes, rows, out)
        return out

    def forget(self, keys: np.ndarray) -> None:
        rows = self.rows(keys)
        for coarse in self._coarse:
            coarse[..., rows[rows >= 0]] = 0
        super().forget(keys)

    def take(self, rows: np.ndarray) -> Self:
        parts = {name: self.part(name)[rows] for name in self.parts}
        return type(self)(Embeddings(self.ids.take(rows), self.is_target[rows], parts), self.place_weights)

    def arrays(self) -> dict[str, np.ndarray]:
        return super().arrays() | {"place_weights": self.place_weights}

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(Embeddings.restore(arrays), arrays["place_weights"])

    def _nodes_of(self, graph: Graph, rows: np.ndarray) -> np.ndarray:
        """The snapshot's index of each row's node, or -1. It may be that of a node deleted since the last fold."""
        index, known = graph.nodes.base.index, self._nodes
        if known is None or known[0] is not index.order:
            known = self._nodes = index.order, index.find_keys(self.keys)
        nodes = known[1][rows]
        if graph.nodes.moved and (newer := nodes < 0).any():
            nodes[newer] = graph.find(self.ids.take(rows[newer]).to_pylist(), Side.TARGET)
        return nodes
