"""From a table of rows to an edge list with one edge a pair, and an account of what was understood."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from linkcast.files.columns import find_weight_and_time
from linkcast.files.ids import encode_ids
from linkcast.files.numbers import read_numbers
from linkcast.files.options import Repeats
from linkcast.files.table import Table, quote
from linkcast.files.times import read_times
from linkcast.graph.edge_list import EdgeList, node_table
from linkcast.terms import Kind


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


@dataclass(frozen=True)
class Summary:
    origin: str
    description: str  # the format, and the encoding of a text file
    kind: Kind
    columns: dict[str, str]  # by role
    unused: list[str]
    skipped: Counter[str]
    rows: int
    edges: int
    nodes: int
    self_loops: int
    unweighted: int  # edges with no weight in a file that has weights

    @property
    def repeats(self) -> int:
        return self.rows - self.edges

    def __str__(self) -> str:
        counts = [counted(self.rows, "row"), counted(self.edges, f"{self.kind} edge"), counted(self.nodes, "node")]
        counts.append(counted(self.repeats, "merged repeat"))
        counts += [counted(self.self_loops, "self-loop")] * bool(self.self_loops)
        counts += [f"{counted(self.unweighted, 'edge')} with no weight"] * bool(self.unweighted)
        facts = {
            "File": f"{self.origin} ({self.description})",
            "Columns": ", ".join(f"{role} = {title}" for role, title in self.columns.items()),
            "Not used": ", ".join(self.unused),
            "Other lines": ", ".join(counted(count, f"{what} line") for what, count in self.skipped.items() if count),
            "Read": ", ".join(counts),
        }
        return "\n".join(f"{name + ':':<13}{fact}" for name, fact in facts.items() if fact)


def edges_from_table(table: Table, kind: Kind) -> tuple[EdgeList, Summary]:
    """Read a table whose keys are found."""
    weight, time = find_weight_and_time(table)
    weight = None if table.options.repeats == Repeats.COUNT else weight
    roles = dict(zip(("source", "target", "weight", "time"), (*table.keys, weight, time), strict=True))
    used = [at for at in roles.values() if at is not None]
    if len(set(used)) < len(used):
        table.refuse("one column cannot serve twice. Check --source, --target, --weight and --time.")
    nodes, ends = _nodes(table, kind)
    weights = None if weight is None else read_numbers(table, weight)
    times = None if time is None else read_times(table, time)
    edges = _merge(table, EdgeList(kind, nodes, ends.T, weights, times))
    return edges, Summary(
        table.origin,
        table.description,
        kind,
        {role: table.title(at) for role, at in roles.items() if at is not None},
        [table.title(at) for at in range(len(table.columns)) if at not in used],
        table.skipped,
        rows=len(table),
        edges=len(edges),
        nodes=len(nodes),
        self_loops=int((edges.pairs[:, 0] == edges.pairs[:, 1]).sum()),
        unweighted=0 if edges.weights is None else int(np.isnan(edges.weights).sum()),
    )


def _nodes(table: Table, kind: Kind) -> tuple[pa.Table, np.ndarray]:
    if kind is not Kind.BIPARTITE:
        ids, ends = encode_ids(table, *table.keys)
        return node_table(ids), ends
    (sources, first), (targets, second) = (encode_ids(table, at) for at in table.keys)
    is_target = np.arange(len(sources) + len(targets)) >= len(sources)
    return node_table(pa.concat_arrays([sources, targets]), is_target), np.concatenate([first, second + len(sources)])


def _merge(table: Table, rows: EdgeList) -> EdgeList:
    """One edge a pair, in the order of their ends' numbers."""
    first, second = rows.pairs.T
    if rows.kind is Kind.UNDIRECTED:
        first, second = np.minimum(first, second), np.maximum(first, second)
    keys = first.astype(np.int64) << 32 | second
    repeats, order = table.options.repeats, None
    if rows.weights is None and rows.times is None:
        keys.sort()  # several times faster than finding the order
    else:
        by_time = [rows.times.view(np.int64)] if repeats == Repeats.LAST and rows.times is not None else []
        order = np.lexsort([*by_time, keys])
        keys = keys[order]
    is_start = np.ones(len(keys), bool)
    is_start[1:] = keys[1:] != keys[:-1]
    starts = np.flatnonzero(is_start)
    pairs = keys[is_start].astype(">i8").view(">i4").reshape(-1, 2).astype(np.int32)  # the two halves of each key

    weights = times = None
    if repeats == Repeats.COUNT:
        weights = np.diff(starts, append=len(keys)).astype(np.float64)
    elif rows.weights is not None and order is not None:
        if repeats is None:
            _refuse_conflicts(table, rows.weights, order, starts)
        weights = _combined(rows.weights[order], starts, repeats)
        if np.isinf(weights).any():
            table.refuse("the weights of a repeated pair add up to more than a number can hold.")
    if rows.times is not None:
        times = np.fmax.reduceat(rows.times[order], starts)
    return EdgeList(rows.kind, rows.nodes, pairs, weights, times)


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


def _refuse_conflicts(table: Table, weights: np.ndarray, order: np.ndarray, starts: np.ndarray) -> None:
    ordered = weights[order]
    conflicts = np.flatnonzero(np.fmin.reduceat(ordered, starts) < np.fmax.reduceat(ordered, starts))
    if len(conflicts):
        run = conflicts[order[starts[conflicts]].argmin()]
        rows = order[starts[run] : np.append(starts, len(order))[run + 1]]
        one, other = sorted(rows[[np.nanargmin(weights[rows]), np.nanargmax(weights[rows])]].tolist())
        pair = ", ".join(quote(table.columns[at][one].as_py()) for at in table.keys)
        table.refuse(
            f"the pair {pair} has the weight {weights[one]:.15g} at {table.place(one)} and {weights[other]:.15g} at "
            f"{table.place(other)}. Say how to merge repeated pairs: --repeats sum|mean|max|last, or --repeats count."
        )
