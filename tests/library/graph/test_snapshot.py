from dataclasses import replace

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st
from tests import graphs

from linkcast.graph import mapped, storage
from linkcast.graph.changes import DeleteEdge, DeleteNode, Node, SetEdge
from linkcast.graph.edge_list import NO_ARRIVAL, node_table
from linkcast.graph.overlay import apply, fold, needs_fold
from linkcast.graph.snapshot import Graph
from linkcast.kernels.adjacency import SAMPLED
from linkcast.terms import Kind, Side, target_side

ids = st.sampled_from(["a", "b", "c", "d", "é", "007", "7"])
sides = st.sampled_from(list(Side))
times = st.none() | st.sampled_from([-5000, 0, 1000, 2000, 2001, 10**15])
types = st.sampled_from([(), ("view",), ("buy", "view"), ("dismiss",)])
arrivals = st.sampled_from([NO_ARRIVAL, 7, 1500])
changes = st.one_of(
    st.builds(SetEdge, ids, ids, st.none() | st.floats(-5, 5), times, st.none() | st.just(-9000), arrivals, types),
    st.builds(SetEdge, ids, ids, st.none(), times, st.none(), arrivals, st.just(())),
    st.builds(DeleteEdge, ids, ids),
    st.builds(DeleteNode, ids, sides),
    st.builds(
        Node,
        ids,
        sides,
        st.none() | st.just("label"),
        st.sampled_from([(), ("x",), ("x", "y")]),
        st.booleans(),
        st.none(),
    ),
)


class PlainGraph:
    """The rules of a write, in dictionaries."""

    def __init__(self, kind):
        self.kind, self.nodes, self.edges = kind, {}, {}

    def apply(self, change):
        if isinstance(change, Node | DeleteNode):
            name = (change.id, change.side if self.kind is Kind.BIPARTITE else Side.SOURCE)
            if isinstance(change, Node):
                self.nodes[name] = change._replace(side=name[1])
            else:
                self.nodes.pop(name, None)
                self.edges = {pair: edge for pair, edge in self.edges.items() if name not in pair}
            return
        pair = (change.source, Side.SOURCE), (change.target, target_side(self.kind))
        pair = tuple(sorted(pair)) if self.kind is Kind.UNDIRECTED else pair
        self.edges.pop(pair, None)
        if isinstance(change, SetEdge):
            self.nodes = {name: Node(*name) for name in pair} | self.nodes
            self.edges |= {pair: change} if pair[0] != pair[1] else {}

    def check(self, graph):
        links = {pair: edge.weight for pair, edge in self.edges.items() if "dismiss" not in edge.types}
        assert (graph.node_count, graph.edge_count) == (len(self.nodes), len(links))
        index = {name: graph.find([name[0]], name[1])[0] for name in self.nodes}
        assert graph.nodes.get(np.array(list(index.values()), int)) == list(self.nodes.values())
        assert sum(len(graph.members(side)) for side in Side) == len(self.nodes) == len(graph.edge_list().nodes)
        assert set(graph.nodes.in_category("x")) == {index[n] for n, node in self.nodes.items() if node.categories}
        edges = links | ({p[::-1]: w for p, w in links.items()} if self.kind is Kind.UNDIRECTED else {})
        for name, node in index.items():
            linked, weights = graph.edges_between(np.array([(node, other) for other in index.values()]))
            assert linked.tolist() == [(name, other) in edges for other in index]
            np.testing.assert_array_equal(weights, np.array([edges.get((name, other)) for other in index], float))
            assert graph.out_degrees(node) == sum(pair[0] == name for pair in edges)
            assert graph.in_degrees(node) == sum(pair[1] == name for pair in edges)
            assert graph.degrees(node) == len({other for pair in edges if name in pair for other in pair} - {name})
            dismissed = {other for pair in self.edges.keys() - links.keys() if name in pair for other in pair} - {name}
            assert set(graph.dismissed_with(node).tolist()) == {index[other] for other in dismissed}
        assert carried(graph) == {self.unordered(pair): plain_values(edge) for pair, edge in self.edges.items()}
        assert ordering(graph) == ordering(Graph.build(graph.edge_list(dismissals=True)))

    def unordered(self, pair):
        ends = tuple(id for id, _ in pair)
        return tuple(sorted(ends)) if self.kind is Kind.UNDIRECTED else ends


def plain_values(edge):
    arrival = None if edge.time is not None or edge.arrival in (None, NO_ARRIVAL) else edge.arrival
    return edge.weight, edge.time, edge.since, arrival, set(edge.types)


