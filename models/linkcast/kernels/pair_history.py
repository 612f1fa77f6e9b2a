"""What the times and the weights of the links around a pair say of it. No link between its ends is walked.

An end's trail is its newest links, the seeds, and the newest entries of their rows, the peers. The other end's newest
links are then read against that trail: which are seeds, which are peers, and which were made just before or after a
link with a seed. Recency is given as 1 / age and a liking as RAISED + liking, so that 0 means none.
"""

from typing import NamedTuple

import numpy as np

from linkcast.kernels.adjacency import BOTH, IN, NO_ORDER, OUT, Adjacency, bisect, find_pair, row
from linkcast.kernels.clock import PRESENT_OCTAVE, Clock, Taste, age, freshness, liking, seconds
from linkcast.kernels.fetching import fetch
from linkcast.kernels.jit import inline, kernel, step
from linkcast.kernels.moments import as_of
from linkcast.kernels.subgraphs import Subgraphs, first_scale

READ, PEER_ENTRIES, WINDOW = 64, 512, 8  # entries of an end's row; of its seeds' rows in all; either side of a link
RECENT_DECAY, LONG_DECAY = 0.7, 0.95
QUICK_OCTAVE, SLOW_OCTAVE = 7, 12
SESSION = 1800e6  # microseconds between two links, at which they count half as one visit
RAISED = 2
SECOND = 1e6  # in moments
SHARING_SEEDS = 12  # with times, a seed gets at least one part in so many of the budget that is left
MOST_GAINED = 4000  # under the size of a row's sample
GAIN_OCTAVES, AGED = (4, 7, 10, 13, 16), (0, 1, 4, 16)

# A trail's sums: for a seed, and then for a peer.
LAST, RECENT, LONG, LIKED, DISLIKED, PEER, PEER_RECENT, PEER_FRESH, AGREED, DISAGREED = range(10)
SUMS = 10
# A trail's counts: one past the last place, the same for seeds, and the reverse edge's rank from the newest, or 0.
PLACES_END, SEEDS_END, REVERSE_RANK = range(3)

# Time, for one end: links gained in the last 2 ** n edges, the ages of some, and their freshness by direction.
GAINED, AGES, SECONDS, FIRST_AGE, FIRST_SECONDS, QUICK, SLOW, LAST_INBOUND, GAP = 0, 5, 9, 13, 14, 15, 17, 19, 20
END_TIMES = 21
# Time, for one end's links against the other's trail. SHARED_BY_DIRECTION has four columns.
SHARED_RECENT, SHARED_QUICK, SHARED_SLOW, SHARED_TOGETHER, SHARED_BY_DIRECTION = range(5)
MET, MET_BEST, MET_RECENT, MET_FRESH, MET_QUICK, MET_SLOW = range(8, 14)
NEAR_LAST, NEAR_RECENT, NEAR_LONG, AFTER_LAST, AFTER_RECENT = range(14, 19)
NEAR_SESSION, NEAR_FRESH, NEAR_END, NEAR_ANY = range(19, 23)
VIEW_TIMES = 23
# Time, for a directed pair's reverse edge. Its two places are among the links of each end.
REVERSE_AGE, REVERSE_SECONDS, REVERSE_PLACES = range(3)
REVERSE_TIMES = 4

# Weights, in the same three parts. An end has each share for the links that leave it and for those that enter.
LIKED_SHARE, DISLIKED_SHARE, LAST_LIKING = 0, 2, 4
END_WEIGHTS = 5
SHARED_LIKINGS, PEERS_LIKE, PEERS_DISLIKE, ALIKE_LIKE, ALIKE_DISLIKE, NEAR_LIKED, NEAR_DISLIKED = 0, *range(4, 10)
VIEW_WEIGHTS = 10
REVERSE_WEIGHTS = 1

NODE_TIMES, NODE_WEIGHTS = 4, 2  # a subgraph's node: for each end, its link's age and its walks; its link's liking


