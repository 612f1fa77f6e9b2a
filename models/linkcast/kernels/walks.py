"""Walk features: numbers that describe each end's walk profile, and how the two profiles meet."""

import numpy as np

from linkcast.kernels.adjacency import BOTH, ECHO, Adjacency, between, degree
from linkcast.kernels.jit import inline, step
from linkcast.kernels.profiles import (
    ROOT,
    Profile,
    advance,
    begin,
    degree_at,
    note_directions,
    place_of,
    reached,
    row_at,
)

STEPS = 4  # from each end, so walks of up to twice this length meet
MOST_SEARCHES = 64  # in a row too long to be read whole
FEWEST_READ = 8  # entries of each neighbor's row, for the directed paths

# The features of one end.
DEGREE, OUT_DEGREE, IN_DEGREE, NEIGHBOR_DEGREES, LEAVES, LARGEST_NEIGHBOR, TRIANGLES, CLOSURE, SQUARES = range(9)
REACHED, KEPT, NORM = 9, 9 + STEPS, 9 + 2 * STEPS  # each followed by one column a step
END_FEATURES = 9 + 3 * STEPS

# The features of a pair, after those of its two ends.
SHARED, ADAMIC_ADAR, ALLOCATION, BEST_SHARED, MEETINGS, SQUARE_NODES, SQUARE_WALKS, SQUARE_COSINE, COSINE = range(9)
VIEWS = 9  # from each end in turn, how its neighbors lie in the other's profile
PATH_NODES, PATHS, PATH_PROBABILITY, SIMILARITY, SIMILARITY_SQUARED, BEST_SIMILARITY, ARRIVAL = range(7)
VIEW_FEATURES = ARRIVAL + STEPS - 1
PROBABILITY = VIEWS + 2 * VIEW_FEATURES  # one for each (step from x, step from y)
COSINES = PROBABILITY + STEPS * STEPS  # one a step
PAIR_FEATURES = COSINES + STEPS

# In a directed graph: the reverse edge, then paths of two and of three links by the directions along them.
REVERSE, DIRECTED_SHARED, DIRECTED_PATHS = 0, 1, 9
DIRECTED_FEATURES = 17


def feature_count(directed: bool) -> int:
    return 2 * END_FEATURES + PAIR_FEATURES + directed * DIRECTED_FEATURES


@step
def walk(graph: Adjacency, profile: Profile, root: int, partner: int, budgets: np.ndarray, out: np.ndarray) -> None:
    """Make the profile of walks that never return to `root`, and describe it in `out`."""
    for column in range(END_FEATURES):
        out[column] = 0
    begin(graph, profile, root, partner)
    for level in range(1, STEPS + 1):
        advance(graph, profile, budgets[level - 1], np.int64(BOTH), np.bool_(True))
        mass = profile.mass[level]
        mass[ROOT] = profile.hits[level, ROOT] = 0
        kept, norm = np.float32(0), np.float32(0)
        for place in range(np.uint32(ROOT + 1), np.uint32(reached(profile))):
            kept += mass[place]
            norm += mass[place] * mass[place] / np.float32(max(degree_at(profile, place), 1))
        out[REACHED + level - 1] = reached(profile) - profile.ends[level - 1]
        out[KEPT + level - 1], out[NORM + level - 1] = kept, norm
    if graph.directed:
        note_directions(graph, profile)
    out[DEGREE] = degree_at(profile, ROOT)
    share = 1 / max(out[REACHED], 1)
    for place in range(ROOT + 1, profile.ends[1]):
        size = degree_at(profile, place)
        out[NEIGHBOR_DEGREES] += size * share
        out[LEAVES] += share / size
        out[LARGEST_NEIGHBOR] = max(out[LARGEST_NEIGHBOR], size)
        out[TRIANGLES] += profile.hits[2, place]
        out[CLOSURE] += profile.mass[2, place]
    squares = np.float32(0)
    for place in range(np.uint32(ROOT + 1), np.uint32(profile.ends[2])):
        squares += profile.hits[2, place] * profile.hits[2, place]
    out[SQUARES] = squares


@inline
def direction_to(profile: Profile, place: int) -> int:
    """Which way the root's link with the node at this place points; 0 if the first step did not read one."""
    return np.int64(profile.directions[place]) if ROOT < place < profile.ends[1] else 0


