"""Between the columns of an edge list and the records that rows store."""

import numpy as np

from linkcast.graph.edge_list import TIME, EdgeList
from linkcast.kernels import adjacency as layout
from linkcast.kernels.adjacency import NO_ORDER, Adjacency
from linkcast.kernels.rows import Records
from linkcast.kernels.timeline import SHUFFLE, shuffle_ties
from linkcast.terms import Kind

OPTIONAL_COLUMNS = {"weights": np.float64, "since": np.int64, "types": np.uint32}


def encode(edges: EdgeList, arrays: Adjacency) -> Records:
    """`arrays` holds the keys of the edges' ends. No edge is marked as an echo yet."""
    pairs = np.require(edges.pairs, np.int32, ["C", "W"])
    marks = np.full(len(edges), layout.BOTH if edges.kind is Kind.UNDIRECTED else layout.OUT, np.uint8)
    moments = np.full(len(edges), NO_ORDER) if edges.arrivals is None else edges.arrivals.astype(np.int64)
    if edges.times is not None:
        times = np.asarray(edges.times, TIME).view(np.int64)
        timed = times != NO_ORDER
        shuffled = timed & (times % SHUFFLE == 0)
        np.copyto(moments, times, where=timed)
        shuffle_ties(arrays, pairs, shuffled, moments)
        marks[timed] |= layout.HAS_TIME
        marks[shuffled] |= layout.SHUFFLED

    columns = {name: np.empty(0, dtype) for name, dtype in OPTIONAL_COLUMNS.items()}
    if edges.weights is not None and (stated := ~np.isnan(edges.weights)).any():
        columns["weights"] = np.require(edges.weights, np.float64, ["C", "W"])
        marks[stated] |= layout.HAS_WEIGHT
    if edges.since is not None and (stated := ~np.isnat(edges.since)).any():
        columns["since"] = np.require(edges.since, TIME, ["C", "W"]).view(np.int64)
        marks[stated] |= layout.HAS_SINCE
    if edges.types is not None and edges.types.any():
        columns["types"] = np.require(edges.types, np.uint32, ["C", "W"])
    return Records(pairs, marks, moments, **columns)


def decode(arrays: Adjacency, entries: np.ndarray) -> dict[str, np.ndarray | None]:
    """The columns of an edge list, but for its pairs. One that says nothing is None."""
    marks, moments = arrays.marks[entries], arrays.moments[entries]
    timed = marks & layout.HAS_TIME != 0
    columns: dict[str, np.ndarray | None] = dict.fromkeys(("weights", "times", "since", "arrivals", "types"))
    if len(arrays.weights):
        columns["weights"] = weights_at(arrays, entries)
    if timed.any():
        times = moments - moments % SHUFFLE * (marks & layout.SHUFFLED != 0)
        columns["times"] = np.where(timed, times, NO_ORDER).view(TIME)
    if (stated := marks & layout.HAS_SINCE != 0).any():
        columns["since"] = np.where(stated, arrays.since[entries], NO_ORDER).view(TIME)
    if (arrived := ~timed & (moments != NO_ORDER)).any():
        columns["arrivals"] = np.where(arrived, moments, NO_ORDER)
    if len(arrays.types):
        columns["types"] = arrays.types[entries]
    return columns


def stored(arrays: Adjacency, pairs: np.ndarray, entries: np.ndarray) -> Records:
    """The records of some directed edges, from either of their entries. None is marked as an echo."""
    marks = arrays.marks[entries] & ~np.uint8(layout.BOTH | layout.ECHO) | layout.OUT
    columns = (getattr(arrays, name) for name in OPTIONAL_COLUMNS)
    return Records(pairs, marks, arrays.moments[entries], *(each[entries] if len(each) else each for each in columns))


def weights_at(arrays: Adjacency, entries: np.ndarray) -> np.ndarray:
    """NaN where an edge has no weight, and for the entry -1."""
    if not len(arrays.weights):
        return np.full(len(entries), np.nan)
    stated = (entries >= 0) & (arrays.marks[entries] & layout.HAS_WEIGHT != 0)
    return np.where(stated, arrays.weights[entries], np.nan)


def take(records: Records, rows: np.ndarray) -> Records:
    return Records(*(column[rows] if len(column) else column for column in records))


def time_order(records: Records, ranks: np.ndarray, directed: bool) -> np.ndarray:
    """The order of the timeline and of every row. `ranks` is each end's place among the ends by falling key.

    In a directed graph it also marks the later edge of each mutual pair as an echo.
    """
    source, target = ranks[:, 0], ranks[:, 1]
    # The bits of a code: the lower rank, the higher one, and last the direction.
    codes = np.minimum(source, target).astype(np.int64) << 32
    codes |= np.maximum(source, target).astype(np.int64) << 1
    codes |= source > target
    by_pair = order = np.argsort(codes)
    if (records.moments != NO_ORDER).any():
        order = by_pair[np.argsort(records.moments[by_pair], kind="stable")]
    if directed:
        twins = np.flatnonzero(np.diff(codes[by_pair] >> 1) == 0)
        first, second = by_pair[twins], by_pair[twins + 1]
        records.marks[np.where(records.moments[first] > records.moments[second], first, second)] |= layout.ECHO
    return order
