"""Small graphs whose edges came in an order."""

from dataclasses import replace

import numpy as np
from tests.graphs import edge_list

START, HOUR = np.datetime64("2024-01-01", "us"), np.timedelta64(1, "h")


def timed(kind, rows, hours=None, since=None):
    """From distinct rows, by default one an hour. In `since`, None is an edge of one event."""
    edges = edge_list(kind, rows)
    times = START + HOUR * (np.arange(len(edges)) if hours is None else np.array(hours))
    firsts = since and np.array([None if hour is None else START + HOUR * hour for hour in since], "datetime64[us]")
    return replace(edges, times=times, since=firsts)


def visits(count, groups=8, users=120, items=20, seed=0):
    """Distinct (user, item) rows, in which each user keeps to one group of items. With one group, they are noise."""
    rng = np.random.default_rng(seed)
    drawn = zip(rng.integers(users, size=3 * count).tolist(), rng.integers(items, size=3 * count).tolist(), strict=True)
    return list(dict.fromkeys((f"u{user}", f"i{user % groups}-{item}") for user, item in drawn))[:count]