class Recipe(NamedTuple):
    undirected: bool
    timed: bool
    taste: Taste


class Trail(NamedTuple):
    """Nodes get places from 1, the seeds first. The sums of place 0 stay zero."""

    places: np.ndarray  # uint16[graph size]
    nodes: np.ndarray  # int32[places]
    sums: np.ndarray  # float32[places, SUMS]
    entries: np.ndarray  # int64[READ + 1]: of each seed, its newest in the end's row
    counts: np.ndarray  # int64[3]
    times: np.ndarray  # float32[END_TIMES]
    weights: np.ndarray  # float32[END_WEIGHTS]


class Block(NamedTuple):
    """The inputs of the time or of the weights, zero at first."""

    ends: np.ndarray  # float32[pairs, 2, columns]
    views: np.ndarray  # float32[pairs, 1 or if undirected 2, columns]
    reverse: np.ndarray  # float32[pairs, columns]
    nodes: np.ndarray  # float32[subgraphs' nodes, columns]


def new_trails(size: int) -> tuple[Trail, Trail]:
    places = 1 + READ + PEER_ENTRIES
    first, second = (
        Trail(
            np.zeros(size, np.uint16),
            np.zeros(places, np.int32),
            np.zeros((places, SUMS), np.float32),
            np.zeros(READ + 1, np.int64),
            np.ones(3, np.int64),
            np.zeros(END_TIMES, np.float32),
            np.zeros(END_WEIGHTS, np.float32),
        )
        for _ in range(2)
    )
    return first, second


@inline
def _clock(cutoffs: np.ndarray) -> Clock:
    now = np.float64(cutoffs[PRESENT_OCTAVE])
    return Clock(cutoffs, now, now - cutoffs[QUICK_OCTAVE] + 1, now - cutoffs[SLOW_OCTAVE] + 1)


@inline
def _reach(trail: Trail, node: int) -> int:
    place = np.uint32(trail.places[np.uint32(node)])
    if not place:
        place = np.uint32(trail.counts[PLACES_END])
        trail.places[np.uint32(node)], trail.nodes[place] = place, node
        trail.counts[PLACES_END] += 1
    return place


@inline
def _is_seed(trail: Trail, place: int) -> bool:
    return 0 < place < trail.counts[SEEDS_END]


@inline
def _pull(liked: float) -> float:
    """What is disliked attracts less, or not at all."""
    return min(np.float32(1) + liked, np.float32(1))


@inline
def _fetch_row(graph: Adjacency, node: int) -> None:
    newest = row(graph, node)[1] - 1
    fetch(graph.neighbors, newest)
    fetch(graph.moments, newest)
    fetch(graph.marks, newest)
    fetch(graph.weights, newest)


@step
def _clear(trail: Trail) -> None:
    for place in range(np.uint64(1), np.uint64(trail.counts[PLACES_END])):
        trail.places[np.uint32(trail.nodes[place])] = 0
        for column in range(SUMS):
            trail.sums[place, column] = 0
    for column in range(END_TIMES):
        trail.times[column] = 0
    for column in range(END_WEIGHTS):
        trail.weights[column] = 0
    trail.counts[PLACES_END], trail.counts[REVERSE_RANK] = 1, 0


