"""Training examples for Model S: each edge's inputs, read with its whole fold hidden.

Hiding only the edge itself is not enough. A node's mean would then fall just when the edge is heavy, and a vector
fitted to the weights would remember it; either way the network would learn to read the answer off its inputs.
"""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from linkcast.embeddings.table import Embeddings
from linkcast.weights.edges import held_out_count

MOST_EXAMPLES, MOST_REPLAYED = 120_000, 4096
HIDDEN_TOGETHER = 0.25  # the share of two-way links whose edges are hidden together
UNNAMED = 0  # the ends of an example from a checkpoint of format 1


class Examples(NamedTuple):
    inputs: np.ndarray  # float32[n, 2, inputs]
    weights: np.ndarray  # float64[n], in the user's units
    holders: np.ndarray  # int64[n]: the member of the network that validates on it and never trains on it, or -1
    made_up: np.ndarray  # bool[n]: whether this is an edge's second example, in which an end poses as a newcomer
    ends: np.ndarray  # int64[n, 2]: the nodes' keys, or UNNAMED

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(column[rows] for column in self))

    def sample(self, count: int | None, rng: np.random.Generator) -> Self:
        """At most this many, or all, in a random order."""
        return self.take(rng.permutation(len(self.weights))[:count])

    def joined(self, *others: Self) -> Self:
        return type(self)(*map(np.concatenate, zip(self, *others, strict=True)))


class Memory(NamedTuple):
    """What a model keeps in order to go on training.

    Old edges cannot be replayed from the graph, since the stored embeddings have seen them; these examples were read
    while they were hidden.
    """

    replay: Examples  # a uniform sample
    edges_seen: int
    ridge: float  # of the factors

    def after(self, new: Examples, edges: int, rng: np.random.Generator) -> Self:
        """With a sample that takes in `new`, which stands for this many more edges."""
        size = min(MOST_REPLAYED, len(self.replay.weights) + len(new.weights))
        fresh = min(len(new.weights), rng.binomial(size, edges / (self.edges_seen + edges)))
        old = self.replay.sample(size - fresh, rng)
        replay = old.joined(new.sample(size - len(old.weights), rng))
        return self._replace(replay=replay, edges_seen=self.edges_seen + edges)

    def within(self, table: Embeddings) -> Self:
        """Without the examples of nodes that the table has lost, whose inputs hold their embeddings."""
        ends = self.replay.ends
        kept = ((table.rows(ends.ravel()).reshape(ends.shape) >= 0) | (ends == UNNAMED)).all(1)
        return self._replace(replay=self.replay.take(kept))

    def arrays(self) -> dict[str, np.ndarray]:
        numbers = {"edges_seen": np.array([self.edges_seen]), "ridge": np.array([self.ridge])}
        return {f"memory.{name}": array for name, array in (self.replay._asdict() | numbers).items()}

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray]) -> Self | None:
        if "memory.inputs" not in arrays:
            return None
        unnamed = np.full((len(arrays["memory.inputs"]), 2), UNNAMED)
        replay = Examples(*(arrays.get(f"memory.{name}", unnamed) for name in Examples._fields))
        return cls(replay, arrays["memory.edges_seen"].item(), arrays["memory.ridge"].item())


def beside_reverses(pairs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An order for shuffled directed edges in which some stand next to their reverses, and so share their fold.

    Most pairs that are asked about have no link either way. If only one-way edges ever lacked a reverse in training,
    the network would take every such pair for one of those, which are often lighter.
    """
    ends = np.sort(pairs).astype(np.int64)
    by_pair = np.argsort(codes := ends[:, 0] << 32 | ends[:, 1], kind="stable")
    twins = np.flatnonzero(np.diff(codes[by_pair]) == 0)
    earlier, later = by_pair[twins], by_pair[twins + 1]
    places, draws = np.arange(len(pairs)), rng.random(len(pairs))[earlier]
    moved = draws < HIDDEN_TOGETHER
    # Either may move, or such pairs would crowd into the first folds.
    places[earlier[moved]] = places[later[moved]] = np.where(draws < HIDDEN_TOGETHER / 2, earlier, later)[moved]
    return np.argsort(places, kind="stable")


def assign_folds(count: int, folds: int) -> np.ndarray:
    """The fold of each of this many shuffled edges, or -1. A large graph needs few folds, and none past its quota."""
    size = min(-(-count // folds), MOST_EXAMPLES)
    assigned = np.arange(count) // size
    assigned[MOST_EXAMPLES:] = -1
    return assigned


def assign_holders(count: int, members: int, rng: np.random.Generator) -> np.ndarray:
    holders = rng.permutation(count) // min(held_out_count(count), count // members)
    return np.where(holders < members, holders, -1)
