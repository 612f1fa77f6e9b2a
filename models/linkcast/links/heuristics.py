"""The eight classic indices, as link models that need no training. Each gives its own raw value."""

from functools import partial

import numpy as np

from linkcast.graph.snapshot import Graph, as_pairs
from linkcast.kernels import heuristics as kernels
from linkcast.kernels.profiles import scratch_profiles
from linkcast.kernels.scratch import node_flags
from linkcast.learning.catalog import HEURISTICS
from linkcast.learning.model import LinkModel, Untrained
from linkcast.terms import Kind
from linkcast.threads import map_chunks

LOCAL_HEURISTICS, _WALK_HEURISTICS = HEURISTICS[:5], HEURISTICS[5:]  # in the order of the kernels' constants
LOCAL_CHUNK, WALK_CHUNK = 4096, 64  # pairs for one thread at a time


def local_indices(graph: Graph, pairs: np.ndarray) -> np.ndarray:
    """float64[n, 5]: one column for each of LOCAL_HEURISTICS."""
    out = np.empty((len(pairs), len(LOCAL_HEURISTICS)))
    if graph.kind is Kind.BIPARTITE:
        kernels.bipartite_indices(graph.adjacency, as_pairs(pairs), *scratch_profiles(graph.size), out)
    else:
        kernels.neighbor_indices(graph.adjacency, as_pairs(pairs), node_flags(graph.size), out)
    return out


def _walk_index(graph: Graph, which: int, pairs: np.ndarray) -> np.ndarray:
    out, kind = np.empty(len(pairs)), list(Kind).index(graph.kind)
    kernels.walk_index(graph.adjacency, as_pairs(pairs), kind, which, *scratch_profiles(graph.size), out)
    return out


class Heuristic(Untrained, LinkModel):
    def score(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        if self.name in LOCAL_HEURISTICS:
            return map_chunks(partial(local_indices, graph), pairs, LOCAL_CHUNK)[:, LOCAL_HEURISTICS.index(self.name)]
        return map_chunks(partial(_walk_index, graph, _WALK_HEURISTICS.index(self.name)), pairs, WALK_CHUNK)
