"""Any sequence of writes, imports, folds and restarts gives the answers of a graph built afresh."""

import shutil
import tempfile
import threading
from pathlib import Path
from unittest.mock import patch

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from tests.graphs import edge_list
from tests.service.serving import fill, trained
from tests.service.stored import assert_snapshot_is_stored_graph, edges_of, nodes_of

from linkcast.graph.changes import DeleteNode
from linkcast.graph.edge_list import EdgeList, node_table
from linkcast.graph.snapshot import Graph
from linkcast.learning import checkpoint
from linkcast.predictor import Predictor
from linkcast.terms import Kind, Side
from linkcast_service.runtime import live_graph
from linkcast_service.runtime.live_graph import LiveGraph
from linkcast_service.settings import Settings
from linkcast_service.store import Store, edits, importing

IDS = list("abcdef")
ids, sides, weights = st.sampled_from(IDS), st.sampled_from(Side), st.sampled_from([-1.0, 0.0, 2.5, 7.0])
times = st.sampled_from([None, -1, 0, 5, 10**6, 10**6 + 1, 10**15])
types = st.lists(st.sampled_from(["view", "buy", "dismiss"]), max_size=2)


def patches(**optional):
    return st.lists(st.fixed_dictionaries({"source": ids, "target": ids}, optional=optional), max_size=5)


class Deployment(RuleBasedStateMachine):
    """The expected graph is two dicts. `lagging` is a replica that only now and then follows."""

    @initialize(kind=st.sampled_from(Kind))
    def start(self, kind):
        self.kind, self.edges, self.nodes = kind, {}, {}
        self.store = Store(Settings(home=Path(tempfile.mkdtemp()), log_changes=25), create=True)
        self.store.init(kind)
        self.live, self.lagging = LiveGraph(self.store), LiveGraph(self.store)

    def teardown(self):
        if hasattr(self, "store"):
            self.store.close()
            shutil.rmtree(self.store.settings.home)

    def name(self, id, side):
        return id, self.kind is Kind.BIPARTITE and side is Side.TARGET

    def pair(self, source, target, create=True, **_):
        pair = self.name(source, Side.SOURCE), self.name(target, Side.TARGET)
        for name in pair if create else ():
            self.nodes.setdefault(name, False)
        return tuple(sorted(pair)) if self.kind is Kind.UNDIRECTED else pair

    @rule(edges=patches(weight=st.none() | weights, time=times, since=times, types=types))
    def set_edges(self, edges):
        self.store.write(edits.set_edges, edges)
        for edge in edges:
            self.edges[self.pair(**edge)] = edge.get("weight", self.edges.get(self.pair(**edge)))

    @rule(edges=patches(), weight=weights)
    def increment_edges(self, edges, weight):
        self.store.write(edits.increment_edges, [edge | {"weight": weight} for edge in edges])
        for edge in edges:
            self.edges[self.pair(**edge)] = (self.edges.get(self.pair(**edge)) or 0) + weight

    @rule(edges=patches())
    def delete_edges(self, edges):
        self.store.write(edits.delete_edges, edges)
        for edge in edges:
            self.edges.pop(self.pair(**edge, create=False), None)

    @rule(id=ids, side=sides, hidden=st.booleans())
    def set_node(self, id, side, hidden):
        self.store.write(edits.set_nodes, [{"id": id, "side": side, "hidden": hidden}])
        self.nodes[self.name(id, side)] = hidden

    @rule(id=ids, side=sides)
    def delete_node(self, id, side):
        self.store.write(edits.delete_node, DeleteNode(id, side))
        self.nodes.pop(self.name(id, side), None)
        self.edges = {pair: weight for pair, weight in self.edges.items() if self.name(id, side) not in pair}

    @rule(edges=patches(), weight=st.none() | weights, way=st.sampled_from(["few", "many", "replace"]))
    def import_file(self, edges, weight, way):
        file = edge_list(self.kind, [(edge["source"], edge["target"], weight) for edge in edges])
        with patch.object(importing, "MOST_LOGGED", -1 if way == "many" else 100):
            self.store.import_edges(file, replace=way == "replace", force=True)
        if way == "replace":
            self.edges, self.nodes = {}, {name: True for name, hidden in self.nodes.items() if hidden}
        for edge in edges:
            self.edges[self.pair(**edge)] = self.edges.get(self.pair(**edge)) if weight is None else weight

    @rule(save=st.booleans())
    def fold(self, save):
        self.live.fold(save=save)

    @rule(cold=st.booleans())
    def restart(self, cold):
        if cold:
            self.store.cache.clear()
        self.live = LiveGraph(self.store)

    @rule()
    def catch_up(self):
        self.lagging.follow()
        self.assert_as_if_built_afresh(self.lagging.snapshot.graph)
        assert edges_of(self.store.export()) == edges_of(self.expected())

    @invariant()
    def the_served_graph_is_right(self):
        self.live.follow()
        self.assert_as_if_built_afresh(self.live.snapshot.graph)
        assert_snapshot_is_stored_graph(self.store, self.live.snapshot)

    def expected(self):
        names = sorted(self.nodes)
        is_target, hidden = np.array([name[1] for name in names], bool), [self.nodes[name] for name in names]
        pairs = np.array([list(map(names.index, pair)) for pair in self.edges], np.int32).reshape(-1, 2)
        nodes = node_table([id for id, _ in names], is_target, hidden=hidden)
        return EdgeList(self.kind, nodes, pairs, np.array(list(self.edges.values()), float))

    def assert_as_if_built_afresh(self, graph):
        models = [checkpoint.parse(trained("walks")).model()] if self.kind is Kind.DIRECTED else []
        served, fresh = Predictor(graph, *models), Predictor(Graph.build(self.store.export()), *models)
        assert (graph.node_count, graph.edge_count) == (fresh.graph.node_count, fresh.graph.edge_count)
        for view in (edges_of, nodes_of):
            assert view(graph.edge_list(dismissals=True)) == view(Graph.build(self.expected()).edge_list())
        ends = IDS * len(IDS), sorted(IDS * len(IDS))
        np.testing.assert_allclose(served.score(*ends), fresh.score(*ends), atol=1e-6)
        assert [item.candidate for item in served.recommend("a")] == [item.candidate for item in fresh.recommend("a")]


TestDeployment = Deployment.TestCase
TestDeployment.settings = settings(max_examples=15, stateful_step_count=30)


def test_folds_beside_a_writer_lose_nothing_and_never_go_back(tmp_path, monkeypatch):
    monkeypatch.setattr("linkcast.graph.overlay.MOST_TOUCHED", 4)
    monkeypatch.setattr(live_graph, "SECONDS_BETWEEN_SAVES", 0.05)
    with Store(fill(Settings(home=tmp_path))) as store:
        live, done, seen = LiveGraph(store), threading.Event(), []

        def tidy():
            while not done.wait(0.001):
                live.tidy()

        folder = threading.Thread(target=tidy)
        folder.start()
        for at in range(100):
            store.write(edits.set_edges, [{"source": f"new-{at}", "target": "n0-1"}])
            live.follow()
            seen.append(live.snapshot.revision)
        done.set()
        folder.join()
        live.tidy()
        assert seen == list(range(2, 102))
        assert len(live.snapshot.graph.touched) < 100
        assert_snapshot_is_stored_graph(store, live.snapshot)
