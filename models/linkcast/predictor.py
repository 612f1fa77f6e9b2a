"""Ids in, answers out. HTTP, the command line, batch jobs and evaluation all ask this one class."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from linkcast.errors import CheckpointError, InputError, NotFoundError, NotTrainedError
from linkcast.graph.changes import SetEdge
from linkcast.graph.edge_list import EdgeList, node_table
from linkcast.graph.overlay import apply, fold
from linkcast.graph.snapshot import Graph
from linkcast.learning.catalog import FALLBACK_LINK_MODEL
from linkcast.learning.model import LinkModel, Model, WeightModel
from linkcast.links.explain import Explanation, explain
from linkcast.links.heuristics import Heuristic
from linkcast.lists.recommend import Query, Recommendation, recommend
from linkcast.terms import RankBy, Side
from linkcast.threads import prefetch

ERRORS = (None, "unknown_node", "same_node")
_UNKNOWN_NODE, _SAME_NODE = 1, 2


class Scores(NamedTuple):
    """One value a pair in each array. Where `error` is not 0 it is an index into ERRORS, and numbers are NaN."""

    score: np.ndarray
    linked: np.ndarray
    error: np.ndarray


class Weights(NamedTuple):
    """As Scores. `observed` is the stored weight, or NaN."""

    weight: np.ndarray
    low: np.ndarray
    high: np.ndarray
    observed: np.ndarray
    error: np.ndarray


@dataclass(frozen=True, init=False)
class Predictor:
    """One snapshot with at most one model of each task. Making one costs nothing, so a request makes its own."""

    graph: Graph
    link_model: LinkModel
    weight_model: WeightModel | None

    def __init__(self, graph: Graph, *models: Model | None) -> None:
        for model in filter(None, models):
            if model.kind is not graph.kind:
                raise CheckpointError(f"{model.name} was trained on a graph of kind {model.kind}, not {graph.kind}.")
        link_model = next((model for model in models if isinstance(model, LinkModel)), None)
        vars(self).update(
            graph=graph,
            link_model=link_model or Heuristic(FALLBACK_LINK_MODEL, graph.kind),
            weight_model=next((model for model in models if isinstance(model, WeightModel)), None),
        )

    def score(self, sources: Sequence[str], targets: Sequence[str]) -> Scores:
        """How likely each source is to link with its target."""
        pairs, error = self._pairs(sources, targets)
        score = self.link_model.score(self.graph, pairs) if len(pairs) else np.empty(0)
        return Scores(_spread(score, error, np.nan), _spread(self.graph.edges_between(pairs)[0], error, False), error)

    def weigh(self, sources: Sequence[str], targets: Sequence[str]) -> Weights:
        """How heavy each link would be, supposing that it exists."""
        model = self._weight_model()
        pairs, error = self._pairs(sources, targets)
        weight, low, high = _spread(
            model.predict(self.graph, pairs) if len(pairs) else np.empty((0, 3)), error, np.nan
        ).T
        return Weights(weight, low, high, _spread(self.graph.edges_between(pairs)[1], error, np.nan), error)

    def recommend(self, node: str, query: Query | None = None) -> list[Recommendation]:
        """Whom this node should link to next, best first."""
        query = query or Query()
        weight_model = self._weight_model() if query.rank_by == RankBy.WEIGHT else self.weight_model
        return recommend(self.graph, self.link_model, weight_model, node, query)

    def recommend_many(self, nodes: Sequence[str], query: Query | None = None) -> list[list[Recommendation]]:
        """`recommend` for each node, on every core."""
        return list(prefetch(lambda node: self.recommend(node, query), nodes))

    def explain(self, source: str, target: str) -> Explanation:
        pairs, (error,) = self._pairs([source], [target])
        if error == _SAME_NODE:
            raise InputError(f"A pair needs two different nodes, and both are {source!r}.")
        if error:
            raise NotFoundError(f"There is no node {source if self.graph.find([source])[0] < 0 else target!r}.")
        return explain(self.graph, self.link_model, pairs)

    def warm_up(self) -> None:
        """Load every kernel that these models need, so that no request waits for the compiler."""
        empty = Graph.build(EdgeList(self.graph.kind, node_table([]), np.empty((0, 2), np.int32)))
        sample = fold(apply(empty, [SetEdge(source, target, 1.0) for source, target in ("ab", "cb", "cd")]))
        Predictor(sample).recommend("a")
        predictor = Predictor(sample, self.link_model, self.weight_model)
        predictor.recommend("a")
        predictor.explain("a", "d")

    def _weight_model(self) -> WeightModel:
        if self.weight_model is None:
            raise NotTrainedError("No weight model is trained. Import edges with weights, then run `linkcast train`.")
        return self.weight_model

    def _pairs(self, sources: Sequence[str], targets: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The pairs that can be answered, and an error code for every pair."""
        if len(sources) != len(targets):
            raise InputError(f"There are {len(sources)} sources and {len(targets)} targets; give one of each a pair.")
        pairs = np.empty((len(sources), 2), np.int32)
        pairs[:, 0], pairs[:, 1] = self.graph.find(sources), self.graph.find(targets, Side.TARGET)
        error = _SAME_NODE * (pairs[:, 0] == pairs[:, 1])
        error[(pairs[:, 0] | pairs[:, 1]) < 0] = _UNKNOWN_NODE
        return pairs[error == 0], error


def _spread(answers: np.ndarray, error: np.ndarray, missing: float) -> np.ndarray:
    """One row for every pair, from those of the pairs that had no error."""
    if len(answers) == len(error):
        return answers
    rows = np.full((len(error), *answers.shape[1:]), missing, answers.dtype)
    rows[error == 0] = answers
    return rows