@step
def _read_seeds(
    graph: Adjacency, trail: Trail, recipe: Recipe, clock: Clock, node: int, partner: int, way: int
) -> None:
    """The end's newest links. The pair's reverse edge would point `way` in its row."""
    _clear(trail)
    start, entry = row(graph, node)
    read, aged, newest = 0, 0, 0.0
    recent, long = np.float32(recipe.timed), np.float32(1)
    while entry > start and read < READ:
        entry -= 1
        other, direction, moment = graph.neighbors[entry], graph.marks[entry] & BOTH, graph.moments[entry]
        if other == partner:
            if direction == way:
                trail.counts[REVERSE_RANK] = read + 1
            continue
        liked, inward = liking(graph, recipe.taste, entry), int(direction == IN)
        trail.weights[(LIKED_SHARE if liked > 0 else DISLIKED_SHARE) + inward] += abs(liked)
        trail.times[QUICK + inward] += freshness(clock, moment, clock.quick) ** 2
        trail.times[SLOW + inward] += freshness(clock, moment, clock.slow) ** 2
        if read == 0:
            newest = np.float64(moment)
            trail.weights[LAST_LIKING], trail.times[LAST_INBOUND] = RAISED + liked, inward
        if read == 1:
            trail.times[GAP] = 1 / (1 + (newest - moment) / SECOND)
        if aged < len(AGED) and read == AGED[aged]:
            trail.times[AGES + aged] = 1 / age(clock, moment)
            trail.times[SECONDS + aged] = 1 / (1 + seconds(clock, moment))
            aged += 1
        if not trail.places[np.uint32(other)]:
            _fetch_row(graph, other)
            place, pull = _reach(trail, other), _pull(liked)
            sums, trail.entries[place] = trail.sums[place], entry
            sums[LAST], sums[RECENT], sums[LONG] = pull * recent * (read == 0), pull * recent, pull * long
            sums[LIKED if liked > 0 else DISLIKED] = long * abs(liked)
            if recipe.timed:
                recent, long = recent * np.float32(RECENT_DECAY), long * np.float32(LONG_DECAY)
        read += 1
    trail.counts[SEEDS_END] = trail.counts[PLACES_END]
    for column in range(LAST_LIKING):
        trail.weights[column] /= max(read, 1)


@step
def _count_gains(graph: Adjacency, clock: Clock, node: int, partner: int, out: np.ndarray) -> None:
    start, stop = row(graph, node)
    leaving, entering = find_pair(graph, node, partner)
    entering = -1 if entering == leaving else entering  # an undirected edge is both
    for at in range(len(GAIN_OCTAVES)):
        cutoff = clock.cutoffs[GAIN_OCTAVES[at]]
        count = stop - bisect(graph.moments, start, stop, cutoff)
        for entry in (max(leaving, entering), min(leaving, entering)):
            count -= entry >= 0 and graph.moments[entry] >= cutoff
        out[GAINED + at] = min(count, MOST_GAINED)
    while start < stop and graph.neighbors[start] == partner:
        start += 1
    if start < stop and stop - start < MOST_GAINED:
        oldest = graph.moments[start]
        out[FIRST_AGE], out[FIRST_SECONDS] = 1 / age(clock, oldest), 1 / (1 + seconds(clock, oldest))


@step
def _read_peers(graph: Adjacency, trail: Trail, recipe: Recipe, clock: Clock, node: int) -> None:
    """The newest seeds get most of the budget, and pass on what they cannot use."""
    budget, seeds = PEER_ENTRIES, trail.counts[SEEDS_END]
    for seed in range(1, seeds):
        seed_sums, liked = trail.sums[seed], liking(graph, recipe.taste, trail.entries[seed])
        start, stop = row(graph, trail.nodes[seed])
        share = budget // (min(seeds - seed, SHARING_SEEDS) if recipe.timed else seeds - seed)
        read = min(stop - start, share)
        budget -= read
        each = np.float32((read / max(stop - start, 1)) ** 0.25 / np.sqrt(max(read, 1)))  # a hub says less
        long, recent = seed_sums[LONG] * each, seed_sums[RECENT] * each
        for entry in range(np.uint32(stop - read), np.uint32(stop)):
            other = graph.neighbors[entry]
            if other != node:
                sums = trail.sums[_reach(trail, other)]
                sums[PEER] += long
                sums[PEER_RECENT] += recent
                sums[PEER_FRESH] += long * freshness(clock, graph.moments[entry], clock.slow)
                agreement = liked * liking(graph, recipe.taste, entry) * each
                sums[AGREED] += max(agreement, np.float32(0))
                sums[DISAGREED] += max(-agreement, np.float32(0))


