"""Walk profiles: where walks from one node stand after each step, found with bounded work.

Each step reads at most `budget` entries. If the rows on the frontier hold more, it reads those that carry the most
mass an entry and drops the rest, which are mostly hubs. So a profile is exact on sparse ground, and elsewhere a lower
bound that does not depend on node numbering.
"""

from typing import NamedTuple

import numpy as np

from linkcast.kernels.adjacency import BOTH, ECHO, Adjacency, degree, follows, row
from linkcast.kernels.fetching import fetch
from linkcast.kernels.jit import inline, step
from linkcast.kernels.scratch import scratch

MOST_STEPS = 6
MOST_PLACES = 1 << 16  # the budgets of one profile's steps must sum to less
NOWHERE, ROOT = 0, 1  # places
STEPS_TAKEN, PARTNER, ROOT_NODE = range(3)  # of a profile's state
_BUCKETS, _BUCKET_SHIFT, _ONE = 128, 21, 0x3F800000  # four buckets an octave below 1.0, from the bits of a float32


class Profile(NamedTuple):
    """Reached nodes get places 1, 2, ... in the order found, so the nodes first reached by a step lie together."""

    places: np.ndarray  # uint16[graph size]: each node's place, or NOWHERE
    nodes: np.ndarray  # int32[places]
    rows: np.ndarray  # int32[places, 3]: the first entry, the degree, and the entry past the last
    directions: np.ndarray  # uint8[places]: in a directed graph, which way each neighbor is linked with the root
    mass: np.ndarray  # float32[steps + 1, places]: the probability or number of walks that stand here
    hits: np.ndarray  # float32[steps + 1, places]: how many frontier nodes led here
    ends: np.ndarray  # int64[steps + 1]: one past the last place found by each step
    state: np.ndarray  # int64[3]: the steps taken, and the partner (or -1) and the root
    frontier: np.ndarray  # int32[places + 1, 2]: the last step's places with the entries read of each, then NOWHERE
    buckets: np.ndarray  # int64[_BUCKETS]


def scratch_profiles(size: int) -> tuple[Profile, Profile]:
    """This thread's two profiles, for a graph of `size` nodes."""
    return scratch(_new_profiles, size)


def _new_profiles(size: int) -> tuple[Profile, Profile]:
    return _new_profile(size), _new_profile(size)


def _new_profile(size: int) -> Profile:
    width = MOST_PLACES + 48  # rows a power of two apart would share cache sets
    return Profile(
        places=np.zeros(size, np.uint16),
        nodes=np.zeros(width, np.int32),
        rows=np.zeros((width, 3), np.int32),
        directions=np.zeros(width, np.uint8),
        mass=np.zeros((MOST_STEPS + 1, width), np.float32),
        hits=np.zeros((MOST_STEPS + 1, width), np.float32),
        ends=np.zeros(MOST_STEPS + 1, np.int64),
        state=np.zeros(3, np.int64),
        frontier=np.zeros((width, 2), np.int32),
        buckets=np.zeros(_BUCKETS, np.int64),
    )


@inline
def reached(profile: Profile) -> int:
    """One past the last place in use."""
    return profile.ends[profile.state[STEPS_TAKEN]]


@inline
def skips_a_link(profile: Profile) -> bool:
    return profile.state[PARTNER] >= 0


@inline
def place_of(profile: Profile, node: int) -> int:
    return profile.places[np.uint32(node)]


@inline
def degree_at(profile: Profile, place: int) -> int:
    """The degree without the link of the root and its partner."""
    return profile.rows[np.uint32(place), 1]


@inline
def row_at(profile: Profile, place: int) -> tuple[int, int]:
    return np.int64(profile.rows[np.uint32(place), 0]), np.int64(profile.rows[np.uint32(place), 2])


@step
def _look_up_rows(graph: Adjacency, profile: Profile, first: int, stop: int) -> None:
    for place in range(np.uint32(first), np.uint32(stop)):
        node = profile.nodes[place]
        profile.rows[place, 0], profile.rows[place, 2] = row(graph, node)
        profile.rows[place, 1] = degree(graph, node)
    if skips_a_link(profile):
        for end in (profile.state[PARTNER], profile.state[ROOT_NODE]):
            place = place_of(profile, end)
            if place >= first:
                profile.rows[place, 1] -= 1


@step
def note_directions(graph: Adjacency, profile: Profile) -> None:
    """Fill `directions`, after the first step."""
    for place in range(profile.ends[1]):
        profile.directions[place] = 0
    start, stop = row_at(profile, ROOT)
    for entry in range(start, stop):
        profile.directions[place_of(profile, graph.neighbors[entry])] |= graph.marks[entry] & BOTH


