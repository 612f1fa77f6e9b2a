"""Skip-gram over random walks, which are made as they are read and never held whole."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from linkcast.embeddings.config import EmbeddingConfig
from linkcast.errors import TrainingError
from linkcast.graph.snapshot import Graph
from linkcast.kernels.embedding_walks import random_walks
from linkcast.learning.model import Run

CHUNK = 2048  # walks
MOST_STEPS = 50_000_000  # a large graph gets fewer walks a node, down to one


@dataclass(frozen=True)
class _Sentences:
    graph: Graph
    nodes: np.ndarray
    words: np.ndarray  # by node
    rounds: int
    config: EmbeddingConfig
    run: Run

    def __iter__(self) -> Iterator[list[int]]:
        rng, config = np.random.default_rng(self.run.seed), self.config
        for done in range(self.rounds):
            seed = int(rng.integers(1 << 62))
            for starts in np.array_split(rng.permutation(self.nodes), -(-len(self.nodes) // CHUNK)):
                walks = np.empty((len(starts), config.walk_length), np.int32)
                random_walks(self.graph.adjacency, starts, seed, config.p, config.q, walks)
                yield from self.words[walks].tolist()
            self.run.progress(f"Training {config.embedding} embeddings", done + 1, self.rounds)


def skip_gram(
    graph: Graph,
    nodes: np.ndarray,
    config: EmbeddingConfig,
    run: Run,
    words: np.ndarray | None = None,
    start: np.ndarray | None = None,
) -> np.ndarray:
    """A vector for each node, from `start` or from random.

    `words` numbers the nodes from 0 with no gaps, and those with the same number share a vector.
    """
    try:
        from gensim.models import Word2Vec
    except ModuleNotFoundError:
        raise TrainingError(
            f"{config.embedding} is trained by gensim, which is not installed and has no build for Python 3.14. "
            "Train it under Python 3.13, or choose another model or embedding."
        ) from None
    words = np.arange(len(nodes)) if words is None else words
    by_node = np.zeros(graph.size, np.int64)
    by_node[nodes] = words
    rounds = int(np.clip(MOST_STEPS // (len(nodes) * config.walk_length), 1, config.walks))
    # Several workers would race, and a seed would not repeat. Thinning out common words starves a small graph.
    model = Word2Vec(
        vector_size=config.dimensions,
        window=config.window,
        sg=1,
        min_count=1,
        sample=0,
        workers=1,
        seed=run.seed % 2**32,
    )
    # A long walk meets a node in proportion to its degree, which spares gensim a pass to count.
    model.build_vocab_from_freq(dict(enumerate(np.bincount(words, graph.degrees(nodes)).astype(int).tolist())))
    rows = np.argsort(model.wv.index_to_key)[words]
    if start is not None:
        model.wv.vectors[rows] = start
    model.train(_Sentences(graph, nodes, by_node, rounds, config, run), total_examples=rounds * len(nodes), epochs=1)
    return model.wv.vectors[rows]
