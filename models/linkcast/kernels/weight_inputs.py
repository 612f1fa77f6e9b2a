"""What the weights around a pair say of its own, which is read as absent.

Each end is described once a way. The first way runs with the pair: the edges that leave its source and those that
enter its target. A directed graph has a second way, against it. Only the newest SAMPLE neighbors of a node are read.
"""

import numpy as np

from linkcast.kernels.adjacency import (
    ECHO,
    IN,
    OUT,
    TARGET_SIDE,
    Adjacency,
    degree,
    find_pair,
    flags,
    key,
    links,
    opposite,
    row,
    weight_at,
)
from linkcast.kernels.factors import BLOCK, block
from linkcast.kernels.jit import inline, kernel, step
from linkcast.kernels.vectors import Lookup, table_row
from linkcast.kernels.weight_scale import entry_weight, scaled

SAMPLE, RANKED = 64, 31

# The columns of one end, one way. Weights are scaled, and counts are logarithms.
DEGREE, COUNT, MEAN, SPREAD, LEAST, MOST, MEDIAN, RAW_MEAN, SHARE_LEAST = range(9)  # the end's own edges
BIAS, FIT, NORM, OFFSET, RESIDUAL, LIKE_FACTORS, LIKE_FACTORS_MASS, LIKE_BIAS, LIKE_DEGREE = range(9, 18)
SHARED, OVERLAP, ALLOCATION, SHARED_MEAN, SHARED_LEAST, SHARED_MOST, SHARED_RAW_MEAN, RARE_MEAN = range(18, 26)
CLOSE_MEAN, CLOSE_OFFSET, COVARIANCE, EQUAL, WEAKER_MEAN, WEAKER_MOST, REVERSE, HAS_REVERSE = range(26, 34)
COLUMNS = 34


@inline
def _bias(table: Lookup, first: int, at: int, direction: int) -> float:
    return 0.0 if at < 0 else table.vectors[at, first + block(direction)]


