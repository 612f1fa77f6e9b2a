"""The settings of every model that is built on embeddings."""

from dataclasses import dataclass

from linkcast.learning.settings import Config, setting


@dataclass(frozen=True)
class EmbeddingConfig(Config):
    embedding: str = "node2vec"  # a technique's name, or a file of vectors
    dimensions: int = setting(128, within=(1, 1024))
    walks: int = setting(10, within=(1, 1000))  # from each node
    walk_length: int = setting(40, within=(2, 1000))
    window: int = setting(5, within=(1, 100))
    p: float = setting(1.0, within=(0.01, 100))  # node2vec: the higher, the less a walk turns back
    q: float = setting(0.5, within=(0.01, 100))  # node2vec: the lower, the more a walk moves outward
