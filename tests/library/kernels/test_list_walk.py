"""The walk behind a list, and the inputs read from it, against sums over plain lists of edges."""

import pickle
from collections import Counter, defaultdict
from typing import NamedTuple

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests import events

from linkcast.embeddings.table import Embeddings
from linkcast.kernels import list_inputs as own
from linkcast.kernels import list_kin as kin
from linkcast.kernels import list_walk as walk
from linkcast.kernels.clock import Taste
from linkcast.kernels.cosines import pair_cosines
from linkcast.kernels.list_reasons import find_reasons
from linkcast.kernels.selection import find_largest
from linkcast.learning.present import present
from linkcast.learning.taste import likings
from linkcast.lists.context import Context, Filter
from linkcast.lists.inputs import Reading
from linkcast.lists.item_vectors import NOMINEES, ItemVectors
from linkcast.lists.query import Query
from linkcast.lists.reasons import reasons
from linkcast.lists.retrieval import WALK_SOURCES, Plan, make_recipe, retrieve
from linkcast.terms import Kind, target_side

TASTE = Taste(2.5, 2.0, False)
first_since = numba.njit(lambda moments, start, stop, moment: walk.first_since(moments, start, stop, moment))


class Link(NamedTuple):
    other: int
    moment: int
    liking: float
    leaves: bool
    enters: bool
    has_b: bool
    is_first: bool  # of the pair's two directions


