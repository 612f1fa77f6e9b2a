"""node2vec (Grover and Leskovec, 2016): skip-gram over walks that `p` and `q` steer back or outward."""

import numpy as np

from linkcast.embeddings.config import EmbeddingConfig
from linkcast.embeddings.skip_gram import skip_gram
from linkcast.graph.snapshot import Graph
from linkcast.learning.model import Run


def embed(graph: Graph, nodes: np.ndarray, config: EmbeddingConfig, run: Run) -> np.ndarray:
    return skip_gram(graph, nodes, config, run)
