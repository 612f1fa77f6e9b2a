"""Nodes that resemble a context by their features: more candidates, and cosines for the ranker."""

from typing import NamedTuple

import numpy as np

from linkcast.kernels.adjacency import TARGET_SIDE, Adjacency, degree, flags
from linkcast.kernels.clock import Clock
from linkcast.kernels.cosines import term_lengths
from linkcast.kernels.features import FeatureArrays, dot, list_members, rarity, terms_of, vector_of
from linkcast.kernels.fetching import fetch
from linkcast.kernels.jit import inline, kernel, step
from linkcast.kernels.list_walk import (
    DISLIKED,
    KIN,
    LIKED,
    LONG,
    MOST_PEERS,
    PEERS,
    PLACES,
    RECENT,
    RISING,
    SEEDS,
    Recipe,
    Walk,
    add_peer_links,
    reach,
)
from linkcast.kernels.selection import keep_largest

# A context is described in one way for each of the first seed weights, and by its node's own features.
OWN = DISLIKED + 1
VIEWS = OWN + 1
MOST_TERMS = 1 << 13  # of a context
STRONGEST, MEMBERS, KIN_PEERS, NEAREST = 8, 48, 16, 64
WORD_APPEAL, KIN_PEER_LIKENESS = 0.5, 0.05  # beside a category's, and beside that of a peer by links
RISING_READ = 128  # of the rising nodes, how many are compared with the context

# The inputs of one candidate: for categories and then for words, a cosine for each view and the rarest term shared.
RAREST, TERM_COUNT = VIEWS, VIEWS + 1
KIND_INPUTS = VIEWS + 2
TERM_INPUTS = 2 * KIND_INPUTS


class Portrait(NamedTuple):
    """The features of a context, each view of length 1."""

    rows: np.ndarray  # uint16[terms]: each term's row, from 1
    terms: np.ndarray  # int32[MOST_TERMS]
    weights: np.ndarray  # float32[MOST_TERMS, VIEWS]
    appeals: np.ndarray  # float32[MOST_TERMS]: what a node gains by having the term
    count: np.ndarray  # int64[1]: one past the last row
    totals: np.ndarray  # float32[2, VIEWS]: scratch
    best: np.ndarray  # int32[NEAREST]: scratch, like the next two
    best_values: np.ndarray  # float32[NEAREST]
    members: np.ndarray  # int32[MEMBERS]


def new_portrait(terms: int) -> Portrait:
    return Portrait(
        np.zeros(terms, np.uint16),
        np.zeros(MOST_TERMS, np.int32),
        np.zeros((MOST_TERMS, VIEWS), np.float32),
        np.zeros(MOST_TERMS, np.float32),
        np.ones(1, np.int64),
        np.zeros((2, VIEWS), np.float32),
        np.zeros(NEAREST, np.int32),
        np.zeros(NEAREST, np.float32),
        np.zeros(MEMBERS, np.int32),
    )


@inline
def _view_weight(walk: Walk, seed: int, view: int) -> float:
    """How much a seed, or for -1 the node itself, counts in a view. With no links, its own features stand in."""
    if seed < 0:
        return np.float32(view == OWN or (view != DISLIKED and walk.counts[SEEDS] == 0))
    return np.float32(0) if view == OWN else walk.seed_weights[seed, view]


@step
def _paint(features: FeatureArrays, walk: Walk, portrait: Portrait, node: int) -> None:
    for at in range(1, portrait.count[0]):
        portrait.rows[portrait.terms[at]] = 0
    count = 1
    for seed in range(-1 if node >= 0 else 0, walk.counts[SEEDS]):
        terms = terms_of(features, node if seed < 0 else np.int64(walk.seeds[seed, 0]))
        lengths = term_lengths(features, terms)
        for term in terms:
            if not portrait.rows[term]:
                if count == MOST_TERMS:
                    continue
                portrait.rows[term], portrait.terms[count] = count, term
                portrait.weights[count] = 0
                count += 1
            weights, value = portrait.weights[portrait.rows[term]], rarity(features, term) / lengths[term & 1]
            for view in range(VIEWS):
                weights[view] += value * _view_weight(walk, seed, view)
    portrait.count[0] = count
    portrait.totals[:] = 1e-30
    for at in range(1, count):
        for view in range(VIEWS):
            portrait.totals[portrait.terms[at] & 1, view] += portrait.weights[at, view] ** 2
    for kind in range(2):
        for view in range(VIEWS):
            portrait.totals[kind, view] = 1 / np.sqrt(portrait.totals[kind, view])
    for at in range(1, count):
        term, weights = portrait.terms[at], portrait.weights[at]
        for view in range(VIEWS):
            weights[view] *= portrait.totals[term & 1, view]
        appeal = weights[RECENT] + weights[LONG] + weights[LIKED] + weights[OWN]
        portrait.appeals[at] = appeal * rarity(features, term) * (WORD_APPEAL if term & 1 else 1)


@inline
def _kinship(features: FeatureArrays, portrait: Portrait, node: int) -> float:
    terms, categories, words = terms_of(features, node), np.float32(0), np.float32(0)
    for term in terms:
        appeal, is_word = portrait.appeals[portrait.rows[np.uint32(term)]], np.float32(term & 1)
        categories, words = categories + appeal * (np.float32(1) - is_word), words + appeal * is_word
    lengths = term_lengths(features, terms)
    return categories / lengths[0] + words / lengths[1]


