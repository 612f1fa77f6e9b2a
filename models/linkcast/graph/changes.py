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


class DeleteNode(NamedTuple):
    """Remove a node, if present, with its edges."""

    id: str
    side: Side = Side.SOURCE


class SetEdge(NamedTuple):
    """Create the edge, and its nodes if need be, or replace its weight."""

    source: str
    target: str
    weight: float | None = None


class DeleteEdge(NamedTuple):
    """Remove an edge, if present. Its nodes stay."""

    source: str
    target: str


Change = Node | DeleteNode | SetEdge | DeleteEdge