@inline
def _add_shared(
    graph: Adjacency,
    trail: Trail,
    recipe: Recipe,
    clock: Clock,
    place: int,
    entry: int,
    times: np.ndarray,
    weights: np.ndarray,
) -> None:
    sums, moment, own = trail.sums[place], graph.moments[entry], trail.entries[place]
    slow = sums[LONG] * freshness(clock, moment, clock.slow)
    times[SHARED_RECENT] += sums[RECENT]
    times[SHARED_QUICK] += sums[LONG] * freshness(clock, moment, clock.quick)
    times[SHARED_SLOW] += slow
    times[SHARED_TOGETHER] += sums[LONG] * clock.quick / (clock.quick + abs(np.float64(moment) - graph.moments[own]))
    times[SHARED_BY_DIRECTION + 2 * (graph.marks[own] & BOTH == IN) + (graph.marks[entry] & BOTH == IN)] += slow
    first, second = liking(graph, recipe.taste, own), liking(graph, recipe.taste, entry)
    weights[SHARED_LIKINGS + 2 * (first < 0) + (second < 0)] += abs(first * second)


@inline
def _add_near(
    graph: Adjacency, trail: Trail, end: int, entry: int, fresh: float, times: np.ndarray, weights: np.ndarray
) -> None:
    """The links that this entry's neighbor made just before and just after it."""
    moment = graph.moments[entry]
    first, last = row(graph, graph.neighbors[entry])
    center = bisect(graph.moments, first, last, moment)
    if center == last or graph.moments[center] != moment:
        return
    for beside in range(max(first, center - WINDOW), min(last, center + WINDOW + 1)):
        found = graph.neighbors[np.uint32(beside)]
        place = np.uint32(trail.places[np.uint32(found)])
        if found == end:
            times[NEAR_END] += fresh / max(abs(beside - center), 1)
        elif _is_seed(trail, place):
            sums, amount = trail.sums[place], np.float32(1) / np.float32(max(abs(beside - center), 1))
            apart = abs(np.float64(graph.moments[np.uint32(beside)]) - moment)
            times[NEAR_LAST] += amount * sums[LAST]
            times[NEAR_RECENT] += amount * sums[RECENT]
            times[NEAR_LONG] += amount * sums[LONG]
            times[AFTER_LAST] += amount * sums[LAST] * (beside < center)
            times[AFTER_RECENT] += amount * sums[RECENT] * (beside < center)
            times[NEAR_SESSION] += amount * sums[RECENT] * np.float32(SESSION / (SESSION + apart))
            times[NEAR_FRESH] += amount * sums[LONG] * fresh
            times[NEAR_ANY] += sums[LONG]
            weights[NEAR_LIKED] += amount * sums[LIKED]
            weights[NEAR_DISLIKED] += amount * sums[DISLIKED]


@step
def _view(
    graph: Adjacency,
    trail: Trail,
    recipe: Recipe,
    clock: Clock,
    end: int,
    other: int,
    times: np.ndarray,
    weights: np.ndarray,
) -> None:
    """The newest links of `other`, against the trail of `end`."""
    start, entry = row(graph, other)
    for ahead in range(max(start, entry - READ), entry):
        _fetch_row(graph, graph.neighbors[ahead])
    read = 0
    while entry > start and read < READ:
        entry -= 1
        node, moment = graph.neighbors[entry], graph.moments[entry]
        if node == end:
            continue
        read += 1
        place, slow = np.uint32(trail.places[np.uint32(node)]), freshness(clock, moment, clock.slow)
        if _is_seed(trail, place):
            _add_shared(graph, trail, recipe, clock, place, entry, times, weights)
        if place:
            first, last = row(graph, node)
            sums, share = trail.sums[place], np.float32(1) / np.sqrt(np.float32(last - first))
            close, liked = sums[PEER] * share, liking(graph, recipe.taste, entry)
            times[MET] += close
            times[MET_BEST] = max(times[MET_BEST], close)
            times[MET_RECENT] += sums[PEER_RECENT] * share
            times[MET_FRESH] += sums[PEER_FRESH] * share
            times[MET_QUICK] += close * freshness(clock, moment, clock.quick)
            times[MET_SLOW] += close * slow
            weights[PEERS_LIKE if liked > 0 else PEERS_DISLIKE] += close * abs(liked)
            verdict = (sums[AGREED] - sums[DISAGREED]) * share * liked
            weights[ALIKE_LIKE if verdict > 0 else ALIKE_DISLIKE] += abs(verdict)
        if recipe.timed and moment != NO_ORDER:
            _add_near(graph, trail, end, entry, slow, times, weights)


