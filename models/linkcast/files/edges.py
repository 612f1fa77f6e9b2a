"""From a table of rows to an edge list with one edge a pair, and an account of what was understood."""

from dataclasses import replace
from functools import reduce

import numpy as np
import pyarrow as pa

from linkcast.files.bad_rows import BadRowError
from linkcast.files.columns import find_edge_details
from linkcast.files.ids import encode_nodes
from linkcast.files.lists import read_types
from linkcast.files.numbers import read_numbers
from linkcast.files.options import Repeats
from linkcast.files.summary import Summary, counted
from linkcast.files.table import Table, quote
from linkcast.files.times import read_times
from linkcast.graph.edge_list import EdgeList, coded_pairs, node_table, pair_codes
from linkcast.terms import Kind


def edges_from_table(table: Table, kind: Kind) -> tuple[EdgeList, Summary]:
    """Read a table whose keys are found."""
    return table.read_good_rows(lambda: _read(table, kind))


def _read(table: Table, kind: Kind) -> tuple[EdgeList, Summary]:
    roles, repeats = find_edge_details(table), table.options.repeats
    if repeats is None and table.options.adding:
        repeats = Repeats.SUM if "weight" in roles else Repeats.COUNT
    if repeats == Repeats.COUNT:
        roles.pop("weight", None)
    nodes, ends = _nodes(table, kind)
    weights = read_numbers(table, roles["weight"]) if "weight" in roles else None
    times, since = (read_times(table, roles[role], role) if role in roles else None for role in ("time", "since"))
    types, type_names = read_types(table, roles["type"]) if "type" in roles else (None, ())
    rows = EdgeList(kind, nodes, ends.T, weights, times, since, types=types, type_names=type_names)
    table.release()
    edges = _merge(table, rows, repeats)
    return edges, Summary.of(table, roles, _counts(edges, len(rows)), len(nodes), len(edges))


def _counts(edges: EdgeList, rows: int) -> list[str]:
    """What the rows came to."""
    loops = int((edges.pairs[:, 0] == edges.pairs[:, 1]).sum())
    unweighted = 0 if edges.weights is None else int(np.isnan(edges.weights).sum())
    counts = [counted(len(edges), f"{edges.kind} edge"), counted(len(edges.nodes), "node")]
    counts.append(counted(rows - len(edges), "merged repeat"))
    if loops:
        counts.append(counted(loops, "self-loop"))
    if unweighted:
        counts.append(f"{counted(unweighted, 'edge')} with no weight")
    if edges.type_names:
        counts.append(f"{counted(len(edges.type_names), 'type')} ({', '.join(map(quote, edges.type_names))})")
    return counts


def _nodes(table: Table, kind: Kind) -> tuple[pa.Table, np.ndarray]:
    if kind is not Kind.BIPARTITE:
        ids, ends = encode_nodes(table, *table.keys)
        return node_table(ids), ends
    sides, errors = [], []
    for at in table.keys:
        try:
            sides.append(encode_nodes(table, at))
        except BadRowError as error:
            errors.append(error)
    if errors:
        raise min(errors, key=lambda error: error.row)
    (sources, first), (targets, second) = sides
    is_target = np.arange(len(sources) + len(targets)) >= len(sources)
    return node_table(pa.concat_arrays([sources, targets]), is_target), np.concatenate([first, second + len(sources)])


def _merge(table: Table, rows: EdgeList, repeats: Repeats | None) -> EdgeList:
    """One edge a pair, in the order of their ends' numbers."""
    pairs, order, starts = _group(rows, by_time=repeats == Repeats.LAST)
    weights = times = since = types = None
    if repeats == Repeats.COUNT:
        weights = np.diff(starts, append=len(rows)).astype(np.float64)
    elif rows.weights is not None and order is not None:
        if repeats is None:
            _refuse_conflicts(table, rows, rows.weights, order, starts)
        weights = _combined(rows.weights[order], starts, repeats)
        if np.isinf(weights).any():
            table.refuse("the weights of a repeated pair add up to more than a number can hold.")
    if rows.times is not None:
        times = np.fmax.reduceat(rows.times[order], starts)
    if known := [column for column in (rows.times, rows.since) if column is not None]:
        since = np.fmin.reduceat(reduce(np.fmin, known)[order], starts)
        since[since == times] = np.datetime64("NaT", "us")
        since = None if np.isnat(since).all() else since
    if rows.types is not None:
        types = np.bitwise_or.reduceat(rows.types[order], starts)
    return replace(rows, pairs=pairs, weights=weights, times=times, since=since, types=types)


def _group(rows: EdgeList, by_time: bool) -> tuple[np.ndarray, np.ndarray | None, np.ndarray]:
    """The distinct pairs, the order that brings each one's rows together, and where each starts in that order.

    Rows that carry nothing need no order.
    """
    codes, order = pair_codes(*rows.pairs.T, ordered=rows.kind is not Kind.UNDIRECTED), None
    if any(column is not None for column in (rows.weights, rows.times, rows.since, rows.types)):
        times = [rows.times.view(np.int64)] if by_time and rows.times is not None else []
        order = np.lexsort([*times, codes])
    codes.sort()  # in place, and several times faster than finding the order
    is_start = np.ones(len(codes), bool)
    is_start[1:] = codes[1:] != codes[:-1]
    codes = codes[is_start]
    return coded_pairs(codes), order, np.flatnonzero(is_start)


def _combined(weights: np.ndarray, starts: np.ndarray, repeats: Repeats | None) -> np.ndarray:
    """One weight for each run of rows. Rows with no weight have no say."""
    if repeats in (None, Repeats.MAX):
        return np.fmax.reduceat(weights, starts)
    present = ~np.isnan(weights)
    if repeats == Repeats.LAST:
        return weights[np.maximum(np.maximum.reduceat(np.arange(len(weights)) * present, starts), starts)]
    counts = np.add.reduceat(present, starts, dtype=np.int64)
    with np.errstate(over="ignore"):
        sums = np.where(counts > 0, np.add.reduceat(np.nan_to_num(weights), starts), np.nan)
    return sums if repeats == Repeats.SUM else sums / np.maximum(counts, 1)


def _refuse_conflicts(
    table: Table, edges: EdgeList, weights: np.ndarray, order: np.ndarray, starts: np.ndarray
) -> None:
    ordered = weights[order]
    conflicts = np.flatnonzero(np.fmin.reduceat(ordered, starts) < np.fmax.reduceat(ordered, starts))
    if len(conflicts):
        run = conflicts[order[starts[conflicts]].argmin()]
        rows = order[starts[run] : np.append(starts, len(order))[run + 1]]
        one, other = sorted(rows[[np.nanargmin(weights[rows]), np.nanargmax(weights[rows])]].tolist())
        pair = ", ".join(quote(id) for id in edges.nodes["id"].take(edges.pairs[one]).to_pylist())
        table.refuse(
            f"the pair {pair} has the weight {weights[one]:.15g} at {table.place(one)} and {weights[other]:.15g} at "
            f"{table.place(other)}. Say how to merge repeated pairs: --repeats sum|mean|max|last, or --repeats count."
        )
