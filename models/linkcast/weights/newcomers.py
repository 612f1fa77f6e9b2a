"""Nodes that arrive after training: made up for the network to learn from, and calibrated apart.

In a dense graph the network would otherwise never meet a node of which little is known, and be sure of its weights.
"""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from linkcast.embeddings.table import Embeddings
from linkcast.graph.edge_list import EdgeList
from linkcast.graph.snapshot import Graph
from linkcast.learning.weight_scale import Scale
from linkcast.weights.calibration import Calibration

# The share of the nodes that pose, and the links that one may keep. Features count most where a node has no links,
# so a network that reads them must meet more such nodes.
POSING, POSING_WITH_FEATURES = (0.1, (0, 0, 1, 2, 4, 8, 16, 64)), (0.2, (0, 0, 0, 0, 0, 0, 1, 2, 4, 8, 16, 64))
FEWEST_CALIBRATED = 10


def with_newcomers(
    graph: Graph, edges: EdgeList, table: Embeddings, features: bool, rng: np.random.Generator
) -> tuple[Graph, Embeddings, np.ndarray]:
    """The graph and table as if some nodes had just arrived, with no vector and few links, and which those are."""
    share, links_kept = POSING_WITH_FEATURES if features else POSING
    ranks = np.argsort(graph.key_order())
    is_newcomer = (rng.random(graph.size) < share)[ranks]
    links = rng.choice(links_kept, graph.size)[ranks]
    chances = np.where(is_newcomer, links / np.maximum(graph.degrees(), 1), 1).astype(np.float32)
    thinned = Graph.build(edges.take(rng.random(len(edges), np.float32) < chances[edges.pairs].min(1)), graph.nodes)
    rows = table.rows(graph.keys()[~is_newcomer])
    return thinned, table.take(rows[rows >= 0]), is_newcomer


def has_newcomer(inputs: np.ndarray) -> np.ndarray:
    """Which pairs have an end with no stored vector."""
    return inputs[:, 0, -1] * inputs[:, 1, -1] == 0


class Calibrations(NamedTuple):
    known: Calibration
    new: Calibration  # for pairs that have a newcomer

    @classmethod
    def fit(cls, scale: Scale, levels: np.ndarray, outputs: np.ndarray, truth: np.ndarray, new: np.ndarray) -> Self:
        parts = (rows if rows.sum() >= FEWEST_CALIBRATED else slice(None) for rows in (~new, new))
        return cls(*(Calibration.fit(scale, levels, outputs[rows], truth[rows]) for rows in parts))

    @property
    def scale(self) -> Scale:
        return self.known.scale

    def apply(self, outputs: np.ndarray, new: np.ndarray) -> np.ndarray:
        answers = self.known.apply(outputs)
        if new.any():
            answers[new] = self.new.apply(outputs[new])
        return answers

    def arrays(self) -> dict[str, np.ndarray]:
        return self.known.arrays("known.") | self.new.arrays("new.")

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(Calibration.restore(arrays, "known."), Calibration.restore(arrays, "new."))
