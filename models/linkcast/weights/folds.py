"""Embedding a graph once for each hidden fold, and once with nothing hidden for serving."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from linkcast.embeddings import factors, model_r
from linkcast.embeddings.table import Embeddings
from linkcast.graph.edge_list import EdgeList
from linkcast.graph.snapshot import Graph
from linkcast.model import Run
from linkcast.terms import Kind
from linkcast.weights.config import WeightConfig
from linkcast.weights.examples import Examples, assign_folds, assign_holders
from linkcast.weights.inputs import fitted_weights, pair_inputs
from linkcast.weights.scale import Scale

RIDGES = (16.0, 8.0, 4.0, 2.0)
NEWCOMERS = 0.04  # the share of nodes that lose their vectors in a fold, to stand for those that arrive after training


class Folds:
    def __init__(
        self, graph: Graph, edges: EdgeList, rows: np.ndarray, scale: Scale, config: WeightConfig, run: Run
    ) -> None:
        """`rows` are the shuffled rows of `edges` that have a weight."""
        assert edges.weights is not None
        self.graph, self.edges, self.rows, self.scale, self.config, self.run = graph, edges, rows, scale, config, run
        self.pairs, self.weights = edges.pairs[rows], edges.weights[rows]
        self.folds = assign_folds(len(rows), config.folds)
        self.count = int(self.folds.max()) + 1
        self.by_key = np.argsort(graph.keys(), kind="stable").astype(np.int32)  # an order free of the numbering
        self.ridge = 0.0
        if config.embedding == model_r.NAME:
            self._fixed, self._copies = None, self._train_copies()
        else:
            from linkcast.embeddings.techniques import embed_or_read

            self._fixed = embed_or_read(graph, config.embedding, config.dimensions, run)

    def examples(self) -> Examples:
        rng, inputs = np.random.default_rng(self.run.seed), []
        for fold in range(self.count):
            hidden, visible = self.folds == fold, np.ones(len(self.edges), bool)
            visible[self.rows[hidden]] = False
            graph = Graph.build(self.edges.take(visible))
            if self.config.neighborhoods and not self.ridge:
                self._choose_ridge(graph, hidden)
            table = self._embed(graph, fold, rng.random(graph.size) >= NEWCOMERS)
            inputs.append(pair_inputs(graph, table, self.scale, self.pairs[hidden]))
            self.run.progress("Reading folds", fold + 1, self.count)
        weights = self.weights[self.folds >= 0]
        return Examples(np.concatenate(inputs), weights, assign_holders(len(weights), self.config.members, rng))

    def final_table(self) -> Embeddings:
        return self._embed(self.graph, self.count)

    def _train_copies(self) -> np.ndarray:
        config, ranks = self.config, np.argsort(self.by_key)
        size = (config.dimensions, 16, 1) if config.neighborhoods else (config.dimensions, config.width, config.depth)
        shape = model_r.Shape(len(ranks), self.count + 1, *size, self.graph.kind is Kind.UNDIRECTED)
        targets = self.scale.forward(self.weights)
        effort = (4, 200) if config.neighborhoods else (config.passes, config.steps)
        return model_r.train_model_r(ranks[self.pairs], targets, self.folds, shape, *effort, self.run)[1]

    def _choose_ridge(self, graph: Graph, hidden: np.ndarray) -> None:
        """The strength at which the factors best predict the first fold."""
        truth, errors = self.scale.forward(self.weights[hidden]), []
        for self.ridge in RIDGES:
            errors.append(np.mean((fitted_weights(graph, self._embed(graph, 0), self.pairs[hidden]) - truth) ** 2))
        self.ridge = RIDGES[int(np.argmin(errors))]

    def _embed(self, graph: Graph, fold: int, kept: np.ndarray | bool = True) -> Embeddings:
        if self._fixed is None:
            weighted = np.bincount(self.pairs[self.folds != fold].ravel(), minlength=graph.size) > 0
            ranks = np.flatnonzero(weighted[self.by_key] & kept)
            parts = {model_r.NAME: self._copies[fold][ranks]}
        else:
            found = self._fixed.rows(graph.keys(self.by_key))
            ranks = np.flatnonzero((found >= 0) & kept)
            parts = {name: self._fixed.part(name)[found[ranks]] for name in self._fixed.parts}
        if self.config.neighborhoods:
            parts[factors.PART] = factors.initial_factors(len(ranks), self.run.seed)
        table = Embeddings.of_nodes(graph, self.by_key[ranks], parts)
        if self.config.neighborhoods:
            factors.fit_factors(graph, table, self.by_key[ranks], self.scale, self.ridge)
        return table
