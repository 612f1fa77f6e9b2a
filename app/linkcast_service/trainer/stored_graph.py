"""One revision of the stored graph, and which of its edges a model has yet to see."""

from functools import cached_property

import numpy as np

from linkcast.evaluation.history import History
from linkcast.graph.edge_list import pair_codes
from linkcast.graph.snapshot import Graph, as_pairs
from linkcast.terms import Kind, Side, Task
from linkcast_service.store import Store


class StoredGraph:
    def __init__(self, store: Store) -> None:
        self._store = store
        self.graph, self.revision, _ = store.snapshot()
        if self.graph.node_count < self.graph.size:  # its edge list would number the nodes differently
            self.graph = Graph.build(self.graph.edge_list(dismissals=True))

    @cached_property
    def history(self) -> History:
        return History(self.graph.edge_list(dismissals=True))

    def recent(self, revision: int, task: Task, *, only_new: bool = False) -> np.ndarray:
        """The pairs written after `revision` that this task can learn from. Only weights learn from a change."""
        edges = self._store.edges_since(revision, until=self.revision, only_new=only_new or task is not Task.WEIGHT)
        ids = (edges.nodes["id"].take(ends).to_pylist() for ends in edges.pairs.T)
        pairs = np.column_stack([self.graph.find(names, side) for names, side in zip(ids, Side, strict=True)])
        pairs = as_pairs(pairs[pairs.min(1) >= 0])
        linked, weights = self.graph.edges_between(pairs)
        return pairs[~np.isnan(weights) if task is Task.WEIGHT else linked]

    def marks(self, pairs: np.ndarray) -> np.ndarray:
        """Which of the history's edges are these."""
        ordered = self.graph.kind is not Kind.UNDIRECTED
        every, wanted = (pair_codes(*each.T, ordered=ordered) for each in (self.history.edges.pairs, pairs))
        return np.isin(every, wanted)

    def rng(self, seed: int) -> np.random.Generator:
        return np.random.default_rng([seed, self.revision])