@step
def _median(values: np.ndarray, count: int) -> float:
    """By counting ranks, which has no branches to mispredict."""
    total = 0.0
    for index in range(count):
        below = 0
        for other in range(count):
            below += (values[other] < values[index]) | ((values[other] == values[index]) & (other < index))
        total += values[index] * ((below == (count - 1) // 2) + (below == count // 2))
    return total / 2


@inline
def _describe_own(
    graph: Adjacency,
    table: Lookup,
    first: int,
    scale: np.ndarray,
    node: int,
    partner: int,
    partner_degree: int,
    direction: int,
    own: np.ndarray,
    far: np.ndarray,
    values: np.ndarray,
    out: np.ndarray,
) -> None:
    """The node's weights, and what is left of them after the low-rank fit, most where the neighbor is like the partner.

    `own` is the node's block for this direction, and `far` is the partner's for the opposite one.
    """
    product = own_norm = far_norm = np.float32(0)
    for column in range(1, BLOCK):
        product += own[column] * far[column]
        own_norm += own[column] ** 2
        far_norm += far[column] ** 2
    out[BIAS], out[FIT], out[NORM] = own[0], own[0] + far[0] + product, np.sqrt(own_norm)

    start, stop = row(graph, node)
    base = first + block(opposite(direction))
    seen = count = 0
    total = squares = raw = offset = residuals = 0.0
    like_factors = factors_mass = like_bias = bias_mass = like_degree = degree_mass = 0.0
    least, most = np.inf, -np.inf
    for entry in range(stop - 1, start - 1, -1):
        other = graph.neighbors[entry]
        if other == partner:
            continue
        if seen == SAMPLE:
            break
        seen += graph.marks[entry] & ECHO == 0
        weight = entry_weight(graph, entry, direction)
        if np.isnan(weight):
            continue
        value = values[count] = scaled(scale, weight)
        count += 1
        total, squares, raw = total + value, squares + value * value, raw + weight / SAMPLE
        least, most = min(least, value), max(most, value)
        at = table_row(table, key(graph, other))
        bias = fitted = shared = norm = np.float32(0)
        if at >= 0:
            bias = table.vectors[at, base]
            for column in range(1, BLOCK):
                factor = table.vectors[np.uint32(at), np.uint32(base + column)]
                fitted, shared, norm = fitted + factor * own[column], shared + factor * far[column], norm + factor**2
        offset += value - bias
        residuals += (value - bias - own[0] - fitted) ** 2
        likeness = ((shared * (shared > 0)) ** 2 / (norm * far_norm + 1e-6)) ** 2
        like_factors, factors_mass = like_factors + likeness * (value - bias - own[0]), factors_mass + likeness
        likeness = 1 / (1 + 16 * (bias - far[0]) ** 2) ** 2
        like_bias, bias_mass = like_bias + likeness * value, bias_mass + likeness
        likeness = (min(degree(graph, other), partner_degree + 1) / max(degree(graph, other), partner_degree + 1)) ** 4
        like_degree, degree_mass = like_degree + likeness * value, degree_mass + likeness
    if count == 0:
        return
    mean = total / count
    out[COUNT], out[MEAN], out[SPREAD] = np.log1p(count), mean, np.sqrt(max(squares / count - mean**2, 0))
    out[LEAST], out[MOST], out[MEDIAN] = least, most, _median(values, min(count, RANKED))
    out[RAW_MEAN] = scaled(scale, raw / count * SAMPLE)
    for index in range(count):
        out[SHARE_LEAST] += (values[index] == least) / count
    out[OFFSET], out[RESIDUAL] = offset / count, np.sqrt(residuals / count)
    out[LIKE_FACTORS], out[LIKE_FACTORS_MASS] = like_factors / (factors_mass + 0.1), np.log1p(factors_mass)
    out[LIKE_BIAS] = (like_bias + 0.1 * mean) / (bias_mass + 0.1)
    out[LIKE_DEGREE] = (like_degree + 0.1 * mean) / (degree_mass + 0.1)


@inline
def _find_shared(graph: Adjacency, pair: np.ndarray, linked: bool, entries: np.ndarray) -> tuple[int, float]:
    """List the shared neighbors in the smaller row's sample, each with the edges that leave and enter each end.

    Returns their number, and how many neighbors each one stands for.
    """
    difference = degree(graph, pair[0]) - degree(graph, pair[1])
    small = 1 if difference > 0 or (difference == 0 and key(graph, pair[0]) > key(graph, pair[1])) else 0
    node, large = np.int64(pair[small]), np.int64(pair[1 - small])
    start, entry = row(graph, node)
    seen = count = 0
    same_side = (flags(graph, node) ^ flags(graph, large)) & TARGET_SIDE == 0
    while same_side and seen < SAMPLE and entry > start:
        entry -= 1
        other = np.int64(graph.neighbors[entry])
        if other == large or graph.marks[entry] & ECHO:
            continue
        seen += 1
        leaving, entering = find_pair(graph, large, other)
        if max(leaving, entering) >= 0:
            found = entries[count]
            found[1 - small, 0], found[1 - small, OUT], found[1 - small, IN] = other, leaving, entering
            leaving, entering = find_pair(graph, node, other) if graph.directed else (entry, entry)
            found[small, 0], found[small, OUT], found[small, IN] = other, leaving, entering
            count += 1
    return count, max(1.0, (degree(graph, node) - linked) / SAMPLE)


@inline
def _list_shared(
    graph: Adjacency,
    table: Lookup,
    first: int,
    scale: np.ndarray,
    entries: np.ndarray,
    count: int,
    directions: tuple[int, int],
    listed: np.ndarray,
) -> int:
    """For each shared neighbor with two weights, and each end: the weight scaled and raw, its bias, its 1 / degree.

    An edge that runs the wrong way stands in for one that is missing.
    """
    kept = 0
    for index in range(count):
        other = entries[index, 0, 0]
        at, complete = table_row(table, key(graph, other)), True
        for end in range(2):
            way = directions[end]
            weight = weight_at(graph, entries[index, end, way])
            if np.isnan(weight):
                weight = weight_at(graph, entries[index, end, opposite(way)])
            complete &= not np.isnan(weight)
            listed[end, kept, 0], listed[end, kept, 1] = scaled(scale, weight), weight
            listed[end, kept, 2], listed[end, kept, 3] = (
                _bias(table, first, at, opposite(way)),
                1 / degree(graph, other),
            )
        kept += complete
    return kept


@step
def _describe_shared(scale: np.ndarray, own: np.ndarray, far: np.ndarray, count: int, out: np.ndarray) -> None:
    """One end's weights to the shared neighbors, also leaning to the rare ones and to those close to the far end."""
    least, most, weaker_most, far_most = np.inf, -np.inf, -np.inf, -np.inf
    for index in range(count):
        far_most = max(far_most, far[index, 0])
    total = far_total = products = raw = equal = weaker = allocation = 0.0
    rare = rare_mass = close = close_offset = close_mass = 0.0
    for index in range(count):
        value, other, rarity = own[index, 0], far[index, 0], own[index, 3]
        total, far_total, products = total + value, far_total + other, products + value * other
        least, most, weaker_most = min(least, value), max(most, value), max(weaker_most, min(value, other))
        raw, equal, weaker = raw + own[index, 1] / count, equal + (value == other), weaker + min(value, other)
        allocation, rare, rare_mass = allocation + rarity, rare + rarity**2 * value, rare_mass + rarity**2
        closeness = rarity / (1 + (far_most - other) / 2) ** 6
        close, close_mass = close + closeness * value, close_mass + closeness
        close_offset += closeness * (value - own[index, 2])
    out[ALLOCATION], out[SHARED_MEAN], out[SHARED_LEAST], out[SHARED_MOST] = (
        np.log1p(allocation),
        total / count,
        least,
        most,
    )
    out[SHARED_RAW_MEAN], out[RARE_MEAN] = scaled(scale, raw), rare / rare_mass
    out[CLOSE_MEAN], out[CLOSE_OFFSET] = close / close_mass, close_offset / close_mass
    out[COVARIANCE], out[EQUAL] = products / count - total * far_total / count**2, equal / count
    out[WEAKER_MEAN], out[WEAKER_MOST] = weaker / count, weaker_most


@kernel
def describe_pairs(
    graph: Adjacency,
    undirected: bool,
    table: Lookup,
    first: int,
    scale: np.ndarray,
    pairs: np.ndarray,
    vectors: np.ndarray,
    entries: np.ndarray,
    values: np.ndarray,
    listed: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill zeroed float32[pairs, 2, ways, COLUMNS]. The factors start at column `first` of `table` and of `vectors`.

    The scratch arrays are int64[SAMPLE, 2, 3], float64[SAMPLE] and float64[2, SAMPLE, 4].
    """
    ways = out.shape[2]
    for index in range(len(pairs)):
        pair = pairs[index]
        own_edge, reverse_edge = find_pair(graph, pair[0], pair[1])
        linked, adjacent = own_edge >= 0, max(own_edge, reverse_edge) >= 0
        reverse = weight_at(graph, reverse_edge) if ways == 2 else np.nan
        shared, stands_for = _find_shared(graph, pair, adjacent, entries)
        for way in range(ways):
            # An undirected pair has no source, so both of its ends are read as one would be.
            directions = (OUT, OUT) if undirected else (IN, OUT) if way else (OUT, IN)
            count = _list_shared(graph, table, first, scale, entries, shared, directions, listed)
            for end in range(2):
                node, partner, described = pair[end], pair[1 - end], out[index, end, way]
                direction = directions[end]
                own = vectors[index, end, first + block(direction) :]
                far = vectors[index, 1 - end, first + block(opposite(direction)) :]
                apart = degree(graph, partner) - adjacent
                _describe_own(graph, table, first, scale, node, partner, apart, direction, own, far, values, described)
                edges = links(graph, node, direction)
                described[DEGREE] = np.log1p(edges - (linked and way == 0))
                described[SHARED] = np.log1p(shared * stands_for)
                described[OVERLAP] = shared * stands_for / max(degree(graph, node) - adjacent, 1)
                if count:
                    _describe_shared(scale, listed[end], listed[1 - end], count, described)
                if not np.isnan(reverse):
                    described[REVERSE], described[HAS_REVERSE] = scaled(scale, reverse), 1
