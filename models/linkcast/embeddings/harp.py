"""HARP (Chen et al., 2018): embed a coarsened graph, and start the finer one's skip-gram from those vectors."""

import numpy as np

from linkcast.embeddings.config import EmbeddingConfig
from linkcast.embeddings.skip_gram import skip_gram
from linkcast.embeddings.techniques import linked_nodes
from linkcast.graph.edge_list import EdgeList
from linkcast.graph.snapshot import Graph
from linkcast.kernels.embedding_walks import collapse
from linkcast.learning.model import Run
from linkcast.terms import Kind

SMALLEST, LEAST_SHRINKING = 50, 0.9  # coarsening stops at this many nodes, or when a round keeps this share


def embed(graph: Graph, nodes: np.ndarray, config: EmbeddingConfig, run: Run) -> np.ndarray:
    start = None
    if len(nodes) > SMALLEST:
        coarse, parents = coarsen(graph, nodes)
        coarse_nodes = linked_nodes(coarse)
        if 0 < len(coarse_nodes) < LEAST_SHRINKING * len(nodes):
            # A pair that was a whole component has no link left to walk, and starts from noise.
            rng = np.random.default_rng(run.seed)
            vectors = np.zeros((graph.size, config.dimensions), np.float32)
            vectors[coarse_nodes] = embed(coarse, coarse_nodes, config, run)
            start = vectors[parents[nodes]] + rng.uniform(-1, 1, (len(nodes), config.dimensions)) / config.dimensions
    return skip_gram(graph, nodes, config, run, start=start)


def coarsen(graph: Graph, nodes: np.ndarray) -> tuple[Graph, np.ndarray]:
    """A graph over the same nodes in which each merged pair's links belong to its parent, and each node's parent."""
    parents = np.full(graph.size, -1, np.int32)
    collapse(graph.adjacency, nodes[np.argsort(-graph.degrees(nodes), kind="stable")], parents)
    edges = graph.edge_list()
    ends = np.sort(parents[edges.pairs]).astype(np.int64)
    pairs = np.column_stack(np.divmod(np.unique(ends[:, 0] * graph.size + ends[:, 1]), graph.size))
    return Graph.build(EdgeList(Kind.UNDIRECTED, edges.nodes, pairs.astype(np.int32))), parents
