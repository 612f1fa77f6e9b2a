"""The paper's ensemble: logistic regression on the eight heuristics."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from scipy.special import expit

from linkcast.graph.snapshot import Graph
from linkcast.learning.catalog import HEURISTICS
from linkcast.learning.logarithms import small_values
from linkcast.learning.model import LinkModel, NoSettings, Run
from linkcast.learning.splits import sample_non_edges
from linkcast.links.heuristics import LOCAL_HEURISTICS, Heuristic, local_indices
from linkcast.links.unseen import LinkWeights
from linkcast.links.validation import hold_out, validate
from linkcast.terms import Kind

MOST_LINKS = 4000  # ample for nine coefficients


def _indices(graph: Graph, pairs: np.ndarray) -> np.ndarray:
    walked = [Heuristic(name, graph.kind).score(graph, pairs) for name in HEURISTICS if name not in LOCAL_HEURISTICS]
    return np.column_stack([local_indices(graph, pairs), *walked])


class Ensemble(LinkModel):
    """The indices span many orders of magnitude, so each enters as log(index + unit)."""

    def __init__(self, name: str, kind: Kind, units: np.ndarray, coefficients: np.ndarray) -> None:
        super().__init__(name, kind, NoSettings())
        self.units, self.coefficients = units, coefficients  # the intercept last

    @classmethod
    def fit(cls, name: str, graph: Graph, config: Any, run: Run) -> Self:
        from sklearn.linear_model import LogisticRegression

        rng = np.random.default_rng(run.seed)
        run.progress(f"Training {name}", 0, 1)
        edges, graph, held_out = hold_out(graph, rng)
        links = edges.pairs[rng.choice(len(edges), min(len(edges), MOST_LINKS), replace=False)]
        indices = _indices(graph, np.concatenate([links, sample_non_edges(graph, len(links), rng)]))
        units = small_values(indices)
        logs = np.log(indices + units)
        linked, weights = np.repeat([1, 0], len(links)), LinkWeights(graph).balanced(links)
        fitted = LogisticRegression(max_iter=1000).fit(logs - logs.mean(0), linked, weights)
        intercept = fitted.intercept_ - fitted.coef_[0] @ logs.mean(0)
        model = cls(name, graph.kind, units, np.concatenate([fitted.coef_[0], intercept]))
        model.metrics = validate(model.score, graph, held_out)
        run.progress(f"Training {name}", 1, 1)
        return model

    def arrays(self) -> dict[str, np.ndarray]:
        return {"units": self.units, "coefficients": self.coefficients}

    @classmethod
    def restore(cls, name: str, kind: Kind, config: Any, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(name, kind, arrays["units"], arrays["coefficients"])

    def score(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        return expit(np.log(_indices(graph, pairs) + self.units) @ self.coefficients[:-1] + self.coefficients[-1])
