from dataclasses import replace

import numpy as np
import pytest
from tests.graphs import edge_list, planted_edges
from tests.service.stored import assert_snapshot_is_stored_graph, edges_of, nodes_of

from linkcast.errors import InputError
from linkcast.graph.edge_list import node_table
from linkcast.graph.snapshot import Graph
from linkcast_service.errors import ConflictError
from linkcast_service.store import Written, bulk, comparison, edits, importing


@pytest.fixture(params=["few", "many"])
def store(request, any_store, monkeypatch):
    """Small and large imports take different paths, and must come to the same."""
    if request.param == "many":
        monkeypatch.setattr(importing, "MOST_LOGGED", -1)
    return any_store


def described(edges, **columns):
    return replace(edges, nodes=node_table(edges.nodes["id"], edges.nodes["is_target"].to_numpy(), **columns))


@pytest.mark.parametrize("kind", ["undirected", "directed", "bipartite"])
def test_what_goes_in_comes_out(store, kind):
    longest = "".join(map(chr, np.random.default_rng(0).integers(0x20000, 0x2A000, 1024)))
    odd = [("007", "7", 0.1), ('a,"b"\n', "\\.", -1e308), (longest, "NA", None), ("loop", "loop", 0.0)]
    edges = edge_list(kind, [*planted_edges(kind), *odd], nodes=["alone"])
    times = np.arange(len(edges)).astype("datetime64[us]") + np.timedelta64(2**55 + 1, "us")
    times[0] = np.datetime64("NaT", "us")
    store.init(edges.kind)
    store.write(edits.set_edges, [{"source": "007", "target": "7"}])
    written = store.import_edges(replace(edges, times=times)).written
    assert written == Written(2, len(edges) - 1, 1, nodes_added=len(edges.nodes) - 2)
    stored = store.export()
    assert edges_of(stored) == edges_of(edges)
    assert nodes_of(stored) == nodes_of(edges)
    assert dict(zip(edges_of(stored), stored.times.tolist(), strict=True)) == dict(
        zip(edges_of(edges), times.tolist(), strict=True)
    )
    assert_snapshot_is_stored_graph(store)


def test_an_import_changes_only_what_its_file_states(store):
    first = edge_list("undirected", [("a", "b", 1), ("b", "c", 2), ("c", "d", 3)])
    first = replace(first, times=np.array(["2020-01-01"] * 3, "datetime64[us]"))
    store.import_edges(described(first, label=["A", "B", None, None], categories=[["x"], ["y"], None, None]))

    unweighted = edge_list("undirected", [("b", "a"), ("a", "e")])
    details = {"label": [None, "Ay", None], "hidden": [True, None, None], "categories": [[], None, ["z"]]}
    assert store.import_edges(described(unweighted, **details)).written == Written(2, 1, nodes_added=1, nodes_changed=2)
    gappy = edge_list("undirected", [("c", "b", None), ("d", "c", 3), ("a", "e", 5)])
    for run in (store.preview_import, store.import_edges):
        with pytest.raises(InputError, match=r"clear 1 of the graph's 3 weights.*--force"):
            run(gappy)
        assert run(gappy, force=True) == (Written(3, edges_changed=2), {"weight": 1})

    stored = store.export()
    assert edges_of(stored) == {("a", "b"): 1, ("b", "c"): None, ("c", "d"): 3, ("a", "e"): 5}
    assert (~np.isnat(stored.times)).sum() == 3
    assert [nodes_of(stored)[id, False] for id in "abe"] == [
        ("Ay", ("x",), False),
        ("B", (), True),
        (None, ("z",), False),
    ]
    assert set(edges_of(store.edges_since(2))) == {("b", "c"), ("a", "e")}
    assert set(edges_of(store.edges_since(1, only_new=True))) == {("a", "e")}
    assert_snapshot_is_stored_graph(store)


