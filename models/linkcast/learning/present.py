"""What all the lists of one snapshot share: its clock, and which nodes are gaining links."""

from functools import cached_property, lru_cache
from weakref import WeakKeyDictionary, proxy

import numpy as np

from linkcast.graph.snapshot import Graph, as_nodes
from linkcast.kernels.clock import OCTAVE_AGES, OCTAVES, PRESENT_OCTAVE, Clock, Taste
from linkcast.kernels.timeline import SHUFFLE
from linkcast.learning.taste import NO_TASTE, fit_taste
from linkcast.terms import Kind, Side

FEWEST_ORDERED, ORDERED_SHARE, PLENTY_ORDERED = 100, 0.1, 5000
QUICK_OCTAVE = 8
SLOW_SHARE = 16  # the slow span is the time taken by about this fraction of the edges
RISING_SAMPLES = ((256, 256), (4096, 384), (65_536, 384))  # of the latest so many edges, so many evenly spaced
MOST_LINKED, LATEST_SOURCES = 64, 256
HALF_LIFE_SHARE, HALF_LIVES, HALF_LIVES_READ = 50, (100, 4000), 8
TASTE_SAMPLE = 512

_presents: "WeakKeyDictionary[Graph, Present]" = WeakKeyDictionary()


def present(graph: Graph) -> "Present":
    """It holds its snapshot weakly, so that both are freed together: keep the snapshot while this is in use."""
    if (found := _presents.get(graph)) is None:
        found = _presents[graph] = Present(proxy(graph))
    return found


