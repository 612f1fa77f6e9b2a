"""Learning from a graph whose links have an order: each real link, with the graph as it was just before.

A link is set against other targets for its source, in a softmax. Most are drawn as a list's candidates are, and each
logit is offset by the chance of its draw, so that the network learns the odds against any target. That leaves open
how likely each source is to link at all, which a few uniform pairs settle.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from linkcast.graph.snapshot import Graph, as_nodes, as_pairs
from linkcast.kernels.moments import link_moments
from linkcast.kernels.rivals import MOST_WALKED, Urn, draw_rivals
from linkcast.learning.replay import Replay
from linkcast.learning.splits import NonEdges, in_key_order
from linkcast.links.unseen import LinkWeights
from linkcast.terms import Kind

GROUP, UNIFORM_PAIRS = 16, 2  # pairs for each link, itself included; those of them that have other sources
RISING_SHARE, DRAWS_A_RIVAL = 0.7, 6  # of the rivals that no walk draws
RISING_WINDOWS, RISING_READ = (128, 2048, 2**62), 128  # of the latest so many links, so many evenly spaced


class Replayed(NamedTuple):
    """A group of pairs for each link: itself, its rivals, and then the uniform pairs."""

    graph: Graph
    pairs: np.ndarray  # int32[links * GROUP, 2]
    moments: np.ndarray  # int64[links * GROUP]
    offsets: np.ndarray  # float32[links, GROUP]: the log of the chance of each draw; infinite where there was none
    weights: np.ndarray  # float32[links]


def draw_replayed(
    replay: Replay, steps: int, batch: int, hard_share: float, rng: np.random.Generator
) -> Iterator[Replayed]:
    """One batch for each step."""
    graph, count, link_weights = replay.graph, max(batch // GROUP, 1), LinkWeights(replay.graph)
    everyone, rivals = NonEdges(graph), GROUP - UNIFORM_PAIRS
    offers = MOST_WALKED + len(RISING_WINDOWS) * RISING_READ
    urn = Urn(np.empty(offers, np.int32), np.empty(offers), np.zeros(graph.size))
    shares = hard_share, (1 - hard_share) * RISING_SHARE, (1 - hard_share) * (1 - RISING_SHARE)
    order = np.empty(0, np.int64)
    for _ in range(steps):
        while len(order) < count:
            order = np.concatenate([order, rng.permutation(len(replay.pairs))])
        rows, order = order[:count], order[count:]
        links, moments = _turned(graph, replay.pairs[rows], rng), replay.moments[rows]
        pairs, chances = np.empty((count, GROUP, 2), np.int32), np.zeros((count, rivals))
        targets, degrees = np.empty((count, rivals), np.int32), np.empty((count, 2), np.int64)
        pools = _rising(graph, moments, rng), as_nodes(everyone.targets)
        draws = rng.random((count, DRAWS_A_RIVAL * rivals))
        draw_rivals(graph.adjacency, links, moments, *pools, shares, draws, urn, targets, chances, degrees)
        pairs[:, :rivals, 0], pairs[:, :rivals, 1] = links[:, :1], targets
        pairs[:, rivals:], free = _uniform(everyone, links, moments, rng)
        chances = np.hstack([chances, free * UNIFORM_PAIRS])
        offsets = np.log(chances, where=chances > 0, out=np.full(chances.shape, np.inf)).astype(np.float32)
        yield Replayed(graph, pairs.reshape(-1, 2), moments.repeat(GROUP), offsets, link_weights.of_bare(degrees == 0))


def _turned(graph: Graph, links: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Either end of an undirected link may have made it."""
    if graph.kind is Kind.UNDIRECTED:
        links = rng.permuted(in_key_order(graph, links), axis=1)
    return as_pairs(links)


def _rising(graph: Graph, moments: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """int32[moments, n]: the nodes that gained some of the links before each. The newer a link, the likelier it is."""
    earlier = graph.timeline.base.moments.searchsorted(moments)[:, None, None]
    spaced = (np.arange(RISING_READ) + rng.random()) / RISING_READ
    ages = (np.minimum(earlier, np.array(RISING_WINDOWS)[:, None]) * spaced).astype(np.int64)
    links = graph.timeline.take(np.maximum(earlier - 1 - ages, 0).ravel()).pairs
    return as_nodes(_turned(graph, links, rng)[:, 1]).reshape(len(moments), -1)


def _uniform(
    everyone: NonEdges, links: np.ndarray, moments: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of any two nodes, and which of them could be a new link then. A later link is not known to be coming."""
    shape = len(links), UNIFORM_PAIRS
    pairs = np.stack([rng.choice(everyone.sources, shape), rng.choice(everyone.targets, shape)], 2)
    distinct, made = pairs[..., 0] != pairs[..., 1], np.empty(shape, np.int64)
    link_moments(everyone.graph.adjacency, as_pairs(pairs), made.reshape(-1))
    return np.where(distinct[..., None], pairs, links[:, None]), distinct & (made >= moments[:, None])
