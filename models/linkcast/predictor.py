"""Ids in, answers out. HTTP, the command line, batch jobs and evaluation all ask this one class."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import batched
from typing import NamedTuple

import numpy as np

from linkcast.errors import CheckpointError, InputError, NotFoundError, NotTrainedError
from linkcast.graph.changes import Node, SetEdge
from linkcast.graph.edge_list import EdgeList, node_table
from linkcast.graph.mapped import page_in
from linkcast.graph.overlay import apply, fold
from linkcast.graph.snapshot import Graph
from linkcast.learning.catalog import FALLBACK_MODELS
from linkcast.learning.model import LinkModel, Model, WeightModel
from linkcast.links.explain import Explanation, explain
from linkcast.links.heuristics import Heuristic
from linkcast.lists.context import NO_NODES, NOBODY, Context, Filter
from linkcast.lists.making import NO_SCORES, Span, all_scores, describe, make_page
from linkcast.lists.model import ListModel, PairRanker, RecentWalks, Trending
from linkcast.lists.query import DEFAULT_QUERY, Query, Recommendation
from linkcast.lists.similar import Similar
from linkcast.terms import Kind, RankBy, Side, Task, target_side
from linkcast.threads import prefetch

LISTS_A_TASK = 16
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
    """One snapshot with at most one model of each task. Making one costs nothing, so a request makes its own.

    Lists come from the list model; failing that from the link model, and failing that from `recent-walks`.
    """

    graph: Graph
    models: tuple[Model, ...]  # as given
    link_model: LinkModel
    list_model: ListModel
    weight_model: WeightModel | None

    def __init__(self, graph: Graph, *models: Model | None) -> None:
        given, link_model, list_model, weight_model = tuple(filter(None, models)), None, None, None
        for model in reversed(given):  # so that the first of each task counts
            if model.kind is not graph.kind:
                raise CheckpointError(f"{model.name} was trained on a graph of kind {model.kind}, not {graph.kind}.")
            if isinstance(model, ListModel):
                list_model = model
            elif isinstance(model, WeightModel):
                weight_model = model
            elif isinstance(model, LinkModel):
                link_model = model
        heuristic, recent_walks = _fallbacks(graph.kind)
        vars(self).update(
            graph=graph,
            models=given,
            link_model=link_model or heuristic,
            list_model=list_model or (PairRanker(link_model) if link_model else recent_walks),
            weight_model=weight_model,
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

    def recommend(
        self, node: str | None, query: Query = DEFAULT_QUERY, *, reasons: bool = True
    ) -> list[Recommendation]:
        """Whom this node links to next, best first. With no node, the same for a visitor who saw `query.recent`."""
        graph, side = self.graph, Side(query.side or Side.SOURCE)
        listed = target_side(graph.kind) if side is Side.SOURCE else Side.SOURCE
        index = NOBODY if node is None else int(graph.find([node], side)[0])
        recent = NO_NODES
        if len(query.recent):
            recent = graph.find(query.recent, listed)
            recent = recent[(recent >= 0) & (recent != index)]
        context = Context(graph, listed, index, recent)
        scorer = self.list_model
        if isinstance(scorer, PairRanker) and index == NOBODY:  # there is no pair to score
            scorer = _fallbacks(graph.kind)[1]
        by_weight = query.rank_by == RankBy.WEIGHT and self._weight_model() and index != NOBODY
        ranker = PairRanker(self._weight_model(), scorer) if by_weight else scorer
        page = make_page(ranker, context, Filter.of(context, query), self._span(query, listed))
        scores = None
        if index != NOBODY or page.found:
            scores = all_scores(scorer, context, page._replace(scores=NO_SCORES) if by_weight else page)
        return describe(context, page, scores, self.weight_model, reasons)

    def recommend_many(
        self, nodes: Sequence[str], query: Query = DEFAULT_QUERY, *, reasons: bool = True
    ) -> list[list[Recommendation]]:
        """`recommend` for each node, on every core."""
        runs = batched(nodes, LISTS_A_TASK, strict=False)
        answers = prefetch(lambda run: [self.recommend(node, query, reasons=reasons) for node in run], runs)
        return [items for run in answers for items in run]

    def similar(self, node: str, query: Query = DEFAULT_QUERY) -> list[Recommendation]:
        """The nodes of its own side that are most like this one. An unknown node gets the trending ones.

        With no side given it is the source of that id, or else the target.
        """
        side = self._side(query.side or (Side.SOURCE if self.graph.find([node])[0] >= 0 else Side.TARGET))
        index = self.graph.find([node], side)
        return self._impersonal(Similar(self.graph.kind), Context(self.graph, side, recent=index[index >= 0]), query)

    def trending(self, query: Query = DEFAULT_QUERY) -> list[Recommendation]:
        """The nodes that are gaining links now or, where a graph has no order, the most linked."""
        context = Context(self.graph, self._side(query.side or Side.TARGET))
        return self._impersonal(Trending("trending", self.graph.kind), context, query)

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
        links = [SetEdge(source, target, 1.0, time=0) for source, target in ("ab", "cb", "cd", "eb")]
        details = [Node(id, target_side(self.graph.kind), categories=("x",), vector=(1.0,)) for id in "bd"]
        sample = apply(fold(apply(empty, links + details)), [SetEdge("e", "b", time=1)])
        for predictor in (Predictor(sample), Predictor(sample, *self.models)):
            predictor.recommend("a", Query(category="x"))
            predictor.similar("b", Query(Side.TARGET))
            predictor.explain("a", "d")
        self.prepare()

    def prepare(self) -> None:
        """Read the snapshot in, and index its features and popular nodes, which would hold up the first lists."""
        page_in(self.graph)
        self.graph.features.categories([])
        self.trending()

    def _impersonal(self, model: ListModel, context: Context, query: Query) -> list[Recommendation]:
        """A list that is the same whoever asks."""
        if len(query.recent) or query.linked != Query.linked or query.exclude_type or query.rank_by != Query.rank_by:
            raise InputError("recent, linked, exclude_type and rank_by are for recommendations alone.")
        page = make_page(model, context, Filter.of(context, query), self._span(query, context.side))
        scores = all_scores(model, context, page) if page.found or isinstance(model, Trending) else None
        return describe(context, page, scores, None, with_reasons=False)

    def _span(self, query: Query, side: Side) -> Span:
        excluded = np.sort(self.graph.keys_of(query.exclude, side)) if len(query.exclude) else None
        return Span(query.offset, query.offset + query.k, excluded)

    def _side(self, side: Side) -> Side:
        return Side(side) if self.graph.kind is Kind.BIPARTITE else Side.SOURCE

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


@cache
def _fallbacks(kind: Kind) -> tuple[LinkModel, ListModel]:
    return Heuristic(FALLBACK_MODELS[Task.LINK], kind), RecentWalks(FALLBACK_MODELS[Task.RECOMMEND], kind)


def _spread(answers: np.ndarray, error: np.ndarray, missing: float) -> np.ndarray:
    """One row for every pair, from those of the pairs that had no error."""
    if len(answers) == len(error):
        return answers
    rows = np.full((len(error), *answers.shape[1:]), missing, answers.dtype)
    rows[error == 0] = answers
    return rows