class Plain:
    """Every row is read whole, as it is when a graph is small."""

    def __init__(self, graph, node):
        self.graph, self.node, self.clock, self.rows = graph, node, present(graph).clock, defaultdict(list)
        edges, both = graph.edge_list(), graph.kind is Kind.UNDIRECTED
        weights = np.full(len(edges), np.nan) if edges.weights is None else edges.weights
        has_b = np.zeros(len(edges)) if edges.types is None else edges.types & graph.type_bits(["b"])
        for at in np.argsort(edges.times).tolist():
            values = int(edges.times[at].astype(np.int64)), likings(TASTE, weights[at, None])[0]
            for end, (owner, other) in enumerate([edges.pairs[at].tolist(), edges.pairs[at].tolist()[::-1]]):
                first = all(link.other != other for link in self.rows[owner])
                self.rows[owner].append(Link(other, *values, both or not end, both or end, bool(has_b[at]), first))
        self.seeds = {}
        for link in self.rows[node][::-1]:
            self.seeds.setdefault(link.other, link)
        self.sums = defaultdict(Counter)
        self.second_step()
        self.near_step()
        self.alike_step()

    def weights(self):
        for place, link in enumerate(self.seeds.values()):
            pull, long = min(1 + link.liking, 1), 0.95**place
            weights = {walk.LAST: pull * (place == 0), walk.RECENT: pull * 0.7**place, walk.LONG: pull * long}
            weights |= {walk.LIKED: long * max(link.liking, 0), walk.DISLIKED: long * max(-link.liking, 0)}
            yield link, weights | {walk.TYPED: pull * long * link.has_b}

    def fresh(self, moment, span):
        return span / (span + max(self.clock.present - moment, 0))

    def degree(self, node):
        return sum(link.is_first for link in self.rows[node])

    def closeness(self, node):
        sums = self.sums[node]
        return max(sums[walk.SHARED_LONG] + sums[walk.SHARED_RECENT] + sums[walk.AGREED] - sums[walk.DISAGREED], 0)

    def second_step(self):
        for seed, weights in self.weights():
            row = self.rows[seed.other]
            ours = [link for link in self.rows[self.node] if link.other == seed.other]
            for link in (link for link in row if link.other != self.node):
                sums, root = self.sums[link.other], len(row) ** -0.5
                sums[walk.SHARED_FRESH] += weights[walk.LONG] * root * self.fresh(link.moment, self.clock.slow)
                for first in ours if self.graph.kind is Kind.DIRECTED else ():
                    sums[walk.PATTERNS + 2 * first.enters + link.enters] += weights[walk.LONG] * root
                if link.is_first:
                    sums[walk.SHARED] += 1
                    sums[walk.SHARED_RARE] += weights[walk.LONG] / len(row)
                    sums[walk.SHARED_LONG] += weights[walk.LONG] * root
                    sums[walk.SHARED_RECENT] += weights[walk.RECENT] * root
                    sums[walk.SHARED_LAST] += weights[walk.LAST] * root
                    agreement = seed.liking * link.liking * root
                    sums[walk.AGREED if agreement > 0 else walk.DISAGREED] += abs(agreement)

    def near_step(self):
        for seed, weights in self.weights():
            for link in (link for link in self.rows[seed.other] if link.other != self.node):
                row = self.rows[link.other]
                center = [each.moment for each in row].index(link.moment)
                for at, beside in enumerate(row):
                    if abs(at - center) > walk.WINDOW or beside.other == seed.other:
                        continue
                    amount = min(1 + beside.liking, 1) / abs(at - center) / np.sqrt(len(self.rows[seed.other]) + 1)
                    sums, apart = self.sums[beside.other], abs(beside.moment - link.moment)
                    sums.update({walk.NEAR + column: amount * weight for column, weight in weights.items()})
                    sums[walk.AFTER_LAST] += amount * weights[walk.LAST] * (at > center)
                    sums[walk.AFTER_RECENT] += amount * weights[walk.RECENT] * (at > center)
                    sums[walk.NEAR_SESSION] += amount * weights[walk.RECENT] * walk.SESSION / (walk.SESSION + apart)
                    sums[walk.NEAR_FRESH] += amount * weights[walk.LONG] * self.fresh(link.moment, self.clock.slow)
                    sums[walk.NEAR_COUNT] += weights[walk.LONG]

    def alike_step(self):
        peers = {node: self.closeness(node) / np.sqrt(self.degree(node)) for node in list(self.sums)}
        peers = {node: likeness for node, likeness in peers.items() if likeness > 1e-9}
        for peer, likeness in peers.items():
            row = self.rows[peer]
            for link in row:
                sums, amount = self.sums[link.other], likeness / np.sqrt(len(row))
                sums[walk.ALIKE_OUT] += amount * link.leaves
                sums[walk.ALIKE_FRESH] += amount * self.fresh(link.moment, self.clock.slow)
                sums[walk.ALIKE_QUICK] += amount * self.fresh(link.moment, self.clock.quick)
                if link.is_first:
                    sums[walk.ALIKE] += amount
                    sums[walk.ALIKE_COUNT] += 1
                    sums[walk.ALIKE_CLOSE] += (likeness / max(peers.values())) ** 3
                    sums[walk.ALIKE_RECENT] += self.sums[peer][walk.SHARED_RECENT] / len(row)
                    sums[walk.ALIKE_LIKED if link.liking > 0 else walk.ALIKE_DISLIKED] += amount * abs(link.liking)
                    sums[walk.ALIKE_TYPED] += amount * link.has_b

    def row_inputs(self, node):
        row, moments = self.rows[node], sorted(self.graph.timeline.take(np.arange(self.graph.edge_count)).moments)
        inputs = Counter({own.DEGREE: self.degree(node)})
        for link in row:
            close, share, sums = self.closeness(link.other), 1 / len(row), self.sums[link.other]
            quick, slow = (self.fresh(link.moment, span) for span in (self.clock.quick, self.clock.slow))
            inputs[own.QUICK_IN if link.enters else own.QUICK_OUT] += quick**2
            inputs[own.SLOW_IN if link.enters else own.SLOW_OUT] += slow**2
            inputs.update(
                {own.MET_QUICK: close * quick, own.MET_SLOW: close * slow, own.TYPE_SHARES: share * link.has_b}
            )
            inputs[own.LIKED_SHARE if link.liking > 0 else own.DISLIKED_SHARE] += share * abs(link.liking)
            inputs[own.PEERS_LIKE if link.liking > 0 else own.PEERS_DISLIKE] += share * abs(link.liking) * close
            for window, octave in enumerate(own.WINDOWS):
                inputs[own.GAINED + window] += link.moment in moments[-(2**octave) :]
            if link.is_first:
                inputs[own.MET_PEERS] += share * (sums[walk.SHARED_LONG] > 0)
                inputs[own.MET_ANY] += share * (sums[walk.SHARED_LONG] + sums[walk.ALIKE] > 0)
                inputs[own.MET_SEEDS] += share * (link.other in self.seeds)
                inputs[own.MET_CLOSENESS] += share * close
                inputs[own.MET_BEST] = max(inputs[own.MET_BEST], close)
                inputs[own.MET_ALIKE] += share * sums[walk.ALIKE]
                inputs[own.MET_NEAR] += share * sums[walk.NEAR + walk.LONG]
        if row:
            inputs[own.IDLE_SECONDS] = 1 / (1 + max(self.clock.present - row[-1].moment, 0) / 1e6)
            inputs[own.AGE_SECONDS] = 1 / (1 + max(self.clock.present - row[0].moment, 0) / 1e6)
            for seed, weights in list(self.weights())[: own.SEEDS_COMPARED]:
                sizes = self.degree(node) + 1, self.degree(seed.other) + 1
                gains = len(row) + 1, len(self.rows[seed.other]) + 1
                inputs[own.LIKE_DEGREE] += weights[walk.RECENT] * min(sizes) / max(sizes)
                inputs[own.LIKE_GAINS] += weights[walk.RECENT] * min(gains) / max(gains)
        return inputs


