"""Linear maps from the nodes' features, whatever snapshot the nodes are met in. Terms are named by their hashes."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from scipy import sparse

from linkcast.graph.features import Vocabulary
from linkcast.graph.snapshot import Graph, as_nodes
from linkcast.kernels.projection import Map, count_terms, list_features, project_nodes

MOST_TERMS, MOST_FITTED = 16_384, 50_000  # the commonest terms; nodes that a map is fitted to


def has_features(graph: Graph) -> bool:
    """A term that only one node has says nothing."""
    return graph.features.has_vectors or bool((graph.features.arrays.counts > 1).any())


@dataclass(frozen=True, eq=False)
class Projection:
    """The arrays are those of a `Map`."""

    keys: np.ndarray  # int64[rows]
    rarities: np.ndarray
    of_terms: np.ndarray
    offset: np.ndarray
    of_vectors: np.ndarray

    @classmethod
    def blank(cls, graph: Graph, numbers: int, vector_length: int = 0) -> Self:
        """All zero, over the commonest of the terms that nodes share."""
        (keys, terms), arrays = graph.features.vocabulary, graph.features.arrays
        counts = arrays.counts[terms]
        kept = np.argsort(-counts, kind="stable")[: min(MOST_TERMS, np.count_nonzero(counts > 1))]
        rarities = np.log((1 + arrays.described) / counts[kept]).astype(np.float32)
        shapes = (len(kept), numbers), numbers, (numbers, vector_length)
        return cls(keys[kept], rarities, *(np.zeros(shape, np.float32) for shape in shapes))

    def filled(self, **arrays: np.ndarray) -> Self:
        return replace(self, **{name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()})

    def map(self, graph: Graph) -> Map:
        """For a kernel that reads this snapshot. Snapshots share a vocabulary until a new term is written."""
        vocabulary = graph.features.vocabulary
        last: tuple[Vocabulary, Map] | None = vars(self).get("_last")
        if last is None or last[0] is not vocabulary:
            rows, terms = np.full(2 * len(vocabulary.keys), -1, np.int32), vocabulary.find(self.keys)
            rows[terms[terms >= 0]] = np.flatnonzero(terms >= 0)
            last = vocabulary, Map(rows, self.rarities, self.of_terms, self.offset, self.of_vectors)
            vars(self)["_last"] = last
        return last[1]

    def of_nodes(self, graph: Graph, nodes: np.ndarray) -> np.ndarray:
        """float32[*nodes.shape, numbers]"""
        numbers = np.empty((nodes.size, len(self.offset)), np.float32)
        project_nodes(graph.features.arrays, self.map(graph), as_nodes(nodes), numbers)
        return numbers.reshape(*nodes.shape, len(self.offset))

    def inputs(self, graph: Graph, nodes: np.ndarray) -> tuple[sparse.csr_array, np.ndarray]:
        """What the map multiplies, one row a node: the terms, and the vectors."""
        features, nodes, counts = graph.features.arrays, as_nodes(nodes), np.empty(len(nodes), np.int64)
        count_terms(features, nodes, counts)
        rows, values = np.empty(counts.sum(), np.int32), np.empty(counts.sum(), np.float32)
        vectors = np.zeros((len(nodes), self.of_vectors.shape[1]), np.float32)
        list_features(features, self.map(graph), nodes, rows, values, vectors)
        owners, known = np.repeat(np.arange(len(nodes)), counts), rows >= 0
        return sparse.csr_array((values[known], (owners[known], rows[known])), (len(nodes), len(self.keys))), vectors

    def arrays(self, prefix: str) -> dict[str, np.ndarray]:
        return {prefix + field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray], prefix: str) -> Self:
        return cls(*(np.array(arrays[prefix + field.name]) for field in fields(cls)))


def fit_topics(graph: Graph, count: int, seed: int) -> Projection:
    """Latent semantic analysis: the directions in which the nodes' terms vary together. It reads no link.

    Each direction is stretched by its singular value, so that the faint ones add little noise to a cosine.
    """
    from sklearn.utils.extmath import randomized_svd

    blank = Projection.blank(graph, count)
    if not len(blank.keys):
        return blank
    nodes, counts = graph.key_order(), np.empty(graph.size, np.int64)
    count_terms(graph.features.arrays, nodes, counts)
    terms, _ = blank.inputs(graph, nodes[counts > 0][:MOST_FITTED])
    _, strengths, directions = randomized_svd(terms, min(count, *terms.shape), n_iter=4, random_state=seed % 2**32)
    of_terms = np.pad(directions.T * strengths / max(strengths[0], 1e-9), ((0, 0), (0, count - len(strengths))))
    return blank.filled(of_terms=of_terms, offset=-terms.mean(0) @ of_terms)
