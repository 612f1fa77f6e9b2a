"""What is known of nodes beside their links, and how kernels read it.

A term is a category or a word of a label. Its number is twice its place in the vocabulary, plus 1 for a word.
"""

from typing import NamedTuple

import numpy as np

from linkcast.kernels.adjacency import bisect
from linkcast.kernels.jit import inline, kernel, vectorized, view

CATEGORY, WORD = 0, 1


class Layer(NamedTuple):
    """The features of some nodes, one row each."""

    term_bounds: np.ndarray  # int64[rows + 1]
    terms: np.ndarray  # int32
    members: np.ndarray  # int64, ascending: (2 * term + is_target) << 32 | node
    vector_bounds: np.ndarray  # int64[rows + 1]
    vectors: np.ndarray  # float32: each of length 1, or all zero


class FeatureArrays(NamedTuple):
    """A large layer whose rows are node indices, and a small one for the nodes described since it was made."""

    base: Layer
    patch: Layer
    patched: np.ndarray  # int32, ascending: nodes
    patch_rows: np.ndarray  # int32: the row of each in `patch`
    counts: np.ndarray  # int32[terms]: how many nodes have each
    rarities: np.ndarray  # float32[terms]: the inverse document frequency
    described: int  # how many nodes have any term


@inline
def _patch_row(features: FeatureArrays, node: int) -> int:
    at = bisect(features.patched, np.int64(0), np.int64(len(features.patched)), node)
    return features.patch_rows[at] if at < len(features.patched) and features.patched[at] == node else -1


@inline
def _run(bounds: np.ndarray, row: int) -> tuple[int, int]:
    return (bounds[row], bounds[row + 1]) if row < len(bounds) - 1 else (0, 0)


@view
def terms_of(features: FeatureArrays, node: int) -> np.ndarray:
    row = _patch_row(features, node)
    layer = features.patch if row >= 0 else features.base
    start, stop = _run(layer.term_bounds, row if row >= 0 else node)
    return layer.terms[start:stop]


@view
def vector_of(features: FeatureArrays, node: int) -> np.ndarray:
    """Empty if the node has none."""
    row = _patch_row(features, node)
    layer = features.patch if row >= 0 else features.base
    start, stop = _run(layer.vector_bounds, row if row >= 0 else node)
    return layer.vectors[start:stop]


@inline
def rarity(features: FeatureArrays, term: int) -> float:
    return features.rarities[np.uint32(term)]


@vectorized
def dot(first: np.ndarray, second: np.ndarray) -> float:
    """0 for vectors of different lengths."""
    total = np.float32(0)
    for at in range(np.uint64(len(first) if len(first) == len(second) else 0)):
        total += first[at] * second[at]
    return total


@inline
def list_members(features: FeatureArrays, term: int, is_target: int, found: np.ndarray) -> int:
    """Fill `found` with the newest nodes of one side that have a term, and return how many there are."""
    first, count = (2 * np.int64(term) + is_target) << 32, 0
    base, patch = features.base.members, features.patch.members
    start = bisect(base, np.int64(0), np.int64(len(base)), first)
    stop = bisect(base, start, np.int64(len(base)), first + (1 << 32))
    patch_start = bisect(patch, np.int64(0), np.int64(len(patch)), first)
    patch_stop = bisect(patch, patch_start, np.int64(len(patch)), first + (1 << 32))
    while count < len(found) and (stop > start or patch_stop > patch_start):
        if patch_stop > patch_start and (stop == start or patch[patch_stop - 1] >= base[stop - 1]):
            patch_stop -= 1
            found[count] = patch[patch_stop] - first
            count += 1
        else:
            stop -= 1
            found[count] = base[stop] - first
            count += _patch_row(features, found[count]) < 0
    return count


@kernel
def members_of(features: FeatureArrays, term: int, is_target: int, found: np.ndarray) -> int:
    return list_members(features, term, is_target, found)


@kernel
def have_terms(features: FeatureArrays, nodes: np.ndarray, terms: np.ndarray, found: np.ndarray) -> None:
    """Whether each node has any of these ascending terms."""
    for index in range(len(nodes)):
        found[index] = False
        for term in terms_of(features, nodes[index]):
            at = bisect(terms, np.int64(0), np.int64(len(terms)), term)
            found[index] |= at < len(terms) and terms[at] == term
