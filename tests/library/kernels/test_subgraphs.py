"""Subgraphs, labels and scales against plain NetworkX, and the two theorems of the mLink paper."""

from dataclasses import replace
from itertools import pairwise

import networkx as nx
from hypothesis import example, given
from hypothesis import strategies as st
from tests import graphs

from linkcast.kernels.subgraphs import MEMBERS
from linkcast.links.config import STRUCTURE_ALONE
from linkcast.links.inputs import Reader

HUBS = [("0", "1"), ("0", "h"), ("1", "g"), ("g", "h")] + [(hub, f"leaf{n}") for hub in "gh" for n in range(200)]


def scales_of(rows, **settings):
    """The graph without the first row's edge, the packed subgraphs of that pair, and each as a NetworkX graph."""
    graph = graphs.graph("undirected", rows)
    pair = graphs.pairs_of(graph, rows[:1])
    config = replace(STRUCTURE_ALONE, **{"budgets": (9999,) * 4, "hops": 2, "nodes_per_hop": 100} | settings)
    packed = Reader(config, graph.kind).read(graph, pair).subgraphs
    scales = []
    for start, stop in pairwise(packed.starts.tolist()):
        rows = {n: packed.columns[packed.offsets[n] : packed.offsets[n + 1]].tolist() for n in range(start, stop)}
        assert all(row[0] == node and len(set(row)) == len(row) for node, row in rows.items())
        assert all(node in rows[other] for node, row in rows.items() for other in row)
        scales.append(nx.Graph({node: row[1:] for node, row in rows.items()}))
    whole = graphs.networkx_of(graph)
    whole.remove_edge(*pair[0])
    return whole, packed, scales


def distances(subgraph):
    x, y = sorted(subgraph)[:2]
    return [nx.shortest_path_length(nx.restricted_view(subgraph, [b], []), a) for a, b in ((x, y), (y, x))]


def labels(subgraph, seal=False):
    from_x, from_y = distances(subgraph)
    found = dict.fromkeys(subgraph, 0) | dict.fromkeys(sorted(subgraph)[:2], 1)
    for node in from_x.keys() & from_y.keys():
        half, odd = divmod(total := from_x[node] + from_y[node], 2)
        found[node] = 1 + min(from_x[node], from_y[node]) + (half * (half + odd - 1) if seal else total)
    return found


@given(rows=graphs.random_rows(20), hops=st.integers(1, 3), sample=st.sampled_from(["mass", "hash"]))
@example(rows=HUBS, hops=1, sample="mass")
def test_the_first_scale_is_the_enclosing_subgraph(rows, hops, sample):
    whole, packed, scales = scales_of(rows, hops=hops, nodes_per_hop=20, sample=sample)
    near = nx.multi_source_dijkstra_path_length(whole, set(packed.origins[:2].tolist()), hops)
    assert len(scales[0]) == len(near)
    assert nx.utils.graphs_equal(nx.relabel_nodes(scales[0], lambda n: packed.origins[n]), whole.subgraph(near))


@given(rows=graphs.random_rows(20), sample=st.sampled_from(["mass", "hash"]))
def test_a_capped_subgraph_is_induced_and_takes_its_share_of_each_hop(rows, sample):
    whole, packed, scales = scales_of(rows, nodes_per_hop=3, sample=sample)
    chosen = packed.origins[: len(scales[0])].tolist()
    hops = nx.multi_source_dijkstra_path_length(whole, set(chosen[:2]), 2)
    assert [hops[n] for n in chosen] == [h for h in range(3) for _ in range(min(3, list(hops.values()).count(h)))]
    assert nx.utils.graphs_equal(nx.relabel_nodes(scales[0], chosen.__getitem__), whole.subgraph(chosen))


@given(rows=graphs.random_rows(20), most=st.integers(1, 8), sample=st.sampled_from(["mass", "hash"]))
@example(rows=[("x", "y")] + [(end, f"{end}{n}") for end in "xy" for n in range(30)], most=5, sample="mass")
def test_a_cap_keeps_the_first_of_the_nodes_that_no_cap_would_give(rows, most, sample):
    def chosen(cap):
        packed = scales_of(rows, hops=1, nodes_per_hop=cap, sample=sample)[1]
        return packed.origins[: packed.starts[1]].tolist()

    assert chosen(most) == chosen(100)[: 2 + most]


def test_walk_mass_keeps_the_shared_neighbor():
    rows = [("x", "y"), ("x", "both"), ("y", "both")] + [(end, f"{end}{n}") for end in "xy" for n in range(30)]
    assert scales_of(rows, hops=1, nodes_per_hop=1)[1].labels[:3].tolist() == [1, 1, 4]


@given(rows=graphs.random_rows(20), seal=st.booleans())
def test_every_scale_is_labeled_afresh(rows, seal):
    _, packed, scales = scales_of(rows, labels="seal" if seal else "mlink")
    for scale in scales:
        assert {node: packed.labels[node] for node in scale} == labels(scale, seal)


@given(rows=graphs.random_rows(20), merge=st.sampled_from(["pairs", "groups"]))
def test_the_next_scale_merges_adjacent_nodes_of_equal_label(rows, merge):
    _, packed, scales = scales_of(rows, merge=merge)
    for fine, coarse in pairwise(scales):
        alike = nx.Graph([(a, b) for a, b in fine.edges if packed.labels[a] == packed.labels[b]])
        groups = {parent: frozenset(n for n in fine if packed.parents[n] == parent) for parent in coarse}
        merged = {group for group in groups.values() if len(group) > 1}
        if merge == "groups":
            assert merged == set(map(frozenset, nx.connected_components(alike)))
        else:
            assert nx.is_maximal_matching(alike, set(map(tuple, merged)))
        assert [groups[end] for end in sorted(coarse)[:2]] == [{end} for end in sorted(fine)[:2]]
        quotient = nx.quotient_graph(fine, list(groups.values()))
        assert {frozenset((groups[a], groups[b])) for a, b in coarse.edges} == set(map(frozenset, quotient.edges))
        assert packed.inputs[list(coarse), MEMBERS].sum() == len(scales[0])


@given(rows=graphs.random_rows(20))
def test_the_papers_theorems(rows):
    _, packed, scales = scales_of(rows)
    for scale in scales:
        from_x, from_y = distances(scale)
        for i, j in scale.edges:
            if packed.labels[i] == packed.labels[j] > 1:
                assert from_x[i] + from_y[i] == from_x[j] + from_y[j]
                assert 0 <= packed.labels[i] - labels(nx.contracted_nodes(scale, i, j, self_loops=False))[i] <= 1
