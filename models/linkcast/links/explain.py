"""Why a pair scored as it did."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from linkcast.graph.changes import Node
from linkcast.graph.snapshot import Graph
from linkcast.kernels.subgraphs import Subgraphs
from linkcast.learning.model import LinkModel
from linkcast.links.config import STRUCTURE_ALONE
from linkcast.links.heuristics import LOCAL_HEURISTICS, local_indices
from linkcast.links.inputs import Reader

MOST_SHARED = 100


class SubgraphNode(NamedTuple):
    label: int
    members: list[Node]


class Subgraph(NamedTuple):
    """The first two nodes are the pair's source and target. Edges are positions in `nodes`, without direction."""

    scale: int
    nodes: list[SubgraphNode]
    edges: list[tuple[int, int]]


@dataclass(frozen=True)
class Explanation:
    source: Node
    target: Node
    score: float
    linked: bool
    shared_neighbor_count: int
    shared_neighbors: list[Node]  # the least linked first, as they say most; at most MOST_SHARED
    heuristics: dict[str, float]
    subgraphs: list[Subgraph]
    seen_by_model: bool  # false if the model reads no subgraphs; then these are the ones that mlink would read


def explain(graph: Graph, model: LinkModel, pair: np.ndarray) -> Explanation:
    """`pair` has shape [1, 2]."""
    source, target = graph.nodes.get(pair[0])
    near, far = map(graph.neighbors, pair[0])
    shared = np.intersect1d(near, far, assume_unique=True)
    seen = model.subgraphs(graph, pair)
    subgraphs = seen or Reader(STRUCTURE_ALONE, graph.kind).read(graph, pair).subgraphs
    return Explanation(
        source=source,
        target=target,
        score=float(model.score(graph, pair)[0]),
        linked=bool(graph.edges_between(pair)[0][0]),
        shared_neighbor_count=len(shared),
        shared_neighbors=graph.nodes.get(shared[np.lexsort((graph.keys(shared), graph.degrees(shared)))[:MOST_SHARED]]),
        heuristics=dict(zip(LOCAL_HEURISTICS, local_indices(graph, pair)[0].tolist(), strict=True)),
        subgraphs=_unpack(graph, subgraphs, swapped=subgraphs.origins[0] != pair[0, 0]),
        seen_by_model=seen is not None,
    )


def _unpack(graph: Graph, packed: Subgraphs, swapped: bool) -> list[Subgraph]:
    members: list[list[Node]] = [[] for _ in packed.labels]
    for at, node in enumerate(graph.nodes.get(packed.origins[: packed.starts[1]])):
        members[at].append(node)
    for at in range(packed.starts[-2]):
        members[packed.parents[at]] += members[at]
    subgraphs = []
    for scale, (start, stop) in enumerate(pairwise(packed.starts.tolist()), 1):
        order = [start + swapped, start + (not swapped), *range(start + 2, stop)]
        position = {node: at for at, node in enumerate(order)}
        edges = [
            (position[node], position[other])
            for node in order
            for other in packed.columns[packed.offsets[node] : packed.offsets[node + 1]].tolist()
            if position[node] < position[other]
        ]
        nodes = [SubgraphNode(int(packed.labels[node]), members[node]) for node in order]
        subgraphs.append(Subgraph(scale, nodes, edges))
    return subgraphs
