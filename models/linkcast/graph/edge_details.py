"""What a few edges carry, as plain values to show."""

from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from linkcast.graph.snapshot import Graph


@dataclass(frozen=True)
class EdgeDetails:
    weight: float | None
    time: datetime | None  # of its latest event
    since: datetime | None  # of its first
    types: list[str]


def edge_details(graph: Graph, pairs: np.ndarray) -> list[EdgeDetails]:
    """The pairs must be linked, first node to second."""
    links = graph.links_between(pairs)
    columns = links.weights, links.times, links.since, links.types
    values = ([None] * len(pairs) if column is None else column.tolist() for column in columns)
    return [
        EdgeDetails(
            weight=None if weight is None or np.isnan(weight) else weight,
            time=_in_utc(time),
            since=_in_utc(since or time),
            types=sorted(name for bit, name in enumerate(graph.type_names) if (types or 0) >> bit & 1),
        )
        for weight, time, since, types in zip(*values, strict=True)
    ]


def _in_utc(time: datetime | None) -> datetime | None:
    return time and time.replace(tzinfo=UTC)
