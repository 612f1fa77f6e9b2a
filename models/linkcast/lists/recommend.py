"""One page of recommendations: cheap candidates, ranked tier by tier, then the most linked nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from linkcast.errors import InputError
from linkcast.graph.snapshot import Graph
from linkcast.learning.model import LinkModel, WeightModel
from linkcast.lists.candidates import Candidates
from linkcast.terms import RankBy, Side


@dataclass(frozen=True)
class Query:
    side: Side = Side.SOURCE  # of the node asked about, in a bipartite graph
    k: int = 10
    offset: int = 0
    exclude: Sequence[str] = ()
    candidates: Sequence[str] | None = None  # rank just these, as one tier
    category: str | None = None
    rank_by: RankBy = RankBy.SCORE

    def __post_init__(self) -> None:
        if self.k < 1 or self.offset < 0:
            raise InputError(f"k must be at least 1 and offset at least 0, not {self.k} and {self.offset}.")
        for name, choices in (("side", Side), ("rank_by", RankBy)):
            if getattr(self, name) not in list(choices):
                raise InputError(f"{name} is {' or '.join(choices)}, not {getattr(self, name)!r}.")


class Recommendation(NamedTuple):
    """Numbers are None where the node is unknown, and the weights also where there is no weight model."""

    candidate: str
    label: str | None
    score: float | None
    weight: float | None
    low: float | None
    high: float | None
    shared_neighbors: int
    strategy: Literal["model", "popular"]


def recommend(
    graph: Graph, link_model: LinkModel, weight_model: WeightModel | None, node_id: str, query: Query
) -> list[Recommendation]:
    side = Side(query.side)
    node = int(graph.find([node_id], side)[0])
    among = None if query.candidates is None else _find_others(graph, query.candidates, side)
    candidates = Candidates(graph, node, side, query.category, among)
    excluded, end = _find_others(graph, query.exclude, side), query.offset + query.k

    ranked, values, tiers = np.empty(0, np.int32), np.empty(0), candidates.tiers()
    by_weight = weight_model if query.rank_by == RankBy.WEIGHT else None
    while len(ranked) < end and (tier := next(tiers, None)) is not None:
        # The whole tier is scored, whatever is excluded: rounding varies with the batch, and could reorder near ties.
        pairs = candidates.pairs(tier)
        value = by_weight.predict(graph, pairs)[:, 0] if by_weight else link_model.score(graph, pairs)
        order = np.argsort(-value, kind="stable")
        order = order[~np.isin(tier[order], excluded)] if len(excluded) else order
        ranked, values = np.concatenate([ranked, tier[order]]), np.concatenate([values, value[order]])
    values = values[query.offset : end]
    if len(ranked) < end:
        popular = candidates.popular(end - len(ranked) + len(excluded))
        ranked = np.concatenate([ranked, popular[~np.isin(popular, excluded)]])
    page = ranked[query.offset : end]

    numbers, shared = np.full((len(page), 4), None), np.zeros(len(page), np.int64)
    if node >= 0 and len(page):
        pairs, unscored = candidates.pairs(page), slice(0 if by_weight else len(values), None)
        shared = graph.shared_counts(pairs)
        if weight_model:
            numbers[:, 1:] = weight_model.predict(graph, pairs)
        if len(pairs[unscored]):
            numbers[unscored, 0] = link_model.score(graph, pairs[unscored])
        numbers[: len(values), int(bool(by_weight))] = values
    rows = zip(graph.nodes.get(page), numbers.tolist(), shared.tolist(), strict=True)
    return [
        Recommendation(
            found.id, found.label, score, weight, low, high, count, "model" if at < len(values) else "popular"
        )
        for at, (found, (score, weight, low, high), count) in enumerate(rows)
    ]


def _find_others(graph: Graph, ids: Sequence[str], side: Side) -> np.ndarray:
    """The known nodes among `ids`, on the side opposite to the node asked about."""
    if not len(ids):
        return np.empty(0, np.int32)
    found = graph.find(ids, Side.TARGET if side is Side.SOURCE else Side.SOURCE)
    return np.unique(found[found >= 0])
