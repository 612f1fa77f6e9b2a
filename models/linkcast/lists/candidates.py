"""Who may be recommended to a node, and in which cheap order. No model is asked here."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from linkcast.graph.snapshot import Graph, as_pairs
from linkcast.kernels import adjacency as layout
from linkcast.kernels.candidates import rooted_pagerank
from linkcast.kernels.profiles import MOST_PLACES, ROOT, scratch_profiles
from linkcast.terms import Kind, Side

FIRST_TIER = 100  # each later tier is as large as all before it


class Candidates:
    """The candidates of one node, which is -1 if unknown.

    `among` limits them to the given nodes. Without `walk` there are no tiers, only the most linked nodes.
    """

    def __init__(
        self,
        graph: Graph,
        node: int,
        side: Side,
        category: str | None = None,
        among: np.ndarray | None = None,
        walk: bool = True,
    ) -> None:
        self.graph, self.node, self.category, self.among, self.walk = graph, node, category, among, walk
        self.from_target = graph.kind is Kind.BIPARTITE and side is Side.TARGET
        self.has_edges = node >= 0 and graph.degrees(np.array(node)) > 0

    def pairs(self, nodes: np.ndarray) -> np.ndarray:
        """The pair that each of these nodes would form with ours."""
        pairs = np.empty((len(nodes), 2), np.int32)
        pairs[:, int(self.from_target)], pairs[:, int(not self.from_target)] = self.node, nodes
        return as_pairs(pairs)

    def tiers(self) -> Iterator[np.ndarray]:
        """The nodes that the graph offers, in groups that depend on nothing but the graph and the filters."""
        nodes, mass = self._offered
        if self.among is not None:
            yield from [nodes] if len(nodes) else []
            return
        done, order = 0, _largest(mass, FIRST_TIER)
        while done < len(nodes):
            yield nodes[order[done:]]
            done, order = len(order), _largest(mass, 2 * len(order))

    def popular(self, count: int) -> np.ndarray:
        """The `count` most linked nodes that no tier holds, or as many as there are."""
        graph, offered = self.graph, self._offered[0]
        if self.among is not None:
            pool = self._allowed(self.among)
        elif self.category is not None:
            pool = self._allowed(graph.nodes.in_category(self.category))
        else:
            # Nodes not written to since the last fold keep their order, so enough of those settle the answer.
            depth, pool = 0, offered[:0]
            while len(pool) < count and depth < len(graph.popular):
                depth = 4 * depth + 2 * count + len(offered)
                pool = np.setdiff1d(self._allowed(graph.popular[:depth]), np.concatenate([offered, graph.touched]))
            pool = np.concatenate([pool, self._allowed(graph.touched)])
        pool = np.setdiff1d(pool, offered)
        return graph.by_popularity(pool)[:count]

    @cached_property
    def _offered(self) -> tuple[np.ndarray, np.ndarray]:
        """The allowed nodes that walks from ours reach, with the mass on each."""
        if not (self.has_edges and self.walk):
            return np.empty(0, np.int32), np.empty(0)
        if self.among is not None:
            nodes = self._allowed(self.among)
            return nodes[np.argsort(self.graph.keys(nodes))], np.empty(0)
        profile, mass = scratch_profiles(self.graph.size)[0], np.empty(MOST_PLACES, np.float32)
        found = slice(ROOT + 1, rooted_pagerank(self.graph.adjacency, self.node, profile, mass))
        allowed = self._mask(profile.nodes[found])
        return profile.nodes[found][allowed], mass[found][allowed]

    def _allowed(self, nodes: np.ndarray) -> np.ndarray:
        return nodes[self._mask(nodes)]

    def _mask(self, nodes: np.ndarray) -> np.ndarray:
        graph = self.graph
        wanted = layout.TARGET_SIDE if graph.kind is Kind.BIPARTITE and not self.from_target else 0
        mask = (graph.flags(nodes) == wanted) & (nodes != self.node)
        if self.has_edges:
            barred = np.zeros(graph.size, bool)
            barred[graph.edges_of(self.node, leaving=not self.from_target, entering=self.from_target).others] = True
            mask &= ~barred[nodes]
        if self.category is not None:
            mask &= np.isin(nodes, graph.nodes.in_category(self.category))
        return mask


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """The positions of the `count` largest values, largest first; among equals, the earlier."""
    floor = np.partition(values, -count)[-count] if len(values) > count else -np.inf
    above = np.flatnonzero(values >= floor)
    return above[np.argsort(-values[above], kind="stable")[:count]]
