"""Making a list, in four steps: retrieve, rank, page, describe."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from linkcast.learning.model import WeightModel
from linkcast.learning.present import present
from linkcast.lists.context import NO_NODES, NOBODY, Context, Filter
from linkcast.lists.model import ListModel
from linkcast.lists.query import Reason, Recommendation
from linkcast.lists.reasons import reasons
from linkcast.lists.retrieval import Found
from linkcast.terms import Kind


class Span(NamedTuple):
    """The part of a list that is wanted."""

    start: int
    stop: int
    excluded: np.ndarray = NO_NODES


class Page(NamedTuple):
    nodes: np.ndarray
    scores: np.ndarray  # of the first nodes, which a model ranked; the trending ones follow
    found: Found | None  # None where nothing is known of who is asking, or the model does not walk


def make_page(model: ListModel, context: Context, allowed: Filter, span: Span) -> Page:
    """Retrieve, rank and page."""
    found = model.retrieve(context)
    if found is not None:
        found.rate(allowed)
    is_known = found is not None and (context.node != NOBODY or not found.knows_nothing)
    tiers = found.tiers(allowed) if found and not found.knows_nothing else ()
    return _cut(_rank(model, context, found, tiers), context, allowed, span)._replace(found=found if is_known else None)


def _rank(
    model: ListModel, context: Context, found: Found | None, tiers: Iterable[np.ndarray]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for tier in tiers:
        # The whole tier is scored, whatever is excluded: rounding varies with the batch, and could reorder near ties.
        scores = model.rank(context, found, tier)
        order = np.argsort(-scores, kind="stable")
        yield tier[order], scores[order]


def _cut(ranked: Iterator[tuple[np.ndarray, np.ndarray]], context: Context, allowed: Filter, span: Span) -> Page:
    nodes, scores = NO_NODES, np.empty(0)
    for tier, values in ranked:
        kept = ~np.isin(tier, span.excluded) if len(span.excluded) else slice(None)
        nodes, scores = np.concatenate([nodes, tier[kept]]), np.concatenate([scores, values[kept]])
        if len(nodes) >= span.stop:
            break
    else:
        others = replace(allowed, barred=np.concatenate([allowed.barred, nodes, span.excluded]))
        trending = present(context.graph).trending(span.stop - len(nodes), context.side, others.allows, others.pool)
        nodes = np.concatenate([nodes, trending])
    return Page(nodes[span.start : span.stop], scores[span.start : span.stop], None)


def all_scores(model: ListModel, context: Context, page: Page) -> np.ndarray:
    """The page's scores, and the model's for the trending nodes that follow."""
    rest = page.nodes[len(page.scores) :]
    return np.concatenate([page.scores, model.rank(context, page.found, rest)]) if len(rest) else page.scores


def describe(
    context: Context, page: Page, scores: np.ndarray | None, weight_model: WeightModel | None, with_reasons: bool
) -> list[Recommendation]:
    graph, count = context.graph, len(page.nodes)
    weights, shared, because = [(None, None, None)] * count, [0] * count, [NO_NODES] * count
    if context.node != NOBODY and count:
        pairs = context.pairs(page.nodes)
        if weight_model:
            weights = weight_model.predict(graph, pairs).tolist()
        if graph.kind is not Kind.BIPARTITE:
            shared = graph.shared_counts(pairs).tolist()
    if with_reasons and page.found and count:
        because = reasons(page.found, page.nodes)
    named = np.concatenate([page.nodes, *because])
    names = dict(zip(named.tolist(), map(Reason._make, graph.nodes.names(named)), strict=True))
    columns = zip(page.nodes.tolist(), [None] * count if scores is None else scores.tolist(), weights, strict=True)
    return [
        Recommendation(
            *names[node],
            score,
            *weight,
            shared[at],
            "model" if at < len(page.scores) else "popular",
            tuple(names[reason] for reason in because[at].tolist()),
        )
        for at, (node, score, weight) in enumerate(columns)
    ]
