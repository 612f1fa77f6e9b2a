"""Making the lists that are tested: a model's, by the predictor that serves, and those of two rivals."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.sparse import csr_array

from linkcast.graph.snapshot import Graph, as_nodes
from linkcast.learning.model import Model
from linkcast.learning.present import present
from linkcast.lists.context import Context, Filter
from linkcast.lists.query import DEFAULT_QUERY, Query
from linkcast.predictor import Predictor
from linkcast.terms import Kind, target_side

POPULAR, ITEM_TO_ITEM = "popular", "item-to-item"
FADING, MOST_FADED = 0.8, 40  # where links have an order, each counts this much of the next; older ones, not at all
ASKED_GROWTH, MOST_ASKED = 3, 50  # each try asks for so many times more nodes, until past so many times k

Lister = Callable[[Graph, int, int], np.ndarray]  # from a snapshot, a source and a length
Method = Model | Callable[[Graph], Lister]  # a rival is fitted anew as a replay goes on


def make_lister(method: Method, graph: Graph) -> Lister:
    """`graph` is no later than any snapshot that the lister will be given."""
    return partial(_served, method) if isinstance(method, Model) else method(graph)


def linked_top(lister: Lister, graph: Graph, source: int, k: int) -> np.ndarray:
    """The first k that have a link. Another node may be in the graph only because it is linked in the test."""
    count = k
    while True:
        count *= ASKED_GROWTH
        nodes = lister(graph, source, count)
        linked = nodes[graph.degrees(nodes) > 0]
        if len(linked) >= k or len(nodes) < count or count > MOST_ASKED * k:
            return linked[:k]


def _served(model: Model, graph: Graph, source: int, count: int) -> np.ndarray:
    (node,) = graph.nodes.get(as_nodes(source))
    items = Predictor(graph, model).recommend(node.id, Query(k=count), reasons=False)
    return graph.find([item.candidate for item in items], target_side(graph.kind))


def _popular(graph: Graph, source: int, count: int) -> np.ndarray:
    return graph.popular[_filter(graph, source).allows(graph.popular)][:count]


def _filter(graph: Graph, source: int) -> Filter:
    return Filter.of(Context(graph, target_side(graph.kind), source), DEFAULT_QUERY)


class MatrixRival(ABC):
    """Scores nodes from the matrix of links as it was when fitted, and from the source's own links as they are now."""

    def __init__(self, graph: Graph) -> None:
        pairs = graph.edge_list().pairs
        if graph.kind is Kind.UNDIRECTED:
            pairs = np.concatenate([pairs, pairs[:, ::-1]])
        self._ordered = present(graph).is_ordered
        self.fit(csr_array((np.ones(len(pairs)), pairs.T), (graph.size, graph.size)))

    @abstractmethod
    def fit(self, links: csr_array) -> None:
        """A row is a source."""

    @abstractmethod
    def score(self, own: csr_array) -> tuple[np.ndarray, np.ndarray]:
        """Some nodes and their scores, for one row. The most linked nodes follow them."""

    def __call__(self, graph: Graph, source: int, count: int) -> np.ndarray:
        own = graph.edges_of(source, entering=False).others[: MOST_FADED if self._ordered else None]
        weights = (FADING if self._ordered else 1.0) ** np.arange(len(own))
        nodes, scores = self.score(csr_array((weights, own, [0, len(own)]), (1, graph.size)))
        allowed = _filter(graph, source).allows(nodes)
        nodes, scores = nodes[allowed], scores[allowed]
        best = nodes[np.lexsort((graph.keys(nodes), -scores))[:count]]
        if len(best) == count:
            return best
        others = _popular(graph, source, count)
        return np.concatenate([best, others[~np.isin(others, best)]])[:count]


class ItemToItem(MatrixRival):
    """The sum of a node's cosine similarities to the source's own links, by who links to both."""

    def fit(self, links: csr_array) -> None:
        from sklearn.preprocessing import normalize

        self._by_target = normalize(links.T.tocsr())
        self._by_source = self._by_target.T.tocsr()

    def score(self, own: csr_array) -> tuple[np.ndarray, np.ndarray]:
        similar = own @ self._by_target @ self._by_source
        return similar.indices, similar.data


RIVALS: dict[str, Method] = {ITEM_TO_ITEM: ItemToItem, POPULAR: lambda _: _popular}  # no models, so nothing serves them
