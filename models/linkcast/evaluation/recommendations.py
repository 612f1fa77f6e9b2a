"""Top-k lists on held-out edges, with every node of the graph as a possible answer."""

from typing import NamedTuple, Self

import numpy as np

from linkcast.candidates import Candidates
from linkcast.errors import InputError
from linkcast.evaluation.metrics import recall_and_ndcg
from linkcast.evaluation.outcome import Outcome
from linkcast.graph.edge_list import EdgeList
from linkcast.graph.snapshot import Graph
from linkcast.kernels.adjacency import HIDDEN, OUT_DEGREE
from linkcast.model import LinkModel
from linkcast.predictor import Predictor
from linkcast.recommend import Query
from linkcast.terms import Side

POPULAR = "popular"  # the baseline that recommends the most linked nodes to everyone


class RecommendationTest(NamedTuple):
    """A sample of the nodes that have both a training edge and a hidden one."""

    graph: Graph  # of the training edges
    hidden: Graph  # of the test edges, over the same nodes
    nodes: np.ndarray

    @classmethod
    def draw(cls, graph: Graph, test: EdgeList, ranked: int, rng: np.random.Generator) -> Self:
        hidden = Graph.build(test.take(graph.flags(test.pairs[:, 1]) & HIDDEN == 0))
        nodes = graph.members()
        nodes = nodes[(graph.degrees(nodes) > 0) & (hidden.degrees(nodes, OUT_DEGREE) > 0)]
        if not len(nodes):
            raise InputError("No node has both a training edge and a held-out one, so there is nothing to recommend.")
        return cls(graph, hidden, rng.permutation(nodes)[:ranked])

    def outcome(self, model: LinkModel | None, k: int) -> Outcome:
        """Of a link model or, with None, of the most linked nodes."""
        if model is None:
            lists = [Candidates(self.graph, node, Side.SOURCE, walk=False).popular(k) for node in self.nodes.tolist()]
        else:
            ids = [node.id for node in self.graph.nodes.get(self.nodes)]
            pages = Predictor(self.graph, model).recommend_many(ids, Query(k=k))
            lists = [self.graph.find([item.candidate for item in page], Side.TARGET) for page in pages]
        hits = np.zeros((len(lists), k), bool)
        for row, node, picks in zip(hits, self.nodes, lists, strict=True):
            row[: len(picks)] = self.hidden.edges_between(np.column_stack([np.full(len(picks), node), picks]))[0]
        wanted = self.hidden.degrees(self.nodes, OUT_DEGREE)
        recall, ndcg = recall_and_ndcg(hits, wanted)
        details = {"recall": hits.sum(1) / np.minimum(wanted, k), "degrees": self.graph.degrees(self.nodes)}
        return Outcome({"recall": recall, "ndcg": ndcg}, details)
