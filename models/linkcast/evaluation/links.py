"""Link existence on held-out edges: the test that `evaluate` reports."""

from typing import NamedTuple, Self

import numpy as np

from linkcast.errors import InputError
from linkcast.evaluation.outcome import Outcome
from linkcast.graph.edge_list import EdgeList
from linkcast.graph.snapshot import Graph, as_pairs
from linkcast.learning.metrics import hits_and_reciprocal_rank, link_figures
from linkcast.learning.model import LinkModel
from linkcast.learning.splits import OVERDRAWN, HeldOut, NonEdges

FEWEST_TEST_LINKS, MOST_TEST_LINKS = 10, 10_000
RIVALS = 100
METRICS = ("auc", "average_precision", "matched_auc", "hits", "mrr")


class LinkTest(NamedTuple):
    """The pairs on which every model of one split is tested. No negative is a link of the whole graph."""

    graph: Graph  # of the training edges
    held_out: HeldOut
    rivals: np.ndarray  # [at most `ranked` of the first links, RIVALS, 2]: pairs that keep the link's source

    @classmethod
    def draw(
        cls, whole: Graph, graph: Graph, test: EdgeList, ranked: int, rng: np.random.Generator, all_nodes: bool = False
    ) -> Self:
        non_edges, tested = NonEdges(whole), (graph.degrees() > 0) | all_nodes
        links = rng.permutation(test.pairs[tested[test.pairs].all(1)])[:MOST_TEST_LINKS]
        held_out = HeldOut.draw(non_edges, graph, links, rng, all_nodes)
        if not held_out.suffices(FEWEST_TEST_LINKS):
            raise InputError(
                f"There is too little to test on. Of {len(test):,} held-out links, {len(links):,} join nodes that "
                f"have another link to predict from. A test needs {FEWEST_TEST_LINKS}, and some unlinked pairs of such "
                "nodes. Import more edges."
            )

        links, targets = held_out.links, non_edges.targets[tested[non_edges.targets]]
        sources = links[:ranked, 0]
        others = rng.choice(targets, (len(sources), OVERDRAWN * RIVALS))
        drawn = np.stack(np.broadcast_arrays(sources[:, None], others), 2)
        free = non_edges.unlinked(drawn.reshape(-1, 2)).reshape(drawn.shape[:2])
        # A node linked with nearly all the others has too few rivals; it is left out of the ranking metrics.
        enough = free.sum(1) >= RIVALS
        rivals = drawn[free & (free.cumsum(1) <= RIVALS) & enough[:, None]].reshape(-1, RIVALS, 2)
        links[: len(sources)] = links[np.argsort(~enough, kind="stable")]
        return cls(graph, held_out, rivals)

    def outcome(self, model: LinkModel, k: int) -> Outcome:
        links, uniform, matched = self.held_out.scores(model.score, self.graph)
        metrics = dict.fromkeys(METRICS, np.nan)  # a small, dense graph may lack the pairs for some
        metrics |= link_figures(links, uniform, matched)
        if len(self.rivals):
            rivals = model.score(self.graph, as_pairs(self.rivals)).reshape(-1, RIVALS)
            metrics["hits"], metrics["mrr"] = hits_and_reciprocal_rank(links[: len(rivals)], rivals, k)
        degrees = self.graph.degrees(self.held_out.links).min(1)
        return Outcome(metrics, {"links": links, "uniform": uniform, "degrees": degrees})
