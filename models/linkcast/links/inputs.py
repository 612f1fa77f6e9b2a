"""Building the network's inputs for a batch of pairs. Training, serving and explanations all come through here."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from linkcast.embeddings.projection import Projection
from linkcast.graph.snapshot import Graph, as_pairs
from linkcast.kernels import walks
from linkcast.kernels.clock import Taste
from linkcast.kernels.link_inputs import Recipe, describe_pairs
from linkcast.kernels.moments import LATEST
from linkcast.kernels.profiles import scratch_profiles
from linkcast.kernels.scales import merge_inputs
from linkcast.kernels.scratch import scratch
from linkcast.kernels.subgraphs import Subgraphs, input_count, new_workspace
from linkcast.learning.taste import NO_TASTE
from linkcast.links.blocks import Asked, Columns, read_history, read_likeness
from linkcast.links.config import MLinkConfig
from linkcast.terms import Kind


class LinkInputs(NamedTuple):
    features: np.ndarray  # float32[pairs, columns]: the walks' and then each block's; none is negative
    subgraphs: Subgraphs


class Reader:
    """The inputs that a config lists, with what training learned of the graph's weights and terms."""

    def __init__(
        self, config: MLinkConfig, kind: Kind, taste: Taste = NO_TASTE, topics: Projection | None = None
    ) -> None:
        self.config, self.taste, self.topics = config, taste, topics
        self.recipe = Recipe(
            undirected=kind is Kind.UNDIRECTED,
            directed=kind is Kind.DIRECTED,
            budgets=np.array(config.budgets, np.int64),
            scales=max(config.scales, default=0),
            hops=config.hops,
            nodes_per_hop=config.nodes_per_hop,
            by_mass=config.sample == "mass",
            seal_labels=config.labels == "seal",
            whole_groups=config.merge == "groups",
        )

    def read(
        self, graph: Graph, pairs: np.ndarray, moments: np.ndarray | None = None, without_reverse: int = 0
    ) -> LinkInputs:
        """Each pair as of now or, in a snapshot that was never written to, just before its moment.

        The first `without_reverse` pairs of a directed graph are shown as if both directions were new.
        """
        pairs, config = as_pairs(pairs), self.config
        moments = np.full(len(pairs), LATEST) if moments is None else moments
        features, swapped, subgraphs = _walk(graph, pairs, moments, self.recipe)
        if without_reverse:
            _hide_reverses(features[:without_reverse])
        if not config.blocks:
            return LinkInputs(features, subgraphs)

        asked = Asked(graph, pairs, moments, swapped, subgraphs, without_reverse)
        read: dict[str, Columns] = read_history(asked, config.time, self.taste) if config.time or config.weights else {}
        if self.topics:
            read["features"] = read_likeness(asked, config.time, self.taste, self.topics)
        of_pairs, of_nodes = zip(*(read[block] for block in config.blocks), strict=True)
        node_inputs = np.hstack(of_nodes)
        merge_inputs(subgraphs, self.recipe.scales, node_inputs)
        subgraphs = subgraphs._replace(inputs=np.hstack([subgraphs.inputs, node_inputs]))
        return LinkInputs(np.hstack([features, *of_pairs]), subgraphs)

    def arrays(self) -> dict[str, np.ndarray]:
        taste = {"taste": np.array(self.taste, np.float64)} if self.config.weights else {}
        return taste | (self.topics.arrays("topics.") if self.topics else {})

    @classmethod
    def restore(cls, config: MLinkConfig, kind: Kind, arrays: Mapping[str, np.ndarray]) -> Self:
        center, unit, curved = arrays["taste"].tolist() if config.weights else NO_TASTE
        topics = Projection.restore(arrays, "topics.") if config.features else None
        return cls(config, kind, Taste(center, unit, bool(curved)), topics)


def _walk(
    graph: Graph, pairs: np.ndarray, moments: np.ndarray, recipe: Recipe
) -> tuple[np.ndarray, np.ndarray, Subgraphs]:
    """The walks' features, whether each pair's ends changed places, and the subgraphs."""
    features = np.zeros((len(pairs), walks.feature_count(recipe.directed)), np.float32)
    swapped, subgraphs = np.empty(len(pairs), bool), _room_for_subgraphs(len(pairs), recipe)
    profiles, work = scratch_profiles(graph.size), scratch(new_workspace, graph.size)
    ends = np.empty((2, walks.END_FEATURES), np.float32)
    describe_pairs(graph.adjacency, pairs, moments, recipe, *profiles, work, ends, features, swapped, subgraphs)
    return features, swapped, _trimmed(subgraphs)


def _room_for_subgraphs(pairs: int, recipe: Recipe) -> Subgraphs:
    size, count = 2 + recipe.hops * recipe.nodes_per_hop, pairs * recipe.scales
    most = count * size
    return Subgraphs(
        starts=np.empty(count + 1, np.int32),
        offsets=np.empty(most + 1, np.int32),
        columns=np.empty(most * size + 1, np.int32),
        labels=np.empty(most, np.int32),
        inputs=np.empty((most, input_count(recipe.directed)), np.float32),
        origins=np.empty(most, np.int32),
        parents=np.empty(most, np.int32),
    )


def _trimmed(subgraphs: Subgraphs) -> Subgraphs:
    starts, offsets, columns, *of_nodes = subgraphs
    nodes = starts[-1]
    return Subgraphs(starts, offsets[: nodes + 1], columns[: offsets[nodes]], *(each[:nodes] for each in of_nodes))


def _hide_reverses(features: np.ndarray) -> None:
    """No other input of the walks shows a link between the ends."""
    reverse = 2 * walks.END_FEATURES + walks.PAIR_FEATURES + walks.REVERSE
    features[:, [walks.IN_DEGREE, walks.END_FEATURES + walks.OUT_DEGREE, reverse]] -= features[:, [reverse]]
