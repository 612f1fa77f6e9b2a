"""Every input of time and of weights, against plain Python, on a graph small enough to be read whole."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
import pytest
from tests.library.kernels.test_pair_blocks import SIZE, TASTE, blocks_of, random_edges

from linkcast.graph.snapshot import Graph
from linkcast.kernels import pair_history as h
from linkcast.learning.taste import likings
from linkcast.links.config import MLinkConfig
from linkcast.links.inputs import Reader
from linkcast.terms import Kind


class Link(NamedTuple):
    other: int
    time: int
    age: float  # in edges; the oldest counts as the next power of two
    liked: float
    inward: bool


class PlainHistory:
    def __init__(self, edges):
        times, self.rows = edges.times.view(np.int64).tolist(), defaultdict(list)
        octave = 2 ** (len(edges).bit_length() - 1)
        for rank, row in enumerate(reversed(range(len(edges))), 1):
            age = np.interp(rank, [0, octave, len(edges)], [0, octave, 2 * octave])
            (source, target), values = edges.pairs[row].tolist(), (times[row], age, likings(TASTE, edges.weights)[row])
            self.rows[source].append(Link(target, *values, False))
            self.rows[target].append(Link(source, *values, True))
        octaves = h.PRESENT_OCTAVE, h.QUICK_OCTAVE, h.SLOW_OCTAVE
        self.now, quick, slow = (times[max(len(times) - 2**octave, 0)] for octave in octaves)
        self.quick, self.slow = self.now - quick + 1, self.now - slow + 1

    def fresh(self, link, span):
        return span / (span + max(self.now - link.time, 0))

    def lately(self, link):
        return 1 / (1 + max(self.now - link.time, 0) / 1e6)

    def end(self, node):
        times, weights, links = np.zeros(h.END_TIMES), np.zeros(h.END_WEIGHTS), self.rows[node]
        for at, octave in enumerate(h.GAIN_OCTAVES):
            times[h.GAINED + at] = sum(link.age <= 2**octave for link in links)
        for at, rank in enumerate(rank for rank in h.AGED if rank < len(links)):
            times[h.AGES + at], times[h.SECONDS + at] = 1 / links[rank].age, self.lately(links[rank])
        times[h.FIRST_AGE], times[h.FIRST_SECONDS] = 1 / links[-1].age, self.lately(links[-1])
        times[h.LAST_INBOUND], times[h.GAP] = links[0].inward, 1 / (1 + (links[0].time - links[1].time) / 1e6)
        weights[h.LAST_LIKING] = h.RAISED + links[0].liked
        for link in links:
            times[h.QUICK + link.inward] += self.fresh(link, self.quick) ** 2
            times[h.SLOW + link.inward] += self.fresh(link, self.slow) ** 2
            share = h.LIKED_SHARE if link.liked > 0 else h.DISLIKED_SHARE
            weights[share + link.inward] += abs(link.liked) / len(links)
        return times, weights

    def trail(self, node):
        """Each neighbor's newest link, and the sums of every node."""
        seeds, sums = {}, defaultdict(Counter)
        for link in self.rows[node]:
            seeds.setdefault(link.other, link)
        for rank, (seed, link) in enumerate(seeds.items()):
            pull, own = min(1 + link.liked, 1), sums[seed]
            own["last"], own["recent"] = pull * (rank == 0), pull * h.RECENT_DECAY**rank
            own["long"], own["liked"] = pull * h.LONG_DECAY**rank, link.liked * h.LONG_DECAY**rank
            each = len(self.rows[seed]) ** -0.5
            for onward in (onward for onward in self.rows[seed] if onward.other != node):
                peer = sums[onward.other]
                peer["peer"] += own["long"] * each
                peer["peer recent"] += own["recent"] * each
                peer["peer fresh"] += own["long"] * each * self.fresh(onward, self.slow)
                peer["agreed"] += link.liked * onward.liked * each
        return seeds, sums

    def view(self, source, target):
        times, weights, (seeds, sums) = np.zeros(h.VIEW_TIMES), np.zeros(h.VIEW_WEIGHTS), self.trail(source)
        for link in self.rows[target]:
            own, quick, slow = sums[link.other], self.fresh(link, self.quick), self.fresh(link, self.slow)
            if seed := seeds.get(link.other):
                together = self.quick / (self.quick + abs(link.time - seed.time))
                times[h.SHARED_RECENT] += own["recent"]
                times[[h.SHARED_QUICK, h.SHARED_SLOW, h.SHARED_TOGETHER]] += own["long"] * np.r_[quick, slow, together]
                times[h.SHARED_BY_DIRECTION + 2 * seed.inward + link.inward] += own["long"] * slow
                weights[h.SHARED_LIKINGS + 2 * (seed.liked < 0) + (link.liked < 0)] += abs(seed.liked * link.liked)
            share = len(self.rows[link.other]) ** -0.5
            close, verdict = own["peer"] * share, own["agreed"] * share * link.liked
            times[[h.MET, h.MET_QUICK, h.MET_SLOW]] += close * np.r_[1, quick, slow]
            times[[h.MET_RECENT, h.MET_FRESH]] += share * np.r_[own["peer recent"], own["peer fresh"]]
            times[h.MET_BEST] = max(times[h.MET_BEST], close)
            weights[h.PEERS_LIKE if link.liked > 0 else h.PEERS_DISLIKE] += close * abs(link.liked)
            weights[h.ALIKE_LIKE if verdict > 0 else h.ALIKE_DISLIKE] += abs(verdict)

            around = self.rows[link.other]
            center = [beside.time for beside in around].index(link.time)
            for at, beside in enumerate(around):
                if abs(at - center) > h.WINDOW:
                    continue
                amount, near = 1 / max(abs(at - center), 1), sums[beside.other]
                session = h.SESSION / (h.SESSION + abs(beside.time - link.time))
                last, recent, long = (amount * near[name] for name in ("last", "recent", "long"))
                times[h.NEAR_END] += amount * slow * (beside.other == source)
                times[[h.NEAR_LAST, h.NEAR_RECENT, h.NEAR_LONG]] += last, recent, long
                times[[h.AFTER_LAST, h.AFTER_RECENT]] += np.r_[last, recent] * (at > center)
                times[[h.NEAR_SESSION, h.NEAR_FRESH, h.NEAR_ANY]] += recent * session, long * slow, near["long"]
                weights[h.NEAR_LIKED if near["liked"] > 0 else h.NEAR_DISLIKED] += amount * abs(near["liked"])
        return times, weights


