"""The graphs that are timed: real ones from a folder, and large made-up ones. Ids are numbers."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from linkcast.errors import InputError
from linkcast.files.reader import read_edges
from linkcast.graph.snapshot import Graph
from linkcast.learning.splits import sample_non_edges, split_edges
from linkcast.terms import Kind

ASKED = 4000


@dataclass(frozen=True)
class Workload:
    """80% of an undirected graph, and pairs to ask about: half of them hidden links, and half unlinked."""

    name: str
    edges: np.ndarray
    asked: np.ndarray

    @classmethod
    def read(cls, folder: Path, name: str) -> Self:
        path, rng = next(folder.glob(f"{name}.*"), None), np.random.default_rng(0)
        if path is None:
            raise InputError(f"{folder} holds no graph named {name}.")
        whole = read_edges(path, Kind.UNDIRECTED)[0]
        known, hidden = split_edges(whole, 0.8, rng)
        links = rng.permutation(hidden.pairs)[: ASKED // 2]
        asked = rng.permutation(np.concatenate([links, sample_non_edges(Graph.build(whole), len(links), rng)]))
        return cls(name, known.pairs, asked[np.isin(asked, known.pairs).all(1)])


def social_edges(count: int, rng: np.random.Generator) -> np.ndarray:
    """About `count` distinct pairs, lower id first: ten a node, most of them between near ids and the rest to hubs."""
    size = count // 10
    sources = rng.integers(size, size=count)
    near, hubs = (sources + rng.geometric(0.01, count)) % size, (size * rng.power(0.4, count)).astype(np.int64)
    return _distinct(np.sort(np.column_stack([sources, np.where(rng.random(count) < 0.75, near, hubs)])), rng)


def shopping_edges(count: int, rng: np.random.Generator) -> np.ndarray:
    """About `count` distinct (user, item) pairs: twenty a user, half by taste and half by popularity."""
    users, items = count // 20, count // 100
    user = rng.integers(users, size=count)
    liked, popular = (user * items // users + rng.geometric(0.01, count)) % items, items * rng.power(0.4, count)
    return _distinct(np.column_stack([user, np.where(rng.random(count) < 0.5, liked, popular.astype(np.int64))]), rng)


def _distinct(pairs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    codes = np.sort(pairs[:, 0] << 32 | pairs[:, 1])
    codes = rng.permutation(codes[np.diff(codes, prepend=-1) > 0])
    pairs = np.column_stack([codes >> 32, codes & 0xFFFFFFFF])
    return pairs[pairs[:, 0] != pairs[:, 1]]