@step
def begin(graph: Adjacency, profile: Profile, root: int, partner: int) -> None:
    """Start walks at `root`. If `partner` is not -1, it is a neighbor whose link with the root they never see."""
    count = np.uint32(reached(profile))
    for place in range(np.uint32(ROOT), count):
        profile.places[np.uint32(profile.nodes[place])] = NOWHERE
    for level in range(profile.state[STEPS_TAKEN] + 1):
        for place in range(np.uint32(profile.ends[level])):
            profile.mass[level, place] = 0
        for place in range(np.uint32(profile.ends[level])):
            profile.hits[level, place] = 0
    profile.state[STEPS_TAKEN], profile.state[PARTNER], profile.state[ROOT_NODE] = 0, partner, root
    profile.places[root], profile.nodes[ROOT] = ROOT, root
    profile.mass[0, ROOT], profile.ends[0] = 1, ROOT + 1
    _look_up_rows(graph, profile, np.int64(ROOT), np.int64(ROOT + 1))


@step
def _choose_frontier(profile: Profile, budget: int) -> int:
    """List the places to walk on from, with how many entries of each to read."""
    mass, frontier, buckets = profile.mass[profile.state[STEPS_TAKEN]], profile.frontier, profile.buckets
    count, cost, total = np.uint32(0), 0, np.float32(0)
    for place in range(np.uint32(ROOT), np.uint32(reached(profile))):
        size = degree_at(profile, place) if mass[place] > 0 else 0
        frontier[count, 0], frontier[count, 1] = place, size
        count = np.uint32(count + (size > 0))
        cost += size
        total += mass[place]
    if cost <= budget:
        return count
    # Too much to read. Sort the rows into buckets by mass an entry, and read the best buckets that the budget buys.
    for bucket in range(_BUCKETS):
        buckets[bucket] = 0
    for index in range(count):
        size = frontier[index, 1]
        share = np.float32(mass[np.uint32(frontier[index, 0])] / (total * np.float32(size)))
        bucket = min(max((_ONE - share.view(np.int32)) >> _BUCKET_SHIFT, 0), _BUCKETS - 1)
        buckets[np.uint32(bucket)] += size
        frontier[index, 1] = bucket
    cut = 0
    while buckets[cut] <= budget:
        budget -= buckets[cut]
        cut += 1
    kept = np.uint32(0)
    for index in range(count):
        place, bucket = frontier[index, 0], frontier[index, 1]
        size = degree_at(profile, place) if bucket < cut else 0
        if bucket == cut:
            size = min(degree_at(profile, place), budget)
            budget -= size
        frontier[kept, 0], frontier[kept, 1] = place, size
        kept = np.uint32(kept + (size > 0))
    return kept


@step
def advance(graph: Adjacency, profile: Profile, budget: int, direction: int, as_probability: bool) -> None:
    """Take one step, along the entries that point in `direction` (BOTH: any)."""
    level, first = profile.state[STEPS_TAKEN], reached(profile)
    before, mass, hits = profile.mass[level], profile.mass[level + 1], profile.hits[level + 1]
    places, nodes, count = profile.places, profile.nodes, np.uint32(first)
    chosen = _choose_frontier(profile, budget)
    profile.frontier[chosen, 0] = NOWHERE
    for index in range(chosen):
        fetch(graph.neighbors, row_at(profile, profile.frontier[index, 0])[1] - 1)
    for index in range(chosen):
        source = np.uint32(profile.frontier[index, 0])
        share = before[source] / np.float32(degree_at(profile, source)) if as_probability else before[source]
        owner, partner, root = nodes[source], profile.state[PARTNER], profile.state[ROOT_NODE]
        skipped = partner if owner == root else root if owner == partner else -1
        start, entry = row_at(profile, source)
        left = np.int64(profile.frontier[index, 1])
        while left > 0 and entry > start:
            entry -= 1
            node = np.uint32(graph.neighbors[np.uint32(entry)])
            if node == skipped:
                continue
            marks = graph.marks[np.uint32(entry)] if graph.directed else np.uint8(BOTH)
            left -= marks & ECHO == 0
            if not follows(marks, direction):
                continue
            # No branch on whether the node is new: it would be mispredicted half the time.
            known = np.uint32(places[node])
            place = np.uint32(known + count * (known == NOWHERE))
            nodes[count], places[node] = node, place
            count = np.uint32(count + (known == NOWHERE))
            mass[place] += share
            hits[place] += np.float32(1)
    profile.state[STEPS_TAKEN], profile.ends[level + 1] = level + 1, count
    _look_up_rows(graph, profile, first, np.int64(count))
