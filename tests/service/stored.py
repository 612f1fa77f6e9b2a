"""Graphs as plain values, to compare."""

import numpy as np

from linkcast.graph.changes import SetEdge
from linkcast.graph.edge_list import NO_ARRIVAL


def edges_of(edges):
    """{(source, target): weight}, with the ends of an undirected edge sorted."""
    ids = edges.nodes["id"].to_pylist()
    weights = np.full(len(edges), np.nan) if edges.weights is None else edges.weights
    order = sorted if edges.kind == "undirected" else list
    return {
        tuple(order([ids[source], ids[target]])): None if np.isnan(weight) else weight
        for (source, target), weight in zip(edges.pairs.tolist(), weights.tolist(), strict=True)
    }


def changes_of(edges):
    """{(source, target): SetEdge}, as the log would state each edge."""
    ids, found = edges.nodes["id"].to_pylist(), {}
    for at, (source, target) in enumerate(edges.pairs.tolist()):
        weight = None if edges.weights is None or np.isnan(edges.weights[at]) else edges.weights[at]
        time, since = (
            None if column is None or np.isnat(column[at]) else int(column[at].astype(np.int64))
            for column in (edges.times, edges.since)
        )
        arrival = None if time is not None else NO_ARRIVAL if edges.arrivals is None else edges.arrivals[at]
        mask = 0 if edges.types is None else edges.types[at]
        types = tuple(name for bit, name in enumerate(edges.type_names) if mask >> bit & 1)
        ends = tuple((sorted if edges.kind == "undirected" else list)([ids[source], ids[target]]))
        found[ends] = SetEdge(*ends, weight, time, since, arrival, tuple(sorted(types)))
    return found


def nodes_of(edges):
    """{(id, is_target): (label, categories, hidden)}"""
    return {
        (row["id"], row["is_target"]): (row["label"], tuple(row["categories"] or ()), bool(row["hidden"]))
        for row in edges.nodes.to_pylist()
    }


def assert_snapshot_is_stored_graph(store, snapshot=None):
    snapshot, stored = snapshot or store.snapshot(), store.export()
    assert snapshot.revision == store.head().revision
    assert changes_of(snapshot.graph.edge_list(dismissals=True)) == changes_of(stored.without_loops())
    assert nodes_of(snapshot.graph.edge_list()) == nodes_of(stored)
