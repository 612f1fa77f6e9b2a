"""How alike a pair's ends are by their features, and by those of the nodes around each.

An end is described in several views, each a weighted sum over some nodes. Views are compared by their cosine in five
spaces: categories, words, the first topics, all topics, and the nodes' own vectors.
"""

from typing import NamedTuple

import numpy as np

from linkcast.kernels.adjacency import ECHO, Adjacency, between, degree, row
from linkcast.kernels.clock import Taste, liking
from linkcast.kernels.features import FeatureArrays, dot, rarity, terms_of, vector_of
from linkcast.kernels.fetching import fetch
from linkcast.kernels.jit import inline, kernel, step
from linkcast.kernels.moments import as_of
from linkcast.kernels.projection import Map, project
from linkcast.kernels.scratch import scratch
from linkcast.kernels.subgraphs import Subgraphs, first_scale

TOPICS, FIRST_TOPICS = 64, 16
NEIGHBORS, MOST_NODES, MOST_TERMS = 16, 32, 1 << 12  # of one end
RECENT_DECAY, LONG_DECAY = 0.6, 0.9
SECOND_HOP_GAIN = 2  # in the FAR view, what the nodes beyond a neighbor count for, beside that neighbor
REMEMBERED = 1 << 12  # nodes whose topics a batch keeps
RAISED = 2  # added to a cosine that may be negative, since no input is
TINY = 1e-20  # added to a squared length, so that a cosine with nothing is 0

# NEAR adds the neighbors to the end's own features, and FAR the nodes beyond. The last two are of neighbors alone.
OWN, NEAR, FAR, RECENT, DISLIKED = range(5)
VIEWS, SPACES = 5, 5
CATEGORIES, WORDS, BROAD_TOPICS, ALL_TOPICS, VECTORS = range(SPACES)
COMPARED = np.array(
    [(x, y) for x in range(VIEWS) for y in range(VIEWS) if max(x, y) <= FAR or min(x, y) == OWN], np.int64
)
NODE_INPUTS = 4  # a subgraph's node: its cosine with each end's FAR, in topics and in vectors


class Recipe(NamedTuple):
    timed: bool
    taste: Taste


class Portrait(NamedTuple):
    rows: np.ndarray  # uint16[terms]: each term's row, from 1
    terms: np.ndarray  # int32[MOST_TERMS]
    values: np.ndarray  # float32[MOST_TERMS, VIEWS]
    count: np.ndarray  # int64[1]: one past the last row
    lengths: np.ndarray  # float32[SPACES, VIEWS]
    nodes: np.ndarray  # int32[MOST_NODES, 2]: each with the node from which it was reached
    shares: np.ndarray  # float32[MOST_NODES, VIEWS]
    topics: np.ndarray  # float32[VIEWS, TOPICS]


class Topics(NamedTuple):
    """A map to topics, with its latest results: the pairs of a batch share many of the nodes around them."""

    linear: Map
    nodes: np.ndarray  # int32[REMEMBERED]: whose topics each row holds, or -1
    rows: np.ndarray  # float32[REMEMBERED, TOPICS]: each of length 1, or all zero


def batch_topics(linear: Map) -> Topics:
    """For one batch, since a later one may find other features."""
    return Topics(linear, np.full(REMEMBERED, -1, np.int32), scratch(_new_topic_rows, REMEMBERED))


def _new_topic_rows(count: int) -> np.ndarray:
    return np.empty((count, TOPICS), np.float32)


def new_portraits(terms: int) -> tuple[Portrait, Portrait]:
    first, second = (
        Portrait(
            np.zeros(terms, np.uint16),
            np.zeros(MOST_TERMS, np.int32),
            np.zeros((MOST_TERMS, VIEWS), np.float32),
            np.ones(1, np.int64),
            np.zeros((SPACES, VIEWS), np.float32),
            np.zeros((MOST_NODES, 2), np.int32),
            np.zeros((MOST_NODES, VIEWS), np.float32),
            np.zeros((VIEWS, TOPICS), np.float32),
        )
        for _ in range(2)
    )
    return first, second


@inline
def _space(term: int) -> int:
    """CATEGORIES or WORDS."""
    return term & 1


@inline
def _length(values: np.ndarray) -> float:
    return np.sqrt(dot(values, values) + np.float32(TINY))


