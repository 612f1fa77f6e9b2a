"""The walk features against their definitions, on graphs small enough that no budget binds."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from tests import graphs

from linkcast.kernels import walks
from linkcast.links.config import STRUCTURE_ALONE
from linkcast.links.inputs import Reader

UNBOUNDED = replace(STRUCTURE_ALONE, budgets=(9999,) * 4, scales=())
LENGTHS = range(1, walks.STEPS + 1)


def read(rows):
    """The first row's ends, the graph's arcs without any between them, and its features in their four groups."""
    graph = graphs.graph("directed", rows)
    pairs = graphs.pairs_of(graph, rows[:1])
    x, y = pairs[0].tolist()
    arcs = graphs.networkx_of(graph, directed=True)
    arcs.remove_edges_from([(x, y), (y, x)])
    features = Reader(UNBOUNDED, graph.kind).read(graph, pairs).features[0]
    return x, y, arcs, np.split(features, np.cumsum([walks.END_FEATURES] * 2 + [walks.PAIR_FEATURES]))


def masses(links, root):
    """After each step, the probability of each node, for walks that are dropped if they return to the root."""
    steps, standing = [], {root: 1.0}
    for _ in LENGTHS:
        arrived = {}
        for node, mass in standing.items():
            for neighbor in set(links[node]) - {root}:
                arrived[neighbor] = arrived.get(neighbor, 0) + mass / links.degree[node]
        steps.append(standing := arrived)
    return steps


def shared(links, first, second):
    return set(links[first]) & set(links[second])


def two_step_walks(links, root):
    return {node: len(shared(links, root, node)) for node in links if node != root}


def product(links, first, second):
    return sum(mass * second.get(node, 0) / links.degree[node] for node, mass in first.items())


def cosine(product, first, second):
    return product / np.sqrt(first * second) if product else 0


def assert_features(features, expected):
    assert {column: features[column] for column in expected} == pytest.approx(expected, rel=1e-5)


@given(rows=graphs.random_rows())
def test_the_features_of_each_end(rows):
    x, y, arcs, (*ends, _, _) = read(rows)
    links = arcs.to_undirected()
    for root, features in zip((x, y), ends, strict=True):
        sizes = [links.degree[node] for node in links[root]]
        distances = list(nx.shortest_path_length(links, root).values())
        expected = {
            walks.LEAVES: sum(1 / size for size in sizes) / max(len(sizes), 1),
            walks.LARGEST_NEIGHBOR: max(sizes, default=0),
            walks.CLOSURE: sum(masses(links, root)[1].get(node, 0) for node in links[root]),
            walks.SQUARES: sum(count**2 for count in two_step_walks(links, root).values()),
        }
        reached = {walks.REACHED + length - 1: distances.count(length) for length in LENGTHS}
        assert_features(features, expected | reached)


@given(rows=graphs.random_rows())
def test_shared_neighbors_and_squares(rows):
    x, y, arcs, (_, _, features, _) = read(rows)
    links = arcs.to_undirected()
    sizes = [links.degree[node] for node in shared(links, x, y)]
    from_x, from_y = (two_step_walks(links, root) for root in (x, y))
    both = [from_x[node] * from_y[node] for node in set(links) - {x, y}]
    squares = (sum(count**2 for count in counts.values()) for counts in (from_x, from_y))
    near_x, near_y = (set(nx.single_source_shortest_path_length(links, root, walks.STEPS)) for root in (x, y))
    expected = {
        walks.ADAMIC_ADAR: sum(1 / np.log(size) for size in sizes),
        walks.BEST_SHARED: max((1 / size for size in sizes), default=0),
        walks.MEETINGS: len(near_x & near_y - {x, y}),
        walks.SQUARE_NODES: np.count_nonzero(both),
        walks.SQUARE_COSINE: cosine(sum(both), *squares),
    }
    assert_features(features, expected)


@given(rows=graphs.random_rows())
def test_the_cosines_of_the_two_walks(rows):
    x, y, arcs, (_, _, features, _) = read(rows)
    links = arcs.to_undirected()
    from_x, from_y = masses(links, x), masses(links, y)
    x_norms, y_norms = ([product(links, step, step) for step in steps] for steps in (from_x, from_y))
    meetings = np.array([[product(links, first, second) for second in from_y] for first in from_x])
    expected = {walks.COSINES + at: cosine(meetings[at, at], x_norms[at], y_norms[at]) for at in range(walks.STEPS)}
    assert_features(features, expected | {walks.COSINE: cosine(meetings.sum(), sum(x_norms), sum(y_norms))})


@given(rows=graphs.random_rows())
def test_how_each_ends_neighbors_resemble_the_other_end(rows):
    x, y, arcs, (_, _, features, _) = read(rows)
    links = arcs.to_undirected()
    for root, other, start in ((x, y, walks.VIEWS), (y, x, walks.VIEWS + walks.VIEW_FEATURES)):
        similarities = [
            cosine(len(shared(links, node, other)), links.degree[node], links.degree[other]) for node in links[root]
        ]
        expected = {
            walks.PATH_NODES: np.count_nonzero(similarities),
            walks.SIMILARITY: sum(similarities),
            walks.SIMILARITY_SQUARED: sum(similarity**2 for similarity in similarities),
            walks.BEST_SIMILARITY: max(similarities, default=0),
        }
        assert_features(features[start:], expected)


@given(rows=graphs.random_rows())
def test_shared_neighbors_by_direction_count_less_the_more_links_they_have(rows):
    x, y, arcs, (*_, features) = read(rows)
    degrees, ways = arcs.to_undirected().degree, (arcs.succ, arcs.pred)
    expected = [sum(1 / degrees[node] for node in set(first[x]) & set(last[y])) for first in ways for last in ways]
    assert features[walks.DIRECTED_SHARED + 4 : walks.DIRECTED_PATHS] == pytest.approx(expected, rel=1e-5)
