"""What a ranker reads of each candidate's own row, and of the context."""

import numpy as np

from linkcast.kernels.adjacency import (
    ECHO,
    IN,
    OUT,
    Adjacency,
    archive,
    bisect,
    degree,
    front,
    is_removed,
    links,
    row,
)
from linkcast.kernels.clock import Clock, age, freshness, liking, seconds
from linkcast.kernels.fetching import fetch, fetch_newest, fetch_run, fetch_span
from linkcast.kernels.jit import inline, kernel, step
from linkcast.kernels.list_walk import (
    ALIKE,
    IS_SEED,
    LONG,
    NEAR,
    PLACES,
    RECENT,
    SEEDS,
    SHARED_LONG,
    TYPE_GROUPS,
    TYPED,
    Recipe,
    Walk,
    first_since,
    place_of,
    pull_of,
    types_at,
)

SEEDS_COMPARED, GAINS_WINDOW = 6, 3
ROW_READ = 32  # of a candidate's newest entries
ROWS_AHEAD = 3  # being fetched while one is read

# The walk meets the candidate's own links: means over those read.
DEGREE, OUT_DEGREE, IN_DEGREE, MET_SEEDS, MET_PEERS, MET_CLOSENESS, MET_BEST, MET_ALIKE, MET_NEAR, MET_ANY = range(10)
# Its time.
GAINED, WINDOWS = 10, (4, 7, 10, 13, 16)  # links gained in the last 2 ** n edges
IDLE, IDLE_SECONDS, AGE, AGE_SECONDS, QUICK_IN, SLOW_IN, QUICK_OUT, SLOW_OUT, MET_QUICK, MET_SLOW = range(15, 25)
MET_AGE, MET_SECONDS = 25, 26  # of its newest link that the walk met
LINK_AGE, LINK_SECONDS, LINK_LIKING = range(27, 30)  # of its link with the context
LIKED_SHARE, DISLIKED_SHARE, PEERS_LIKE, PEERS_DISLIKE = range(30, 34)
MUTUAL = 34
LIKE_DEGREE, LIKE_GAINS, LIKE_AGE = range(35, 38)  # how near these are to those of the newest seeds
TYPE_SHARES = 38
ROW_INPUTS = TYPE_SHARES + TYPE_GROUPS

# The context.
OWN_DEGREE, OWN_OUT, OWN_IN, SEED_COUNT, SEED_DEGREE, LAST_DEGREE, REACHED = range(7)
SEED_AGES, SEED_SECONDS, SEED_GAP, AGED_SEEDS = 7, 11, 15, (0, 1, 4, 16)
LAST_INBOUND, MEAN_LIKING, LAST_LIKING = range(16, 19)
OWN_MUTUAL, SEED_GAINS, SEED_NOVELTY, SEED_TYPES = range(19, 23)  # one for each group of types
CONTEXT_INPUTS = SEED_TYPES + TYPE_GROUPS


@inline
def _gained(graph: Adjacency, node: int, moment: int) -> int:
    """The entries of a row from this moment on."""
    start, stop = front(graph, node)
    first = (
        start if start < stop and graph.moments[start] >= moment else first_since(graph.moments, start, stop, moment)
    )
    count, (older, end) = stop - first, archive(graph, node)
    if first == start and older < end:
        older, listed = bisect(graph.moments, older, end, moment), np.int64(len(graph.removed))
        gone = bisect(graph.removed, np.int64(0), listed, end) - bisect(graph.removed, np.int64(0), listed, older)
        count += end - older - gone
    return count


@inline
def _first_entry(graph: Adjacency, node: int) -> int:
    entry, end = archive(graph, node)
    while entry < end and is_removed(graph, entry):
        entry += 1
    return entry if entry < end else front(graph, node)[0]


@inline
def _standing(graph: Adjacency, clock: Clock, node: int) -> tuple[float, float, float]:
    """A node's degree, the links that it has gained lately, and its age, each at least 1."""
    size = degree(graph, node)
    gains = _gained(graph, node, clock.cutoffs[WINDOWS[GAINS_WINDOW]])
    return size + 1.0, gains + 1.0, age(clock, graph.moments[_first_entry(graph, node)]) if size else 1.0


@inline
def _ratio(first: float, second: float) -> float:
    return np.float32(min(first, second)) / np.float32(max(first, second))


@step
def _compare_standings(graph: Adjacency, walk: Walk, clock: Clock, out: np.ndarray) -> None:
    """Some take what is famous or new, and some what is rare or old."""
    for seed in range(min(walk.counts[SEEDS], SEEDS_COMPARED)):
        size, gains, oldest = _standing(graph, clock, walk.seeds[seed, 0])
        weight = walk.seed_weights[seed, RECENT]
        for inputs in out:
            if inputs[DEGREE]:
                inputs[LIKE_DEGREE] += weight * _ratio(inputs[DEGREE] + 1, size)
                inputs[LIKE_GAINS] += weight * _ratio(inputs[GAINED + GAINS_WINDOW] + 1, gains)
                inputs[LIKE_AGE] += weight * _ratio(1 / inputs[AGE], oldest)


