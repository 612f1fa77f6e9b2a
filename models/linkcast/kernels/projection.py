"""A linear map from a node's features to a few numbers. It holds nothing about any node, so new ones have them too."""

from typing import NamedTuple

import numpy as np

from linkcast.kernels.features import FeatureArrays, dot, terms_of, vector_of
from linkcast.kernels.jit import inline, kernel, step


class Map(NamedTuple):
    rows: np.ndarray  # int32[the snapshot's terms]: each one's row, or -1
    rarities: np.ndarray  # float32[rows]
    of_terms: np.ndarray  # float32[rows, numbers]
    offset: np.ndarray  # float32[numbers]: added for a node that has any of the terms
    of_vectors: np.ndarray  # float32[numbers, a vector's length or 0]


@inline
def _lengths(linear: Map, terms: np.ndarray) -> tuple[float, float]:
    """Of the categories and of the words, as vectors weighted by rarity."""
    categories = words = np.float32(0)
    for term in terms:
        square = linear.rarities[linear.rows[term]] ** 2 if linear.rows[term] >= 0 else np.float32(0)
        categories, words = categories + square * np.float32(1 - (term & 1)), words + square * np.float32(term & 1)
    return np.sqrt(categories), np.sqrt(words)


@step
def project(features: FeatureArrays, linear: Map, node: int, out: np.ndarray) -> None:
    terms, count = terms_of(features, node), np.uint64(len(linear.offset))
    lengths = _lengths(linear, terms)
    known = np.float32(lengths[0] + lengths[1] > 0)
    for at in range(count):
        out[at] = known * linear.offset[at]
    for term in terms:
        if linear.rows[term] >= 0:
            numbers, value = linear.of_terms[linear.rows[term]], linear.rarities[linear.rows[term]] / lengths[term & 1]
            for at in range(count):
                out[at] += value * numbers[at]
    for at in range(len(linear.offset) if linear.of_vectors.size else 0):
        out[at] += dot(linear.of_vectors[at], vector_of(features, node))


@kernel
def project_nodes(features: FeatureArrays, linear: Map, nodes: np.ndarray, out: np.ndarray) -> None:
    for index in range(len(nodes)):
        project(features, linear, np.int64(nodes[index]), out[index])


@kernel
def count_terms(features: FeatureArrays, nodes: np.ndarray, counts: np.ndarray) -> None:
    for index in range(len(nodes)):
        counts[index] = len(terms_of(features, nodes[index]))


@kernel
def list_features(
    features: FeatureArrays, linear: Map, nodes: np.ndarray, rows: np.ndarray, values: np.ndarray, vectors: np.ndarray
) -> None:
    """What `project` multiplies: the row or -1 and the value of each term of each node in turn, and the vectors."""
    to = 0
    for index in range(len(nodes)):
        terms, vector = terms_of(features, nodes[index]), vector_of(features, nodes[index])
        lengths = _lengths(linear, terms)
        for term in terms:
            rows[to] = linear.rows[term]
            values[to] = linear.rarities[rows[to]] / lengths[term & 1] if rows[to] >= 0 else 0
            to += 1
        for at in range(len(vector) if len(vector) == vectors.shape[1] else 0):
            vectors[index, at] = vector[at]
