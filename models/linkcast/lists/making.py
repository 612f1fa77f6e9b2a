"""Making a list, in four steps: retrieve, rank, page, describe."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from linkcast.graph.snapshot import Graph
from linkcast.learning.model import WeightModel
from linkcast.learning.present import present
from linkcast.lists.context import NO_NODES, NOBODY, Context, Filter
from linkcast.lists.model import ListModel
from linkcast.lists.query import Reason, Recommendation
from linkcast.lists.reasons import reasons
from linkcast.lists.retrieval import Found
from linkcast.terms import Kind
from linkcast.threads import stop_if_abandoned

FIRST_DEPTH, DEEPER = 256, 4  # trending nodes looked through for those that a filter allows
NO_SCORES = np.empty(0)


class Span(NamedTuple):
    """The part of a list that is wanted."""

    start: int
    stop: int
    excluded: np.ndarray | None = None  # ascending keys, which cost a long list of ids no search of the graph

    def keeps(self, graph: Graph, nodes: np.ndarray) -> np.ndarray | slice:
        if self.excluded is None:
            return slice(None)
        keys = graph.keys(nodes)
        return self.excluded[self.excluded[:-1].searchsorted(keys)] != keys


class Page(NamedTuple):
    nodes: np.ndarray
    scores: np.ndarray  # of the first nodes, which a model ranked; the trending ones follow
    found: Found | None  # None where nothing is known of who is asking, or the model does not walk


def make_page(model: ListModel, context: Context, allowed: Filter, span: Span) -> Page:
    """Retrieve, rank and page."""
    found = model.retrieve(context)
    tiers: Iterable[np.ndarray] = ()
    if found is not None:
        found.rate(allowed)
        if not found.knows_nothing:
            tiers = found.tiers(allowed)
        elif context.node == NOBODY:
            found = None
    nodes, scores = _rank(model, context, found, tiers, span)
    if len(nodes) < span.stop:
        others = allowed._replace(barred=np.concatenate([allowed.barred, nodes]))
        nodes = np.concatenate([nodes, _trending(span.stop - len(nodes), others, span)])
    return Page(nodes[span.start : span.stop], scores[span.start : span.stop], found)


def _rank(
    model: ListModel, context: Context, found: Found | None, tiers: Iterable[np.ndarray], span: Span
) -> tuple[np.ndarray, np.ndarray]:
    """As many tiers as fill the span, each best first."""
    nodes, scores = NO_NODES, NO_SCORES
    for tier in tiers:
        # The whole tier is scored, whatever is excluded: rounding varies with the batch, and could reorder near ties.
        values = model.rank(context, found, tier)
        order = (-values).argsort(kind="stable")
        order = order[span.keeps(context.graph, tier.take(order))]
        nodes, scores = np.concatenate([nodes, tier.take(order)]), np.concatenate([scores, values.take(order)])
        if len(nodes) >= span.stop:
            break
        stop_if_abandoned()
    return nodes, scores


def _trending(count: int, allowed: Filter, span: Span) -> np.ndarray:
    """From the top of the snapshot's ranking or, where the filter names fewer nodes, from those."""
    graph, now, pool_size, depth = allowed.graph, present(allowed.graph), allowed.pool_size, FIRST_DEPTH
    while allowed.among is None and (pool_size is None or pool_size > DEEPER * depth):
        ranking = now.trending(allowed.side, depth)
        nodes = ranking[allowed.allows(ranking)]
        nodes = nodes[span.keeps(graph, nodes)]
        if len(nodes) >= count or len(ranking) < depth:
            return nodes[:count]
        depth *= DEEPER
    pool = allowed.pool()
    return now.by_trend(pool[span.keeps(graph, pool)], allowed.side, count)


def all_scores(model: ListModel, context: Context, page: Page) -> np.ndarray:
    """The page's scores, and the model's for the trending nodes that follow."""
    rest = page.nodes[len(page.scores) :]
    return np.concatenate([page.scores, model.rank(context, page.found, rest)]) if len(rest) else page.scores


def describe(
    context: Context, page: Page, scores: np.ndarray | None, weight_model: WeightModel | None, with_reasons: bool
) -> list[Recommendation]:
    graph, count = context.graph, len(page.nodes)
    weights, shared = [(None, None, None)] * count, [0] * count
    because: list[list[int]] = [[]] * count
    if context.node != NOBODY and count:
        if weight_model:
            weights = weight_model.predict(graph, context.pairs(page.nodes)).tolist()
        if graph.kind is not Kind.BIPARTITE:
            shared = graph.shared_counts(context.pairs(page.nodes)).tolist()
    if with_reasons and page.found and count:
        because = reasons(page.found, page.nodes).tolist()
    seeds = list({seed for best in because for seed in best} - {NOBODY})
    named = dict(zip(seeds, map(Reason._make, graph.nodes.names(seeds)), strict=True))
    strategies = ["model"] * len(page.scores) + ["popular"] * (count - len(page.scores))
    values = [None] * count if scores is None else scores.tolist()
    columns = zip(graph.nodes.names(page.nodes.tolist()), values, weights, shared, strategies, because, strict=True)
    return [
        Recommendation._make((*name, score, *weight, mutual, strategy, tuple(named[at] for at in best if at >= 0)))
        for name, score, weight, mutual, strategy, best in columns
    ]
