"""What a comparison is to measure, and how the edges are split for it."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Self

import numpy as np

from linkcast.errors import InputError
from linkcast.evaluation.history import History
from linkcast.terms import Device, Split, Task

RANDOM_SPLITS = 3
LISTS, LISTS_BY_PAIRS = 2500, 500  # a link model scores each candidate apart, which takes far longer
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Plan:
    question: Task = Task.LINK
    splits: int | None = None  # by default one, but RANDOM_SPLITS for links or weights at random
    split: Split | None = None  # by default by time, where the edges have times and the question is not of weights
    train_share: float = 0.8
    k: int = 10
    seed: int = 0
    device: Device = Device.AUTO
    ranked: int = 500  # how many links the ranking metrics of Task.LINK sample: each costs about 100 scores
    all_nodes: bool = False  # as papers do, also test links whose ends are known only through held-out links
    cutoff: datetime | None = None  # in place of `train_share`; in UTC, unless it names a zone
    lists: int | None = None  # how many to make with each method, at most
    liked_from: float | None = None  # the lowest weight that a list is rewarded for; by default from the weights

    def __post_init__(self) -> None:
        counts = [count for count in (self.k, self.lists, self.splits) if count is not None]
        if not 0 < self.train_share < 1 or min(counts) < 1:
            raise InputError("The training share must lie between 0 and 1, and splits, lists and k must be at least 1.")
        if self.cutoff and self.split == Split.RANDOM:
            raise InputError("A cutoff splits by time: leave out the cutoff, or the random split.")

    def settled(self, history: History, *, by_pairs: bool = False) -> tuple[Self, int | None]:
        """With nothing left to a default, and the moment at which to split, or None to split at random."""
        moment = self._moment(history)
        splits = self.splits or (RANDOM_SPLITS if moment is None and self.question != Task.RECOMMEND else 1)
        lists = self.lists or (LISTS_BY_PAIRS if by_pairs else LISTS)
        return replace(self, splits=splits, lists=lists, split=Split.RANDOM if moment is None else Split.TIME), moment

    def _moment(self, history: History) -> int | None:
        if self.cutoff:
            return _checked(history, self.cutoff)
        if self.split == Split.RANDOM or (not self.split and self.question == Task.WEIGHT):
            return None
        moment = history.cutoff(self.train_share)
        if self.split:
            if moment is None:
                cause = "they all have the same one" if history.is_timed.any() else "they have none"
                raise InputError(
                    f"A split by time needs times on the edges, and {cause}. Import times, or split at random."
                )
            return moment
        if moment is None:
            return None
        later = history.later(moment)
        share = later.sum() / history.is_link.sum()  # a few distinct times may allow no split near the one asked for
        is_near = (1 - self.train_share) / 4 <= share <= 1 - self.train_share / 2
        mostly_timed = history.is_timed[later].mean() > 0.5
        return moment if is_near and mostly_timed else None


def _checked(history: History, cutoff: datetime) -> int:
    moment = (cutoff.replace(tzinfo=cutoff.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)
    times = history.times(history.is_link & history.is_timed)
    if not len(times):
        raise InputError("A cutoff needs times on the edges, and they have none. Import times, or leave it out.")
    if not history.first[history.is_link].min() < moment <= times.max().astype(np.int64):
        first, last = np.datetime_as_string([times.min(), times.max()], "m")
        raise InputError(f"The cutoff must have links on both sides, and they were made from {first} to {last} UTC.")
    return moment
