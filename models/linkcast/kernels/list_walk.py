"""The one walk behind a list: three bounded steps from the context's newest links, summed in several ways.

1. The seeds are the context's newest links.
2. The newest entries of each seed's row. In a bipartite graph these are peers; elsewhere, friends of friends.
3. From those rows again: the entries near the seed in time, and the newest entries of the nodes most like ours.
"""

from typing import NamedTuple

import numpy as np

from linkcast.kernels.adjacency import BOTH, ECHO, IN, NO_ORDER, OUT, Adjacency, bisect, degree, find_pair, row
from linkcast.kernels.clock import NEUTRAL, Clock, Taste, freshness, liking
from linkcast.kernels.fetching import CACHE_LINE, fetch_entries, fetch_newest, fetch_span
from linkcast.kernels.jit import inline, kernel, step
from linkcast.kernels.selection import keep_largest, select_largest

MOST_SEEDS, MOST_PEERS, MOST_PLACES, MOST_TRAIL = 256, 128, 1 << 15, 1 << 15
TYPE_GROUPS = 4
NOWHERE = 0  # the place of a node that was not reached; its sums stay zero
OWN_READ = 512  # entries of the context's own row
WINDOW = 6  # entries either side of the seed, in the row of a node that is linked with it
VISITS_FETCHED = 8  # of each seed's newest neighbors, whose rows the step near in time is likely to visit
PEERS_AHEAD = 2  # whose rows are being fetched while one is read
SESSION = 1800e6  # microseconds between two links, at which they count half as one visit
RECENT_DECAY, LONG_DECAY = 0.7, 0.95
NEAR_DECAY = 0.85  # of each seed's part in the step near in time

# How much each seed counts, in each of several ways. Columns of `seed_weights`:
LAST, RECENT, LONG, LIKED, DISLIKED, TYPED = range(6)
SEED_WEIGHTS = TYPED + TYPE_GROUPS

# Columns of `sums`. Those of one step lie in one cache line, which holds 16.
# From the context's own row: the candidate links to it, or it to the candidate.
INBOUND, OUTBOUND, IS_SEED = range(3)
# The second step.
SHARED, SHARED_LONG, SHARED_RARE, SHARED_RECENT, SHARED_LAST, SHARED_FRESH, AGREED, DISAGREED = range(3, 11)
PATTERNS = 11  # four, by the directions of the two links
# The third step, near in time. NEAR is followed by one column for each seed weight.
AFTER_LAST, AFTER_RECENT, NEAR_SESSION, NEAR_FRESH, NEAR_COUNT = range(16, 21)
NEAR = 21
# The third step, by likeness.
ALIKE, ALIKE_COUNT, ALIKE_CLOSE, ALIKE_RECENT, ALIKE_FRESH, ALIKE_QUICK = range(32, 38)
ALIKE_LIKED, ALIKE_DISLIKED, ALIKE_OUT = range(38, 41)
ALIKE_TYPED = ALIKE_OUT + 1  # one for each group of types
# Other sources of candidates.
RISING, KIN, NOMINATED = range(ALIKE_TYPED + TYPE_GROUPS, ALIKE_TYPED + TYPE_GROUPS + 3)
SUMS = NOMINATED + 1

PLACES, SEEDS, PEERS, TRAIL = range(4)  # what `counts` counts
DIRECT, NEARBY, THROUGH_PEER = range(3)  # the steps that a trail records


class Recipe(NamedTuple):
    """How a model walks."""

    timed: bool  # whether the order of links means anything
    taste: Taste
    type_groups: np.ndarray  # uint32[TYPE_GROUPS]: the bits of the types that each group holds
    seeds: int
    second: int  # entries read by the second step
    near: int  # rows visited by the step near in time
    peers: int
    peer_entries: int


