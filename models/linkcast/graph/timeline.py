"""All the links that have an order, oldest first. Ages are counted along it, in edges."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from linkcast.kernels.adjacency import NO_ORDER, Adjacency
from linkcast.kernels.timeline import count_earlier


class Run(NamedTuple):
    """Links in time order."""

    moments: np.ndarray  # int64[n]
    pairs: np.ndarray  # int32[n, 2]

    @classmethod
    def of(cls, moments: np.ndarray, pairs: np.ndarray) -> Self:
        """Those that have an order."""
        ordered = moments != NO_ORDER
        return cls(moments, pairs) if ordered.all() else cls(moments[ordered], pairs[ordered])

    def earlier(self, other: "Run", arrays: Adjacency) -> np.ndarray:
        """For each link of `other`, how many of these stand before it."""
        counts = np.empty(len(other.moments), np.int64)
        count_earlier(arrays, *self, *other, counts)
        return counts

    def holds(self, other: "Run", places: np.ndarray, directed: bool) -> np.ndarray:
        """Whether each link of `other` is the one at its place here."""
        if not len(self.moments):
            return np.zeros(len(places), bool)
        places = np.minimum(places, len(self.moments) - 1)
        ours, theirs = (pairs if directed else np.sort(pairs) for pairs in (self.pairs[places], other.pairs))
        return (self.moments[places] == other.moments) & (ours == theirs).all(1)


def _no_places() -> np.ndarray:
    return np.empty(0, np.int64)


def _no_links() -> Run:
    return Run(np.empty(0, np.int64), np.empty((0, 2), np.int32))


@dataclass(frozen=True)
class Timeline:
    """A long run, and the few changes made to it since it was packed."""

    base: Run
    removed: np.ndarray = field(default_factory=_no_places)  # ascending places in the base
    added: Run = field(default_factory=_no_links)
    added_at: np.ndarray = field(default_factory=_no_places)  # for each added link, the base's links before it

    def __len__(self) -> int:
        return len(self.base.moments) - len(self.removed) + len(self.added_at)

    def take(self, places: np.ndarray) -> Run:
        """The links at these places, from 0 for the oldest."""
        if not len(self.removed) and not len(self.added_at):
            return Run(self.base.moments[places], self.base.pairs.take(places, 0))
        added_before = self._added_places.searchsorted(places)
        is_added = np.append(self._added_places, -1)[added_before] == places
        in_base = (places - added_before)[~is_added]
        in_base += (self.removed - np.arange(len(self.removed))).searchsorted(in_base, "right")
        taken = Run(np.empty(len(places), np.int64), np.empty((len(places), 2), np.int32))
        for column, base, added in zip(taken, self.base, self.added, strict=True):
            column[~is_added], column[is_added] = base[in_base], added[added_before[is_added]]
        return taken

    def before(self, moment: int) -> Self:
        stop, added = self.base.moments.searchsorted(moment), self.added.moments.searchsorted(moment)
        return type(self)(
            Run(self.base.moments[:stop], self.base.pairs[:stop]),
            self.removed[: self.removed.searchsorted(stop)],
            Run(self.added.moments[:added], self.added.pairs[:added]),
            self.added_at[:added],
        )

    def packed(self) -> Self:
        if not len(self.removed) and not len(self.added_at):
            return self
        places = self._added_places - np.arange(len(self.added_at))
        columns = zip(self.base, self.added, strict=True)
        return type(self)(Run(*(np.insert(np.delete(old, self.removed, 0), places, new, 0) for old, new in columns)))

    def without(self, links: Run, arrays: Adjacency) -> Self:
        if not len(links.moments):
            return self
        places = self.added.earlier(links, arrays)
        was_added = self.added.holds(links, places, arrays.directed)
        kept = np.ones(len(self.added_at), bool)
        kept[places[was_added]] = False
        from_base = self.base.earlier(Run(links.moments[~was_added], links.pairs[~was_added]), arrays)
        added = Run(self.added.moments[kept], self.added.pairs[kept])
        return replace(self, removed=merged(self.removed, from_base), added=added, added_at=self.added_at[kept])

    def including(self, links: Run, arrays: Adjacency) -> Self:
        """`links` are in order."""
        if not len(links.moments):
            return self
        places = self.added.earlier(links, arrays)
        added = Run(*(np.insert(old, places, new, 0) for old, new in zip(self.added, links, strict=True)))
        return replace(self, added=added, added_at=np.insert(self.added_at, places, self.base.earlier(links, arrays)))

    @cached_property
    def _added_places(self) -> np.ndarray:
        return self.added_at - self.removed.searchsorted(self.added_at) + np.arange(len(self.added_at))


def merged(ascending: np.ndarray, more: np.ndarray) -> np.ndarray:
    if not len(more):
        return ascending
    more = np.sort(more)
    return np.insert(ascending, ascending.searchsorted(more), more)
