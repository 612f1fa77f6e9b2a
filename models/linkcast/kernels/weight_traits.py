"""What the features of a pair's ends, and of their neighbors, say of its weight. Its own edge is read as absent."""

import numpy as np

from linkcast.kernels.adjacency import ECHO, Adjacency, between, degree, key, row, weight_at
from linkcast.kernels.cosines import COSINES, cosines
from linkcast.kernels.factors import BIAS_RIDGE, BLOCK
from linkcast.kernels.features import FeatureArrays
from linkcast.kernels.jit import inline, kernel
from linkcast.kernels.projection import Map, project
from linkcast.kernels.vectors import Lookup, table_row
from linkcast.kernels.weight_scale import scaled

COMPARED = 32  # of an end's newest neighbors, with the other end
PRIOR_MASS = 0.5

# The columns of one end. Its two effects come twice: whole, and as far as its own links are too few to settle its bias.
EFFECTS, UNSETTLED, ALIKE = 0, 2, 4
LEANINGS = ALIKE + COSINES  # for each cosine: a leaning, and the mass that it rests on
COLUMNS = LEANINGS + 2 * COSINES


@inline
def _leanings(
    graph: Adjacency,
    features: FeatureArrays,
    table: Lookup,
    first: int,
    bias_share: float,
    scale: np.ndarray,
    node: int,
    partner: int,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    """How much more than usual the node gives to neighbors like its partner, and how many such it has."""
    start, stop = row(graph, node)
    seen = count = 0
    total, sums[:] = 0.0, 0
    for entry in range(stop - 1, start - 1, -1):
        other = graph.neighbors[entry]
        if other == partner or graph.marks[entry] & ECHO:
            continue
        if seen == COMPARED:
            break
        seen += 1
        weight = weight_at(graph, entry)
        if np.isnan(weight):
            continue
        residual, at = scaled(scale, weight), table_row(table, key(graph, other))
        if at >= 0:
            residual -= bias_share * (table.vectors[at, first] + table.vectors[at, first + BLOCK])
        count, total = count + 1, total + residual
        for kind, cosine in enumerate(cosines(features, other, partner)):
            likeness = cosine * max(cosine, 0)
            sums[kind, 0] += likeness
            sums[kind, 1] += likeness * residual
    for kind in range(COSINES):
        mass, given = sums[kind, 0], sums[kind, 1]
        out[2 * kind] = (given - mass * total / max(count, 1)) / (mass + PRIOR_MASS)
        out[2 * kind + 1] = np.log1p(mass)


@kernel
def describe_traits(
    graph: Adjacency,
    features: FeatureArrays,
    effects: Map,
    table: Lookup,
    first: int,
    bias_share: float,
    scale: np.ndarray,
    pairs: np.ndarray,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill zeroed float32[pairs, 2, COLUMNS]. The factors start at column `first` of `table`.

    `bias_share` of a neighbor's two biases is its usual weight. The scratch is float64[COSINES, 2].
    """
    for index in range(len(pairs)):
        pair = pairs[index]
        adjacent, alike = between(graph, pair[0], pair[1]) != 0, cosines(features, pair[0], pair[1])
        for end in range(2):
            node, partner, traits = pair[end], pair[1 - end], out[index, end]
            project(features, effects, np.int64(node), traits[EFFECTS:UNSETTLED])
            unsettled = BIAS_RIDGE / (BIAS_RIDGE + degree(graph, node) - adjacent)
            for way in range(2):
                traits[UNSETTLED + way] = unsettled * traits[EFFECTS + way]
            traits[ALIKE], traits[ALIKE + 1], traits[ALIKE + 2] = alike
            if max(cosines(features, partner, partner)) > 0:  # a node with features is like itself
                _leanings(graph, features, table, first, bias_share, scale, node, partner, sums, traits[LEANINGS:])
