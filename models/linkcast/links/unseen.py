"""Keeping a link model from learning that a node with no links is about to get one.

A training link is read without its own edge, so an end that has no other shows as a node with no links. Negatives
seldom do, since most nodes are in a graph only because they have an edge. What is missing is all the nodes that could
have had one and did not. There are at least f1² / 2 f2 of them, where f1 nodes have one link and f2 have two (Chao's
estimator). With that many, a node with no links is as likely to gain one as a node with one link.

They can be far more than the nodes that are there. So a few stand-ins join the graph, and a link counts only in the
proportion in which its bare ends are represented.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from linkcast.graph.edge_list import EdgeList, node_table
from linkcast.graph.features import DETAILS
from linkcast.graph.snapshot import Graph
from linkcast.terms import Kind

BARE_SHARE = (0.01, 0.1)  # of a side's nodes; the least serves data from which the rare nodes were removed
MOST_LENDERS = 1_000_000


def with_stand_ins(edges: EdgeList) -> EdgeList:
    """The same edges and node indices, with stand-ins."""
    return replace(edges, nodes=pa.concat_tables([edges.nodes, stand_ins(edges)]))


def stand_ins(edges: EdgeList) -> pa.Table:
    """Enough nodes that have no links.

    They borrow the features of the least linked nodes. Otherwise having features would argue for a link.
    """
    degrees = np.bincount(edges.pairs.ravel(), minlength=len(edges.nodes))
    nodes, bare, unseen = _census(degrees, edges.nodes["is_target"].to_numpy())
    wanted = np.ceil(np.clip(unseen, *np.outer(BARE_SHARE, nodes)))
    is_target = np.repeat([False, True], np.maximum(wanted - bare, 0).astype(int))
    ids = [f"\0{number}" for number in range(len(is_target))]  # no id holds a NUL
    described = edges.nodes.take(_least_linked(edges, degrees, is_target))
    return node_table(ids, is_target, **{name: described[name] for name in DETAILS})


class LinkWeights:
    """How much each link counts as an example, in a graph that has stand-ins."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        _, bare, unseen = _census(graph.degrees(), graph.is_target())
        represented = np.minimum(bare / np.maximum(unseen, 1), 1)
        self.of_bare_end = represented if graph.kind is Kind.BIPARTITE else represented[[0, 0]]

    def of(self, links: np.ndarray, without_reverse: int = 0) -> np.ndarray:
        """float32[links]. The first `without_reverse` links of a directed graph are shown without their reverse."""
        forward, backward = (self.graph.edges_between(pairs)[0] for pairs in (links, links[:, ::-1]))
        bare = self.graph.degrees(links) == (forward | backward)[:, None]
        if self.graph.kind is Kind.DIRECTED:
            bare[without_reverse:] &= ~backward[without_reverse:, None]
        return self.of_bare(bare)

    def of_bare(self, bare: np.ndarray) -> np.ndarray:
        """The same from bool[links, 2]: which ends have no other link."""
        return np.where(bare, self.of_bare_end, 1).prod(1).astype(np.float32)

    def balanced(self, links: np.ndarray) -> np.ndarray:
        """The weights of these links, and then of as many negatives."""
        return np.concatenate([self.of(links), np.ones(len(links))])


def _least_linked(edges: EdgeList, degrees: np.ndarray, is_target: np.ndarray) -> np.ndarray:
    """A node of the same side for each stand-in, chosen by the edges' order, which depends only on their ids."""
    sides = edges.pairs.T if edges.kind is Kind.BIPARTITE else [edges.pairs.ravel()] * 2
    chosen = []
    for ends, count in zip(sides, np.bincount(is_target, minlength=2), strict=True):
        ends = ends[:: len(ends) // MOST_LENDERS + 1]
        chosen.append(np.resize(ends[np.argsort(degrees[ends], kind="stable")], count))
    return np.concatenate(chosen)


def _census(degrees: np.ndarray, is_target: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For sources and for targets: the nodes, those with no links, and how many with none there are at least."""
    counts = np.array([np.bincount(np.minimum(degrees[side], 3), minlength=4) for side in (~is_target, is_target)])
    bare, once, twice, _ = counts.T
    return counts.sum(1), bare, once * (once - 1) / (2 * (twice + 1))  # the form that is sound for small counts
