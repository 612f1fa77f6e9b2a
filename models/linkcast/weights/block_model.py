"""The stochastic block model, and the pure weighted one (Aicher et al., 2014), fitted by mean-field EM.

`sbm` groups nodes by whom they link with, and `pwsbm` by how heavy their links are. Both predict the mean weight
between a pair's blocks.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from linkcast.embeddings.table import Embeddings
from linkcast.embeddings.techniques import linked_nodes
from linkcast.graph.snapshot import Graph, as_pairs
from linkcast.learning.model import Run, WeightModel
from linkcast.learning.settings import Config, setting
from linkcast.learning.weight_scale import Scale
from linkcast.terms import Kind
from linkcast.weights.calibration import Calibration, levels_of
from linkcast.weights.edges import held_out_count, weighted_rows
from linkcast.weights.metrics import validation_metrics

if TYPE_CHECKING:
    from scipy.sparse import csr_array

PART = "blocks"
ROUNDS = 40
NORMAL_GAP = 1.2816  # deviations from a normal distribution's mean to its 90th percentile


@dataclass(frozen=True)
class BlockConfig(Config):
    blocks: int = setting(4, within=(1, 64))
    by_weight: bool = False


class BlockModel(WeightModel):
    config_class = BlockConfig
    embeddings: Embeddings  # each node's share in each block

    def __init__(
        self, name: str, kind: Kind, config: Any, embeddings: Embeddings, moments: np.ndarray, calibration: Calibration
    ) -> None:
        super().__init__(name, kind, config)
        self.embeddings, self.moments, self.calibration = embeddings, moments, calibration

    @classmethod
    def fit(cls, name: str, graph: Graph, config: Any, run: Run) -> Self:
        edges, nodes = graph.edge_list(), linked_nodes(graph)
        rows, weights = weighted_rows(edges, run.seed)
        scale, held = Scale.fit(weights), held_out_count(len(rows))
        ranks = np.zeros(graph.size, np.int64)
        ranks[nodes] = np.arange(len(nodes))

        def matrix(pairs: np.ndarray, values: np.ndarray) -> "csr_array":
            from scipy.sparse import csr_array

            one_way = csr_array((values, tuple(ranks[pairs].T)), (len(nodes), len(nodes)))
            return one_way + one_way.T if graph.kind is Kind.UNDIRECTED else one_way

        links = matrix(np.delete(edges.pairs, rows[:held], 0), np.ones(len(edges) - held))
        powers = [matrix(edges.pairs[rows[held:]], scale.forward(weights[held:]) ** power) for power in range(3)]
        is_target = graph.is_target(nodes)[:, None]
        roles = (~is_target, is_target if graph.kind is Kind.BIPARTITE else ~is_target)
        shares = _fit_shares(links, powers, roles, config, run)
        table, moments = Embeddings.of_nodes(graph, nodes, {PART: shares}), _moments(shares, powers)
        outputs = _outputs(graph, table, moments, edges.pairs[rows[:held]])
        calibration = Calibration.fit(scale, levels_of(weights, scale), outputs, weights[:held])
        model = cls(name, graph.kind, config, table, moments, calibration)
        model.metrics = validation_metrics(calibration.apply(outputs), weights[:held], weights[held:])
        return model

    def predict(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        return self.calibration.apply(_outputs(graph, self.embeddings, self.moments, pairs))

    def arrays(self) -> dict[str, np.ndarray]:
        return self.embeddings.arrays() | self.calibration.arrays() | {"moments": self.moments}

    @classmethod
    def restore(cls, name: str, kind: Kind, config: Any, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(name, kind, config, Embeddings.restore(arrays), arrays["moments"], Calibration.restore(arrays))


def _outputs(graph: Graph, table: Embeddings, moments: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The mean of the mixture over both ends' blocks, and its spread. A node with no shares is in all blocks alike."""
    shares = table.of_pairs(graph, as_pairs(pairs))[..., :-1].astype(np.float64) + 1e-9
    shares /= shares.sum(2, keepdims=True)
    mean, square = ((shares[:, 0] @ moments) * shares[:, 1]).sum(2)
    gap = NORMAL_GAP * np.sqrt(np.maximum(square - mean**2, 0))
    return np.column_stack([mean, gap, gap])


def _moments(shares: np.ndarray, powers: "list[csr_array]") -> np.ndarray:
    """The mean and mean square of the scaled weights between blocks, as if each had one more, typical, edge."""
    count, total, squares = (shares.T @ (power @ shares) for power in powers)
    return np.stack([total, squares + 1]) / (count + 1)


def _fit_shares(
    links: "csr_array", powers: "list[csr_array]", roles: tuple[np.ndarray, np.ndarray], config: BlockConfig, run: Run
) -> np.ndarray:
    """`roles` are two bool[nodes, 1]: whether a node can be a source, and whether it can be a target."""
    from scipy.special import softmax

    shares = _first_shares(powers[1] if config.by_weight else links, links, config, run.seed)
    for done in range(ROUNDS):
        likelihood = np.log(shares.sum(0) + 1)
        # Each term is a matrix of edges, and what a unit of it adds to the log-likelihood between two blocks.
        if config.by_weight:
            mean, square = _moments(shares, powers)
            variance = square - mean**2
            factors = [-(mean**2 / variance + np.log(variance)) / 2, mean / variance, -0.5 / variance]
            terms = list(zip(powers, factors, strict=True))
        else:
            # For each node, how many others in each block could link to it, and it to them.
            sources, targets = (((shares * own).sum(0) - shares * own) * other for own, other in (roles, roles[::-1]))
            chance = (shares.T @ (links @ shares) + 1e-3) / (shares.T @ targets + 1)
            unlinked = np.log1p(-chance)
            terms = [(links, np.log(chance) - unlinked)]
            likelihood = likelihood + targets @ unlinked.T + sources @ unlinked
        for edges, factor in terms:
            likelihood = likelihood + edges @ shares @ factor.T + edges.T @ shares @ factor
        shares = (shares + softmax(likelihood, 1)) / 2  # all nodes move at once, and undamped they would swing
        run.progress("Fitting blocks", done + 1, ROUNDS)
    return shares


def _first_shares(matrix: "csr_array", links: "csr_array", config: BlockConfig, seed: int) -> np.ndarray:
    """Clusters of the leading singular vectors. From a random start, EM tends to put every node in one block."""
    from sklearn.cluster import kmeans_plusplus
    from sklearn.metrics import pairwise_distances_argmin
    from sklearn.utils.extmath import randomized_svd

    blocks, seed = min(config.blocks, matrix.shape[0]), seed % 2**32
    left, strengths, right = randomized_svd(matrix, blocks, random_state=seed)
    degrees = np.maximum(links.sum(0) + links.sum(1), 1)[:, None]
    # Where no node is both a source and a target, the two sides' vectors go in the same columns and cluster together.
    two_sided = not (links.sum(0) * links.sum(1)).any()
    vectors = (left + right.T) * strengths if two_sided else np.hstack([left * strengths, right.T * strengths])
    points = vectors / degrees ** (1 if config.by_weight else 0.5)
    centers, _ = kmeans_plusplus(points, blocks, random_state=seed)
    return np.eye(blocks)[pairwise_distances_argmin(points, centers)]
