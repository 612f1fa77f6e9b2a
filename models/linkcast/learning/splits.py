"""Splitting edges by pair, drawing unlinked pairs, and the pairs on which link models are judged."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from linkcast.errors import TrainingError
from linkcast.graph.edge_list import EdgeList
from linkcast.graph.snapshot import Graph, as_pairs
from linkcast.terms import Kind, target_side

MOST_DRAWN = 1 << 22
MATCHED_A_LINK = 4
SPARE_SHARE, SPARE_DRAWS = 1.2, 16  # beyond the expected need, so that one round of draws nearly always suffices
OVERDRAWN = 8  # times the expected need, among chosen nodes, which are more often linked than any two


def split_edges(edges: EdgeList, train_share: float, rng: np.random.Generator) -> tuple[EdgeList, EdgeList]:
    """A random training and test part, without self-loops. An edge and its reverse fall in the same part."""
    edges = edges.without_loops()
    return hide_edges(edges, len(edges) - int(np.ceil(train_share * len(edges))), rng, with_reverses=True)


def hide_edges(
    edges: EdgeList, count: int, rng: np.random.Generator, *, with_reverses: bool
) -> tuple[EdgeList, EdgeList]:
    """The edges that stay, and `count` at random, or one fewer if that keeps an edge with its reverse."""
    position = rng.permutation(len(edges))
    if with_reverses and edges.kind is Kind.DIRECTED:
        ends = np.sort(edges.pairs).astype(np.int64)
        _, first, group = np.unique(ends[:, 0] << 32 | ends[:, 1], return_index=True, return_inverse=True)
        position = position[first][group]
    cut = len(edges) - count - 1
    in_train = position <= np.partition(position, cut)[cut] if cut >= 0 else np.zeros(len(edges), bool)
    return edges.take(in_train), edges.take(~in_train)


def in_key_order(graph: Graph, pairs: np.ndarray) -> np.ndarray:
    """Each pair with the end of the lower key first, so that the numbering of the nodes plays no part."""
    return np.take_along_axis(pairs, graph.keys(pairs).argsort(1), 1)


class NonEdges:
    """Draws pairs that are unlinked in a graph, and joins the two sides if it is bipartite."""

    def __init__(self, graph: Graph) -> None:
        self.graph, self.sources = graph, graph.members()
        self.targets = graph.members(target_side(graph.kind)) if graph.kind is Kind.BIPARTITE else self.sources
        self.ordered_pairs = len(self.sources) * (len(self.targets) - (graph.kind is not Kind.BIPARTITE))
        linked = graph.edge_count * (2 if graph.kind is Kind.UNDIRECTED else 1)
        self.share = 1 - linked / max(self.ordered_pairs, 1)  # of all pairs
        if linked >= self.ordered_pairs:
            raise TrainingError(
                "Every pair of nodes in this graph is linked, so there is nothing to tell links from. Import the nodes "
                "that have no links yet (--nodes), or train a weight model instead (--model model-s)."
            )

    def uniform(self, count: int, rng: np.random.Generator) -> np.ndarray:
        found = np.empty((0, 2), np.int32)
        while len(found) < count:
            size = min(int(SPARE_SHARE * (count - len(found)) / self.share) + SPARE_DRAWS, MOST_DRAWN)
            pairs = np.column_stack([rng.choice(self.sources, size), rng.choice(self.targets, size)])
            found = np.concatenate([found, pairs[self.unlinked(pairs)]])
        return as_pairs(found[:count])

    def among(self, sources: np.ndarray, targets: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
        """Pairs of these nodes. Fewer than `count` come back if nearly all such pairs are linked."""
        size = min(int(OVERDRAWN * count / self.share), MOST_DRAWN)
        pairs = np.column_stack([rng.choice(sources, size), rng.choice(targets, size)])
        return as_pairs(pairs[self.unlinked(pairs)][:count])

    def unlinked(self, pairs: np.ndarray) -> np.ndarray:
        """Which of these pairs could be a new link."""
        return (pairs[:, 0] != pairs[:, 1]) & ~self.graph.edges_between(pairs)[0]


class HeldOut(NamedTuple):
    """Held-out links, and unlinked pairs to tell them from, all between nodes that have a link in training.

    A node that has none is, as a rule, in the graph only because of a held-out link. A pair that holds it would give
    the answer away.
    """

    links: np.ndarray
    uniform: np.ndarray  # one for each link
    matched: np.ndarray  # their ends are drawn from the links' ends, so they have the same degrees

    @classmethod
    def draw(
        cls, non_edges: NonEdges, graph: Graph, links: np.ndarray, rng: np.random.Generator, all_nodes: bool = False
    ) -> Self:
        """`non_edges` is of the whole graph, and `graph` lacks `links`. Papers test `all_nodes`, leak and all."""
        tested = (graph.degrees() > 0) | all_nodes
        links = as_pairs(links[tested[links].all(1)])
        if graph.kind is Kind.UNDIRECTED:
            links = rng.permuted(links, axis=1)
        sources, targets = (nodes[tested[nodes]] for nodes in (non_edges.sources, non_edges.targets))
        uniform = non_edges.among(sources, targets, len(links), rng)
        matched = non_edges.among(links[:, 0], links[:, 1], MATCHED_A_LINK * len(links), rng)
        return cls(links, np.resize(uniform, links.shape) if len(uniform) else uniform, matched)

    def suffices(self, fewest: int) -> bool:
        return len(self.links) >= fewest and len(self.uniform) > 0

    def scores(self, score: Callable[[Graph, np.ndarray], np.ndarray], graph: Graph) -> list[np.ndarray]:
        """A link model's scores for each part."""
        return [score(graph, pairs) if len(pairs) else np.empty(0) for pairs in self]

    @property
    def hard(self) -> np.ndarray:
        """The negatives by which one model is chosen over another. A small, dense graph may have no matched ones."""
        return self.matched if len(self.matched) else self.uniform


def sample_non_edges(graph: Graph, count: int, rng: np.random.Generator) -> np.ndarray:
    """Uniform unlinked pairs, with replacement."""
    return NonEdges(graph).uniform(count, rng)