def carried(graph):
    edges, found = graph.edge_list(dismissals=True), {}
    ids = edges.nodes["id"].to_pylist()
    for at, pair in enumerate(edges.pairs.tolist()):
        weight = None if edges.weights is None or np.isnan(edges.weights[at]) else edges.weights[at]
        moments = [
            NO_ARRIVAL if c is None else c.view(np.int64)[at] for c in (edges.times, edges.since, edges.arrivals)
        ]
        names = {
            name for bit, name in enumerate(edges.type_names) if edges.types is not None and edges.types[at] >> bit & 1
        }
        ends = [ids[end] for end in pair]
        found[tuple(sorted(ends) if graph.kind is Kind.UNDIRECTED else ends)] = (
            weight,
            *(None if moment == NO_ARRIVAL else moment for moment in moments),
            names,
        )
    return found


def ordering(graph):
    """Every row and the timeline, by key."""
    nodes = graph.key_order()[graph.is_live(graph.key_order())]
    moments, pairs = graph.timeline.take(np.arange(len(graph.timeline)))
    assert (np.diff(moments) >= 0).all()
    keys = np.sort(graph.keys(pairs)) if graph.kind is Kind.UNDIRECTED else graph.keys(pairs)
    rows = graph.keys(graph.sampled_neighbors(nodes, 10**6))
    return rows.tolist(), graph.degrees(nodes).tolist(), moments.tolist(), keys.tolist()


@given(writes=st.lists(st.tuples(st.lists(changes, max_size=8), st.booleans()), max_size=6))
def test_writes_and_folds_follow_the_rules_and_leave_older_snapshots_alone(kind, writes):
    history, graph = [], graphs.graph(kind, [])
    for count, (batch, then_fold) in enumerate(writes, 1):
        graph = apply(graph, batch)
        graph = fold(graph) if then_fold else graph
        plain = PlainGraph(kind)
        for change in (change for batch, _ in writes[:count] for change in batch):
            plain.apply(change)
        history.append((plain, graph))
    for plain, graph in history:
        plain.check(graph)


@given(rows=st.lists(st.tuples(ids, ids, st.none() | st.floats(-5, 5)), max_size=25))
def test_building_follows_the_same_rules(kind, rows):
    plain = PlainGraph(kind)
    for row in rows:
        plain.apply(SetEdge(*row))
    plain.check(graphs.graph(kind, rows))


def test_two_writes_from_one_snapshot_do_not_see_each_other():
    base = graphs.graph("undirected", ["ab"])
    left, right = apply(base, [SetEdge("a", "left")]), apply(base, [SetEdge("a", "right")])
    for graph, own, other in ((left, "left", "right"), (right, "right", "left")):
        assert {node.id for node in graph.nodes.get(graph.neighbors(0))} == {"b", own}
        assert graph.find([other])[0] == -1


def test_writes_go_on_when_the_spare_room_runs_out(monkeypatch):
    monkeypatch.setattr(storage, "SPARE_ENTRIES", 16)
    monkeypatch.setattr(storage, "SPARE_SLOTS", 1024)
    graph, plain, asked_for_fold = graphs.graph("directed", []), PlainGraph(Kind.DIRECTED), False
    for start in range(0, 300, 20):
        batch = [SetEdge("hub", str(node), node, node) for node in range(start, start + 20)]
        graph = apply(graph, batch)
        asked_for_fold |= needs_fold(graph)
        for change in batch:
            plain.apply(change)
    plain.check(graph)
    assert asked_for_fold


def test_a_mapped_snapshot_takes_writes_without_changing_its_files(kind, tmp_path):
    plain, batch = (
        PlainGraph(kind),
        [
            SetEdge("a", "b", 2.0, 5),
            SetEdge("e", "a", time=1, types=("dismiss",)),
            SetEdge("c", "b"),
            Node("d", label="D"),
            DeleteNode("c"),
        ],
    )
    for change in batch:
        plain.apply(change)
    mapped.save(apply(graphs.graph(kind, []), batch), tmp_path)
    written = apply(mapped.load(tmp_path), [SetEdge("a", "z", 1.0, 3)])
    plain.check(mapped.load(tmp_path))
    plain.apply(SetEdge("a", "z", 1.0, 3))
    plain.check(written)


def test_ids_are_found_trimmed_and_composed_but_otherwise_exactly():
    graph = graphs.graph("undirected", [("é", "007")])
    assert graph.find([" e\u0301 ", "007", "7", "É", ""]).tolist() == [0, 1, -1, -1, -1]


