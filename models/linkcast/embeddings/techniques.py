"""The one way to embed a graph by its structure, or from a file.

A technique is a module with `embed(graph, nodes, config, run) -> float32[nodes, dimensions]`. `nodes` are those that
have a link, in the order of their keys. It reads no weights, and its result does not depend on how nodes are numbered.
Model R is fitted to the weights, so it has to hide folds of them, and has an interface of its own.
"""

from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from linkcast.embeddings.config import EmbeddingConfig
from linkcast.embeddings.table import Embeddings
from linkcast.errors import InputError
from linkcast.graph.snapshot import Graph
from linkcast.learning.model import Run

TECHNIQUES = ("node2vec", "deepwalk", "lle", "role2vec", "harp")


def embed(graph: Graph, config: EmbeddingConfig, run: Run) -> Embeddings:
    if config.embedding in TECHNIQUES:
        nodes = linked_nodes(graph)
        vectors = resolve_name(f"linkcast.embeddings.{config.embedding}:embed")(graph, nodes, config, run)
        return Embeddings.of_nodes(graph, nodes, {config.embedding: vectors})
    if not Path(config.embedding).is_file():
        raise InputError(
            f"The embedding {config.embedding!r} is neither a file nor a technique. Name a file of vectors, or one "
            f"of: {', '.join(TECHNIQUES)}, or model-r for a weight model."
        )
    from linkcast.embeddings.files import read_embeddings

    return read_embeddings(config.embedding, graph)


def linked_nodes(graph: Graph) -> np.ndarray:
    order = graph.key_order()
    return order[graph.degrees(order) > 0]