@inline
def _meet_row(
    graph: Adjacency, walk: Walk, recipe: Recipe, clock: Clock, start: int, stop: int, inputs: np.ndarray
) -> None:
    """Where the walk meets these entries. The sums are locals, so that they stay in registers."""
    zero, one = np.float32(0), np.float32(1)
    quick_in = quick_out = slow_in = slow_out = met_quick = met_slow = zero
    likes = dislikes = peers_like = peers_dislike = zero
    seeds = peers = closeness = best = alike = near = reached = zero
    met = -1
    for entry in range(start, stop):
        marks, place = graph.marks[np.uint32(entry)], place_of(walk, graph.neighbors[np.uint32(entry)])
        sums, close, liked = walk.sums[place], walk.closeness[place], liking(graph, recipe.taste, entry)
        like, dislike = max(liked, zero), max(-liked, zero)
        likes, peers_like = likes + like, peers_like + like * close
        dislikes, peers_dislike = dislikes + dislike, peers_dislike + dislike * close
        if recipe.timed:
            moment, enters = graph.moments[np.uint32(entry)], one if marks & IN else zero
            quick, slow = freshness(clock, moment, clock.quick), freshness(clock, moment, clock.slow)
            quick_in, quick_out = quick_in + quick * quick * enters, quick_out + quick * quick * (one - enters)
            slow_in, slow_out = slow_in + slow * slow * enters, slow_out + slow * slow * (one - enters)
            met_quick, met_slow = met_quick + close * quick, met_slow + close * slow
            met = entry if (sums[IS_SEED] > 0) | ((close > 0) & (not graph.directed)) else met
        if not marks & ECHO:
            seeds += np.float32(sums[IS_SEED] > 0)
            peers += np.float32(sums[SHARED_LONG] > 0)
            reached += np.float32(sums[ALIKE] + sums[SHARED_LONG] > 0)
            closeness, best = closeness + close, max(best, close)
            alike, near = alike + sums[ALIKE], near + sums[NEAR + LONG]

    share = one / np.float32(stop - start)
    inputs[QUICK_IN], inputs[QUICK_OUT], inputs[SLOW_IN], inputs[SLOW_OUT] = quick_in, quick_out, slow_in, slow_out
    inputs[MET_QUICK], inputs[MET_SLOW], inputs[MET_BEST] = met_quick, met_slow, best
    inputs[LIKED_SHARE], inputs[DISLIKED_SHARE] = share * likes, share * dislikes
    inputs[PEERS_LIKE], inputs[PEERS_DISLIKE] = share * peers_like, share * peers_dislike
    inputs[MET_SEEDS], inputs[MET_PEERS], inputs[MET_ANY] = share * seeds, share * peers, share * reached
    inputs[MET_CLOSENESS], inputs[MET_ALIKE], inputs[MET_NEAR] = share * closeness, share * alike, share * near
    if met >= 0:
        inputs[MET_AGE] = 1 / age(clock, graph.moments[met])
        inputs[MET_SECONDS] = 1 / (1 + seconds(clock, graph.moments[met]))
    for group in range(TYPE_GROUPS if len(graph.types) else 0):
        for entry in range(start, stop):
            inputs[TYPE_SHARES + group] += share * (types_at(graph, entry) & recipe.type_groups[group] != 0)


@kernel
def row_inputs(graph: Adjacency, walk: Walk, recipe: Recipe, clock: Clock, nodes: np.ndarray, out: np.ndarray) -> None:
    """Fill zeroed float32[nodes, ROW_INPUTS]. Recency is given as 1 / age, so that 0 means never."""
    most = ROW_READ if recipe.timed else 2 * ROW_READ
    for node in nodes:
        fetch_span(graph, node)
    for index in range(len(nodes)):
        ahead = nodes[min(index + ROWS_AHEAD, len(nodes) - 1)]
        fetch_newest(graph, ahead, most)
        fetch(graph.moments, front(graph, ahead)[0])
        node, inputs = nodes[index], out[index]
        inputs[DEGREE] = degree(graph, node)
        if graph.directed:
            inputs[OUT_DEGREE], inputs[IN_DEGREE] = links(graph, node, OUT), links(graph, node, IN)
            inputs[MUTUAL] = inputs[OUT_DEGREE] + inputs[IN_DEGREE] - inputs[DEGREE]
        start, stop = row(graph, node)
        if start == stop:
            continue
        _meet_row(graph, walk, recipe, clock, max(start, stop - most), stop, inputs)
        seed = int(walk.sums[place_of(walk, node), IS_SEED]) - 1
        if seed >= 0:
            inputs[LINK_LIKING] = 2 + walk.seed_likings[seed]
        if recipe.timed:
            for window in range(len(WINDOWS)):
                inputs[GAINED + window] = _gained(graph, node, clock.cutoffs[WINDOWS[window]])
            newest, oldest = graph.moments[stop - 1], graph.moments[_first_entry(graph, node)]
            inputs[IDLE], inputs[IDLE_SECONDS] = 1 / age(clock, newest), 1 / (1 + seconds(clock, newest))
            inputs[AGE], inputs[AGE_SECONDS] = 1 / age(clock, oldest), 1 / (1 + seconds(clock, oldest))
            if seed >= 0:
                inputs[LINK_AGE] = 1 / age(clock, walk.seed_moments[seed])
                inputs[LINK_SECONDS] = 1 / (1 + seconds(clock, walk.seed_moments[seed]))
    if recipe.timed:
        _compare_standings(graph, walk, clock, out)


