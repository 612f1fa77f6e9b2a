"""The interface that every model has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from linkcast.graph.snapshot import Graph
from linkcast.terms import Device, Kind

if TYPE_CHECKING:
    from linkcast.embeddings.table import Embeddings
    from linkcast.kernels.subgraphs import Subgraphs

Progress = Callable[[str, int, int], None]  # what is being done, steps done, steps in all


def no_progress(stage: str, done: int, total: int) -> None:
    """The default: report to nobody."""


@dataclass(frozen=True)
class Run:
    """How one training is carried out, as opposed to what is trained."""

    seed: int = 0
    device: Device = Device.AUTO
    progress: Progress = no_progress


@dataclass(frozen=True)
class NoSettings:
    pass


class Model(ABC):
    """Immutable once made, and safe to call from several threads. It holds no graph: each call brings its snapshot."""

    config_class: ClassVar[type] = NoSettings  # a frozen dataclass of bool, int, float, str and tuple[int, ...] fields

    def __init__(self, name: str, kind: Kind, config: Any) -> None:
        self.name, self.kind, self.config = name, kind, config
        self.metrics: dict[str, float | str] = {}  # validation figures, beside a baseline's

    def __repr__(self) -> str:
        return f"<{self.name} for a {self.kind} graph>"

    @classmethod
    @abstractmethod
    def fit(cls, name: str, graph: Graph, config: Any, run: Run) -> Self:
        """Train on a graph that has no deleted nodes."""

    @abstractmethod
    def arrays(self) -> dict[str, np.ndarray]:
        """All that was learned, for a checkpoint. Nodes are named by id, never by index."""

    @classmethod
    @abstractmethod
    def restore(cls, name: str, kind: Kind, config: Any, arrays: Mapping[str, np.ndarray]) -> Self:
        """The reverse of `arrays`, always on the CPU."""


class Untrained(Model):
    """A model that has nothing to learn or to store."""

    def __init__(self, name: str, kind: Kind) -> None:
        super().__init__(name, kind, NoSettings())

    @classmethod
    def fit(cls, name: str, graph: Graph, config: Any, run: Run) -> Self:
        return cls(name, graph.kind)

    def arrays(self) -> dict[str, np.ndarray]:
        return {}

    @classmethod
    def restore(cls, name: str, kind: Kind, config: Any, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(name, kind)


class LinkModel(Model):
    @abstractmethod
    def score(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        """float64[n] for int32[n, 2] pairs (n > 0) of distinct nodes, each without reading its own edge."""

    def subgraphs(self, graph: Graph, pairs: np.ndarray) -> "Subgraphs | None":
        """The enclosing subgraphs that `score` reads, if it reads any."""
        return None


class WeightModel(Model):
    embeddings: "Embeddings | None" = None

    @abstractmethod
    def predict(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        """float64[n, 3] for int32[n, 2] pairs: the weight and the ends of its 80% interval, in the user's units."""
