"""The inputs that are read beside the walks, in named blocks: time, weights and features."""

from typing import NamedTuple

import numpy as np

from linkcast.embeddings.projection import Projection
from linkcast.graph.snapshot import Graph
from linkcast.kernels import pair_history as history
from linkcast.kernels import pair_likeness as likeness
from linkcast.kernels.clock import OCTAVE_AGES, OCTAVES, Taste
from linkcast.kernels.moments import LATEST, NO_ORDER, link_moments
from linkcast.kernels.scratch import scratch
from linkcast.kernels.subgraphs import Subgraphs
from linkcast.terms import Kind

_TIMES = history.END_TIMES, history.VIEW_TIMES, history.REVERSE_TIMES, history.NODE_TIMES
_WEIGHTS = history.END_WEIGHTS, history.VIEW_WEIGHTS, history.REVERSE_WEIGHTS, history.NODE_WEIGHTS


class Asked(NamedTuple):
    """A batch of pairs, once its walks are taken."""

    graph: Graph
    pairs: np.ndarray
    moments: np.ndarray  # each pair is read just before its own
    swapped: np.ndarray
    subgraphs: Subgraphs
    without_reverse: int  # the first so many pairs of a directed graph are shown without their reverse edge


class Columns(NamedTuple):
    """One block's inputs. None is negative."""

    of_pairs: np.ndarray
    of_nodes: np.ndarray  # filled at the subgraphs' first scale


def widths(block: str, kind: Kind) -> tuple[int, int]:
    """How many inputs a block gives a pair, and a subgraph's node."""
    if block == "features":
        return likeness.SPACES * len(likeness.COMPARED), likeness.NODE_INPUTS
    end, view, reverse, node = _TIMES if block == "time" else _WEIGHTS
    return 2 * end + _views(kind) * view + reverse * (kind is Kind.DIRECTED), node


def read_history(asked: Asked, timed: bool, taste: Taste) -> dict[str, Columns]:
    """Time and weights, which one pass reads."""
    graph, pairs, moments, swapped, subgraphs, without_reverse = asked
    times, weights = (_new_block(asked, *columns) for columns in (_TIMES, _WEIGHTS))
    cutoffs = _cutoffs(graph, pairs, moments) if timed else np.zeros((len(pairs), OCTAVES), np.int64)
    recipe = history.Recipe(graph.kind is Kind.UNDIRECTED, timed, taste)
    trails = scratch(history.new_trails, graph.size)
    history.describe_history(
        graph.adjacency, pairs, moments, swapped, cutoffs, subgraphs, recipe, *trails, times, weights
    )
    read = {}
    for name, block in (("time", times), ("weights", weights)):
        block.reverse[:without_reverse] = 0
        parts = [block.ends, block.views, *([block.reverse] if graph.kind is Kind.DIRECTED else [])]
        read[name] = Columns(np.hstack([part.reshape(len(pairs), -1) for part in parts]), block.nodes)
    return read


def read_likeness(asked: Asked, timed: bool, taste: Taste, topics: Projection) -> Columns:
    graph, pairs, moments, swapped, subgraphs, _ = asked
    features, recipe = graph.features.arrays, likeness.Recipe(timed, taste)
    cosines = np.zeros((len(pairs), likeness.SPACES, len(likeness.COMPARED)), np.float32)
    of_nodes = np.zeros((len(subgraphs.labels), likeness.NODE_INPUTS), np.float32)
    vectors = np.empty((2, likeness.VIEWS, max(graph.features.vector_lengths.values())), np.float32)
    work = *scratch(likeness.new_portraits, len(features.counts)), vectors
    likeness.describe_likeness(
        graph.adjacency,
        pairs,
        moments,
        swapped,
        subgraphs,
        features,
        likeness.batch_topics(topics.map(graph)),
        recipe,
        *work,
        cosines,
        of_nodes,
    )
    return Columns(cosines.reshape(len(pairs), -1), of_nodes)


def _views(kind: Kind) -> int:
    return 2 if kind is Kind.UNDIRECTED else 1


def _new_block(asked: Asked, end: int, view: int, reverse: int, node: int) -> history.Block:
    count, nodes = len(asked.pairs), len(asked.subgraphs.labels)
    shapes = (count, 2, end), (count, _views(asked.graph.kind), view), (count, reverse), (nodes, node)
    return history.Block(*(np.zeros(shape, np.float32) for shape in shapes))


def _cutoffs(graph: Graph, pairs: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """int64[pairs, OCTAVES]: the moments of the edges that are 2 ** i old, not counting the pair's own."""
    timeline, own = graph.timeline, np.empty(len(pairs), np.int64)
    if not len(timeline):
        return np.zeros((len(pairs), OCTAVES), np.int64)
    link_moments(graph.adjacency, pairs, own)
    own[(own == NO_ORDER) | (own >= moments)] = LATEST  # it is not among the edges that are counted
    # Only a snapshot that was never written to is read at earlier moments.
    earlier = np.where(moments == LATEST, len(timeline), timeline.base.moments.searchsorted(moments))
    counts, rows = np.unique(earlier - (own != LATEST), return_inverse=True)
    # In a timeline without the pair's own edge, each later edge would stand one place earlier.
    places = np.maximum(counts[:, None] - OCTAVE_AGES, 0)
    both = np.stack([places, np.minimum(places + 1, len(timeline) - 1)])
    usual, later = timeline.take(both.ravel()).moments.reshape(both.shape)[:, rows]
    return np.where(usual < own[:, None], usual, later) * (counts[rows, None] > 0)