@lru_cache(maxsize=1)
def _rising_ages(links: int) -> np.ndarray:
    windows = [(min(window, links), min(count, links)) for window, count in RISING_SAMPLES]
    return np.concatenate([np.arange(count) * window // max(count, 1) for window, count in windows])


class Present:
    """Each part is worked out when it is first needed."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._ordered = graph, len(graph.timeline)
        self._most_linked: dict[Side, np.ndarray] = {}
        self._rising: dict[Side, np.ndarray] = {}
        self._trending: dict[tuple[Side, int], np.ndarray] = {}
        self._heat: dict[Side, tuple[np.ndarray, np.ndarray]] = {}

    @cached_property
    def is_ordered(self) -> bool:
        """Whether enough of the links have an order to learn from."""
        if self._ordered < max(FEWEST_ORDERED, min(ORDERED_SHARE * self._graph.edge_count, PLENTY_ORDERED)):
            return False
        oldest, newest = self.clock.cutoffs[[-1, 0]].tolist()
        return newest - oldest >= min(SHUFFLE, self._ordered - 1) and not self._has_one_time()

    @cached_property
    def clock(self) -> Clock:
        if not self._ordered:
            return Clock(np.zeros(OCTAVES, np.int64), 0.0, 1.0, 1.0)
        cutoffs = self._graph.timeline.take(np.maximum(self._ordered - OCTAVE_AGES, 0)).moments
        slow_octave = max((self._ordered // SLOW_SHARE).bit_length(), QUICK_OCTAVE + 1)
        now, quick, slow = cutoffs[[PRESENT_OCTAVE, QUICK_OCTAVE, slow_octave]].tolist()
        return Clock(cutoffs, float(now), now - quick + 1.0, now - slow + 1.0)

    @cached_property
    def taste(self) -> Taste:
        """From a sample of the weights, for the models that were not trained on them."""
        graph = self._graph
        if not graph.weighted:
            return NO_TASTE
        if self._ordered >= graph.edge_count / 2:
            places = np.linspace(0, self._ordered - 1, min(TASTE_SAMPLE, self._ordered)).astype(np.int64)
            return fit_taste(graph.edges_between(graph.timeline.take(places).pairs)[1])
        return fit_taste(graph.sampled_weights(self.most_linked(Side.SOURCE), TASTE_SAMPLE // 16))

    def rising(self, side: Side) -> np.ndarray:
        """The nodes that gained a sample of the latest links, once for each. The newer a link, the likelier it is.

        In a directed graph the sources of the very latest count too: who is making links is there to be linked to.
        """
        if side not in self._rising:
            places = self._ordered - 1 - _rising_ages(min(self._ordered, RISING_SAMPLES[-1][0]))
            nodes = self._gainers(places, side).ravel()
            if self._graph.kind is Kind.DIRECTED:
                nodes = np.concatenate([nodes, self._graph.timeline.take(places[:LATEST_SOURCES]).pairs[:, 0]])
            self._rising[side] = nodes
        return self._rising[side]

    def most_linked(self, side: Side) -> np.ndarray:
        if side not in self._most_linked:
            self._most_linked[side] = self._graph.most_popular(side, MOST_LINKED)
        return self._most_linked[side]

    def trend(self, nodes: np.ndarray, side: Side) -> np.ndarray:
        """The links that each has gained, each counting half for every half-life that has passed since.

        Links with no order share the weight that the ordered ones leave, so with no order this is the popularity.
        """
        heated, heat = self._heated(side)
        ageless = self._graph.edge_count - self._ordered
        weight_left = self._half_life / np.log(2) * 0.5 ** (self._ordered / self._half_life)
        each = min(weight_left / ageless, 1.0) if ageless else 0.0
        at = heated[:-1].searchsorted(nodes)
        return np.where(heated[at] == nodes, heat[at], 0) + max(each, 1e-9) * self._graph.popularity(nodes)

    def trending(self, side: Side, count: int) -> np.ndarray:
        """The listable nodes of highest trend. One that gained none of the latest links is among the most linked."""
        if (side, count) not in self._trending:
            heated = self._heated(side)[0][:-1]
            popular = self._graph.most_popular(side, count)
            pool = np.concatenate([heated[self._graph.is_listable(heated, side)], popular[~np.isin(popular, heated)]])
            self._trending[side, count] = self.by_trend(pool, side, count)
        return self._trending[side, count]

    def by_trend(self, pool: np.ndarray, side: Side, count: int) -> np.ndarray:
        """The `count` of highest trend, highest first."""
        trend = self.trend(pool, side)
        if len(pool) > count:
            kept = trend >= np.partition(trend, -count)[-count]
            pool, trend = pool[kept], trend[kept]
        return pool[np.lexsort((self._graph.keys(pool), -trend))[:count]]

    @property
    def _half_life(self) -> float:
        return min(max(self._graph.edge_count / HALF_LIFE_SHARE, HALF_LIVES[0]), HALF_LIVES[1])

    def _heated(self, side: Side) -> tuple[np.ndarray, np.ndarray]:
        """The nodes that gained the latest links, ascending and then -1, and the weight of those links."""
        if side not in self._heat:
            ages = np.arange(min(int(HALF_LIVES_READ * self._half_life), self._ordered))
            gainers = self._gainers(self._ordered - 1 - ages, side)
            by_node = np.sort(gainers.astype(np.int64) << 32 | ages[:, None], axis=None)
            nodes, weights = by_node >> 32, np.exp2((by_node & 0xFFFFFFFF) / -self._half_life)
            firsts = np.flatnonzero(np.diff(nodes, prepend=-1))
            self._heat[side] = as_nodes(np.append(nodes[firsts], -1)), np.append(np.add.reduceat(weights, firsts), 0)
        return self._heat[side]

    def _gainers(self, places: np.ndarray, side: Side) -> np.ndarray:
        """int32[places, ends]: the ends of these links that count as having gained them."""
        pairs, kind = self._graph.timeline.take(places).pairs, self._graph.kind
        if kind is Kind.UNDIRECTED:
            return np.take_along_axis(pairs, self._graph.keys(pairs).argsort(1), 1)
        return pairs[:, :1] if kind is Kind.BIPARTITE and side is Side.SOURCE else pairs[:, 1:]

    def _has_one_time(self) -> bool:
        ends = self._graph.timeline.take(np.array([0, self._ordered - 1])).pairs
        times = self._graph.links_between(ends).times
        return times is not None and times[0] == times[1]
