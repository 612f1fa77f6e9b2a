"""What a write does to a graph. Each change states the outcome whole, by id, so any replica can apply it."""

from typing import NamedTuple

from linkcast.terms import Side


class Node(NamedTuple):
    """A node with all that is known of it. As a change: create the node, or replace its details."""

    id: str
    side: Side = Side.SOURCE
    label: str | None = None
    categories: tuple[str, ...] = ()
    hidden: bool = False
    vector: tuple[float, ...] | None = None


class DeleteNode(NamedTuple):
    """Remove a node, if present, with its edges."""

    id: str
    side: Side = Side.SOURCE


class SetEdge(NamedTuple):
    """Create the edge, and its nodes if need be, or replace all that it carries.

    Times are microseconds since 1970. An edge with neither a time nor an arrival becomes the newest.
    """

    source: str
    target: str
    weight: float | None = None
    time: int | None = None  # of the latest event
    since: int | None = None  # of the first event, if that is not `time`
    arrival: int | None = None  # where an edge with no time stands among the times; NO_ARRIVAL is before them all
    types: tuple[str, ...] = ()


class DeleteEdge(NamedTuple):
    """Remove an edge, if present. Its nodes stay."""

    source: str
    target: str


Change = Node | DeleteNode | SetEdge | DeleteEdge
