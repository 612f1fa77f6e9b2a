"""The moments that `next` learns from: a context, and the links that it went on to make.

Where links have an order, each is an example, with the graph as it was just before. Where they have none, some are
hidden at random, and their sources are asked for them.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from linkcast.graph.snapshot import Graph
from linkcast.kernels.clock import Taste
from linkcast.learning.replay import Replay
from linkcast.learning.splits import hide_edges
from linkcast.learning.taste import likings
from linkcast.lists.context import Context
from linkcast.terms import Kind, Side, target_side

HIDDEN_SHARE, MOST_PASSES = 1 / 10, 80
FEW_LINKS = 5
BACKWARDS_SHARE = 0.03  # of a bipartite graph's examples ask for an item's next user
WORTH_AT_NO_LIKING, WORTH_SLOPE = 0.3, 2.0


class Example(NamedTuple):
    context: Context
    targets: np.ndarray
    worths: np.ndarray  # in 0..1: a link counts less if its weight is low, and not at all if it is disliked


def replayed(replay: Replay, taste: Taste, rng: np.random.Generator, backwards: bool = False) -> Iterator[Example]:
    graph, all_worths = replay.graph, worths(taste, replay.weights)
    turned = _turned(graph, replay.pairs, backwards, rng)
    for at in rng.permutation(np.flatnonzero(all_worths)).tolist():  # so that the first few can set the inputs' scale
        source, target = replay.pairs[at, ::-1] if turned[at] else replay.pairs[at]
        context = Context(graph.before(replay.moments[at]), _side(graph.kind, turned[at]), int(source))
        yield Example(context, target[None], all_worths[at, None])


class Hiding(NamedTuple):
    """Links that have no order, and the graph without them."""

    graph: Graph
    pairs: np.ndarray
    weights: np.ndarray

    @classmethod
    def draw(cls, graph: Graph, count: int, rng: np.random.Generator) -> Self:
        """A link's reverse may stay, since a list is often asked for by a node that has yet to link back."""
        known, hidden = hide_edges(graph.edge_list(), count, rng, with_reverses=False)
        weights = np.full(count, np.nan) if hidden.weights is None else hidden.weights
        return cls(Graph.build(known, graph.nodes), hidden.pairs, weights)

    def examples(self, taste: Taste, rng: np.random.Generator, backwards: bool = False) -> Iterator[Example]:
        """One for each source, whose list counts about as much as any other, however many links it has."""
        graph, pairs, all_worths = self.graph, self.pairs, worths(taste, self.weights)
        if graph.kind is Kind.UNDIRECTED:
            pairs, all_worths = np.concatenate([pairs, pairs[:, ::-1]]), np.tile(all_worths, 2)
        else:
            pairs = np.where(_turned(graph, pairs, backwards, rng)[:, None], pairs[:, ::-1], pairs)
        order = np.argsort(graph.keys(pairs[:, 0]), kind="stable")
        order = order[all_worths[order] > 0]
        for rows in np.split(order, np.flatnonzero(np.diff(pairs[order, 0])) + 1) if len(order) else ():
            source = pairs[rows[0], 0]
            context = Context(graph, _side(graph.kind, bool(graph.is_target(source))), int(source))
            yield Example(context, pairs[rows, 1], all_worths[rows] * FEW_LINKS / (FEW_LINKS + graph.degrees(source)))


def hidden_at_random(graph: Graph, taste: Taste, count: int, rng: np.random.Generator) -> Iterator[Example]:
    """About `count` examples. A small graph is passed over many times, with other links hidden."""
    for _ in range(MOST_PASSES):
        hiding = Hiding.draw(graph, min(max(int(HIDDEN_SHARE * graph.edge_count), 1), count), rng)
        for example in hiding.examples(taste, rng, backwards=True):
            yield example
            count -= 1
        if count <= 0 or graph.edge_count > 40 * len(hiding.pairs):  # the rest are not worth another build
            return


def worths(taste: Taste, weights: np.ndarray) -> np.ndarray:
    values = np.clip(WORTH_AT_NO_LIKING + WORTH_SLOPE * likings(taste, weights), 0, 1).astype(np.float32)
    return values if values.any() else values + 1  # the few links of a small graph may all be disliked


def _turned(graph: Graph, pairs: np.ndarray, backwards: bool, rng: np.random.Generator) -> np.ndarray:
    """Which links are asked for from their second node. Either end of an undirected link may have made it."""
    draws = rng.random(len(pairs))
    if graph.kind is Kind.UNDIRECTED:
        return (draws < 0.5) == (np.diff(graph.keys(pairs).argsort(1))[:, 0] > 0)
    return draws < BACKWARDS_SHARE * (backwards and graph.kind is Kind.BIPARTITE)


def _side(kind: Kind, turned: bool) -> Side:
    return Side.SOURCE if turned else target_side(kind)
