"""Why a pair scored as it did."""

from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from linkcast.graph.changes import Node
from linkcast.graph.edge_details import EdgeDetails, edge_details
from linkcast.graph.snapshot import Graph
from linkcast.kernels.subgraphs import Subgraphs
from linkcast.learning.model import LinkModel
from linkcast.links.config import STRUCTURE_ALONE, MLinkConfig
from linkcast.links.heuristics import LOCAL_HEURISTICS, local_indices
from linkcast.links.inputs import Reader
from linkcast.terms import Kind

MOST_SHARED, MOST_CATEGORIES, MOST_COMPARED = 100, 20, 16


class SubgraphNode(NamedTuple):
    label: int
    members: list[Node]


class Subgraph(NamedTuple):
    """The first two nodes are the pair's source and target. Edges are positions in `nodes`, without direction."""

    scale: int
    nodes: list[SubgraphNode]
    edges: list[tuple[int, int]]


@dataclass(frozen=True)
class EndLink(EdgeDetails):
    """An edge between an end and another node. Both are positions in the first subgraph's `nodes`."""

    source: int
    target: int


@dataclass(frozen=True)
class End:
    """What an end's links say of it, without those between the two ends."""

    links: int
    latest: datetime | None
    mean_weight: float | None


@dataclass(frozen=True)
class CategoryMatch:
    name: str  # a category of the target
    shared: bool  # whether the source has it too
    neighbors: int  # how many of the source's compared neighbors have it


@dataclass(frozen=True)
class Explanation:
    source: Node
    target: Node
    score: float
    linked: bool
    edge: EdgeDetails | None  # the pair's own, which the score does not read
    reverse: EdgeDetails | None  # only in a directed graph, as `reverse_dismissed`
    dismissed: bool
    reverse_dismissed: bool
    inputs: list[str]  # what the model reads, if it is an mLink
    ends: list[End]
    categories: list[CategoryMatch]  # the best matched first; at most MOST_CATEGORIES
    compared_neighbors: int  # the source's newest; at most MOST_COMPARED
    shared_neighbor_count: int
    shared_neighbors: list[Node]  # the least linked first, as they say most; at most MOST_SHARED
    heuristics: dict[str, float]
    subgraphs: list[Subgraph]
    end_links: list[EndLink]
    seen_by_model: bool  # false if the model reads no subgraphs; then these are the ones that mlink would read


def explain(graph: Graph, model: LinkModel, pair: np.ndarray) -> Explanation:
    """`pair` has shape [1, 2]."""
    source, target = graph.nodes.get(pair[0])
    near, far = map(graph.neighbors, pair[0])
    shared = np.intersect1d(near, far, assume_unique=True)
    seen = model.subgraphs(graph, pair)
    subgraphs = seen or Reader(STRUCTURE_ALONE, graph.kind).read(graph, pair).subgraphs
    (first, second), directed = pair[0].tolist(), graph.kind is Kind.DIRECTED
    swapped, edge = subgraphs.origins[0] != first, _edge(graph, pair)
    compared = near[near != second][:MOST_COMPARED]
    return Explanation(
        source=source,
        target=target,
        score=float(model.score(graph, pair)[0]),
        linked=edge is not None,
        edge=edge,
        reverse=_edge(graph, pair[:, ::-1]) if directed else None,
        dismissed=second in graph.dismissed_with(first, entering=False),
        reverse_dismissed=directed and first in graph.dismissed_with(second, entering=False),
        inputs=_inputs(model),
        ends=[_end(graph, first, second), _end(graph, second, first)],
        categories=_match_categories(source, target, graph.nodes.get(compared)),
        compared_neighbors=len(compared),
        shared_neighbor_count=len(shared),
        shared_neighbors=graph.nodes.get(shared[np.lexsort((graph.keys(shared), graph.degrees(shared)))[:MOST_SHARED]]),
        heuristics=dict(zip(LOCAL_HEURISTICS, local_indices(graph, pair)[0].tolist(), strict=True)),
        subgraphs=_unpack(graph, subgraphs, swapped),
        end_links=_end_links(graph, np.concatenate([pair[0], subgraphs.origins[2 : subgraphs.starts[1]]])),
        seen_by_model=seen is not None,
    )


def _edge(graph: Graph, pair: np.ndarray) -> EdgeDetails | None:
    return edge_details(graph, pair)[0] if graph.edges_between(pair)[0][0] else None


def _inputs(model: LinkModel) -> list[str]:
    if not isinstance(config := model.config, MLinkConfig):
        return []
    branches = {"walks": config.walks, "subgraphs": config.scales}
    return [name for name, is_on in branches.items() if is_on] + config.blocks


def _end(graph: Graph, node: int, partner: int) -> End:
    edges = graph.edges_of(node)
    kept = np.flatnonzero(edges.others != partner)
    if not len(kept):
        return End(0, None, None)
    newest = np.array([[node, edges.others[kept[0]]]])
    (details,) = edge_details(graph, newest if edges.outward[kept[0]] else newest[:, ::-1])
    weights = edges.weights[kept]
    weights = weights[~np.isnan(weights)]
    # Divided first, so that no sum overflows.
    return End(len(kept), details.time, float((weights / len(weights)).sum()) if len(weights) else None)


def _match_categories(source: Node, target: Node, neighbors: list[Node]) -> list[CategoryMatch]:
    own, *theirs = ({name.casefold() for name in node.categories} for node in (source, *neighbors))
    matches = [
        CategoryMatch(name, folded in own, sum(folded in names for names in theirs))
        for folded, name in {name.casefold(): name for name in target.categories}.items()
    ]
    return sorted(matches, key=lambda match: (not match.shared, -match.neighbors))[:MOST_CATEGORIES]


def _end_links(graph: Graph, nodes: np.ndarray) -> list[EndLink]:
    """`nodes` begins with the two ends."""
    places = np.array([(end, other) for end in (0, 1) for other in range(2, len(nodes))], np.int64).reshape(-1, 2)
    if graph.kind is not Kind.UNDIRECTED:
        places = np.concatenate([places, places[:, ::-1]])
    places = places[graph.edges_between(nodes[places])[0]]
    return [
        EndLink(**vars(details), source=source, target=target)
        for (source, target), details in zip(places.tolist(), edge_details(graph, nodes[places]), strict=True)
    ]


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
