"""Whom a list is for, and who may be on it."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from linkcast.graph.snapshot import Graph, as_nodes
from linkcast.kernels.list_choice import find_listable
from linkcast.kernels.scratch import node_flags
from linkcast.lists.query import Query, names
from linkcast.terms import Kind, Linked, Side

NOBODY = -1
NO_NODES = np.empty(0, np.int32)


class Context(NamedTuple):
    """A user, a visitor's basket or an item, at the moment of its snapshot. An example to train on is one too."""

    graph: Graph
    side: Side  # of the nodes listed
    node: int = NOBODY
    recent: np.ndarray = NO_NODES  # oldest first

    @property
    def wants_sources(self) -> bool:
        """Whether its links run backwards, as an item's do to its users."""
        return self.graph.kind is Kind.BIPARTITE and self.side is Side.SOURCE

    def pairs(self, nodes: np.ndarray) -> np.ndarray:
        """The pair that each of these would form with the context's node."""
        pairs = np.full((len(nodes), 2), self.node, np.int32)
        pairs[:, 0 if self.wants_sources else 1] = nodes
        return pairs

    def links(self) -> np.ndarray:
        """The nodes that its node links to, newest first."""
        return NO_NODES if self.node == NOBODY else self.graph.linked_from(self.node, backwards=self.wants_sources)

    def links_of_types(self, types: Sequence[str]) -> np.ndarray:
        if self.node == NOBODY or not types:
            return NO_NODES
        edges = self.graph.edges_of(self.node, leaving=not self.wants_sources, entering=self.wants_sources)
        return edges.others[edges.types & self.graph.type_bits(types) != 0]


class Filter(NamedTuple):
    """All that narrows a list but `exclude`, which is applied last so that it never changes the order."""

    graph: Graph
    side: Side
    barred: np.ndarray = NO_NODES
    among: np.ndarray | None = None  # only these
    categories: np.ndarray | None = None  # terms, of which a node must have one
    without_categories: np.ndarray = NO_NODES
    invited: np.ndarray = NO_NODES  # candidates even if no walk reaches them

    @classmethod
    def of(cls, context: Context, query: Query) -> Self:
        graph, side = context.graph, context.side
        barred, among, invited = [NO_NODES], None, NO_NODES
        if query.candidates is not None:
            among = known(graph, query.candidates, side)
        if context.node != NOBODY:
            barred += [as_nodes(context.node), graph.dismissed_with(context.node)]
        links = context.links()
        if query.linked == Linked.EXCLUDE:
            barred += [links, context.recent]
        else:
            barred.append(context.links_of_types(names(query.exclude_type)))
            invited = np.concatenate([context.recent[::-1], links])
        if query.linked == Linked.ONLY:
            among = np.unique(invited) if among is None else np.intersect1d(among, invited)

        wanted, unwanted = names(query.category), names(query.exclude_category)
        categories = graph.features.categories(wanted) if wanted else None
        without = graph.features.categories(unwanted) if unwanted else NO_NODES
        return cls(graph, side, np.concatenate(barred), among, categories, without, invited)

    def allows(self, nodes: np.ndarray) -> np.ndarray:
        graph, allowed = self.graph, np.empty(len(nodes), bool)
        wanted, marks = graph.listable_flags(self.side), node_flags(graph.size)
        find_listable(graph.adjacency, wanted, self.barred, marks, as_nodes(nodes), allowed)
        return allowed & self.allows_categories(nodes) if self.has_categories else allowed

    @property
    def has_categories(self) -> bool:
        return self.categories is not None or len(self.without_categories) > 0

    def allows_categories(self, nodes: np.ndarray) -> np.ndarray:
        allowed = np.ones(len(nodes), bool)
        if self.categories is not None:
            allowed &= self.graph.features.have(nodes, self.categories)
        if len(self.without_categories):
            allowed &= ~self.graph.features.have(nodes, self.without_categories)
        return allowed

    @property
    def pool_size(self) -> int | None:
        """At most how many nodes are allowed, where the filter names them."""
        if self.among is not None:
            return len(self.among)
        return None if self.categories is None else int(self.graph.features.arrays.counts[self.categories].sum())

    def pool(self) -> np.ndarray:
        """Those nodes, in an order that does not depend on their numbering."""
        named = self.among
        if named is None:
            named = self.graph.features.members(self.categories, self.side is Side.TARGET)  # type: ignore[arg-type]
        named = named[self.allows(named)]
        return named[np.argsort(self.graph.keys(named))]


def known(graph: Graph, ids: Sequence[str], side: Side) -> np.ndarray:
    """The distinct nodes that these ids name."""
    found = graph.find(ids, side) if len(ids) else NO_NODES
    return np.unique(found[found >= 0])
