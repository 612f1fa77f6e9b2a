"""The first step of a list: one walk from the context, and the candidates that it and the other sources offer."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from linkcast.graph.snapshot import as_nodes
from linkcast.kernels import list_kin as kin
from linkcast.kernels import list_walk as sums
from linkcast.kernels.clock import Clock, Taste
from linkcast.kernels.list_choice import rate_places
from linkcast.kernels.list_walk import Recipe, Walk
from linkcast.kernels.scratch import scratch
from linkcast.kernels.selection import find_largest
from linkcast.learning.present import present
from linkcast.lists.context import Context, Filter
from linkcast.terms import Side

FIRST_TIER = 160  # each later tier is as large as all before it
MOST_INVITED, NEWEST_OF_CATEGORY = 64, 32
INVITED_PROMISE = 1.0
VECTOR_BUDGET = 2_000_000  # numbers read in search of the nearest vectors
NO_TYPES = np.zeros(sums.TYPE_GROUPS, np.uint32)


class Sources(NamedTuple):
    """The sums that count in choosing candidates, and how much each does."""

    columns: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, weights: Mapping[int, float]) -> Self:
        return cls(np.array(list(weights)), np.array(list(weights.values()), np.float32))


_WALK_WEIGHTS = {
    sums.INBOUND: 2.0,
    sums.SHARED_LONG: 0.6,
    sums.SHARED_FRESH: 0.6,
    sums.AFTER_LAST: 0.4,
    sums.NEAR + sums.RECENT: 0.7,
    sums.NEAR + sums.LONG: 0.7,
    sums.ALIKE: 0.6,
    sums.ALIKE_CLOSE: 0.3,
    sums.ALIKE_QUICK: 0.4,
    sums.KIN: 0.8,
    sums.NOMINATED: 1.5,
}
WALK_SOURCES, ALL_SOURCES = Sources.of(_WALK_WEIGHTS), Sources.of(_WALK_WEIGHTS | {sums.RISING: 1.2})


def make_recipe(timed: bool, taste: Taste, type_groups: np.ndarray = NO_TYPES) -> Recipe:
    """Where links have an order the newest say most, so fewer are read."""
    if timed:
        return Recipe(True, taste, type_groups, seeds=48, second=1536, near=192, peers=40, peer_entries=40)
    return Recipe(False, taste, type_groups, seeds=128, second=8192, near=0, peers=96, peer_entries=64)


class Plan(NamedTuple):
    """How a model retrieves."""

    recipe: Recipe
    sources: Sources
    terms: bool
    vector_length: int  # of the nodes' own vectors; 0 reads none
    vector_budget: int = VECTOR_BUDGET


@dataclass(slots=True)
class Found:
    """What a walk found. It lives in this thread's scratch, so it holds only until the thread's next list."""

    context: Context
    plan: Plan
    walk: Walk
    clock: Clock
    rising: int = 0  # how many of the latest links were offered
    portrait: kin.Portrait | None = None
    vector_views: np.ndarray | None = None
    learned_views: np.ndarray | None = None  # the model's own vectors for the context
    learned_floor: float = 0.0  # the likeness of the last item that they nominated
    peaks: np.ndarray = field(init=False)  # of each source's sum, over the nodes that could be listed
    promise: np.ndarray = field(init=False)  # by place; 0 where the node may not be listed

    @property
    def seeds(self) -> np.ndarray:
        """The links that the walk started from, newest first."""
        return self.walk.seeds[: self.walk.counts[sums.SEEDS], 0]

    @property
    def knows_nothing(self) -> bool:
        """Whether the context has neither links nor features."""
        if self.walk.counts[sums.SEEDS]:
            return False
        has_terms = self.portrait is not None and self.portrait.weights[1 : self.portrait.count[0]].any()
        return not (has_terms or (self.vector_views is not None and self.vector_views.any()))

    def sums(self, nodes: np.ndarray) -> np.ndarray:
        return self.walk.sums.take(self.walk.places[nodes], 0)

    def offer(self, nodes: np.ndarray, amounts: np.ndarray | float, column: int) -> None:
        sums.offer(self.walk, as_nodes(nodes), np.full(len(nodes), amounts, np.float32), column)

    def rate(self, allowed: Filter) -> None:
        """Work out `promise` and `peaks`, once all sources have made their offers."""
        invited, sources, graph = _invited(allowed), self.plan.sources, self.context.graph
        if len(invited):
            self.offer(invited, 0, sums.NOMINATED)
        places, wanted = self.walk.counts[sums.PLACES], graph.listable_flags(allowed.side)
        self.peaks, self.promise = np.empty(len(sources.columns), np.float32), np.empty(places, np.float32)
        gathered = np.empty((len(self.peaks), places), np.float32)
        rate_places(graph.adjacency, self.walk, wanted, allowed.barred, *sources, gathered, self.peaks, self.promise)
        if len(invited):
            self.promise[self.walk.places[invited[allowed.allows(invited)]]] += INVITED_PROMISE
            self.promise[sums.NOWHERE] = 0

    def tiers(self, allowed: Filter) -> Iterator[np.ndarray]:
        """The candidates, in groups that depend on nothing but the snapshot, the context and the filter."""
        if allowed.among is not None:
            if len(pool := allowed.pool()):
                yield pool
            return
        promise, done, wanted = self.promise, 0, FIRST_TIER
        if allowed.has_categories:
            promise, places = promise.copy(), np.flatnonzero(promise)
            promise[places] *= allowed.allows_categories(self.walk.nodes[places])
        while True:
            places = np.empty(wanted, np.int32)
            count = find_largest(promise, np.empty(wanted, np.float32), places)
            if count > done:
                yield self.walk.nodes.take(places[done:count])
            if count < wanted:
                return
            done, wanted = count, 2 * count


def retrieve(context: Context, plan: Plan) -> Found:
    graph, recipe, now = context.graph, plan.recipe, present(context.graph)
    found = Found(context, plan, scratch(sums.new_walk, graph.size), now.clock)
    outward = graph.outward(backwards=context.wants_sources)
    sums.walk_from(graph.adjacency, found.walk, recipe, now.clock, context.node, as_nodes(context.recent), outward)
    if recipe.timed and len(graph.timeline):
        rising = now.rising(context.side)
        found.offer(rising, 1, sums.RISING)
        found.rising = len(rising)
    else:
        popular = now.most_linked(context.side)
        found.offer(popular, graph.popularity(popular), sums.RISING)
    if plan.terms:
        features = graph.features.arrays
        found.portrait = scratch(kin.new_portrait, len(features.counts))
        walk, is_target = found.walk, int(context.side is Side.TARGET)
        kin.offer_kin(graph.adjacency, features, walk, found.portrait, recipe, now.clock, context.node, is_target)
    if plan.vector_length:
        _offer_near_vectors(found)
    return found


def _offer_near_vectors(found: Found) -> None:
    context, graph = found.context, found.context.graph
    views = found.vector_views = np.zeros((kin.VIEWS, found.plan.vector_length), np.float32)
    kin.paint_vectors(graph.features.arrays, found.walk, context.node, views)
    query = views[sums.RECENT] + views[sums.LIKED] + views[kin.OWN]
    if query.any():
        nodes, cosines = np.empty(kin.NEAREST, np.int32), np.empty(kin.NEAREST, np.float32)
        wanted, budget = graph.listable_flags(context.side), found.plan.vector_budget
        count = kin.nearest_vectors(
            graph.adjacency, graph.features.arrays, graph.size, wanted, query, budget, nodes, cosines
        )
        found.offer(nodes[:count], cosines[:count], sums.KIN)


def _invited(allowed: Filter) -> np.ndarray:
    """A new member of a category that is asked for is ranked, however little leads to it."""
    if allowed.categories is None:
        return allowed.invited[:MOST_INVITED]
    newest = allowed.graph.features.members(allowed.categories, allowed.side is Side.TARGET, NEWEST_OF_CATEGORY)
    return np.concatenate([allowed.invited[:MOST_INVITED], newest[:MOST_INVITED]])


def plan_for(context: Context, sources: Sources) -> Plan:
    """For a model that was not trained for lists: it reads whatever the snapshot has."""
    now, features = present(context.graph), context.graph.features
    length = features.vector_length(context.side)
    return Plan(make_recipe(now.is_ordered, now.taste), sources, features.has_terms, length)
