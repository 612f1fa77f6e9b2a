"""All that the mLink network reads about a batch of pairs, in one pass: both branches share each end's walks."""

from typing import NamedTuple

import numpy as np

from linkcast.kernels import walks
from linkcast.kernels.adjacency import IN, OUT, Adjacency, between, degree, key, links
from linkcast.kernels.jit import kernel, step
from linkcast.kernels.moments import as_of
from linkcast.kernels.profiles import ROOT, Profile, skips_a_link
from linkcast.kernels.scales import label_nodes, merge_nodes
from linkcast.kernels.subgraphs import Subgraphs, Workspace, choose_nodes, link_nodes, write_inputs, write_rows
from linkcast.kernels.walks import END_FEATURES, PAIR_FEATURES, REVERSE, meet, meet_directed, walk


class Recipe(NamedTuple):
    undirected: bool
    directed: bool
    budgets: np.ndarray  # int64[walks.STEPS]: the entries that each step may read
    scales: int  # 0: no subgraphs
    hops: int
    nodes_per_hop: int
    by_mass: bool
    seal_labels: bool
    whole_groups: bool


@kernel
def describe_pairs(
    whole: Adjacency,
    pairs: np.ndarray,
    moments: np.ndarray,
    recipe: Recipe,
    first: Profile,
    second: Profile,
    work: Workspace,
    ends: np.ndarray,
    features: np.ndarray,
    swapped: np.ndarray,
    subgraphs: Subgraphs,
) -> None:
    """Fill `features`, which is zero, and `subgraphs`, reading each pair just before its moment.

    The ends of an undirected pair are put in an order of their own, so that either order gives the same inputs, and
    `swapped` says where that turned them. `ends` is scratch of shape [2, END_FEATURES].
    """
    subgraphs.starts[0] = subgraphs.offsets[0] = 0
    for index in range(len(pairs)):
        source, target = np.int64(pairs[index, 0]), np.int64(pairs[index, 1])
        graph = as_of(whole, moments[index])
        moved = index == 0 or moments[index] != moments[index - 1]
        linked = between(graph, source, target)
        for end in range(2):
            profile, root, other = (first, source, target) if end == 0 else (second, target, source)
            # One walk from a node serves all the pairs in a row that skip none of its links.
            if moved or profile.nodes[ROOT] != root or linked or skips_a_link(profile):
                walk(graph, profile, root, other if linked else -1, recipe.budgets, ends[end])
        ranks = (degree(graph, source), key(graph, source)), (degree(graph, target), key(graph, target))
        swapped[index] = swap = int(recipe.undirected and ranks[0] > ranks[1])
        x, y = (second, first) if swap else (first, second)

        out = features[index]
        for column in range(END_FEATURES):
            out[column], out[END_FEATURES + column] = ends[swap, column], ends[1 - swap, column]
        meet(graph, x, y, out, out[2 * END_FEATURES :])
        if recipe.directed:
            _describe_directions(graph, x, y, linked, recipe.budgets[1], out)
        if recipe.scales:
            _enclose(graph, x, y, recipe, work, index * recipe.scales, subgraphs)


@step
def _describe_directions(graph: Adjacency, x: Profile, y: Profile, linked: int, budget: int, out: np.ndarray) -> None:
    """Walks ignore any link between the ends; the reverse edge, which is not the pair's own, is told apart."""
    own, source, target = linked & OUT != 0, x.nodes[ROOT], y.nodes[ROOT]
    out[walks.OUT_DEGREE] = links(graph, source, OUT) - own
    out[walks.IN_DEGREE] = links(graph, source, IN)
    out[END_FEATURES + walks.OUT_DEGREE] = links(graph, target, OUT)
    out[END_FEATURES + walks.IN_DEGREE] = links(graph, target, IN) - own
    directed = out[2 * END_FEATURES + PAIR_FEATURES :]
    directed[REVERSE] = linked & IN != 0
    meet_directed(graph, x, y, budget, directed)


@step
def _enclose(
    graph: Adjacency, x: Profile, y: Profile, recipe: Recipe, work: Workspace, at: int, out: Subgraphs
) -> None:
    start = np.int64(out.starts[at])
    chosen = out.origins[start:]
    size = choose_nodes(graph, x, y, recipe.hops, recipe.nodes_per_hop, recipe.by_mass, work, chosen)
    link_nodes(graph, chosen, size, work)
    write_rows(work, size, start, out)
    write_inputs(x, y, start, size, out)
    for scale in range(recipe.scales):
        if scale:
            start, size = start + size, merge_nodes(start, size, recipe.whole_groups, work, out)
        label_nodes(start, size, recipe.seal_labels, work, out)
        out.starts[at + scale + 1] = start + size