@step
def meet(graph: Adjacency, x: Profile, y: Profile, ends: np.ndarray, out: np.ndarray) -> None:
    """Fill the pair's features in `out`, which is zero. `ends` holds the features of x and then of y."""
    matches, count = x.frontier, np.uint32(0)
    for place in range(np.uint32(ROOT + 1), np.uint32(reached(x))):
        matches[count, 0], matches[count, 1] = place, place_of(y, x.nodes[place])
        count = np.uint32(count + (matches[count, 1] > ROOT))
    nodes, walks = np.float32(0), np.float32(0)
    for index in range(count):
        here, there = np.uint32(matches[index, 0]), np.uint32(matches[index, 1])
        inverse = np.float32(1) / np.float32(degree_at(x, here))
        first, second = y.mass[1, there] * inverse, y.mass[2, there] * inverse
        third, fourth = y.mass[3, there] * inverse, y.mass[4, there] * inverse
        for level in range(STEPS):
            mass, at = x.mass[level + 1, here], PROBABILITY + level * STEPS
            out[at] += mass * first
            out[at + 1] += mass * second
            out[at + 2] += mass * third
            out[at + 3] += mass * fourth
        both = x.hits[2, here] * y.hits[2, there]
        nodes += np.float32(both > 0)
        walks += both
    out[MEETINGS], out[SQUARE_NODES], out[SQUARE_WALKS] = count, nodes, walks
    out[SQUARE_COSINE] = _cosine(walks, ends[SQUARES], ends[END_FEATURES + SQUARES])
    total, x_norm, y_norm = 0.0, 0.0, 0.0
    for level in range(STEPS):
        norms = ends[NORM + level], ends[END_FEATURES + NORM + level]
        out[COSINES + level] = _cosine(out[PROBABILITY + level * (STEPS + 1)], norms[0], norms[1])
        x_norm, y_norm = x_norm + norms[0], y_norm + norms[1]
        for other in range(STEPS):
            total += out[PROBABILITY + level * STEPS + other]
    out[COSINE] = _cosine(total, x_norm, y_norm)
    _view(x, y, out[VIEWS:])
    _view(y, x, out[VIEWS + VIEW_FEATURES :])
    if degree_at(x, ROOT) <= degree_at(y, ROOT):
        _shared(graph, x, y, out)
    else:
        _shared(graph, y, x, out)


@inline
def _cosine(product: float, first: float, second: float) -> float:
    return product / np.sqrt(np.float64(first) * second) if product > 0 else 0.0


@step
def _view(x: Profile, y: Profile, out: np.ndarray) -> None:
    """Paths of three links, seen as how much each neighbor of x resembles y."""
    for place in range(ROOT + 1, x.ends[1]):
        there = place_of(y, x.nodes[place])
        shared = y.hits[2, there]
        if shared > 0:
            size = np.float32(degree_at(x, place))
            similarity = shared / np.sqrt(size * np.float32(degree_at(y, ROOT)))
            out[PATH_NODES] += 1
            out[PATHS] += shared
            out[PATH_PROBABILITY] += y.mass[2, there] * degree_at(y, ROOT) / size
            out[SIMILARITY] += similarity
            out[SIMILARITY_SQUARED] += similarity * similarity
            out[BEST_SIMILARITY] = max(out[BEST_SIMILARITY], similarity)
    for level in range(2, STEPS + 1):
        out[ARRIVAL + level - 2] = x.mass[level, place_of(x, y.nodes[ROOT])]


@step
def _shared(graph: Adjacency, small: Profile, large: Profile, out: np.ndarray) -> None:
    """Shared neighbors matter most, so a hub's row is searched for those that its first step did not read."""
    searches = MOST_SEARCHES if large.ends[1] - ROOT - 1 < degree_at(large, ROOT) else 0
    for place in range(ROOT + 1, small.ends[1]):
        node = small.nodes[place]
        shared = ROOT < place_of(large, node) < large.ends[1]
        if not shared and searches:
            searches -= 1
            shared = between(graph, np.int64(large.nodes[ROOT]), np.int64(node)) != 0
        if shared:
            size = degree(graph, node)
            out[SHARED] += 1
            out[ADAMIC_ADAR] += 1 / np.log(size)
            out[ALLOCATION] += 1 / size
            out[BEST_SHARED] = max(out[BEST_SHARED], 1 / size)


@inline
def _points(direction: int, pattern: int, link: int) -> int:
    """1 if a link points as a pattern asks. That has a bit for each link of a path, last first: 0 OUT, and 1 IN."""
    return direction >> (pattern >> link & 1) & 1


@step
def meet_directed(graph: Adjacency, x: Profile, y: Profile, budget: int, out: np.ndarray) -> None:
    """Count the short paths from x to y apart for each pattern of directions, reading at most `budget` entries."""
    each = max(budget // max(x.ends[1] - ROOT - 1, 1), FEWEST_READ)
    for place in range(ROOT + 1, x.ends[1]):
        first, size = direction_to(x, place), degree_at(x, place)
        last = direction_to(y, place_of(y, x.nodes[place]))
        for pattern in range(4 if last else 0):
            if _points(first, pattern, 1) & _points(last, pattern, 0):
                out[DIRECTED_SHARED + pattern] += 1
                out[DIRECTED_SHARED + 4 + pattern] += 1 / size
        start, entry = row_at(x, place)
        left = each
        while left > 0 and entry > start:
            entry -= 1
            left -= graph.marks[entry] & ECHO == 0
            there = place_of(y, graph.neighbors[entry])
            arriving = direction_to(y, there)
            if arriving:
                middle, weight = graph.marks[entry], np.sqrt(size / degree_at(y, there)) / min(size, each)
                for pattern in range(8):
                    if _points(first, pattern, 2) & _points(middle, pattern, 1) & _points(arriving, pattern, 0):
                        out[DIRECTED_PATHS + pattern] += weight
