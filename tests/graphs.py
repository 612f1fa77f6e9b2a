"""Small graphs for tests."""

import networkx as nx
import numpy as np
from hypothesis import strategies as st

from linkcast.graph.edge_list import EdgeList, node_table
from linkcast.graph.snapshot import Graph
from linkcast.terms import Kind, Side


def edge_list(kind, edges, nodes=()):
    """From (source, target) or (source, target, weight) rows; a later row replaces an earlier one of the same pair."""
    kind, index, rows = Kind(kind), {}, {}
    for node in nodes:
        index.setdefault((str(node), False), len(index))
    for source, target, *weight in edges:
        pair = tuple(
            index.setdefault(end, len(index)) for end in ((str(source), False), (str(target), kind == "bipartite"))
        )
        rows[tuple(sorted(pair)) if kind == "undirected" else pair] = weight[0] if weight else None
    table = node_table([id for id, _ in index], np.array([is_target for _, is_target in index], bool))
    weights = np.array(list(rows.values()), float) if any(w is not None for w in rows.values()) else None
    return EdgeList(kind, table, np.array(list(rows), np.int32).reshape(-1, 2), weights)


def graph(kind, edges, nodes=()):
    return Graph.build(edge_list(kind, edges, nodes))


def planted_edges(kind, groups=4, size=25, inside=0.35, outside=0.005, seed=0):
    """Weighted rows over ids `n<group>-<member>`: links are likely inside a group, and heavier in later groups."""
    rng = np.random.default_rng(seed)
    nodes = [(group, f"n{group}-{member}") for group in range(groups) for member in range(size)]
    return [
        (source, target, float(np.exp(g + h + rng.normal(0, 0.2))))
        for g, source in nodes
        for h, target in nodes
        if (source < target or (kind != "undirected" and source != target))
        and rng.random() < (inside if g == h else outside)
    ]


def shuffled(rows, seed=1):
    """The same rows in another order, so that the nodes are numbered differently."""
    return [rows[at] for at in np.random.default_rng(seed).permutation(len(rows))]


def random_rows(most_nodes=12):
    """A Hypothesis strategy: unweighted rows over ids "0", "1", ..., with no self-loop."""
    node = st.integers(0, most_nodes - 1).map(str)
    return st.lists(st.tuples(node, node).filter(lambda pair: pair[0] != pair[1]), min_size=1, max_size=4 * most_nodes)


def pairs_of(graph, rows):
    """Rows of ids as pairs of the graph's indices."""
    sources, targets = ([str(row[end]) for row in rows] for end in (0, 1))
    return np.column_stack([graph.find(sources), graph.find(targets, Side.TARGET)])


def networkx_of(graph, directed=False):
    """The snapshot as a NetworkX graph over its indices."""
    reference = nx.DiGraph() if directed else nx.Graph()
    reference.add_nodes_from(range(graph.size))
    reference.add_edges_from(graph.edge_list().pairs.tolist())
    return reference