@kernel
def pick_inputs(
    walk: Walk, nodes: np.ndarray, sum_columns: np.ndarray, rows: np.ndarray, row_columns: np.ndarray, out: np.ndarray
) -> None:
    """Fill each node's row of `out` with some of its sums, and then some of its row inputs."""
    for index in range(len(nodes)):
        sums, own, picked = walk.sums[place_of(walk, nodes[index])], rows[index], out[index]
        for at in range(np.uint64(len(sum_columns))):
            picked[at] = sums[np.uint32(sum_columns[at])]
        picked = picked[len(sum_columns) :]
        for at in range(np.uint64(len(row_columns))):
            picked[at] = own[np.uint32(row_columns[at])]


@kernel
def context_inputs(graph: Adjacency, walk: Walk, recipe: Recipe, clock: Clock, node: int, out: np.ndarray) -> None:
    """Fill zeroed float32[CONTEXT_INPUTS]."""
    seeds = walk.counts[SEEDS]
    out[OWN_DEGREE] = max(degree(graph, node) if node >= 0 else 0, seeds)
    if graph.directed and node >= 0:
        out[OWN_OUT], out[OWN_IN] = links(graph, node, OUT), links(graph, node, IN)
        out[OWN_MUTUAL] = out[OWN_OUT] + out[OWN_IN] - degree(graph, node)
    out[SEED_COUNT], out[REACHED] = seeds, walk.counts[PLACES]
    if not seeds:
        return
    for seed in range(seeds):
        out[SEED_DEGREE] += np.sqrt(degree(graph, walk.seeds[seed, 0])) / seeds
        out[MEAN_LIKING] += (2 + walk.seed_likings[seed]) / seeds
        for group in range(TYPE_GROUPS):
            out[SEED_TYPES + group] += walk.seed_weights[seed, TYPED + group]
    out[LAST_DEGREE], out[LAST_LIKING] = degree(graph, walk.seeds[0, 0]), 2 + walk.seed_likings[0]
    out[LAST_INBOUND] = walk.seeds[0, 1] == IN
    if not recipe.timed:
        return
    for seed in range(min(seeds, 2 * SEEDS_COMPARED)):
        size, gains, oldest = _standing(graph, clock, walk.seeds[seed, 0])
        out[SEED_GAINS] += gains / size / min(seeds, 2 * SEEDS_COMPARED)
        out[SEED_NOVELTY] += 1 / np.sqrt(oldest) / min(seeds, 2 * SEEDS_COMPARED)
    for at in range(len(AGED_SEEDS)):
        if AGED_SEEDS[at] < seeds:
            moment = walk.seed_moments[AGED_SEEDS[at]]
            out[SEED_AGES + at], out[SEED_SECONDS + at] = 1 / age(clock, moment), 1 / (1 + seconds(clock, moment))
    if seeds > 1:
        out[SEED_GAP] = 1 / (1 + abs(np.float64(walk.seed_moments[0]) - walk.seed_moments[1]) / 1e6)


@kernel
def overlaps(graph: Adjacency, walk: Walk, recipe: Recipe, most: int, nodes: np.ndarray, out: np.ndarray) -> None:
    """For each node, the share of its `most` newest neighbors that are linked with a seed, and that like both."""
    for index in range(len(nodes)):
        start, stop = row(graph, nodes[min(index + ROWS_AHEAD, len(nodes) - 1)])
        fetch_run(graph.neighbors, max(start, stop - most), stop)
        start, stop = row(graph, nodes[index])
        read, total = min(stop - start, most), np.float32(0)
        for entry in range(stop - read, stop):
            if walk.sums[place_of(walk, graph.neighbors[np.uint32(entry)]), SHARED_LONG] > 0:
                total += pull_of(liking(graph, recipe.taste, entry))
        out[index] = total / max(read, 1)