@pytest.mark.parametrize("kind", [Kind.DIRECTED, Kind.BIPARTITE])
def test_the_inputs_of_an_unlinked_pair(kind):
    edges = random_edges(kind)
    graph, plain = Graph.build(edges), PlainHistory(edges)
    reader = Reader(MLinkConfig(features=False), kind, TASTE)
    pairs = [(x, y) for x in range(3) for y in range(20, SIZE) if y not in graph.neighbors(x)]
    for x, y in pairs:
        times, weights = map(np.concatenate, zip(plain.end(x), plain.end(y), plain.view(x, y), strict=True))
        read_times, read_weights = blocks_of(reader, graph, (x, y))
        assert read_times[: len(times)] == pytest.approx(times, rel=1e-4)
        assert read_weights[: len(weights)] == pytest.approx(weights, rel=1e-4, abs=1e-6)
    assert len(pairs) > 5


def test_the_inputs_of_a_reverse_edge():
    edges = random_edges(Kind.DIRECTED)
    graph, plain = Graph.build(edges), PlainHistory(edges)
    reader = Reader(MLinkConfig(features=False), Kind.DIRECTED, TASTE)
    one_way = edges.pairs[~graph.edges_between(edges.pairs[:, ::-1])[0]]
    for y, x in one_way[-20:].tolist():
        ranks = [[link.other for link in plain.rows[node]].index(other) for node, other in ((x, y), (y, x))]
        link = plain.rows[x][ranks[0]]
        times, weights = blocks_of(reader, graph, (x, y))
        expected = [1 / link.age, plain.lately(link), *(1 / (1 + rank) for rank in ranks)]
        assert times[-h.REVERSE_TIMES :] == pytest.approx(expected, rel=1e-4)
        assert weights[-1] == pytest.approx(h.RAISED + link.liked)