@step
def _describe_nodes(
    graph: Adjacency,
    trail: Trail,
    recipe: Recipe,
    clock: Clock,
    nodes: np.ndarray,
    times: np.ndarray,
    weights: np.ndarray,
    end: int,
) -> None:
    for at in range(len(nodes)):
        place = trail.places[nodes[at]]
        times[at, 2 + end] = trail.sums[place, PEER_FRESH]
        if _is_seed(trail, place):
            entry = trail.entries[place]
            times[at, end] = 1 / age(clock, graph.moments[entry])
            weights[at, end] = RAISED + liking(graph, recipe.taste, entry)


@kernel
def describe_history(
    whole: Adjacency,
    pairs: np.ndarray,
    moments: np.ndarray,
    swapped: np.ndarray,
    cutoffs: np.ndarray,
    subgraphs: Subgraphs,
    recipe: Recipe,
    first: Trail,
    second: Trail,
    times: Block,
    weights: Block,
) -> None:
    """Fill the two blocks. Each pair has its moment, whether its ends change places, and its clock's cutoffs."""
    was_linked = True
    for index in range(len(pairs)):
        graph, clock, swap = as_of(whole, moments[index]), _clock(cutoffs[index]), int(swapped[index])
        own, reverse = find_pair(graph, pairs[index, 0], pairs[index, 1])
        linked = max(own, reverse) >= 0
        start, stop = first_scale(subgraphs, len(pairs), index)
        for end in range(2):
            trail, side = second if end else first, end ^ swap
            node, partner = np.int64(pairs[index, end]), np.int64(pairs[index, 1 - end])
            walks = end == 0 or recipe.undirected
            # One trail serves all the pairs in a row that skip none of its links.
            if linked or was_linked or node != pairs[index - 1, end] or moments[index] != moments[index - 1]:
                _read_seeds(graph, trail, recipe, clock, node, partner, np.int64(OUT if end else IN))
                if recipe.timed:
                    _count_gains(graph, clock, node, partner, trail.times)
                if walks:
                    _read_peers(graph, trail, recipe, clock, node)
            for column in range(END_TIMES):
                times.ends[index, side, column] = trail.times[column]
            for column in range(END_WEIGHTS):
                weights.ends[index, side, column] = trail.weights[column]
            if walks:
                _view(graph, trail, recipe, clock, node, partner, times.views[index, side], weights.views[index, side])
            chosen = subgraphs.origins[start:stop]
            _describe_nodes(graph, trail, recipe, clock, chosen, times.nodes[start:], weights.nodes[start:], side)
            if graph.directed and trail.counts[REVERSE_RANK]:
                times.reverse[index, REVERSE_PLACES + end] = 1 / trail.counts[REVERSE_RANK]
        if graph.directed and reverse >= 0:
            times.reverse[index, REVERSE_AGE] = 1 / age(clock, graph.moments[reverse])
            times.reverse[index, REVERSE_SECONDS] = 1 / (1 + seconds(clock, graph.moments[reverse]))
            weights.reverse[index, 0] = RAISED + liking(graph, recipe.taste, reverse)
        was_linked = linked
