"""Enclosing subgraphs: choosing the nodes around a pair, and finding the links among them."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from linkcast.kernels.adjacency import IN, OUT, SAMPLED, Adjacency, between, key, row
from linkcast.kernels.fetching import fetch
from linkcast.kernels.ids import mix
from linkcast.kernels.jit import inline, step
from linkcast.kernels.profiles import MOST_PLACES, NOWHERE, ROOT, Profile, degree_at, place_of
from linkcast.kernels.walks import direction_to

# A node's inputs. All are sums over its members, so merging adds them. The last four are for directed graphs.
MEMBERS, MEMBER_DEGREES, FROM_X, FROM_Y, DIRECTIONS = 0, 1, 2, 6, 10
MOST_NODES = 300  # around a pair: a batch has room for every link among them
MOST_READ = 16  # a row is read whole if that takes at most this many entries for each search spared


def input_count(directed: bool) -> int:
    return DIRECTIONS + 4 * directed


class Subgraphs(NamedTuple):
    """Many subgraphs as one block-diagonal CSR. Each pair has one for each scale, finest first.

    A subgraph's first two nodes are the pair's ends. Each row starts with the node's link to itself.
    """

    starts: np.ndarray  # int32[subgraphs + 1]: the first node of each
    offsets: np.ndarray  # int32[nodes + 1]
    columns: np.ndarray  # int32[entries]
    labels: np.ndarray  # int32[nodes]
    inputs: np.ndarray  # float32[nodes, input_count]
    origins: np.ndarray  # int32[nodes]: at the first scale, the graph's node
    parents: np.ndarray  # int32[nodes]: below the last scale, the node that this one is merged into


class Workspace(NamedTuple):
    """Scratch for one subgraph."""

    local: np.ndarray  # uint16[graph size]: one more than a chosen node's number; all zero between pairs
    candidates: np.ndarray  # int32[2 * MOST_PLACES]
    priorities: np.ndarray  # float64[the same]
    linked: np.ndarray  # uint64[nodes, words]: a row of bits a node; all zero between pairs
    numbers: np.ndarray  # int32[3, nodes]


def new_workspace(graph_size: int) -> Workspace:
    nodes = 2 + MOST_NODES
    return Workspace(
        local=np.zeros(graph_size, np.uint16),
        candidates=np.empty(2 * MOST_PLACES, np.int32),
        priorities=np.empty(2 * MOST_PLACES),
        linked=np.zeros((nodes, nodes // 64 + 1), np.uint64),
        numbers=np.empty((3, nodes), np.int32),
    )


@inline
def first_scale(subgraphs: Subgraphs, pairs: int, index: int) -> tuple[int, int]:
    """The nodes of the finest subgraph of one of a batch's pairs: the first, and the one past the last."""
    scales = (len(subgraphs.starts) - 1) // pairs
    return subgraphs.starts[index * scales], subgraphs.starts[index * scales + min(scales, 1)]


@inline
def _nearness(profile: Profile, place: int) -> float:
    """Each step counts half as much as the one before. Never 0, so that one end can rank what the other missed."""
    mass = profile.mass
    return mass[1, place] + np.float32(0.5) * mass[2, place] + np.float32(0.25) * mass[3, place] + np.float32(1e-6)


@inline
def _count_above(values: np.ndarray, start: int, stop: int, bound: float) -> int:
    count = 0
    for at in range(np.uint64(start), np.uint64(stop)):
        count += values[at] > bound
    return count


@inline
def _count_from(values: np.ndarray, start: int, stop: int, bound: float) -> int:
    count = 0
    for at in range(np.uint64(start), np.uint64(stop)):
        count += values[at] >= bound
    return count


@step
def _keep_best(work: Workspace, count: int, most: int) -> None:
    """Move the `most` best of `count` candidates to the front, in the order in which they stand."""
    candidates, priorities = work.candidates, work.priorities
    lowest_kept, too_high = -np.inf, np.inf
    for at in range(np.uint64(count)):
        if lowest_kept < priorities[at] < too_high:
            if _count_from(priorities, 0, count, priorities[at]) >= most:
                lowest_kept = priorities[at]
            else:
                too_high = priorities[at]
    ties, kept = most - _count_above(priorities, 0, count, lowest_kept), np.uint32(0)
    for at in range(np.uint64(count)):
        priority = priorities[at]
        ties -= priority == lowest_kept
        candidates[kept], priorities[kept] = candidates[at], priority
        kept = np.uint32(kept + ((priority > lowest_kept) | ((priority == lowest_kept) & (ties >= 0))))


@step
def _write_best(work: Workspace, count: int, most: int, out: np.ndarray) -> int:
    """Up to `most` of `count` candidates, best first, and of equal ones the earlier. Returns how many.

    Ranks are counted: vector instructions do that faster than a sort can take its unforeseeable branches.
    """
    if count > most:
        _keep_best(work, count, most)
    kept = min(count, most)
    for at in range(kept):
        priority = work.priorities[at]
        rank = _count_from(work.priorities, 0, at, priority) + _count_above(work.priorities, at, kept, priority)
        out[rank] = work.candidates[at]
    return kept


