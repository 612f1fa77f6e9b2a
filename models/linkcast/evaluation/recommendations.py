"""Top-k lists on held-out edges, with every node of the graph as a possible answer."""

from typing import NamedTuple, Self

import numpy as np

from linkcast.errors import InputError
from linkcast.evaluation.outcome import Outcome
from linkcast.graph.edge_list import EdgeList
from linkcast.graph.snapshot import Graph
from linkcast.learning.metrics import recall_and_ndcg
from linkcast.learning.model import Model
from linkcast.lists.model import Trending
from linkcast.lists.query import Query
from linkcast.predictor import Predictor
from linkcast.terms import Side

POPULAR = "popular"  # the baseline that recommends the most linked nodes to everyone


class RecommendationTest(NamedTuple):
    """A sample of the nodes that have both a training edge and a hidden one."""

    graph: Graph  # of the training edges
    hidden: Graph  # of the test edges, over the same nodes
    nodes: np.ndarray

    @classmethod
    def draw(cls, graph: Graph, test: EdgeList, ranked: int, rng: np.random.Generator) -> Self:
        hidden = Graph.build(test.take(~graph.is_hidden(test.pairs[:, 1])))
        nodes = graph.members()
        nodes = nodes[(graph.degrees(nodes) > 0) & (hidden.out_degrees(nodes) > 0)]
        if not len(nodes):
            raise InputError("No node has both a training edge and a held-out one, so there is nothing to recommend.")
        return cls(graph, hidden, rng.permutation(nodes)[:ranked])

    def outcome(self, model: Model | None, k: int) -> Outcome:
        """Of a link model or, with None, of the most linked nodes."""
        model = model or Trending(POPULAR, self.graph.kind)
        ids = [node.id for node in self.graph.nodes.get(self.nodes)]
        pages = Predictor(self.graph, model).recommend_many(ids, Query(k=k), reasons=False)
        lists = [self.graph.find([item.candidate for item in page], Side.TARGET) for page in pages]
        hits = np.zeros((len(lists), k), bool)
        for row, node, picks in zip(hits, self.nodes, lists, strict=True):
            row[: len(picks)] = self.hidden.edges_between(np.column_stack([np.full(len(picks), node), picks]))[0]
        wanted = self.hidden.out_degrees(self.nodes)
        recall, ndcg = recall_and_ndcg(hits, wanted)
        details = {"recall": hits.sum(1) / np.minimum(wanted, k), "degrees": self.graph.degrees(self.nodes)}
        return Outcome({"recall": recall, "ndcg": ndcg}, details)