def reading_of(kind, edges, **plan):
    graph = events.graph_of(kind, [*events.described(kind), events.SetEdge("0", "9", time=1), *edges])
    groups = np.array([graph.type_bits(["b"]), 0, 0, 0], np.uint32)
    context = Context(graph, target_side(kind), int(graph.find(["0"])[0]))
    recipe = make_recipe(True, TASTE, groups)._replace(near=10_000)
    found = retrieve(context, Plan(recipe, WALK_SOURCES, **{"terms": False, "vector_length": 0} | plan))
    found.rate(Filter.of(context, Query()))
    return Reading(found, np.arange(graph.size))


@given(edges=events.random_events())
def test_the_sums_and_the_row_inputs_equal_plain_ones(kind, edges):
    reading = reading_of(kind, edges)
    graph, node = reading.found.context.graph, reading.found.context.node
    plain, sums, rows = Plain(graph, node), reading.sums, reading.rows
    assert reading.found.seeds.tolist() == list(plain.seeds)
    for other in range(graph.size):
        expected = [plain.sums[other][column] for column in range(walk.SHARED, walk.RISING)]
        assert sums[other, walk.SHARED : walk.RISING] == pytest.approx(expected, rel=1e-4, abs=1e-5)
        inputs = plain.row_inputs(other)
        assert rows[other, list(inputs)] == pytest.approx(list(inputs.values()), rel=1e-4, abs=1e-5)
    assert reading.context[[own.OWN_DEGREE, own.SEED_COUNT]].tolist() == [plain.degree(node)] * 2


@given(edges=events.random_events())
def test_the_cosines_with_a_context_are_those_with_the_sum_of_its_seeds(kind, edges):
    reading = reading_of(kind, edges, terms=True, vector_length=3)
    found, graph = reading.found, reading.found.context.graph
    nodes = np.arange(graph.size, dtype=np.int32)
    pairs = np.column_stack([nodes.repeat(len(nodes)), np.tile(nodes, len(nodes))])
    cosines = np.zeros((len(pairs), 3), np.float32)
    pair_cosines(graph.features.arrays, pairs, cosines)
    cosines = cosines.reshape(len(nodes), len(nodes), 3)
    for view in range(kin.VIEWS):
        weights = np.zeros(len(nodes))
        if view == kin.OWN:
            weights[found.context.node] = 1
        else:
            weights[found.seeds] = found.walk.seed_weights[: len(found.seeds), view]
        columns = reading.terms[:, view], reading.terms[:, kin.KIND_INPUTS + view], reading.vectors[:, view]
        for gram, column in zip(cosines.T, columns, strict=True):
            assert column == pytest.approx(gram @ weights / np.sqrt(weights @ gram @ weights + 1e-20), abs=1e-3)