@step
def choose_nodes(
    graph: Adjacency, x: Profile, y: Profile, hops: int, most: int, by_mass: bool, work: Workspace, chosen: np.ndarray
) -> int:
    """The two ends, then up to `most` nodes at each distance from the nearer end. Returns how many in all.

    `by_mass` keeps the nodes through which walks between the ends are likeliest to pass; otherwise a hash of the ids
    draws a sample.
    """
    chosen[0], chosen[1], size = x.nodes[ROOT], y.nodes[ROOT], 2
    salt = key(graph, chosen[0]) ^ key(graph, chosen[1])
    for hop in range(1, hops + 1):
        count = np.uint32(0)
        for end in range(2):
            own, other = (x, y) if end == 0 else (y, x)
            nearer = other.ends[hop - 1 + end]  # x's turn has taken the nodes that are as near to both
            for place in range(np.uint32(own.ends[hop - 1]), np.uint32(own.ends[hop])):
                node = own.nodes[place]
                there = place_of(other, node)
                if by_mass:
                    priority = np.float64(_nearness(own, place) * _nearness(other, there) / degree_at(own, place))
                else:
                    priority = np.float64(mix(key(graph, node) ^ salt))
                work.candidates[count], work.priorities[count] = node, priority
                count = np.uint32(count + ((there == NOWHERE) | (there >= nearer)))
        size += _write_best(work, np.int64(count), most, chosen[size:])
    return size


@inline
def mark(work: Workspace, number: int, other: int) -> None:
    work.linked[np.uint32(number), np.uint32(other) >> 6] |= np.uint64(1) << np.uint64(other & 63)


@inline
def _link_both(work: Workspace, number: int, other: int) -> None:
    if number + other != 1:  # not the two ends
        mark(work, number, other)
        mark(work, other, number)


@step
def link_nodes(graph: Adjacency, chosen: np.ndarray, size: int, work: Workspace) -> None:
    """Mark in `work.linked` the links among the chosen nodes, but none between the first two."""
    local, hubs, hub_count = work.local, work.numbers[0], 0
    for number in range(size):
        local[chosen[number]] = number + 1
        fetch(graph.neighbors, row(graph, chosen[number])[0])
    for number in range(size):
        node = chosen[number]
        start, stop = row(graph, node)
        if stop - start <= min(MOST_READ * size, SAMPLED - 1):
            found, count = work.candidates, np.uint32(0)
            for entry in range(np.uint32(start), np.uint32(stop)):  # with no branch, which would often be mispredicted
                other = local[np.uint32(graph.neighbors[entry])]
                found[count] = other
                count = np.uint32(count + (other > 0))
            for index in range(count):
                _link_both(work, number, np.int64(found[index]) - 1)
        else:  # a hub's links show in the other rows, except those with other hubs
            for at in range(hub_count):
                if between(graph, np.int64(node), np.int64(chosen[hubs[at]])):
                    _link_both(work, number, np.int64(hubs[at]))
            hubs[hub_count] = number
            hub_count += 1
    for number in range(size):
        local[chosen[number]] = 0


@step
def write_rows(work: Workspace, size: int, first: int, out: Subgraphs) -> None:
    """Move `work.linked` into the CSR rows of nodes first..first+size-1."""
    to = np.uint32(out.offsets[first])
    for number in range(size):
        out.columns[to] = first + number
        to = np.uint32(to + 1)
        for word in range((size + 63) >> 6):
            bits, work.linked[number, word] = work.linked[number, word], 0
            while bits:
                other = 64 * word + np.int64(trailing_zeros(bits))
                out.columns[to] = first + other
                to = np.uint32(to + (other != number))
                bits &= bits - np.uint64(1)
        out.offsets[first + number + 1] = to


@step
def write_inputs(x: Profile, y: Profile, first: int, size: int, out: Subgraphs) -> None:
    for at in range(first, first + size):
        inputs, node = out.inputs[at], out.origins[at]
        inputs[MEMBERS] = 1
        for end in range(2):
            profile, column = (x, FROM_X) if end == 0 else (y, FROM_Y)
            place = place_of(profile, node)
            if place != NOWHERE:
                inputs[MEMBER_DEGREES] = degree_at(profile, place)
            inputs[column], inputs[column + 1] = profile.mass[1, place], profile.mass[2, place]
            inputs[column + 2], inputs[column + 3] = profile.mass[3, place], profile.hits[2, place]
            if len(inputs) > DIRECTIONS:
                direction = direction_to(profile, place)
                inputs[DIRECTIONS + 2 * end] = direction & OUT != 0
                inputs[DIRECTIONS + 2 * end + 1] = direction & IN != 0