def test_keys_never_change_since_stored_models_depend_on_them():
    assert graphs.graph("bipartite", [("é", "é")]).keys().tolist() == [-7959607753208928251, 3266160689771634475]


def test_an_edge_with_no_time_becomes_the_newest():
    writes = [SetEdge("a", "late", time=9000), SetEdge("a", "untimed"), SetEdge("a", "early", time=1000)]
    graph = apply(apply(graphs.graph("directed", [("a", "first")]), writes), [SetEdge("a", "last")])
    assert [node.id for node in graph.nodes.get(graph.neighbors(0))] == ["last", "untimed", "late", "early", "first"]


@given(batch=st.lists(changes, max_size=30), moment=st.sampled_from([-1, 1000, 2000, 3000]))
def test_a_graph_as_of_a_moment_equals_one_of_the_earlier_edges(kind, batch, moment):
    graph = apply(graphs.graph(kind, []), batch)
    edges = graph.edge_list(dismissals=True)
    moments = np.full(len(edges), NO_ARRIVAL) if edges.arrivals is None else edges.arrivals
    if edges.times is not None:
        moments = np.where(np.isnat(edges.times), moments, edges.times.view(np.int64))
    expected, found = Graph.build(edges.take(moments < moment)), graph.before(moment)
    assert (carried(found), ordering(found), found.edge_count) == (
        carried(expected),
        ordering(expected),
        expected.edge_count,
    )
    assert ordering(found.folded()) == ordering(expected)


def test_a_hub_takes_any_write_without_copying_its_whole_row(kind):
    rng, size = np.random.default_rng(0), 3 * SAMPLED
    edges = {("hub", str(n)): SetEdge("hub", str(n), 1.0, 1000 * n) for n in range(size)}
    graph = fold(apply(graphs.graph(kind, []), edges.values()))
    for step in range(size, size + 120):
        other, before = str(rng.integers(size + 120)), graph.room.entries
        pair = ("hub", other) if kind is not Kind.DIRECTED or step % 3 else (other, "hub")
        if step % 4 == 0:
            graph = apply(graph, [DeleteEdge(*pair)])
            edges.pop(pair, None)
        else:
            backfill = step % 40 == 1
            edges[pair] = SetEdge(*pair, float(step), 1000 * (int(other) if backfill else step - int(rng.integers(3))))
            graph = apply(graph, [edges[pair]])
        if step < size + 12 and kind is not Kind.DIRECTED:
            assert graph.room.entries - before < 2 * SAMPLED
    assert carried(graph).keys() == {tuple(sorted(p)) if kind is Kind.UNDIRECTED else p for p in edges}
    assert ordering(graph) == ordering(fold(graph)) == ordering(Graph.build(graph.edge_list()))
    linked, weights = graph.edges_between(graphs.pairs_of(graph, edges))
    assert linked.all()
    assert weights.tolist() == [edge.weight for edge in edges.values()]


def test_links_that_arrive_in_order_take_no_room_at_a_hub():
    graph = apply(graphs.graph("bipartite", []), [SetEdge(f"u{n}", "hit", time=1000 * n) for n in range(2 * SAMPLED)])
    before = graph.room.entries
    for n in range(50):
        graph = apply(graph, [SetEdge(f"new{n}", "hit")])
    assert graph.room.entries - before <= 50 * 3


def test_reading_many_moments_folds_the_writes_once():
    graph = apply(graphs.graph("directed", []), [SetEdge("a", str(n), time=1000 * n) for n in range(5)])
    assert graph.before(2000).adjacency.neighbors is graph.before(4000).adjacency.neighbors


def test_added_nodes_share_the_rows_of_a_graph_that_is_as_if_built_with_them(kind):
    edges = graphs.edge_list(kind, graphs.planted_edges(kind))
    graph, added = Graph.build(edges), node_table([f"new {number}" for number in range(300)])
    grown = graph.with_nodes(added)
    built = Graph.build(replace(edges, nodes=pa.concat_tables([edges.nodes, added])))
    assert np.shares_memory(grown.adjacency.neighbors, graph.adjacency.neighbors)
    assert (grown.node_count, grown.find(["new 7"]).tolist()) == (built.node_count, [graph.size + 7])
    for read in (Graph.keys, Graph.flags, Graph.degrees, lambda each: each.edge_list(bare=True).pairs):
        np.testing.assert_array_equal(read(grown), read(built))
