"""Training examples for Model S: each edge's inputs, read with its whole fold hidden.

Hiding only the edge itself is not enough. A node's mean would then fall just when the edge is heavy, and a vector
fitted to the weights would remember it; either way the network would learn to read the answer off its inputs.
"""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from linkcast.weights.edges import validation_count

MOST_EXAMPLES = 120_000


class Examples(NamedTuple):
    inputs: np.ndarray  # float32[n, 2, inputs]
    weights: np.ndarray  # float64[n], in the user's units
    holders: (
        np.ndarray
    )  # int64[n]: the member of the network that validates on the example and never trains on it, or -1

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(column[rows] for column in self))

    def joined(self, other: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(self, other, strict=True)))


class Memory(NamedTuple):
    """What a model keeps in order to go on training.

    Old edges cannot be replayed from the graph, since the stored embeddings have seen them; these examples were read
    while they were hidden.
    """

    replay: Examples  # a uniform sample
    edges_seen: int
    ridge: float  # of the factors

    def arrays(self) -> dict[str, np.ndarray]:
        replay = self.replay._replace(inputs=self.replay.inputs.astype(np.float16))
        numbers = {"edges_seen": np.array([self.edges_seen]), "ridge": np.array([self.ridge])}
        return {f"memory.{name}": array for name, array in (replay._asdict() | numbers).items()}

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray]) -> Self | None:
        if "memory.inputs" not in arrays:
            return None
        inputs, weights, holders = (arrays[f"memory.{name}"] for name in Examples._fields)
        replay = Examples(inputs.astype(np.float32), weights, holders)
        return cls(replay, arrays["memory.edges_seen"].item(), arrays["memory.ridge"].item())


def assign_folds(count: int, folds: int) -> np.ndarray:
    """The fold of each of this many shuffled edges, or -1. A large graph needs few folds, and none past its quota."""
    size = min(-(-count // folds), MOST_EXAMPLES)
    assigned = np.arange(count) // size
    assigned[MOST_EXAMPLES:] = -1
    return assigned


def assign_holders(count: int, members: int, rng: np.random.Generator) -> np.ndarray:
    holders = rng.permutation(count) // max(1, min(validation_count(count), count // members))
    return np.where(holders < members, holders, -1)