@step
def _topics_row(features: FeatureArrays, topics: Topics, node: int) -> int:
    """The row of `topics.rows` that holds this node's, until the next call."""
    at = node & (REMEMBERED - 1)
    if topics.nodes[at] != node:
        topics.nodes[at], own = node, topics.rows[at]
        project(features, topics.linear, node, own)
        scale = np.float32(1) / _length(own)
        for topic in range(TOPICS):
            own[topic] *= scale
    return at


@step
def _gather(graph: Adjacency, recipe: Recipe, portrait: Portrait, root: int, partner: int) -> tuple[int, int]:
    """List the end, its newest neighbors, and then the nodes beyond, breadth first and never turning back.

    `partner` is the neighbor whose link is read as absent, or -1. Returns where the neighbors end, and where all do.
    """
    nodes, shares = portrait.nodes, portrait.shares
    shares[:] = 0
    nodes[0, 0], shares[0, OWN], shares[0, NEAR], shares[0, FAR] = root, 1, 1, 1
    start, entry = row(graph, root)
    near, recent, long = 1, 1.0 * recipe.timed, 1.0
    while entry > start and near <= NEIGHBORS:
        entry -= 1
        if graph.neighbors[entry] != partner and not graph.marks[entry] & ECHO:
            liked = liking(graph, recipe.taste, entry)
            nodes[near, 0], nodes[near, 1] = graph.neighbors[entry], root
            pull = min(1 + liked, 1)  # what is disliked attracts less, or not at all
            shares[near, NEAR], shares[near, RECENT] = long * pull, recent * pull
            shares[near, DISLIKED] = long * max(-liked, 0)
            if recipe.timed:
                recent, long = recent * RECENT_DECAY, long * LONG_DECAY
            near += 1
    for at in range(1, near):
        shares[at, NEAR] = shares[at, FAR] = shares[at, NEAR] / np.sqrt(near - 1)
        fetch(graph.neighbors, row(graph, nodes[at, 0])[1] - 1)
        fetch(graph.marks, row(graph, nodes[at, 0])[1] - 1)
    count, at = near, 1
    while at < count < MOST_NODES:
        node, first = nodes[at, 0], count
        limit = count + max((MOST_NODES - count) // max(near - at, 1), 1)
        start, entry = row(graph, node)
        while entry > start and count < limit:
            entry -= 1
            other = graph.neighbors[entry]
            if other != nodes[at, 1] and other != root and not graph.marks[entry] & ECHO:
                nodes[count, 0], nodes[count, 1] = other, node
                count += 1
        size = degree(graph, node) - (node == partner)
        onward = shares[at, FAR] * (SECOND_HOP_GAIN if at < near else 1) * (size - 1) / size
        for reached in range(first, count):
            shares[reached, FAR] = onward / (count - first)
        at += 1
    return near, count


@step
def _paint_terms(features: FeatureArrays, portrait: Portrait, near: int) -> None:
    """Of the end and its neighbors alone: the topics serve better for the nodes beyond."""
    for at in range(1, portrait.count[0]):
        portrait.rows[portrait.terms[at]] = 0
    count = 1
    for at in range(near):
        terms = terms_of(features, portrait.nodes[at, 0])
        categories = words = np.float32(TINY)
        for term in terms:
            square = rarity(features, term) ** 2
            categories += square * np.float32(_space(term) == CATEGORIES)
            words += square * np.float32(_space(term) == WORDS)
        lengths = np.sqrt(categories), np.sqrt(words)
        for term in terms:
            if not portrait.rows[term]:
                if count == MOST_TERMS:
                    continue
                portrait.rows[term], portrait.terms[count] = count, term
                for view in range(VIEWS):
                    portrait.values[count, view] = 0
                count += 1
            value, values = rarity(features, term) / lengths[_space(term)], portrait.values[portrait.rows[term]]
            for view in range(VIEWS):
                values[view] += value * portrait.shares[at, view]
    portrait.count[0] = count
    for view in range(VIEWS):
        portrait.lengths[CATEGORIES, view] = portrait.lengths[WORDS, view] = TINY
    for at in range(1, count):
        for view in range(VIEWS):
            portrait.lengths[_space(portrait.terms[at]), view] += portrait.values[at, view] ** 2
    for space in (CATEGORIES, WORDS):
        for view in range(VIEWS):
            portrait.lengths[space, view] = np.sqrt(portrait.lengths[space, view])


@inline
def _add(views: np.ndarray, shares: np.ndarray, values: np.ndarray, length: int) -> None:
    for view in range(VIEWS):
        share, target = shares[view], views[view]
        if share:
            for at in range(np.uint64(length)):
                target[at] += share * values[at]


@step
def _paint_numbers(
    features: FeatureArrays, topics: Topics, portrait: Portrait, count: int, vectors: np.ndarray
) -> None:
    portrait.topics[:] = 0
    vectors[:] = 0
    for at in range(count):
        node = np.int64(portrait.nodes[at, 0])
        if len(terms_of(features, node)):
            _add(portrait.topics, portrait.shares[at], topics.rows[_topics_row(features, topics, node)], TOPICS)
        if vectors.size:
            vector = vector_of(features, node)
            _add(vectors, portrait.shares[at], vector, min(len(vector), vectors.shape[1]))
    for view in range(VIEWS):
        portrait.lengths[BROAD_TOPICS, view] = _length(portrait.topics[view][:FIRST_TOPICS])
        portrait.lengths[ALL_TOPICS, view] = _length(portrait.topics[view])
        portrait.lengths[VECTORS, view] = _length(vectors[view])


@step
def _compare(x: Portrait, y: Portrait, x_vectors: np.ndarray, y_vectors: np.ndarray, out: np.ndarray) -> None:
    for at in range(1, y.count[0]):
        there = x.rows[y.terms[at]]
        for column in range(len(COMPARED) if there else 0):
            out[_space(y.terms[at]), column] += x.values[there, COMPARED[column, 0]] * y.values[at, COMPARED[column, 1]]
    for column in range(len(COMPARED)):
        first, second = COMPARED[column, 0], COMPARED[column, 1]
        out[BROAD_TOPICS, column] = dot(x.topics[first][:FIRST_TOPICS], y.topics[second][:FIRST_TOPICS])
        out[ALL_TOPICS, column] = dot(x.topics[first], y.topics[second])
        out[VECTORS, column] = dot(x_vectors[first], y_vectors[second])
        for space in range(SPACES):
            cosine = out[space, column] / x.lengths[space, first] / y.lengths[space, second]
            out[space, column] = cosine if space <= WORDS else RAISED + cosine


@step
def _describe_nodes(
    features: FeatureArrays,
    topics: Topics,
    x: Portrait,
    y: Portrait,
    x_vectors: np.ndarray,
    y_vectors: np.ndarray,
    nodes: np.ndarray,
    out: np.ndarray,
) -> None:
    for at in range(len(nodes)):
        own, vector = topics.rows[_topics_row(features, topics, np.int64(nodes[at]))], vector_of(features, nodes[at])
        for end in range(2):
            portrait, vectors = (y, y_vectors) if end else (x, x_vectors)
            out[at, end] = RAISED + dot(own, portrait.topics[FAR]) / portrait.lengths[ALL_TOPICS, FAR]
            out[at, 2 + end] = RAISED + dot(vector, vectors[FAR][: len(vector)]) / portrait.lengths[VECTORS, FAR]


@kernel
def describe_likeness(
    whole: Adjacency,
    pairs: np.ndarray,
    moments: np.ndarray,
    swapped: np.ndarray,
    subgraphs: Subgraphs,
    features: FeatureArrays,
    topics: Topics,
    recipe: Recipe,
    first: Portrait,
    second: Portrait,
    vectors: np.ndarray,
    out: np.ndarray,
    node_inputs: np.ndarray,
) -> None:
    """Fill zeroed float32[pairs, SPACES, len(COMPARED)] and float32[subgraphs' nodes, NODE_INPUTS].

    `vectors` is scratch: float32[2, VIEWS, the longest vector's length].
    """
    was_linked = True
    for index in range(len(pairs)):
        graph, swap = as_of(whole, moments[index]), int(swapped[index])
        linked = between(graph, np.int64(pairs[index, 0]), np.int64(pairs[index, 1])) != 0
        for end in range(2):
            portrait, node, partner = second if end else first, pairs[index, end], pairs[index, 1 - end]
            if linked or was_linked or node != pairs[index - 1, end] or moments[index] != moments[index - 1]:
                near, count = _gather(graph, recipe, portrait, np.int64(node), np.int64(partner if linked else -1))
                _paint_terms(features, portrait, near)
                _paint_numbers(features, topics, portrait, count, vectors[end])
        was_linked = linked
        x, y = (second, first) if swap else (first, second)
        _compare(x, y, vectors[swap], vectors[1 - swap], out[index])
        start, stop = first_scale(subgraphs, len(pairs), index)
        chosen = subgraphs.origins[start:stop]
        _describe_nodes(features, topics, x, y, vectors[swap], vectors[1 - swap], chosen, node_inputs[start:])
