"""The baseline that every weight model is shown beside."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from linkcast.graph.snapshot import Graph
from linkcast.learning.model import Run, WeightModel
from linkcast.learning.weight_scale import Scale
from linkcast.terms import Kind
from linkcast.weights.edges import held_out_count, weighted_rows
from linkcast.weights.metrics import validation_metrics


class Mean(WeightModel):
    """One answer for every pair: the mean on the weights' scale, so the geometric mean if all are positive."""

    def __init__(self, name: str, kind: Kind, config: Any, answer: np.ndarray) -> None:
        super().__init__(name, kind, config)
        self.answer = answer

    @classmethod
    def fit(cls, name: str, graph: Graph, config: Any, run: Run) -> Self:
        _, weights = weighted_rows(graph.edge_list(), run.seed)
        held_out, rest = np.split(weights, [held_out_count(len(weights))])
        model = cls(name, graph.kind, config, _answer(weights))
        model.metrics = validation_metrics(np.tile(_answer(rest), (len(held_out), 1)), held_out, rest)
        return model

    def predict(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        return np.tile(self.answer, (len(pairs), 1))

    def arrays(self) -> dict[str, np.ndarray]:
        return {"answer": self.answer}

    @classmethod
    def restore(cls, name: str, kind: Kind, config: Any, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(name, kind, config, arrays["answer"])


def _answer(weights: np.ndarray) -> np.ndarray:
    scale = Scale.fit(weights)
    (mean,), weights = scale.inverse(np.zeros(1)), scale.clip(weights)
    low, high = np.quantile(weights, 0.1, method="lower"), np.quantile(weights, 0.9, method="higher")
    return np.array([mean, min(low, mean), max(high, mean)])
