import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from tests import graphs

from linkcast.graph import mapped, storage
from linkcast.graph.changes import DeleteEdge, DeleteNode, Node, SetEdge
from linkcast.graph.overlay import apply, fold, needs_fold
from linkcast.terms import Kind, Side, target_side

ids = st.sampled_from(["a", "b", "c", "d", "é", "007", "7"])
sides = st.sampled_from(list(Side))
changes = st.one_of(
    st.builds(SetEdge, ids, ids, st.none() | st.floats(-5, 5)),
    st.builds(SetEdge, ids, ids),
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
                self.edges = {pair: weight for pair, weight in self.edges.items() if name not in pair}
            return
        pair = (change.source, Side.SOURCE), (change.target, target_side(self.kind))
        pair = tuple(sorted(pair)) if self.kind is Kind.UNDIRECTED else pair
        self.edges.pop(pair, None)
        if isinstance(change, SetEdge):
            self.nodes = {name: Node(*name) for name in pair} | self.nodes
            self.edges |= {pair: change.weight} if pair[0] != pair[1] else {}

    def check(self, graph):
        assert (graph.node_count, graph.edge_count) == (len(self.nodes), len(self.edges))
        index = {name: graph.find([name[0]], name[1])[0] for name in self.nodes}
        assert graph.nodes.get(np.array(list(index.values()), int)) == list(self.nodes.values())
        assert sum(len(graph.members(side)) for side in Side) == len(self.nodes) == len(graph.edge_list().nodes)
        assert set(graph.nodes.in_category("x")) == {index[n] for n, node in self.nodes.items() if node.categories}
        edges = self.edges | ({p[::-1]: w for p, w in self.edges.items()} if self.kind is Kind.UNDIRECTED else {})
        for name, node in index.items():
            linked, weights = graph.edges_between(np.array([(node, other) for other in index.values()]))
            assert linked.tolist() == [(name, other) in edges for other in index]
            np.testing.assert_array_equal(weights, np.array([edges.get((name, other)) for other in index], float))
            assert graph.out_degrees(node) == sum(pair[0] == name for pair in edges)
            assert graph.in_degrees(node) == sum(pair[1] == name for pair in edges)
            keys = graph.keys(graph.adjacency.neighbors[graph.row(node)]).tolist()
            assert keys == sorted(set(keys))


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
        assert {node.id for node in graph.nodes.get(graph.adjacency.neighbors[graph.row(0)])} == {"b", own}
        assert graph.find([other])[0] == -1


def test_writes_go_on_when_the_spare_room_runs_out(monkeypatch):
    monkeypatch.setattr(storage, "SPARE_ENTRIES", 16)
    monkeypatch.setattr(storage, "SPARE_SLOTS", 1024)
    graph, plain, asked_for_fold = graphs.graph("directed", []), PlainGraph(Kind.DIRECTED), False
    for start in range(0, 300, 20):
        batch = [SetEdge("hub", str(node), node) for node in range(start, start + 20)]
        graph = apply(graph, batch)
        asked_for_fold |= needs_fold(graph)
        for change in batch:
            plain.apply(change)
    plain.check(graph)
    assert asked_for_fold


def test_a_mapped_snapshot_takes_writes_without_changing_its_files(kind, tmp_path):
    plain, batch = PlainGraph(kind), [SetEdge("a", "b", 2.0), SetEdge("c", "b"), Node("d", label="D"), DeleteNode("c")]
    for change in batch:
        plain.apply(change)
    mapped.save(apply(graphs.graph(kind, []), batch), tmp_path)
    written = apply(mapped.load(tmp_path), [SetEdge("a", "z", 1.0)])
    plain.check(mapped.load(tmp_path))
    plain.apply(SetEdge("a", "z", 1.0))
    plain.check(written)


def test_ids_are_found_trimmed_and_composed_but_otherwise_exactly():
    graph = graphs.graph("undirected", [("é", "007")])
    assert graph.find([" e\u0301 ", "007", "7", "É", ""]).tolist() == [0, 1, -1, -1, -1]


def test_keys_never_change_since_stored_models_depend_on_them():
    assert graphs.graph("bipartite", [("é", "é")]).keys().tolist() == [-7959607753208928251, 3266160689771634475]
