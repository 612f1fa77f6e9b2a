"""The pairs that a link network learns from, where links have no order.

Uniform negatives seldom look like recommendation candidates, so some negatives are drawn by short walks. Used plainly,
those would teach the network that nearness argues against a link. But the chance of drawing any pair that way is one
of its walk features, so each logit is offset by it (noise-contrastive estimation), and the network still learns the
odds against a uniform pair.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from linkcast.graph.edge_list import EdgeList
from linkcast.graph.snapshot import Graph
from linkcast.kernels import walks
from linkcast.learning.splits import NonEdges
from linkcast.links.unseen import LinkWeights
from linkcast.terms import Kind

LINK_SHARE = 0.4  # of a batch
THINNING_A_PASS, THINNING_RANGE = 0.004, (0.12, 0.4)  # the largest share of edges left out grows with the passes
FEWEST_BATCHES_A_PASS = 4
MUTUAL_SHARE = 0.25  # of a directed graph's links are shown without their reverse
_WALK_LENGTHS = {Kind.UNDIRECTED: {2: 0.5, 3: 0.5}, Kind.DIRECTED: {1: 0.1, 2: 0.45, 3: 0.45}, Kind.BIPARTITE: {3: 1.0}}


class Examples(NamedTuple):
    graph: Graph  # the one to read the pairs in
    pairs: np.ndarray  # the links first
    links: int
    uniform: float  # uniform negatives for each link
    by_length: dict[int, float]  # the same for walks of each length, for a pair that one such walk joins for certain
    link_weights: LinkWeights

    @property
    def without_reverse(self) -> int:
        """How many of the first links are shown as if both directions were new.

        Where most links are mutual, the network would otherwise learn little about pairs with no link either way, and
        those are the ones that it is asked about.
        """
        return int(MUTUAL_SHARE * self.links) if self.graph.kind is Kind.DIRECTED else 0

    def weights(self) -> np.ndarray:
        """How much each pair counts in the loss."""
        weights = np.ones(len(self.pairs), np.float32)
        weights[: self.links] = self.link_weights.of(self.pairs[: self.links], self.without_reverse)
        return weights

    def offsets(self, features: np.ndarray) -> np.ndarray:
        """The log of how much likelier each pair was to be drawn as a negative than in a balanced, uniform sample."""
        pair = features[:, 2 * walks.END_FEATURES :]
        paths = walks.VIEWS + walks.PATH_PROBABILITY
        odds = self.uniform + self.by_length.get(2, 0) * pair[:, walks.ALLOCATION]
        odds += self.by_length.get(3, 0) * np.maximum(pair[:, paths], pair[:, paths + walks.VIEW_FEATURES])
        if 1 in self.by_length:
            odds += self.by_length[1] * pair[:, walks.PAIR_FEATURES + walks.REVERSE]
        return np.log(odds, dtype=np.float32)


def draw_examples(
    edges: EdgeList, graph: Graph, steps: int, batch: int, hard_share: float, rng: np.random.Generator
) -> Iterator[Examples]:
    """One batch for each step. `graph` is built from `edges`.

    A small graph is passed over many times. Each pass reads it with a different few edges left out, so that the network
    cannot learn its pairs by heart.
    """
    non_edges, links = NonEdges(graph), int(batch * LINK_SHARE)
    hard = round(hard_share * (batch - links))
    counts = {length: int(np.ceil(hard * share)) for length, share in _WALK_LENGTHS[graph.kind].items()}
    batches = min(max(len(edges) // links, FEWEST_BATCHES_A_PASS), steps)
    for done in range(0, steps, batches):
        thinned = graph
        if steps > batches:
            most_left_out = np.clip(THINNING_A_PASS * steps / batches, *THINNING_RANGE)
            kept = rng.random(len(edges)) >= rng.uniform(0, most_left_out)
            thinned = Graph.build(edges.take(kept), graph.nodes)
        walker, link_weights = _Walker(thinned, non_edges.sources), LinkWeights(thinned)
        order = np.resize(rng.choice(len(edges), min(len(edges), batches * links), replace=False), (batches, links))
        scale = non_edges.ordered_pairs * non_edges.share / max(walker.total, 1) / links
        by_length = {length: count * scale for length, count in counts.items()}
        for rows in order[: steps - done]:
            near = np.concatenate([walker.pairs(length, count, rng) for length, count in counts.items()])
            far = non_edges.uniform(batch - links - hard, rng)
            pairs = np.concatenate([edges.pairs[rows], far, near[non_edges.unlinked(near)]])
            yield Examples(thinned, pairs, links, len(far) / links, by_length, link_weights)


class _Walker:
    """Random walks whose starts are drawn in proportion to their degrees."""

    def __init__(self, graph: Graph, starts: np.ndarray) -> None:
        self.graph, self.starts = graph, starts
        self.bounds = np.cumsum(graph.degrees(starts))
        self.total = int(self.bounds[-1])

    def pairs(self, length: int, count: int, rng: np.random.Generator) -> np.ndarray:
        """The ends of `count` walks, less those that came back to a node."""
        path = [self.starts[self.bounds.searchsorted(rng.integers(self.total, size=count), "right")]]
        for _ in range(length):
            path.append(self.graph.random_neighbors(path[-1], rng))
        onward = np.ones(count, bool)
        for earlier, later in zip(path, path[2:], strict=False):
            onward &= earlier != later
        return np.column_stack([path[0], path[-1]])[onward]
