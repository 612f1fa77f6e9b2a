"""Making the next snapshot from changes, at a cost that does not grow with the graph or with a hub's degree."""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pyarrow as pa

from linkcast.graph import records as edge_records
from linkcast.graph.building import node_flags
from linkcast.graph.changes import Change, Node
from linkcast.graph.draft import Draft
from linkcast.graph.edge_list import EdgeList, pair_codes
from linkcast.graph.id_index import id_keys
from linkcast.graph.snapshot import Graph, as_pairs, find_entries
from linkcast.graph.storage import OutOfRoomError, new_spans, optional_columns, with_columns_for
from linkcast.graph.timeline import Run, merged
from linkcast.kernels import adjacency as layout
from linkcast.kernels.adjacency import PAGE, PAGE_BITS, Adjacency
from linkcast.kernels.rows import Plan, Records, edit_rows, plan_rows, uncount_edges
from linkcast.terms import Side

FOLDED_SHARE = 0.5  # of the spare room
MOST_TOUCHED = 20_000  # each write copies the list of touched nodes
MOST_PATCHED_NUMBERS = 2_000_000  # and each write of nodes, the vectors written since the last fold


def apply(graph: Graph, changes: Iterable[Change]) -> Graph:
    """The graph after these changes, made in order. Ids must be normalized. `graph` itself stays as it was."""
    if graph.adjacency.now != layout.LATEST:
        graph = graph.folded()
    draft = Draft(graph, list(changes))
    while draft.nodes or draft.edges:
        try:
            with graph.room.writing:
                return _write(graph, draft)
        except OutOfRoomError as lack:
            slots = (len(draft.nodes) + 2 * len(draft.edges)) * PAGE
            graph = graph.folded(more_nodes=min(slots, draft.size + PAGE), more_entries=2 * lack.entries)
    return graph


def needs_fold(graph: Graph) -> bool:
    """True well before `apply` runs out of room and has to fold in the writer's time."""
    features = graph.nodes.known_features
    many_vectors = features is not None and len(features.arrays.patch.vectors) > MOST_PATCHED_NUMBERS
    return graph.room.share_used(graph.adjacency) > FOLDED_SHARE or len(graph.touched) > MOST_TOUCHED or many_vectors


def fold(graph: Graph) -> Graph:
    """A packed snapshot with its popular nodes sorted, so that no request has to do it."""
    folded = graph.folded()
    return replace(folded, packed_popular=folded.popular)


def _write(graph: Graph, draft: Draft) -> Graph:
    pairs, written = as_pairs(list(draft.edges)), draft.written()
    touched = np.union1d(pairs, np.fromiter(draft.nodes, np.int32))
    dismissed, nodes = written.dismissed(), graph.nodes
    deleted = sum(node is None for node in draft.nodes.values())
    if draft.nodes:
        nodes = nodes.after(draft.size, draft.nodes, draft.moved)
    after = replace(
        graph,
        nodes=nodes,
        node_count=graph.node_count + draft.size - graph.size - deleted,
        type_names=written.type_names,
        packed_popular=graph.popular,
        touched=np.concatenate([graph.touched, touched]),
    )
    if dismissed.any() and not len(graph.dismissal_spans):
        after = replace(after, dismissal_spans=new_spans(len(graph.adjacency.spans)))
    after = _with_own_pages(after, np.unique(touched >> PAGE_BITS))
    _write_nodes(after, draft.nodes)
    if not len(pairs):
        return after

    arrays = after.adjacency
    if after.dismissal_rows:
        arrays = _replace_edges(after, after.dismissal_rows, pairs, written.take(dismissed))[0]
        arrays, written = arrays._replace(spans=after.adjacency.spans), written.take(~dismissed)
    arrays, old, new = _replace_edges(after, arrays, pairs, written)
    timeline = after.timeline.without(Run.of(*old), arrays).including(Run.of(*new), arrays)
    edge_count = graph.edge_count + len(new.pairs) - len(old.pairs)
    return replace(after, adjacency=arrays, timeline=timeline, edge_count=edge_count)


