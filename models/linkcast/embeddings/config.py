"""The settings of every model that is built on embeddings."""

from dataclasses import dataclass
from typing import ClassVar

from linkcast.errors import InputError


@dataclass(frozen=True)
class EmbeddingConfig:
    embedding: str = "node2vec"  # a technique's name, or a file of vectors
    dimensions: int = 128
    walks: int = 10  # from each node
    walk_length: int = 40
    window: int = 5
    p: float = 1.0  # node2vec: the higher, the less a walk turns back
    q: float = 0.5  # node2vec: the lower, the more a walk moves outward

    ranges: ClassVar[dict[str, tuple[float, float]]] = {
        "dimensions": (1, 1024),
        "walks": (1, 1000),
        "walk_length": (2, 1000),
        "window": (1, 100),
        "p": (0.01, 100),
        "q": (0.01, 100),
    }

    def __post_init__(self) -> None:
        for name, (least, most) in self.ranges.items():
            if not least <= getattr(self, name) <= most:
                raise InputError(f"The setting {name} must be from {least} to {most:,}, not {getattr(self, name)}.")
