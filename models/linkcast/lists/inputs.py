"""What a ranker reads about each candidate and about the context, in named blocks. No input is negative."""

from collections.abc import Callable, Sequence

import numpy as np

from linkcast.graph.snapshot import as_nodes
from linkcast.kernels import list_inputs as own
from linkcast.kernels import list_kin as kin
from linkcast.kernels import list_walk as walk
from linkcast.kernels.list_vectors import SHARPNESS
from linkcast.lists.retrieval import Found


def _run(first: int, last: int) -> list[int]:
    return list(range(first, last + 1))


def _near(*seed_weights: int) -> list[int]:
    return [walk.NEAR + weight for weight in seed_weights]


# By block: the walk's sums, the inputs from the candidate's own row, and those of the context.
_COLUMNS = {
    "walks": (
        [*_run(walk.SHARED, walk.SHARED_RARE), *_run(walk.ALIKE, walk.ALIKE_CLOSE), walk.ALIKE_OUT],
        [own.DEGREE, *_run(own.MET_SEEDS, own.MET_ALIKE), own.MET_ANY],
        [own.OWN_DEGREE, *_run(own.SEED_COUNT, own.REACHED)],
    ),
    "directions": (
        [walk.INBOUND, *_run(walk.PATTERNS, walk.PATTERNS + 3)],
        [own.OUT_DEGREE, own.IN_DEGREE, own.MUTUAL, own.QUICK_OUT, own.SLOW_OUT, *_run(own.LINK_AGE, own.LINK_LIKING)],
        [own.OWN_OUT, own.OWN_IN, own.OWN_MUTUAL, own.LAST_INBOUND],
    ),
    "time": (
        [
            *_run(walk.SHARED_RECENT, walk.SHARED_FRESH),
            *_run(walk.AFTER_LAST, walk.NEAR_COUNT),
            *_near(walk.LAST, walk.RECENT, walk.LONG),
            *_run(walk.ALIKE_RECENT, walk.ALIKE_QUICK),
        ],
        [
            own.MET_NEAR,
            *_run(own.GAINED, own.SLOW_IN),
            own.MET_QUICK,
            own.MET_SLOW,
            own.MET_AGE,
            own.MET_SECONDS,
            *_run(own.LIKE_DEGREE, own.LIKE_AGE),
        ],
        [*_run(own.SEED_AGES, own.SEED_GAP), own.SEED_GAINS, own.SEED_NOVELTY],
    ),
    "weights": (
        [walk.AGREED, walk.DISAGREED, *_near(walk.LIKED, walk.DISLIKED), walk.ALIKE_LIKED, walk.ALIKE_DISLIKED],
        _run(own.LIKED_SHARE, own.PEERS_DISLIKE),
        [own.MEAN_LIKING, own.LAST_LIKING],
    ),
    "types": (
        _near(*_run(walk.TYPED, walk.SEED_WEIGHTS - 1))
        + _run(walk.ALIKE_TYPED, walk.ALIKE_TYPED + walk.TYPE_GROUPS - 1),
        _run(own.TYPE_SHARES, own.ROW_INPUTS - 1),
        _run(own.SEED_TYPES, own.CONTEXT_INPUTS - 1),
    ),
}
BLOCKS = (*_COLUMNS, "terms", "vectors", "learned")
_FLAGS = np.zeros(1, np.float32), np.ones(1, np.float32)


class Reading:
    """The raw inputs of some candidates. Each part is read anew when it is asked for."""

    def __init__(self, found: Found, nodes: np.ndarray) -> None:
        self.found, self.nodes, self._graph = found, as_nodes(nodes), found.context.graph

    @property
    def sums(self) -> np.ndarray:
        return self.found.sums(self.nodes)

    @property
    def rows(self) -> np.ndarray:
        out, found = np.zeros((len(self.nodes), own.ROW_INPUTS), np.float32), self.found
        own.row_inputs(self._graph.adjacency, found.walk, found.plan.recipe, found.clock, self.nodes, out)
        return out

    @property
    def context(self) -> np.ndarray:
        out, found = np.zeros(own.CONTEXT_INPUTS, np.float32), self.found
        own.context_inputs(self._graph.adjacency, found.walk, found.plan.recipe, found.clock, found.context.node, out)
        if len(found.context.recent):  # when those were seen is not known, and "just now" may be unlike any example
            out[own.SEED_AGES : own.SEED_GAP + 1] = np.nan
        return out

    @property
    def terms(self) -> np.ndarray:
        out = np.zeros((len(self.nodes), kin.TERM_INPUTS), np.float32)
        if self.found.portrait is not None:
            kin.term_inputs(self._graph.features.arrays, self.found.portrait, self.nodes, out)
        return out

    @property
    def vectors(self) -> np.ndarray:
        """Cosines, which are 0 where either vector is missing."""
        out = np.zeros((len(self.nodes), kin.VIEWS), np.float32)
        if self.found.vector_views is not None:
            kin.vector_inputs(self._graph.features.arrays, self.found.vector_views, self.nodes, out)
        return out


class Inputs:
    """The reader of some blocks. `learned` gives the inputs of that block, which its model keeps."""

    def __init__(self, blocks: Sequence[str], learned: Callable[[Found, np.ndarray], np.ndarray] | None) -> None:
        self._blocks, self._learned = blocks, learned
        chosen = [columns for name, columns in _COLUMNS.items() if name in blocks]
        self._sums, self._rows, self._context = (np.concatenate(part) for part in zip(*chosen, strict=True))

    def read(self, reading: Reading, as_new: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """float32[candidates, inputs], and float32[inputs] for the context.

        The candidates that `as_new` picks are shown by their features alone, as if they had no links.
        """
        found = reading.found
        of_links = [np.empty((len(reading.nodes), len(self._sums) + len(self._rows)), np.float32)]
        own.pick_inputs(found.walk, reading.nodes, self._sums, reading.rows, self._rows, of_links[0])
        if self._learned:
            of_links.append(self._learned(found, reading.nodes))
        of_features = []
        if "terms" in self._blocks:
            of_features.append(reading.terms)
        if "vectors" in self._blocks:
            of_features.append(np.exp(SHARPNESS * reading.vectors))
        for part in of_links if as_new is not None and of_features else ():
            part[as_new] = 0
        context = np.concatenate(
            [reading.context.take(self._context), found.peaks, _FLAGS[found.context.wants_sources]]
        )
        return np.concatenate(of_links + of_features, 1), context