class Walk(NamedTuple):
    """Reached nodes get places from 1, in the order found."""

    places: np.ndarray  # uint16[graph size]
    nodes: np.ndarray  # int32[places]
    sums: np.ndarray  # float32[places, SUMS]
    counts: np.ndarray  # int64[4]
    seeds: np.ndarray  # int32[seeds, 2]: the node, and the direction of our link with it
    seed_moments: np.ndarray  # int64[seeds]
    seed_likings: np.ndarray  # float32[seeds]
    seed_weights: np.ndarray  # float32[seeds, SEED_WEIGHTS]
    peers: np.ndarray  # int32[peers]: places
    likeness: np.ndarray  # float32[peers]
    closeness: (
        np.ndarray
    )  # float32[places]: how much of its links a node has in common with ours; 0 past the second step
    trail: np.ndarray  # int16[trail, 3]: the step, the seed or peer that it came from, and the place that it reached
    trail_amounts: np.ndarray  # float32[trail]


def new_walk(size: int) -> Walk:
    room = np.zeros(MOST_PLACES * SUMS + CACHE_LINE, np.float32)
    aligned = room[-room.ctypes.data % CACHE_LINE // room.itemsize :]
    return Walk(
        places=np.zeros(size, np.uint16),
        nodes=np.zeros(MOST_PLACES, np.int32),
        sums=aligned[: MOST_PLACES * SUMS].reshape(MOST_PLACES, SUMS),
        counts=np.zeros(4, np.int64),
        seeds=np.zeros((MOST_SEEDS, 2), np.int32),
        seed_moments=np.zeros(MOST_SEEDS, np.int64),
        seed_likings=np.zeros(MOST_SEEDS, np.float32),
        seed_weights=np.zeros((MOST_SEEDS, SEED_WEIGHTS), np.float32),
        peers=np.zeros(2 * MOST_PEERS, np.int32),
        likeness=np.zeros(2 * MOST_PEERS, np.float32),
        closeness=np.zeros(MOST_PLACES, np.float32),
        trail=np.zeros((MOST_TRAIL, 3), np.int16),
        trail_amounts=np.zeros(MOST_TRAIL, np.float32),
    )


@inline
def place_of(walk: Walk, node: int) -> int:
    return np.uint32(walk.places[np.uint32(node)])


@inline
def reach(walk: Walk, node: int) -> int:
    """The node's place, which it gets now if it has none. Once all are taken, the last takes what no list reads."""
    known, free = place_of(walk, node), np.uint32(walk.counts[PLACES])
    place = np.uint32(known + free * (known == NOWHERE))  # with no branch, which would be mispredicted half the time
    if free < MOST_PLACES - 1:
        walk.places[np.uint32(node)], walk.nodes[free] = place, node
        walk.counts[PLACES] = free + (known == NOWHERE)
    return place


@inline
def pull_of(liked: float) -> float:
    """What is disliked attracts less, or not at all."""
    return min(np.float32(1) + liked, np.float32(1))


@inline
def _record(walk: Walk, kind: int, origin: int, place: int, amount: float) -> None:
    at = np.uint32(min(walk.counts[TRAIL], MOST_TRAIL - 1))
    walk.trail[at, 0], walk.trail[at, 1], walk.trail[at, 2], walk.trail_amounts[at] = kind, origin, place, amount
    walk.counts[TRAIL] = at + 1


@inline
def types_at(graph: Adjacency, entry: int) -> int:
    return graph.types[np.uint32(entry)] if len(graph.types) else np.uint32(0)


@inline
def first_since(moments: np.ndarray, start: int, stop: int, moment: int) -> int:
    """As `bisect`, but in widening strides from the newest end, which is nearer and has been fetched."""
    stride = 8
    while stop - stride > start and moments[np.uint32(stop - stride)] >= moment:
        stop, stride = stop - stride, 4 * stride
    return bisect(moments, max(start, stop - stride), stop, moment)


@step
def _clear(walk: Walk) -> None:
    count = walk.counts[PLACES]
    for place in range(1, count):
        walk.places[np.uint32(walk.nodes[place])] = NOWHERE
    for place in range(np.uint64(count)):
        walk.closeness[place] = 0
        for column in range(SUMS):
            walk.sums[place, column] = 0
    walk.counts[PLACES], walk.counts[SEEDS], walk.counts[PEERS], walk.counts[TRAIL] = 1, 0, 0, 0


@inline
def _add_seed(walk: Walk, recipe: Recipe, node: int, direction: int, moment: int, liked: float, types: int) -> None:
    seed, place = walk.counts[SEEDS], reach(walk, node)
    if walk.sums[place, IS_SEED]:
        walk.seeds[int(walk.sums[place, IS_SEED]) - 1, 1] |= direction
        return
    if seed == recipe.seeds:
        return
    walk.counts[SEEDS] = walk.sums[place, IS_SEED] = seed + 1
    walk.seeds[seed, 0], walk.seeds[seed, 1] = node, direction
    walk.seed_moments[seed], walk.seed_likings[seed] = moment, liked
    weights, pull = walk.seed_weights[seed], pull_of(liked)
    long = LONG_DECAY**seed if recipe.timed else 1.0
    weights[LAST], weights[RECENT] = pull * recipe.timed * (seed == 0), pull * recipe.timed * RECENT_DECAY**seed
    weights[LONG], weights[LIKED], weights[DISLIKED] = pull * long, long * max(liked, 0), long * max(-liked, 0)
    for group in range(TYPE_GROUPS):
        weights[TYPED + group] = weights[LONG] * (types & recipe.type_groups[group] != 0)


@step
def _first_step(
    graph: Adjacency, walk: Walk, recipe: Recipe, clock: Clock, node: int, recent: np.ndarray, outward: int
) -> None:
    for other in recent[::-1]:
        entry = -1 if node < 0 else find_pair(graph, node, other)[int(outward == IN)]
        liked = np.float32(NEUTRAL) if entry < 0 else liking(graph, recipe.taste, entry)
        types = np.uint32(0) if entry < 0 else types_at(graph, entry)
        _add_seed(walk, recipe, other, outward, clock.cutoffs[0], liked, types)
    if node < 0:
        return
    start, stop = row(graph, node)
    for entry in range(stop - 1, max(start, stop - OWN_READ) - 1, -1):
        other, direction = graph.neighbors[entry], graph.marks[entry] & BOTH
        liked = liking(graph, recipe.taste, entry)
        moment = graph.moments[entry] if recipe.timed else NO_ORDER  # unread, they take a server no memory
        _add_seed(walk, recipe, other, direction, moment, liked, types_at(graph, entry))
        if graph.directed:
            nearness = 1 / (len(recent) + stop - entry) if recipe.timed else 1.0
            walk.sums[place_of(walk, other), INBOUND if direction == IN else OUTBOUND] = nearness


@inline
def _share(walk: Walk, recipe: Recipe, seed: int, budget: int, decay: float) -> int:
    """A seed's part of what is left of a budget. The newest get most, and pass on what they cannot use."""
    left = walk.counts[SEEDS] - seed
    return int(budget * ((1 - decay) / (1 - decay**left) if recipe.timed else 1 / left) + 0.5)


@step
def _second_step(graph: Adjacency, walk: Walk, recipe: Recipe, clock: Clock, node: int) -> None:
    budget = recipe.second
    for seed in range(walk.counts[SEEDS]):
        fetch_span(graph, walk.seeds[seed, 0])
    for seed in range(walk.counts[SEEDS]):
        fetch_newest(graph, walk.seeds[seed, 0], budget // walk.counts[SEEDS] // 2)
    for seed in range(walk.counts[SEEDS]):
        origin, weights, liked = walk.seeds[seed, 0], walk.seed_weights[seed], walk.seed_likings[seed]
        start, stop = row(graph, origin)
        read = min(stop - start, _share(walk, recipe, seed, budget, LONG_DECAY))
        budget -= read
        for entry in range(stop - min(read, VISITS_FETCHED), stop):
            fetch_span(graph, graph.neighbors[entry])
        rare = np.float32(1 / max(read, 1))
        root = np.float32(np.sqrt(rare) * (read / max(stop - start, 1)) ** 0.25)  # a hub says less than its sample
        for entry in range(stop - 1, stop - read - 1, -1):
            other, marks = graph.neighbors[np.uint32(entry)], graph.marks[np.uint32(entry)]
            if other == node:
                continue
            place = reach(walk, other)
            sums, amount = walk.sums[place], weights[LONG] * root
            if graph.directed:
                for first in range(2):
                    sums[PATTERNS + 2 * first + (marks & IN != 0)] += amount * (walk.seeds[seed, 1] >> first & 1)
            if recipe.timed:
                sums[SHARED_FRESH] += amount * freshness(clock, graph.moments[np.uint32(entry)], clock.slow)
            if marks & ECHO:
                continue
            sums[SHARED] += np.float32(1)
            sums[SHARED_LONG] += amount
            sums[SHARED_RARE] += weights[LONG] / np.float32(stop - start)
            sums[SHARED_RECENT] += weights[RECENT] * root
            sums[SHARED_LAST] += weights[LAST] * root
            agreement = liked * liking(graph, recipe.taste, entry) * root
            sums[AGREED if agreement > 0 else DISAGREED] += abs(agreement)
            _record(walk, DIRECT, seed, place, amount)


@step
def _near_step(graph: Adjacency, walk: Walk, recipe: Recipe, clock: Clock, node: int) -> None:
    """What others linked with just before and just after a seed."""
    budget = recipe.near
    for seed in range(walk.counts[SEEDS]):
        origin, weights = walk.seeds[seed, 0], walk.seed_weights[seed]
        start, stop = row(graph, origin)
        visits = min(stop - start, _share(walk, recipe, seed, budget, NEAR_DECAY))
        budget -= visits
        share = np.float32(1 / np.sqrt(visits + 1))
        for entry in range(stop - visits, stop):
            fetch_newest(graph, graph.neighbors[entry], 2 * WINDOW)
        for entry in range(stop - 1, stop - visits - 1, -1):
            other, moment = graph.neighbors[entry], graph.moments[entry]
            first, last = row(graph, other)
            center = first_since(graph.moments, first, last, moment)
            if other == node or center == last or graph.moments[center] != moment:
                continue
            fresh = freshness(clock, moment, clock.slow)
            first, last = max(first, center - WINDOW), min(last, center + WINDOW + 1)
            fetch_entries(graph, first, last)
            for beside in range(first, last):
                found = graph.neighbors[np.uint32(beside)]
                if found == origin:
                    continue
                pull = pull_of(liking(graph, recipe.taste, beside))
                place, amount = reach(walk, found), share * pull / np.float32(max(abs(beside - center), 1))
                sums, apart = walk.sums[place], abs(np.float64(graph.moments[np.uint32(beside)]) - moment)
                for column in range(TYPED):
                    sums[NEAR + column] += amount * weights[column]
                for column in range(TYPED, SEED_WEIGHTS if len(graph.types) else 0):
                    sums[NEAR + column] += amount * weights[column]
                after = amount * np.float32(beside > center)
                sums[AFTER_LAST] += after * weights[LAST]
                sums[AFTER_RECENT] += after * weights[RECENT]
                sums[NEAR_SESSION] += amount * weights[RECENT] * np.float32(SESSION / (SESSION + apart))
                sums[NEAR_FRESH] += amount * weights[LONG] * fresh
                sums[NEAR_COUNT] += weights[LONG]
                _record(walk, NEARBY, seed, place, amount * (weights[LONG] + weights[RECENT]))


@step
def _choose_peers(graph: Adjacency, walk: Walk, recipe: Recipe) -> None:
    """A shortlist by what is shared, so that few degrees are fetched; then the best of it by cosine."""
    places, most, count = walk.counts[PLACES], 2 * recipe.peers, 0
    for place in range(np.uint64(places)):
        sums = walk.sums[place]
        shared = sums[SHARED_LONG] + sums[SHARED_RECENT] + sums[AGREED] - sums[DISAGREED]
        walk.closeness[place] = max(shared, np.float32(0))
    shortlist = select_largest(walk.closeness[:places], walk.likeness[:most], walk.peers[:most])
    for at in range(shortlist):
        fetch_span(graph, walk.nodes[walk.peers[at]])
    for at in range(shortlist):
        value = walk.likeness[at] / np.sqrt(np.float32(degree(graph, walk.nodes[walk.peers[at]])))
        count = keep_largest(walk.likeness, walk.peers, count, recipe.peers, value, walk.peers[at])
    walk.counts[PEERS] = count


@inline
def add_peer_links(graph: Adjacency, walk: Walk, recipe: Recipe, clock: Clock, peer: int) -> None:
    place, likeness = walk.peers[peer], walk.likeness[peer]
    start, stop = row(graph, walk.nodes[place])
    read = min(stop - start, recipe.peer_entries)
    amount = likeness / np.sqrt(np.float32(read))
    close = (likeness / walk.likeness[0]) ** 3
    recent = walk.sums[place, SHARED_RECENT] / np.float32(stop - start)
    for entry in range(stop - 1, stop - read - 1, -1):
        found = reach(walk, graph.neighbors[np.uint32(entry)])
        sums, liked, marks = walk.sums[found], liking(graph, recipe.taste, entry), graph.marks[np.uint32(entry)]
        sums[ALIKE_OUT] += amount * np.float32(marks & OUT)
        if recipe.timed:
            moment = graph.moments[np.uint32(entry)]
            sums[ALIKE_FRESH] += amount * freshness(clock, moment, clock.slow)
            sums[ALIKE_QUICK] += amount * freshness(clock, moment, clock.quick)
        if marks & ECHO:
            continue
        sums[ALIKE] += amount
        sums[ALIKE_COUNT] += np.float32(1)
        sums[ALIKE_CLOSE] += close
        sums[ALIKE_RECENT] += recent
        sums[ALIKE_LIKED if liked > 0 else ALIKE_DISLIKED] += amount * abs(liked)
        for group in range(TYPE_GROUPS if len(graph.types) else 0):
            sums[ALIKE_TYPED + group] += amount * (types_at(graph, entry) & recipe.type_groups[group] != 0)
        _record(walk, THROUGH_PEER, peer, found, amount)


@kernel
def walk_from(
    graph: Adjacency, walk: Walk, recipe: Recipe, clock: Clock, node: int, recent: np.ndarray, outward: int
) -> None:
    """Walk from `node`, or -1, with `recent` as its newest links. Its links run in the direction `outward`."""
    _clear(walk)
    _first_step(graph, walk, recipe, clock, node, recent, outward)
    _second_step(graph, walk, recipe, clock, node)
    _choose_peers(graph, walk, recipe)
    if recipe.timed:
        _near_step(graph, walk, recipe, clock, node)
    for peer in range(walk.counts[PEERS]):
        if peer + PEERS_AHEAD < walk.counts[PEERS]:
            fetch_newest(graph, walk.nodes[walk.peers[peer + PEERS_AHEAD]], recipe.peer_entries)
        add_peer_links(graph, walk, recipe, clock, peer)


@kernel
def offer(walk: Walk, nodes: np.ndarray, amounts: np.ndarray, column: int) -> None:
    """Add candidates from a source other than the walk."""
    for index in range(len(nodes)):
        walk.sums[reach(walk, nodes[index]), column] += amounts[index]