def test_replace_leaves_the_files_edges_and_keeps_hidden_nodes_hidden(any_store):
    ring = [(at, at + 1, 1.0) for at in range(20)]
    any_store.import_edges(edge_list("directed", ring))
    any_store.write(edits.set_nodes, [{"id": "0", "hidden": True}])
    with pytest.raises(InputError, match=r"3 of the graph's 20 edges.*--force"):
        any_store.import_edges(edge_list("directed", ring[3:]), replace=True)
    assert any_store.head().revision == 2

    with pytest.raises(InputError, match=r"clear 20 of the graph's 20 weights.*--force"):
        any_store.import_edges(edge_list("directed", [edge[:2] for edge in ring]), replace=True)

    written = any_store.import_edges(edge_list("directed", ring[2:]), replace=True).written
    assert written == Written(3, edges_removed=2, nodes_removed=1)
    written = any_store.import_edges(edge_list("directed", [(5, 6), (9, "x")]), replace=True, force=True).written
    assert written[1:4] == (1, 1, 17)
    stored = any_store.export()
    assert edges_of(stored) == {("5", "6"): None, ("9", "x"): None}
    assert {id: hidden for (id, _), (*_, hidden) in nodes_of(stored).items()} == dict.fromkeys("569x", False) | {
        "0": True
    }
    assert_snapshot_is_stored_graph(any_store)


def test_the_kind_changes_only_by_force(any_store):
    any_store.import_edges(edge_list("directed", [("a", "b")]))
    with pytest.raises(ConflictError, match="directed, not bipartite"):
        any_store.import_edges(edge_list("bipartite", [("a", "b")]), replace=True)
    any_store.import_edges(edge_list("bipartite", [("a", "b")]), replace=True, force=True)
    assert set(nodes_of(any_store.export())) == {("a", False), ("b", True)}
    assert any_store.head()[:2] == ("bipartite", 2)


@pytest.mark.parametrize(("id", "fault"), [("a\0b", "NUL"), ("x" * 1025, "1,024")])
def test_an_id_that_cannot_be_stored_is_refused(any_store, id, fault):
    with pytest.raises(InputError, match=fault):
        any_store.import_edges(edge_list("directed", [("a", id)]))
    assert any_store.kind() is None


def test_an_interrupted_import_leaves_nothing(any_store, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Graph, "build", interrupt)
        with pytest.raises(KeyboardInterrupt):
            any_store.import_edges(edge_list("directed", [("a", "b")]))
    assert any_store.kind() is None
    any_store.import_edges(edge_list("undirected", [("c", "d")]))
    assert edges_of(any_store.export()) == {("c", "d"): None}


def test_a_graph_that_is_compared_read_and_exported_in_many_parts_is_the_same(any_store, monkeypatch):
    for module, name in ((comparison, "_EDGES_A_PART"), (bulk, "_EDGES_A_QUERY"), (bulk, "_NODES_A_QUERY")):
        monkeypatch.setattr(module, name, 4)
    monkeypatch.setattr(importing, "MOST_LOGGED", -1)
    first = [(at % 3, at + 3, None if at < 12 else 1) for at in range(16)]
    second = [(at % 3, at + 3, 2) for at in range(10, 24)]
    any_store.import_edges(edge_list("directed", first))
    assert any_store.import_edges(edge_list("directed", second)).written[1:3] == (8, 6)
    expected = edges_of(edge_list("directed", first)) | edges_of(edge_list("directed", second))
    assert edges_of(any_store.export()) == expected
    assert len(any_store.edges_since(1, only_new=True)) == 8
    assert_snapshot_is_stored_graph(any_store)
    with any_store.exporting() as stored:
        assert [edge for part in stored.edges() for edge in edges_of(part).items()] == list(
            edges_of(any_store.export()).items()
        )
        assert sum(map(len, stored.nodes())) == 27


def test_a_small_import_reads_no_table_whole_though_it_has_two_nodes_a_row(any_store, monkeypatch):
    any_store.import_edges(edge_list("directed", [("a", "b")]))
    monkeypatch.setattr(importing, "MOST_LOGGED", 5)
    monkeypatch.delattr(bulk, "read")
    written = any_store.import_edges(edge_list("directed", [(f"s{at}", f"t{at}") for at in range(5)])).written
    assert written == Written(2, edges_added=5, nodes_added=10)
