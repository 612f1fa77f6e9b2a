"""The settings of Model S and Model R."""

from dataclasses import dataclass, replace
from math import log2
from typing import Self

from linkcast.embeddings.config import EmbeddingConfig
from linkcast.learning.settings import setting


@dataclass(frozen=True)
class WeightConfig(EmbeddingConfig):
    embedding: str = "model-r"
    dimensions: int = setting(4, within=(0, 1024))  # 0 is the paper's: log2 of the number of weighted edges
    neighborhoods: bool = True  # whether the network also reads the weights around the pair
    features: bool = setting(True, formerly=False)  # beside those; training turns it off where nodes have none
    depth: int = setting(2, within=(1, 32))  # hidden layers
    width: int = setting(64, within=(0, 4096))  # units a layer; 0 as for dimensions
    members: int = setting(4, within=(1, 16))  # networks averaged, each validated on edges of its own
    folds: int = setting(10, within=(2, 20))
    passes: int = setting(20, within=(1, 1000))  # over the examples; with `steps`, this sets the size of a batch
    steps: int = setting(800, within=(1, 10_000_000))

    def sized(self, edges: int) -> Self:
        units = round(log2(edges))
        return replace(self, dimensions=self.dimensions or units, width=self.width or units)
