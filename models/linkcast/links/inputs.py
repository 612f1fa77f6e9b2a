"""Building the network's inputs for a batch of pairs. Training, serving and explanations all come through here."""

import threading
from typing import NamedTuple

import numpy as np

from linkcast.graph.snapshot import Graph, as_pairs
from linkcast.kernels.link_inputs import Recipe, describe_pairs
from linkcast.kernels.profiles import scratch_profiles
from linkcast.kernels.subgraphs import Subgraphs, Workspace, input_count
from linkcast.kernels.walks import END_FEATURES, feature_count
from linkcast.links.config import MLinkConfig
from linkcast.terms import Kind

_scratch = threading.local()


class LinkInputs(NamedTuple):
    features: np.ndarray  # float32[pairs, feature_count]; none is negative
    subgraphs: Subgraphs


def make_recipe(config: MLinkConfig, kind: Kind) -> Recipe:
    return Recipe(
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


def link_inputs(graph: Graph, pairs: np.ndarray, recipe: Recipe) -> LinkInputs:
    size, count = 2 + recipe.hops * recipe.nodes_per_hop, len(pairs) * recipe.scales
    most = count * size
    out = Subgraphs(
        starts=np.empty(count + 1, np.int32),
        offsets=np.empty(most + 1, np.int32),
        columns=np.empty(most * size + 1, np.int32),
        labels=np.empty(most, np.int32),
        inputs=np.empty((most, input_count(recipe.directed)), np.float32),
        origins=np.empty(most, np.int32),
        parents=np.empty(most, np.int32),
    )
    features = np.zeros((len(pairs), feature_count(recipe.directed)), np.float32)
    profiles, ends = scratch_profiles(graph.size), np.empty((2, END_FEATURES), np.float32)
    work = _workspace(len(profiles[0].places), size)
    describe_pairs(graph.adjacency, as_pairs(pairs), recipe, *profiles, work, ends, features, out)
    nodes = out.starts[-1]
    rows = out.offsets[: nodes + 1], out.columns[: out.offsets[nodes]]
    return LinkInputs(features, Subgraphs(out.starts, *rows, *(column[:nodes] for column in out[3:])))


def _workspace(graph_size: int, size: int) -> Workspace:
    work = getattr(_scratch, "work", None)
    if work is None or len(work.local) < graph_size or len(work.priorities) < size:
        work = _scratch.work = Workspace(
            np.zeros(graph_size, np.uint16),
            np.empty(size),
            np.zeros((size, size // 64 + 1), np.uint64),
            np.empty((3, size), np.int32),
        )
    return work
