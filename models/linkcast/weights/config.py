"""The settings of Model S and Model R."""

from dataclasses import dataclass, replace
from math import log2
from typing import ClassVar, Self

from linkcast.embeddings.config import EmbeddingConfig


@dataclass(frozen=True)
class WeightConfig(EmbeddingConfig):
    embedding: str = "model-r"
    dimensions: int = 4  # 0 is the paper's: log2 of the number of weighted edges
    neighborhoods: bool = True  # whether the network also reads the weights around the pair
    depth: int = 2  # hidden layers
    width: int = 64  # units a layer; 0 as for dimensions
    members: int = 4  # networks averaged, each validated on edges of its own
    folds: int = 10
    passes: int = 20  # over the examples; with `steps`, this sets the size of a batch
    steps: int = 800

    ranges: ClassVar[dict[str, tuple[float, float]]] = EmbeddingConfig.ranges | {
        "dimensions": (0, 1024),
        "depth": (1, 32),
        "width": (0, 4096),
        "members": (1, 16),
        "folds": (2, 20),
        "passes": (1, 1000),
        "steps": (1, 10_000_000),
    }

    def sized(self, edges: int) -> Self:
        units = round(log2(edges))
        return replace(self, dimensions=self.dimensions or units, width=self.width or units)
