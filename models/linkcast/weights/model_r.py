"""Model R as a baseline: the vectors and the network that was trained with them."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import torch

from linkcast.embeddings.table import Embeddings
from linkcast.errors import InputError
from linkcast.graph.snapshot import Graph
from linkcast.learning.model import Run
from linkcast.learning.weight_scale import Scale
from linkcast.weights.calibration import levels_of
from linkcast.weights.edges import held_out_count, weighted_rows
from linkcast.weights.examples import Examples
from linkcast.weights.fitting import calibrate
from linkcast.weights.model_r_vectors import NAME, train_model_r
from linkcast.weights.model_s import ModelS


class ModelR(ModelS):
    """It predicts as Model S does. Only its training differs: one stage, end to end."""

    @classmethod
    def fit(cls, name: str, graph: Graph, config: Any, run: Run) -> Self:
        if (config.embedding, config.neighborhoods, config.members) != (NAME, False, 1):
            raise InputError(
                "model-r is one network over vectors of its own. For the settings embedding, neighborhoods and "
                "members, train model-s-paper."
            )
        edges, order = graph.edge_list(), graph.key_order()
        rows, weights = weighted_rows(edges, run.seed)
        config, scale = replace(config, features=False).sized(len(rows)), Scale.fit(weights)
        pairs, held = edges.pairs[rows], held_out_count(len(rows))
        ranked, hidden_from = np.argsort(order)[pairs], np.where(np.arange(len(rows)) < held, 0, -1)
        network, (vectors,) = train_model_r(graph, ranked, scale.forward(weights), hidden_from, 1, config, run)
        trained = np.unique(ranked[held:])
        table = Embeddings.of_nodes(graph, order[trained], {NAME: vectors[trained]})
        inputs = table.of_pairs(graph, pairs[:held])
        with torch.no_grad():
            outputs = network.answer(torch.from_numpy(inputs))[0].double().numpy()
        examples = Examples(inputs, weights[:held], np.zeros(held, int), np.zeros(held, bool), graph.keys(pairs[:held]))
        calibration, metrics = calibrate(outputs, examples, scale, levels_of(weights, scale), weights[held:])
        model = cls(name, graph.kind, config, table, network, calibration)
        model.metrics = metrics
        return model
