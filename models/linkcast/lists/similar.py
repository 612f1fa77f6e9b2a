""" "More like this": the nodes that share a node's neighbors and its features. It needs no training."""

import numpy as np

from linkcast.graph.snapshot import as_nodes
from linkcast.kernels import list_walk as walk
from linkcast.kernels.cosines import pair_cosines
from linkcast.kernels.list_inputs import overlaps
from linkcast.learning.model import Untrained
from linkcast.lists.context import Context
from linkcast.lists.model import ListModel
from linkcast.lists.retrieval import Found, Sources, plan_for, retrieve
from linkcast.terms import Kind

NAME = "similar"
ROW_READ, VECTOR_BUDGET = 256, 64_000_000
# Of the shared neighbors that were read, so many say nothing, and with so many more a cosine counts half.
BY_CHANCE, SHRINKAGE = 0.75, 4
FAME_POWER = 0.5  # a node with far more links than ours shares neighbors with every other
FEATURE_WEIGHTS = np.array([1.0, 0.4, 1.0])  # of the cosines of categories, label words and vectors
WITHOUT_FEATURES, WITHOUT_LINKS = 0.15, 0.03  # what is left of either kind of likeness where the other is 0
_SOURCES = Sources.of({walk.NEAR + walk.LONG: 1.0, walk.ALIKE: 1.0, walk.KIN: 1.0})


class Similar(Untrained, ListModel):
    """Its context is a basket of the one node. The famous all share neighbors, so features weigh in too."""

    def __init__(self, kind: Kind) -> None:
        super().__init__(NAME, kind)

    def retrieve(self, context: Context) -> Found:
        plan = plan_for(context, _SOURCES)
        return retrieve(context, plan._replace(vector_budget=VECTOR_BUDGET))

    def rank(self, context: Context, found: Found | None, nodes: np.ndarray) -> np.ndarray:
        assert found is not None
        graph, node, nodes = context.graph, context.recent[:1], as_nodes(nodes)
        shares, cosines = np.empty(len(nodes), np.float32), np.zeros((len(nodes), len(FEATURE_WEIGHTS)), np.float32)
        overlaps(graph.adjacency, found.walk, found.plan.recipe, ROW_READ, nodes, shares)
        degrees, own = np.maximum(graph.degrees(nodes), 1), max(graph.degrees(node)[0], 1)
        read = min(own, found.plan.recipe.second)
        shared = np.minimum(shares * degrees, read).astype(np.float64)
        counted = np.maximum(shares * np.minimum(degrees, ROW_READ) - BY_CHANCE, 0)
        fame = np.maximum(degrees / own, 1) ** FAME_POWER
        by_links = shared / np.sqrt(degrees * read) * counted / (counted + SHRINKAGE) / fame

        pairs = np.column_stack([np.full(len(nodes), node[0], np.int32), nodes])
        pair_cosines(graph.features.arrays, pairs, cosines)
        by_features = 1 - np.prod(1 - FEATURE_WEIGHTS * cosines.clip(0, 1), axis=1)
        return (
            (WITHOUT_LINKS + by_links) * (WITHOUT_FEATURES + by_features) / (1 + WITHOUT_LINKS) / (1 + WITHOUT_FEATURES)
        )
