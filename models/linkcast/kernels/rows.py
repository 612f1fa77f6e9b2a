"""Writing rows: building them from edges, changing a few, and packing them again."""

from typing import NamedTuple

import numpy as np

from linkcast.kernels.adjacency import (
    ARCHIVE_START,
    ARCHIVE_STOP,
    BOTH,
    ECHO,
    IN,
    LIMIT,
    OUT,
    SAMPLED,
    START,
    STOP,
    Adjacency,
    archive,
    front,
    is_removed,
    key,
    links,
    part,
    slot,
)
from linkcast.kernels.jit import inline, kernel, step

APPEND = -1  # in place of a cut


class Records(NamedTuple):
    """Edges as rows store them. The last three columns are empty where no edge has such a value."""

    pairs: np.ndarray  # int32[edges, 2]
    marks: np.ndarray  # uint8[edges], as in the source's row
    moments: np.ndarray  # int64[edges]
    weights: np.ndarray  # float64
    since: np.ndarray  # int64
    types: np.ndarray  # uint32


class Plan(NamedTuple):
    """What one write does to each row that it touches."""

    owners: np.ndarray  # int32[rows]
    ends: np.ndarray  # int64: 2 * record + (1 for the target's entry), by owner and then in the order of a row
    bounds: np.ndarray  # int64[rows + 1]: each owner's run of `ends`
    losses: np.ndarray  # int64[rows]: how many entries it loses, which are already listed as removed
    cuts: np.ndarray  # int64[rows]: APPEND, or where its archive is to end
    sizes: np.ndarray  # int64[rows]: the spare room that it needs


@inline
def _count(graph: Adjacency, node: int, entry: int, change: int) -> None:
    at, marks = slot(graph, node), graph.marks[entry]
    graph.spans[at, OUT] += change * (marks & OUT != 0)
    graph.spans[at, IN] += change * (marks & IN != 0)
    graph.spans[at, BOTH] += change * (marks & ECHO == 0)


@inline
def _put(graph: Adjacency, to: int, records: Records, record: int, end: int) -> None:
    marks = records.marks[record]
    graph.marks[to] = marks ^ BOTH if end and marks & BOTH != BOTH else marks
    graph.neighbors[to], graph.moments[to] = records.pairs[record, 1 - end], records.moments[record]
    if len(records.weights):
        graph.weights[to] = records.weights[record]
    if len(records.since):
        graph.since[to] = records.since[record]
    if len(records.types):
        graph.types[to] = records.types[record]
    _count(graph, records.pairs[record, end], to, 1)


@inline
def _copy(source: Adjacency, entry: int, target: Adjacency, to: int) -> None:
    target.neighbors[to], target.marks[to] = source.neighbors[entry], source.marks[entry]
    target.moments[to] = source.moments[entry]
    if len(source.weights):
        target.weights[to] = source.weights[entry]
    if len(source.since):
        target.since[to] = source.since[entry]
    if len(source.types):
        target.types[to] = source.types[entry]


@inline
def _precedes(graph: Adjacency, entry: int, moment: int, neighbor: int, echo: int) -> bool:
    """Whether an entry stands before one with this moment, neighbor and ECHO bit."""
    if graph.moments[entry] != moment:
        return graph.moments[entry] < moment
    if graph.neighbors[entry] != neighbor:
        return key(graph, graph.neighbors[entry]) > key(graph, neighbor)
    return graph.marks[entry] & ECHO < echo


@inline
def _precedes_end(graph: Adjacency, entry: int, records: Records, end: int) -> bool:
    record = end >> 1
    neighbor = records.pairs[record, 1 - (end & 1)]
    return _precedes(graph, entry, records.moments[record], neighbor, records.marks[record] & ECHO)


@kernel
def build_rows(graph: Adjacency, records: Records, order: np.ndarray) -> None:
    """Fill empty rows whose starts and stops are set, from the records in this order."""
    for record in order:
        for end in range(2):
            at = slot(graph, records.pairs[record, end])
            _put(graph, graph.spans[at, STOP], records, record, end)
            graph.spans[at, STOP] += 1


@step
def _locate(graph: Adjacency, owner: int, neighbor: int, moment: int, echo: int) -> int:
    for archived in range(2):
        start, end = part(graph, owner, archived)
        stop = end
        while start < stop:
            middle = (start + stop) >> 1
            if _precedes(graph, middle, moment, neighbor, echo):
                start = middle + 1
            else:
                stop = middle
        same = start < end and graph.neighbors[start] == neighbor and graph.moments[start] == moment
        if same and graph.marks[start] & ECHO == echo:
            return start
    return -1


