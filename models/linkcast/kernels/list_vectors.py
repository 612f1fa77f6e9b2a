"""A context and its candidates, as the learned item vectors see them. An item's row ends with its bias."""

from typing import NamedTuple

import numpy as np

from linkcast.kernels.adjacency import Adjacency, key
from linkcast.kernels.features import dot
from linkcast.kernels.fetching import fetch_run
from linkcast.kernels.jit import kernel, step
from linkcast.kernels.list_walk import NOMINATED, SEEDS, Walk, pull_of, reach
from linkcast.kernels.selection import select_largest
from linkcast.kernels.vectors import Lookup, table_row

# The views of a context: as the vectors were trained to read it, its last link, and the plain sum of its last few.
TRAINED, LAST, SUMMED = range(3)
VIEWS = 3
INPUTS = VIEWS + 1  # and the first view against the last nominee's
SHARPNESS = 4.0  # an input is exp(SHARPNESS * product): positive, and a straight line once its logarithm is taken
# Whole steps in a length of 1. Their product leaves room for rounding below 2 ** 15, so that sums fit in 16 bits.
ITEM_STEPS, QUERY_STEPS = 127, 240
UNIT_PRODUCT = ITEM_STEPS * QUERY_STEPS
AT_ONCE = 8  # dimensions added in one pass over the items


class Coarse(NamedTuple):
    """The items at one byte a number, which is all that a search reads of most of them."""

    numbers: np.ndarray  # int8[dimensions, at least the items]
    biases: np.ndarray  # float32[items]: raised by one amount, so that every product is positive


class Search(NamedTuple):
    """Scratch."""

    steps: np.ndarray  # int16[dimensions]: the query
    totals: np.ndarray  # int16[items]
    products: np.ndarray  # float32[items]
    largest: np.ndarray  # float32[items]


def new_search(size: int) -> Search:
    return Search(*(np.empty(size, kind) for kind in (np.int16, np.int16, np.float32, np.float32)))


@step
def _paint(graph: Adjacency, walk: Walk, table: Lookup, place_weights: np.ndarray, views: np.ndarray) -> bool:
    """Whether any of the newest seeds has a vector."""
    dimensions, is_known = np.uint64(place_weights.shape[1]), False
    for seed in range(min(walk.counts[SEEDS], len(place_weights))):
        at = table_row(table, key(graph, walk.seeds[seed, 0]))
        if at < 0:
            continue
        is_known, pull, is_last = True, pull_of(walk.seed_likings[seed]), np.float32(seed == 0)
        vector, weights = table.vectors[at], place_weights[seed]
        for column in range(dimensions):
            views[TRAINED, column] += pull * vector[column] * weights[column]
            views[LAST, column] += pull * vector[column] * is_last
            views[SUMMED, column] += pull * vector[column]
    for view in views:
        length = np.sqrt(dot(view, view) + np.float32(1e-12))
        for column in range(dimensions):
            view[column] /= length
    views[TRAINED, dimensions] = is_known  # the items' biases count here alone
    return is_known


@step
def _products(coarse: Coarse, query: np.ndarray, search: Search) -> None:
    items, steps, totals = np.uint64(len(coarse.biases)), search.steps, search.totals
    for column in range(len(coarse.numbers)):
        steps[column] = np.rint(query[column] * QUERY_STEPS)
    for item in range(items):
        totals[item] = 0
    for first in range(0, len(coarse.numbers), AT_ONCE):
        numbers, part = coarse.numbers[first : first + AT_ONCE], steps[first : first + AT_ONCE]
        factors = part[0], part[1], part[2], part[3], part[4], part[5], part[6], part[7]
        for item in range(items):
            total = np.int64(totals[item])
            for column in range(AT_ONCE):
                total += factors[column] * numbers[column, item]
            totals[item] = total
    for item in range(items):
        search.products[item] = coarse.biases[item] + np.float32(totals[item]) * np.float32(1 / UNIT_PRODUCT)


@kernel
def nearest_items(
    graph: Adjacency,
    walk: Walk,
    table: Lookup,
    coarse: Coarse,
    place_weights: np.ndarray,
    views: np.ndarray,
    search: Search,
    rows: np.ndarray,
) -> tuple[int, float]:
    """Fill zeroed float32[VIEWS, dimensions + 1], and `rows` with the items nearest the first view, nearest first.

    Returns how many there are, and the last one's product.
    """
    if not _paint(graph, walk, table, place_weights, views):
        return 0, np.float32(0)
    _products(coarse, views[TRAINED], search)
    count = select_largest(search.products[: len(coarse.biases)], search.largest, rows)
    return count, dot(table.vectors[rows[count - 1]], views[TRAINED])


@kernel
def nominate(walk: Walk, nodes: np.ndarray) -> None:
    """Offer these nodes, the first most. A -1 keeps its turn."""
    for turn in range(len(nodes)):
        if nodes[turn] >= 0:
            walk.sums[reach(walk, nodes[turn]), NOMINATED] += 1 / np.sqrt(turn + 1)


@kernel
def item_inputs(
    graph: Adjacency,
    table: Lookup,
    views: np.ndarray,
    floor: float,
    nodes: np.ndarray,
    rows: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill zeroed float32[nodes, INPUTS] for the items that have a vector. `rows` is int32[nodes] of scratch."""
    if not views[TRAINED, -1]:
        return
    for index in range(len(nodes)):
        rows[index] = table_row(table, key(graph, nodes[index]))
        if rows[index] >= 0:
            fetch_run(table.vectors[rows[index]], 0, views.shape[1])
    against_floor = np.float32(np.exp(-SHARPNESS * floor))
    for index in range(len(nodes)):
        for view in range(VIEWS if rows[index] >= 0 else 0):
            out[index, view] = np.exp(np.float32(SHARPNESS) * dot(table.vectors[rows[index]], views[view]))
        out[index, VIEWS] = out[index, TRAINED] * against_floor
