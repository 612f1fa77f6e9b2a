"""DeepWalk (Perozzi et al., 2014): skip-gram over uniform walks."""

from dataclasses import replace

import numpy as np

from linkcast.embeddings.config import EmbeddingConfig
from linkcast.embeddings.skip_gram import skip_gram
from linkcast.graph.snapshot import Graph
from linkcast.learning.model import Run


def embed(graph: Graph, nodes: np.ndarray, config: EmbeddingConfig, run: Run) -> np.ndarray:
    return skip_gram(graph, nodes, replace(config, p=1.0, q=1.0), run)