@kernel
def uncount_edges(graph: Adjacency, pairs: np.ndarray, found: np.ndarray, entries: np.ndarray) -> None:
    """Given one entry of each edge, list both in `entries`, and take them off their rows' counts."""
    for index in range(len(pairs)):
        moment, echo = graph.moments[found[index]], np.int64(graph.marks[found[index]] & ECHO)
        for end in range(2):
            owner, neighbor = np.int64(pairs[index, end]), np.int64(pairs[index, 1 - end])
            entries[index, end] = _locate(graph, owner, neighbor, moment, echo)
            _count(graph, owner, entries[index, end], -1)


@inline
def _older_and_newer(graph: Adjacency, owner: int) -> tuple[int, int, int, int]:
    """The run of entries that may stay behind as the archive, and the run that must be copied."""
    first, last = archive(graph, owner)
    start, stop = front(graph, owner)
    return (first, last, start, stop) if first < last else (start, stop, stop, stop)


@kernel
def plan_rows(graph: Adjacency, records: Records, plan: Plan) -> None:
    """Fill `cuts` and `sizes`."""
    for index in range(len(plan.owners)):
        owner, first_end = plan.owners[index], plan.bounds[index]
        gains = plan.bounds[index + 1] - first_end
        start, stop = front(graph, owner)
        # Another snapshot that shares the row may have taken its slack.
        fits = gains > 0 and stop + gains <= graph.spans[slot(graph, owner), LIMIT] and graph.marks[stop] == 0
        only_gains = fits and plan.losses[index] == 0 and start < stop
        if only_gains and _precedes_end(graph, stop - 1, records, plan.ends[first_end]):
            plan.cuts[index], plan.sizes[index] = APPEND, 0
            continue
        first, cut, start, stop = _older_and_newer(graph, owner)
        size = stop - start + gains
        while cut > first:
            in_order = gains == 0 or _precedes_end(graph, cut - 1, records, plan.ends[first_end])
            if in_order and size - plan.losses[index] >= SAMPLED:
                break
            cut -= 1
            size += not is_removed(graph, cut)
        plan.cuts[index], plan.sizes[index] = cut, size + size // 4 + 2


@kernel
def edit_rows(graph: Adjacency, records: Records, plan: Plan, to: int) -> None:
    """Carry out a plan, with the spare room from entry `to` on."""
    for index in range(len(plan.owners)):
        owner, end, last_end = plan.owners[index], plan.bounds[index], plan.bounds[index + 1]
        span = graph.spans[slot(graph, owner)]
        filled = np.int64(span[STOP])
        if plan.cuts[index] != APPEND:
            first, last, start, stop = _older_and_newer(graph, owner)
            filled = to
            for run in range(2):
                for entry in range(start if run else plan.cuts[index], stop if run else last):
                    if is_removed(graph, entry):
                        continue
                    while end < last_end and not _precedes_end(graph, entry, records, plan.ends[end]):
                        _put(graph, filled, records, plan.ends[end] >> 1, plan.ends[end] & 1)
                        filled, end = filled + 1, end + 1
                    _copy(graph, entry, graph, filled)
                    filled += 1
            span[ARCHIVE_START], span[ARCHIVE_STOP] = first, plan.cuts[index]
            span[START], span[LIMIT] = to, to + plan.sizes[index]
            to += plan.sizes[index]
        for rest in range(end, last_end):
            _put(graph, filled, records, plan.ends[rest] >> 1, plan.ends[rest] & 1)
            filled += 1
        span[STOP] = filled


@kernel
def pack_rows(source: Adjacency, size: int, target: Adjacency, to: int) -> int:
    """Copy the rows of the first `size` nodes into `target` from entry `to` on, with no gaps. Returns their end."""
    for node in range(size):
        span = target.spans[node]
        span[OUT], span[IN], span[BOTH] = links(source, node, OUT), links(source, node, IN), links(source, node, BOTH)
        span[START] = to
        for archived in range(1, -1, -1):
            start, stop = part(source, node, archived)
            for entry in range(start, stop):
                if not (archived and is_removed(source, entry)):
                    _copy(source, entry, target, to)
                    to += 1
        span[STOP] = to
    return to
