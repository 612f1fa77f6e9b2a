"""How alike two nodes are by their categories, by the words of their labels and by their vectors."""

import numpy as np

from linkcast.kernels.features import FeatureArrays, dot, rarity, terms_of, vector_of
from linkcast.kernels.jit import inline, kernel

COSINES = 3


@inline
def term_lengths(features: FeatureArrays, terms: np.ndarray) -> tuple[float, float]:
    """The lengths of a node's categories and of its words, as vectors weighted by rarity."""
    categories = words = np.float32(1e-12)
    for term in terms:
        square, is_word = rarity(features, term) * rarity(features, term), np.float32(term & 1)
        categories, words = categories + square * (np.float32(1) - is_word), words + square * is_word
    return np.sqrt(categories), np.sqrt(words)


@inline
def cosines(features: FeatureArrays, node: int, other: int) -> tuple[float, float, float]:
    first, second = terms_of(features, node), terms_of(features, other)
    categories = words = np.float32(0)
    at = 0
    for term in first:
        while at < len(second) and second[at] < term:
            at += 1
        if at < len(second) and second[at] == term:
            square = rarity(features, term) * rarity(features, term)
            categories, words = (categories, words + square) if term & 1 else (categories + square, words)
    if categories or words:
        first_lengths, second_lengths = term_lengths(features, first), term_lengths(features, second)
        categories /= first_lengths[0] * second_lengths[0]
        words /= first_lengths[1] * second_lengths[1]
    return categories, words, dot(vector_of(features, node), vector_of(features, other))


@kernel
def pair_cosines(features: FeatureArrays, pairs: np.ndarray, out: np.ndarray) -> None:
    """Fill float32[pairs, COSINES]."""
    for index in range(len(pairs)):
        out[index, 0], out[index, 1], out[index, 2] = cosines(features, pairs[index, 0], pairs[index, 1])