def _with_own_pages(graph: Graph, pages: np.ndarray) -> Graph:
    arrays = graph.adjacency
    first_slot = graph.room.claim_slots(arrays, len(pages) * PAGE)
    table = np.resize(arrays.pages, math.ceil(graph.size / PAGE))
    columns = [column for column in (arrays.spans, graph.dismissal_spans, arrays.keys, arrays.flags) if len(column)]
    for number, page in enumerate(pages.tolist()):
        table[page] = to = first_slot + number * PAGE
        if page < len(arrays.pages):
            for column in columns:
                column[to : to + PAGE] = column[arrays.pages[page] : arrays.pages[page] + PAGE]
    return replace(graph, adjacency=arrays._replace(pages=table))


def _write_nodes(graph: Graph, nodes: dict[int, Node | None]) -> None:
    if not nodes:
        return
    slots = graph.slots(np.fromiter(nodes, np.int32))
    live = np.array([node is not None for node in nodes.values()])
    details = [node or Node("") for node in nodes.values()]
    is_target = np.array([node.side is Side.TARGET for node in details])
    keys = id_keys(pa.array([node.id for node in details], pa.large_string()), is_target)
    graph.adjacency.keys[slots[live]] = keys[live]  # a deleted node keeps its key, by which its entries are found
    flags = node_flags(is_target, np.array([node.hidden for node in details]))
    graph.adjacency.flags[slots] = np.where(live, flags, layout.DELETED)


def _replace_edges(graph: Graph, arrays: Adjacency, pairs: np.ndarray, edges: EdgeList) -> tuple[Adjacency, Run, Run]:
    """Remove the edges of `pairs` from these rows, and put `edges` in. Also returns what went out and what came in."""
    new = edge_records.encode(edges, arrays)
    arrays, found = with_columns_for(arrays, new), find_entries(arrays, pairs)
    reverses, reverse_entries = _untouched_reverses(arrays, pairs)
    if len(reverses):
        new = _joined(new, edge_records.stored(arrays, reverses, reverse_entries))
    ranks = np.unique(~graph.keys(new.pairs), return_inverse=True)[1].reshape(-1, 2)
    order = edge_records.time_order(new, ranks, arrays.directed)
    if len(reverses):  # one is written again only if it starts or ceases to be the echo
        again = (new.marks[len(edges) :] ^ arrays.marks[reverse_entries]) & layout.ECHO != 0
        order = order[np.concatenate([np.ones(len(edges), bool), again])[order]]
        pairs, found = np.concatenate([pairs, reverses[again]]), np.concatenate([found, reverse_entries[again]])
    new = edge_records.take(new, order)
    pairs, found = pairs[found >= 0], found[found >= 0]

    lost = np.empty((len(pairs), 2), np.int32)
    uncount_edges(arrays, pairs, found, lost)
    arrays = arrays._replace(removed=merged(arrays.removed, lost.ravel()))
    plan = _plan(new.pairs.ravel(), pairs.ravel())
    plan_rows(arrays, new, plan)
    edit_rows(arrays, new, plan, graph.room.claim_entries(arrays, int(plan.sizes.sum())))
    return arrays, Run(arrays.moments[found], pairs), Run(new.moments, new.pairs)


def _untouched_reverses(arrays: Adjacency, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In a directed graph, the stored edges that run against these pairs and are not among them, with their entries."""
    if not arrays.directed:
        return pairs[:0], np.empty(0, np.int64)
    reverses = as_pairs(pairs[:, ::-1])
    entries = find_entries(arrays, reverses)
    kept = (entries >= 0) & ~np.isin(pair_codes(*reverses.T), pair_codes(*pairs.T))
    return reverses[kept], entries[kept]


def _joined(first: Records, second: Records) -> Records:
    """`second` has every column that `first` has."""
    lacking = set(optional_columns(second)) - set(optional_columns(first))
    first = first._replace(**{name: np.zeros(len(first.pairs), getattr(second, name).dtype) for name in lacking})
    return Records(*map(np.concatenate, zip(first, second, strict=True)))


def _plan(gaining: np.ndarray, losing: np.ndarray) -> Plan:
    """From the owners of the new entries, in time order, and of the removed ones."""
    owners, ends = np.union1d(gaining, losing), np.argsort(gaining, kind="stable")
    bounds = np.append(gaining[ends].searchsorted(owners), len(ends))
    losses = np.bincount(owners.searchsorted(losing), minlength=len(owners))
    return Plan(owners, ends, bounds, losses, np.empty(len(owners), np.int64), np.empty(len(owners), np.int64))