@given(edges=events.random_events())
def test_promise_is_a_weighted_sum_of_roots_over_the_nodes_that_may_be_listed(kind, edges):
    reading = reading_of(kind, edges)
    found = reading.found
    allowed = Filter.of(found.context, Query()).allows(reading.nodes)
    sums = reading.sums[:, WALK_SOURCES.columns] * allowed[:, None]
    expected = np.sqrt(sums / (sums.max(0) + 1e-30)) @ WALK_SOURCES.weights
    assert found.promise[found.walk.places[reading.nodes]] == pytest.approx(expected, abs=1e-4)


def test_an_age_is_the_number_of_edges_since(kind):
    edges = [events.SetEdge("0", str(n), time=n * events.SECOND + 1) for n in range(1, 300)]
    graph = events.graph_of(kind, edges)
    context = Context(graph, target_side(kind), int(graph.find(["0"])[0]))
    found = retrieve(context, Plan(make_recipe(True, TASTE), WALK_SOURCES, False, 0))
    rows = Reading(found, graph.find([str(n) for n in range(50, 300)], target_side(kind))).rows
    assert 1 / rows[:, own.IDLE] == pytest.approx(np.arange(250, 0, -1), rel=1e-4)


def test_the_learned_vectors_nominate_the_nearest_items_and_give_their_products():
    rng, ids = np.random.default_rng(0), [str(n) for n in range(1, 700)]
    others = [events.SetEdge("x", id, time=1) for id in ids]
    graph = events.graph_of(
        "bipartite", [*others, *(events.SetEdge("0", str(n), time=n * events.SECOND) for n in (1, 2))]
    )
    items, table = graph.find(ids, target_side(graph.kind)), rng.normal(size=(len(ids), 65))
    table[:, :-1] /= np.linalg.norm(table[:, :-1], axis=1, keepdims=True)
    table[:, -1] /= 10
    place_weights = rng.random((12, 64), np.float32)
    vectors = ItemVectors(Embeddings.of_nodes(graph, items, {"next": table}), place_weights)
    context = Context(graph, target_side(graph.kind), int(graph.find(["0"])[0]))
    found = retrieve(context, Plan(make_recipe(True, TASTE), WALK_SOURCES, False, 0))
    vectors.nominate(found)
    vectors = pickle.loads(pickle.dumps(vectors))  # as Ray sends a model

    seeds = table[[1, 0], :-1]
    views = np.array([(seeds * place_weights[:2]).sum(0), seeds[0], seeds.sum(0)])
    products = table[:, :-1] @ (views / np.linalg.norm(views, axis=1, keepdims=True)).T
    products[:, 0] += table[:, -1]
    nominated = np.argsort(-found.sums(items)[:, walk.NOMINATED])[:NOMINEES]
    assert products[nominated, 0] == pytest.approx(np.sort(products[:, 0])[::-1][:NOMINEES], abs=0.015)
    expected = np.column_stack([products, products[:, 0] - products[nominated[-1], 0]])
    assert vectors.inputs(found, items) == pytest.approx(np.exp(4 * expected), rel=1e-4)


@given(values=st.lists(st.sampled_from([0, 1, 1e-9]) | st.floats(-1, 1e6), max_size=80), most=st.integers(1, 20))
def test_the_largest_are_the_first_of_a_stable_sort(values, most):
    values, largest, positions = np.array(values, np.float32), np.empty(most, np.float32), np.empty(most, np.int32)
    count = find_largest(values, largest, positions)
    expected = [at for at in np.argsort(-values, kind="stable").tolist() if values[at] > 0][:most]
    assert positions[:count].tolist() == expected
    assert np.array_equal(largest[:count], values[expected])


