"""Embedding a graph once for each hidden fold of its weighted edges, and once with nothing hidden, for serving."""

from dataclasses import replace
from typing import Any

import numpy as np

from linkcast.embeddings import factors
from linkcast.embeddings.projection import Projection, has_features
from linkcast.embeddings.table import Embeddings
from linkcast.embeddings.techniques import embed
from linkcast.graph.snapshot import Graph
from linkcast.learning.model import Run
from linkcast.learning.weight_scale import Scale
from linkcast.terms import Kind
from linkcast.weights import model_r_vectors
from linkcast.weights.config import WeightConfig
from linkcast.weights.edges import weighted_rows
from linkcast.weights.examples import Examples, assign_folds, assign_holders, beside_reverses
from linkcast.weights.inputs import fitted_weights, pair_inputs
from linkcast.weights.newcomers import with_newcomers
from linkcast.weights.traits import fit_effects

RIDGES = (16.0, 8.0, 4.0, 2.0)
# Beside the neighborhoods, longer training of Model R's vectors does not lower the error.
BRIEF_MODEL_R: dict[str, Any] = {"width": 16, "depth": 1, "passes": 4, "steps": 200}


class Folds:
    def __init__(self, graph: Graph, config: WeightConfig, run: Run) -> None:
        self._graph, self._run, self._edges = graph, run, graph.edge_list()
        self._rows, self.weights = weighted_rows(self._edges, run.seed)
        if graph.kind is Kind.DIRECTED:
            order = beside_reverses(self._edges.pairs[self._rows], np.random.default_rng([run.seed, 1]))
            self._rows, self.weights = self._rows[order], self.weights[order]
        config = replace(config, features=config.features and config.neighborhoods and has_features(graph))
        self.config, self.scale = config.sized(len(self._rows)), Scale.fit(self.weights)
        self._pairs, self._folds = self._edges.pairs[self._rows], assign_folds(len(self._rows), config.folds)
        self._count, self._order = int(self._folds.max()) + 1, graph.key_order()
        self.ridge = 0.0  # chosen on the first fold
        # Model R has a copy of its vectors for each fold. No other technique reads weights, so one table serves all.
        self._vectors = (
            self._train_copies() if config.embedding == model_r_vectors.NAME else embed(graph, self.config, run)
        )

    def examples(self) -> Examples:
        rng, parts = np.random.default_rng(self._run.seed), []
        holders = assign_holders(int((self._folds >= 0).sum()), self.config.members, rng)

        def read(graph: Graph, table: Embeddings, at: np.ndarray, made_up: bool) -> Examples:
            inputs = pair_inputs(graph, table, self.scale, self._pairs[at], self.effects(graph, table))
            return Examples(
                inputs, self.weights[at], holders[at], np.full(len(at), made_up), graph.keys(self._pairs[at])
            )

        for fold in range(self._count):
            hidden, visible = np.flatnonzero(self._folds == fold), np.ones(len(self._edges), bool)
            visible[self._rows[hidden]] = False
            edges = self._edges.take(visible)
            graph = Graph.build(edges, self._graph.nodes)
            if self.config.neighborhoods and fold == 0:
                self.ridge = self._best_ridge(graph, hidden)
            table = self._table(graph, fold, self.ridge)
            parts.append(read(graph, table, hidden, made_up=False))
            graph, table, is_newcomer = with_newcomers(graph, edges, table, self.config.features, rng)
            parts.append(read(graph, table, hidden[is_newcomer[self._pairs[hidden]].any(1)], made_up=True))
            self._run.progress("Reading folds", fold + 1, self._count)
        return Examples.joined(*parts)

    def final_table(self) -> Embeddings:
        return self._table(self._graph, self._count, self.ridge)

    def effects(self, graph: Graph, table: Embeddings) -> Projection | None:
        """From a table that has seen neither the hidden edges nor the newcomers."""
        return fit_effects(graph, table, self._order) if self.config.features else None

    def _train_copies(self) -> np.ndarray:
        config = replace(self.config, **BRIEF_MODEL_R) if self.config.neighborhoods else self.config
        ranked, targets = np.argsort(self._order)[self._pairs], self.scale.forward(self.weights)
        return model_r_vectors.train_model_r(
            self._graph, ranked, targets, self._folds, self._count + 1, config, self._run
        )[1]

    def _best_ridge(self, graph: Graph, hidden: np.ndarray) -> float:
        """The strength at which the factors alone best predict the first fold. The error has one dip."""
        pairs, truth, errors = self._pairs[hidden], self.scale.forward(self.weights[hidden]), []
        for ridge in RIDGES:
            errors.append(np.mean((fitted_weights(graph, self._table(graph, 0, ridge), pairs) - truth) ** 2))
            if errors[-1] > min(errors):
                break
            self._run.progress("Fitting factors", len(errors), len(RIDGES) + 1)
        self._run.progress("Fitting factors", len(RIDGES) + 1, len(RIDGES) + 1)
        return RIDGES[int(np.argmin(errors))]

    def _table(self, graph: Graph, fold: int, ridge: float) -> Embeddings:
        """The vectors that have not seen this fold, for the nodes that have one."""
        if isinstance(self._vectors, Embeddings):
            rows = self._vectors.rows(graph.keys(self._order))
            ranks = np.flatnonzero(rows >= 0)
            parts = {name: self._vectors.part(name)[rows[ranks]] for name in self._vectors.parts}
        else:
            weighted = np.bincount(self._pairs[self._folds != fold].ravel(), minlength=graph.size) > 0
            ranks = np.flatnonzero(weighted[self._order])
            parts = {model_r_vectors.NAME: self._vectors[fold][ranks]}
        if self.config.neighborhoods:
            parts[factors.PART] = factors.initial_factors(len(ranks), self._run.seed)
        table = Embeddings.of_nodes(graph, self._order[ranks], parts)
        if self.config.neighborhoods:
            factors.fit_factors(graph, table, self._order[ranks], self.scale, ridge)
        return table
