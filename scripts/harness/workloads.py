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
BARELY = ("--set=steps=5", "--activate")  # enough training where only predictions are timed
AISLES, RARE_ITEMS = 40, 50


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


def shop_edges(count: int, rng: np.random.Generator) -> np.ndarray:
    """Distinct (user, item) pairs in a random order: twenty a user and fifty an item, by taste or by popularity.

    Item 0 is a hub that grows with the graph: about half of the users link to it.
    """
    users, items, drawn = count // 20, count // 50, count + count // 8  # some come twice
    user, way = rng.integers(users, size=drawn), rng.random(drawn)
    liked = (user * items // users + rng.geometric(0.01, drawn)) % items
    popular = (items * rng.power(0.4, drawn)).astype(np.int64)
    codes = np.sort(user << 32 | np.select([way < 0.5, way < 0.975], [liked, popular], 0))
    codes = rng.permutation(codes[np.diff(codes, prepend=-1) > 0])[:count]
    return np.column_stack([codes >> 32, codes & 0xFFFFFFFF])


def shop_categories(items: int, rng: np.random.Generator) -> list[str]:
    """One of a few aisles for each item, which follow taste, and a rare category whose size stays the same."""
    categories = [f"aisle {item * AISLES // items}" for item in range(items)]
    for item in rng.choice(items, RARE_ITEMS, replace=False):
        categories[item] += "|rare"
    return categories


def times_of(count: int) -> np.ndarray:
    """Spread evenly over the year 2024, in Unix seconds."""
    return np.linspace(1_704_067_200, 1_735_689_599, count).astype(np.int64)