@given(moments=st.lists(st.integers(0, 50), max_size=200), moment=st.integers(0, 51))
def test_the_search_from_the_newest_end_is_a_bisection(moments, moment):
    moments = np.sort(np.array(moments, np.int64))
    assert first_since(moments, 0, len(moments), moment) == moments.searchsorted(moment)


@given(edges=events.random_events())
def test_the_seeds_credit_adds_up_to_what_the_walk_gave(kind, edges):
    reading = reading_of(kind, [edge._replace(weight=None) for edge in edges])
    state, seeds = reading.found.walk, len(reading.found.seeds)
    credit, shares = (np.zeros(shape, np.float32) for shape in ((len(reading.nodes), 2, seeds), (128, seeds)))
    rows, best = np.zeros(len(state.nodes), np.int32), np.empty((len(reading.nodes), 3), np.int32)
    graph, rising, work = reading.found.context.graph, reading.found.rising, np.empty((3, 32), np.float32)
    sources = graph.adjacency, graph.features.arrays, state
    find_reasons(*sources, graph.edge_count, rising, reading.nodes, rows, shares, credit, work, best)
    totals = work[1, :seeds]
    assert totals == pytest.approx(credit[:, 1].sum(0), abs=1e-4)
    expected = np.maximum(graph.degrees() / graph.edge_count, reading.sums[:, walk.RISING].astype(float) / rising)
    assert not rows.any()
    assert np.array_equal(best, reasons(reading.found, reading.nodes))
    for node, (direct, indirect), named in zip(reading.nodes, credit, best.tolist(), strict=True):
        others = reading.found.seeds != node
        amounts = (
            direct * others
            if (direct * others).any()
            else indirect * others * (indirect >= 2 * expected[node] * totals)
        )
        order = np.argsort(-amounts, kind="stable")[: min(3, np.count_nonzero(amounts))]
        assert not amounts.any() or named == [*reading.found.seeds[order].tolist(), -1, -1][:3]
    third = reading.sums[:, [walk.NEAR + walk.LONG, walk.NEAR + walk.RECENT, walk.ALIKE]].sum(1)
    assert credit.sum(2) == pytest.approx(np.column_stack([reading.sums[:, walk.SHARED_LONG], third]), abs=1e-4)


@given(edges=events.random_events())
def test_an_overlap_is_the_share_of_a_nodes_edges_that_lead_to_the_seeds_neighbors(kind, edges):
    reading = reading_of(kind, [edge._replace(weight=None) for edge in edges])
    found, graph = reading.found, reading.found.context.graph
    near = {other for seed in found.seeds for other in graph.neighbors(seed).tolist()} - {found.context.node}
    shares = np.empty(len(reading.nodes), np.float32)
    own.overlaps(graph.adjacency, found.walk, found.plan.recipe, 256, reading.nodes, shares)
    rows = (graph.edges_of(node).others.tolist() for node in reading.nodes)
    assert shares == pytest.approx([sum(other in near for other in row) / max(len(row), 1) for row in rows])


def test_the_nearest_own_vectors_are_the_newest_within_a_budget():
    graph = events.graph_of("directed", events.described(Kind.DIRECTED, 30))
    vectors = np.array([node.vector for node in graph.nodes.get(np.arange(30))])
    cosines = vectors[:, 0] / np.linalg.norm(vectors, axis=1)
    for budget, oldest in ((10_000, 0), (15 * 4, 15)):
        nodes, found, query = np.empty(3, np.int32), np.empty(3, np.float32), np.array([1, 0, 0], np.float32)
        kin.nearest_vectors(graph.adjacency, graph.features.arrays, 30, 0, query, budget, nodes, found)
        assert nodes.tolist() == (oldest + np.argsort(-cosines[oldest:])[:3]).tolist()
