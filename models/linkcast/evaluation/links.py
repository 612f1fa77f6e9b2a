"""Link existence on held-out edges: the test that `evaluate` reports."""

from typing import NamedTuple, Self

import numpy as np

from linkcast.evaluation.outcome import Outcome
from linkcast.graph.edge_list import EdgeList
from linkcast.graph.snapshot import Graph, as_pairs
from linkcast.learning.metrics import auc, average_precision, hits_and_reciprocal_rank
from linkcast.learning.model import LinkModel
from linkcast.learning.splits import NonEdges
from linkcast.terms import Kind

MOST_TEST_LINKS, RIVALS = 10_000, 100


class LinkTest(NamedTuple):
    """The pairs on which every model of one split is tested. No negative is a link of the whole graph."""

    graph: Graph  # of the training edges
    links: np.ndarray
    uniform: np.ndarray
    matched: np.ndarray  # their ends are drawn from the links' ends, so they have the same degrees
    rivals: np.ndarray  # [at most `ranked` of the first links, RIVALS, 2]: pairs that keep the link's source

    @classmethod
    def draw(cls, whole: Graph, graph: Graph, test: EdgeList, ranked: int, rng: np.random.Generator) -> Self:
        non_edges, links = NonEdges(whole), rng.permutation(test.pairs)[:MOST_TEST_LINKS]
        if whole.kind is Kind.UNDIRECTED:
            links = rng.permuted(links, axis=1)
        mixed = np.column_stack([rng.choice(links[:, end], 4 * len(links)) for end in (0, 1)])
        # A node linked with nearly all the others has too few rivals; it is left out of the ranking metrics.
        sources = links[:ranked, 0]
        drawn = np.stack(
            np.broadcast_arrays(sources[:, None], rng.choice(non_edges.targets, (len(sources), 8 * RIVALS))), 2
        )
        free = non_edges.unlinked(drawn.reshape(-1, 2)).reshape(drawn.shape[:2])
        enough = free.sum(1) >= RIVALS
        rivals = drawn[free & (free.cumsum(1) <= RIVALS) & enough[:, None]].reshape(-1, RIVALS, 2)
        links[: len(sources)] = links[np.argsort(~enough, kind="stable")]
        matched = mixed[non_edges.unlinked(mixed)][: len(links)]
        return cls(graph, links, non_edges.uniform(len(links), rng), matched, rivals)

    def outcome(self, model: LinkModel, k: int) -> Outcome:
        links, uniform, matched, rivals = (
            model.score(self.graph, as_pairs(pairs)) if len(pairs) else np.empty(0) for pairs in self[1:]
        )
        metrics = {"auc": auc(links, uniform), "average_precision": average_precision(links, uniform)}
        metrics |= dict.fromkeys(("matched_auc", "hits", "mrr"), np.nan)  # a small, dense graph may lack such pairs
        if len(matched):
            metrics["matched_auc"] = auc(links, matched)
        if len(rivals):
            ranked = links[: len(self.rivals)], rivals.reshape(-1, RIVALS)
            metrics["hits"], metrics["mrr"] = hits_and_reciprocal_rank(*ranked, k)
        degrees = self.graph.degrees(self.links).min(1)
        return Outcome(metrics, {"links": links, "uniform": uniform, "degrees": degrees})
