"""Role2Vec (Ahmed et al., 2018): skip-gram over the roles of the nodes that a walk meets, not the nodes themselves."""

from dataclasses import replace

import numpy as np

from linkcast.embeddings.config import EmbeddingConfig
from linkcast.embeddings.skip_gram import skip_gram
from linkcast.graph.snapshot import Graph
from linkcast.learning.model import Run


def embed(graph: Graph, nodes: np.ndarray, config: EmbeddingConfig, run: Run) -> np.ndarray:
    return skip_gram(graph, nodes, replace(config, p=1.0, q=1.0), run, roles(graph, nodes))


def roles(graph: Graph, nodes: np.ndarray) -> np.ndarray:
    """Nodes share a role if they are on one side and their counts of small motifs fall in the same logarithmic bins.

    The motifs are edges, triangles, and paths of two steps.
    """
    pairs = graph.edge_list().pairs
    shared = graph.shared_counts(pairs)
    triangles = np.bincount(pairs.ravel(), np.repeat(shared, 2), graph.size) // 2
    paths = np.bincount(pairs.ravel(), graph.degrees()[pairs[:, ::-1].ravel()] - 1, graph.size)
    bins = np.log2(1 + np.column_stack([graph.degrees(), triangles, paths])[nodes]).astype(int)
    return np.unique(np.column_stack([bins, graph.is_target(nodes)]), axis=0, return_inverse=True)[1].ravel()