@inline
def _fetch_terms(features: FeatureArrays, nodes: np.ndarray) -> None:
    for node in nodes:
        fetch(terms_of(features, node), 0)


@step
def _add_peers(
    graph: Adjacency, features: FeatureArrays, walk: Walk, portrait: Portrait, recipe: Recipe, clock: Clock, node: int
) -> None:
    """For a node whose links find few peers: the links of nodes on its side that share its terms."""
    count = 0
    for term in terms_of(features, node)[:STRONGEST]:
        for at in range(list_members(features, term, flags(graph, node) & TARGET_SIDE, portrait.members)):
            other, known = portrait.members[at], False
            for earlier in portrait.best[:count]:
                known |= earlier == other
            if other != node and not known and degree(graph, other):
                value = _kinship(features, portrait, other)
                count = keep_largest(portrait.best_values, portrait.best, count, KIN_PEERS, value, other)
    for at in range(count):
        peer = walk.counts[PEERS]
        if peer < MOST_PEERS and portrait.best_values[at] > 0:
            walk.peers[peer], walk.likeness[peer] = (
                reach(walk, portrait.best[at]),
                KIN_PEER_LIKENESS * portrait.best_values[at],
            )
            walk.counts[PEERS] += 1
            add_peer_links(graph, walk, recipe, clock, peer)


@kernel
def offer_kin(
    graph: Adjacency,
    features: FeatureArrays,
    walk: Walk,
    portrait: Portrait,
    recipe: Recipe,
    clock: Clock,
    node: int,
    is_target: int,
) -> None:
    """Describe the context, and offer the rising nodes like it and the newest that have its strongest terms."""
    _paint(features, walk, portrait, node)
    if node >= 0 and walk.counts[PEERS] < KIN_PEERS:
        _add_peers(graph, features, walk, portrait, recipe, clock, node)
    count = compared = 0
    for place in range(1, walk.counts[PLACES]):
        if walk.sums[place, RISING] > 0:
            walk.sums[place, KIN] = _kinship(features, portrait, walk.nodes[place])
            compared += 1
            if compared == RISING_READ:
                break
    for at in range(1, portrait.count[0]):
        term, value = portrait.terms[at], portrait.appeals[at]
        if value > 0:
            count = keep_largest(portrait.best_values, portrait.best, count, STRONGEST, value, term)
    for term in portrait.best[:count]:
        members = portrait.members[: list_members(features, term, is_target, portrait.members)]
        _fetch_terms(features, members)
        for member in members:
            place = reach(walk, member)
            if walk.sums[place, KIN] == 0:
                walk.sums[place, KIN] = _kinship(features, portrait, member)


@kernel
def term_inputs(features: FeatureArrays, portrait: Portrait, nodes: np.ndarray, out: np.ndarray) -> None:
    """Fill zeroed float32[nodes, TERM_INPUTS]."""
    _fetch_terms(features, nodes)
    for index in range(len(nodes)):
        terms = terms_of(features, nodes[index])
        lengths = term_lengths(features, terms)
        for term in terms:
            inputs, weights = out[index, (term & 1) * KIND_INPUTS :], portrait.weights[portrait.rows[term]]
            value = rarity(features, term)
            share = value / (lengths[1] if term & 1 else lengths[0])
            for view in range(VIEWS):
                inputs[view] += weights[view] * share
            inputs[RAREST] = max(inputs[RAREST], value * np.float32(weights[LONG] + weights[OWN] > 0))
            inputs[TERM_COUNT] += np.float32(1)


@kernel
def paint_vectors(features: FeatureArrays, walk: Walk, node: int, views: np.ndarray) -> None:
    """Fill zeroed float32[VIEWS, length] with the context's vectors of that length, each view of length 1."""
    for seed in range(-1 if node >= 0 else 0, walk.counts[SEEDS]):
        vector = vector_of(features, node if seed < 0 else np.int64(walk.seeds[seed, 0]))
        for view in range(VIEWS if len(vector) == views.shape[1] else 0):
            weight = _view_weight(walk, seed, view)
            for at in range(np.uint64(len(vector))):
                views[view, at] += weight * vector[at]
    for view in views:
        length = np.sqrt(dot(view, view) + np.float32(1e-30))
        for at in range(len(view)):
            view[at] /= length


@kernel
def nearest_vectors(
    graph: Adjacency,
    features: FeatureArrays,
    size: int,
    wanted_flags: int,
    query: np.ndarray,
    budget: int,
    nodes: np.ndarray,
    cosines: np.ndarray,
) -> int:
    """Among the newest nodes whose vectors hold `budget` numbers in all, those nearest the query. Returns how many."""
    count = 0
    for node in range(size - 1, -1, -1):
        budget -= 1
        if flags(graph, node) == wanted_flags:
            vector = vector_of(features, node)
            budget -= len(vector)
            cosine = dot(vector, query)
            if cosine > 0:
                count = keep_largest(cosines, nodes, count, len(nodes), cosine, node)
        if budget <= 0:
            break
    return count


@kernel
def vector_inputs(features: FeatureArrays, views: np.ndarray, nodes: np.ndarray, out: np.ndarray) -> None:
    """Fill float32[nodes, VIEWS] with cosines."""
    for index in range(len(nodes)):
        vector = vector_of(features, nodes[index])
        for view in range(VIEWS):
            out[index, view] = dot(vector, views[view])
