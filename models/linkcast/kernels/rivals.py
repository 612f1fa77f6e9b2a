"""Drawing the targets that a link's source might have chosen instead, each with the chance of drawing it.

They come from three places, as a list's candidates do: short walks from the source's newest links, the nodes that
have gained links lately, and all nodes.
"""

from typing import NamedTuple

import numpy as np

from linkcast.kernels.adjacency import OUT, TARGET_SIDE, Adjacency, between, bisect, degree, flags, row
from linkcast.kernels.jit import inline, kernel, step
from linkcast.kernels.moments import as_of

SEEDS, VISITS, WINDOW, DECAY = 12, 12, 3, 0.8
MOST_WALKED = SEEDS * (1 + VISITS * (2 + 2 * WINDOW))


class Urn(NamedTuple):
    """Scratch, with room for MOST_WALKED offers and the rising nodes."""

    nodes: np.ndarray  # int32[offers]
    bounds: np.ndarray  # float64[offers]: each one's share, and then the running sum of those
    chances: np.ndarray  # float64[graph size]: all zero between links


@inline
def _offer(graph: Adjacency, urn: Urn, count: int, side: int, node: int, amount: float) -> int:
    urn.nodes[count], urn.bounds[count] = node, amount
    return count + (flags(graph, node) & TARGET_SIDE == side)


@step
def _walk(graph: Adjacency, urn: Urn, source: int, side: int) -> int:
    """Offer those that link to the source, its neighbors' neighbors, and what these linked with at about that time."""
    start, stop = row(graph, source)
    count = 0
    for seed in range(min(stop - start, SEEDS)):
        node, share = graph.neighbors[stop - 1 - seed], DECAY**seed
        if not graph.marks[stop - 1 - seed] & OUT:
            count = _offer(graph, urn, count, side, node, share)
        first, last = row(graph, node)
        for entry in range(max(first, last - VISITS), last):
            peer, amount = graph.neighbors[entry], share / min(last - first, VISITS)
            if peer == source:
                continue
            count = _offer(graph, urn, count, side, peer, amount)
            low, high = row(graph, peer)
            center = bisect(graph.moments, low, high, graph.moments[entry])
            for beside in range(max(low, center - WINDOW), min(high, center + WINDOW + 1)):
                if graph.neighbors[beside] != node:
                    count = _offer(graph, urn, count, side, graph.neighbors[beside], amount / (2 * WINDOW))
    return count


@kernel
def draw_rivals(
    whole: Adjacency,
    links: np.ndarray,
    moments: np.ndarray,
    rising: np.ndarray,
    everyone: np.ndarray,
    shares: tuple[float, float, float],
    draws: np.ndarray,
    urn: Urn,
    targets: np.ndarray,
    chances: np.ndarray,
    degrees: np.ndarray,
) -> None:
    """For each link, fill a row of `targets` with its own and then with nodes that its source had no link to.

    `shares` are of the walks, of its row of `rising`, and of `everyone`; its row of `draws` is uniform in 0..1.
    `chances` is zero, and stays so where the draws ran out. `degrees` gets those of the link's ends.
    """
    walked, risen, uniform = shares
    for index in range(len(links)):
        graph, source, target = as_of(whole, moments[index]), np.int64(links[index, 0]), np.int64(links[index, 1])
        degrees[index, 0], degrees[index, 1] = degree(graph, source), degree(graph, target)
        count, total = _walk(graph, urn, source, np.int64(flags(graph, target) & TARGET_SIDE)), 0.0
        for at in range(count):
            total += urn.bounds[at]
        for at in range(count):
            urn.bounds[at] *= walked / total
        for node in rising[index]:
            urn.nodes[count], urn.bounds[count] = node, risen / rising.shape[1]
            count += 1
        total = uniform
        for at in range(count):
            urn.chances[urn.nodes[at]] += urn.bounds[at]
            urn.bounds[at] = total = total + urn.bounds[at]

        targets[index], found = target, 1
        for draw in draws[index]:
            if draw * total < uniform:
                node = everyone[min(int(draw * total / uniform * len(everyone)), len(everyone) - 1)]
            else:
                node = urn.nodes[bisect(urn.bounds, np.int64(0), count - 1, draw * total)]
            if found < targets.shape[1] and node != source and not between(graph, source, np.int64(node)) & OUT:
                targets[index, found] = node
                found += 1
        for at in range(found):
            chances[index, at] = urn.chances[targets[index, at]] + uniform / len(everyone)
        for at in range(count):
            urn.chances[urn.nodes[at]] = 0
