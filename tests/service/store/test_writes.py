import shutil
import time

import pytest
from tests.graphs import edge_list
from tests.service.stored import assert_snapshot_is_stored_graph, edges_of, nodes_of

from linkcast.errors import InputError
from linkcast.graph.changes import DeleteNode
from linkcast.terms import Kind, Side
from linkcast_service.errors import ConflictError
from linkcast_service.settings import Settings
from linkcast_service.store import Store, Written, edits, idempotency, tables


def edge(source, target, **fields):
    return {"source": source, "target": target, **fields}


def count(store, table):
    with store.database.reading() as connection:
        return len(connection.execute(table.select()).all())


def test_an_omitted_field_stays_and_null_clears(any_store):
    any_store.init(Kind.UNDIRECTED)
    any_store.write(edits.set_edges, [edge("a", "b", weight=2.0, time=5), edge("b", "a"), edge("a", "c", weight=1.0)])
    assert any_store.write(edits.set_edges, [edge("b", "a", time=None), edge("c", "a", weight=None)]).edges_changed == 2
    assert edges_of(any_store.export()) == {("a", "b"): 2, ("a", "c"): None}
    assert any_store.export().times is None


def test_deleting_a_node_takes_its_edges_and_leaves_its_namesake(any_store):
    any_store.import_edges(edge_list("bipartite", [("1", "1"), ("2", "1"), ("1", "2")]))
    with pytest.raises(InputError, match="both a source and a target"):
        any_store.write(edits.delete_node, ("1", None))
    assert any_store.write(edits.delete_node, ("1", Side.TARGET)) == Written(2, edges_removed=2, nodes_removed=1)
    assert any_store.write(edits.delete_edges, [edge("1", "1"), edge("nobody", "2")]) == Written(3)
    assert edges_of(any_store.export()) == {("1", "2"): None}
    assert set(nodes_of(any_store.export())) == {("1", False), ("2", False), ("2", True)}
    assert_snapshot_is_stored_graph(any_store)


def test_an_increment_counts_once_for_a_day(any_store, monkeypatch):
    any_store.init(Kind.DIRECTED)
    twice, once = [edge("a", "b", weight=1.5)] * 2, idempotency.Once("key", "digest")
    assert [any_store.write(edits.increment_edges, twice, once) for _ in range(2)] == [Written(1, 1, nodes_added=2)] * 2
    with pytest.raises(ConflictError):
        any_store.write(edits.increment_edges, twice, once._replace(digest="other"))
    any_store.write(edits.increment_edges, twice, once._replace(key="second"))
    assert edges_of(any_store.export()) == {("a", "b"): 6}

    tomorrow = time.time() + idempotency.LIFETIME + 2
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    assert any_store.write(edits.increment_edges, twice, once).revision == 3
    assert count(any_store, tables.idempotency_keys) == 1


def test_an_increment_that_overflows_writes_nothing_and_keeps_no_key(any_store):
    any_store.init(Kind.DIRECTED)
    with pytest.raises(InputError, match="too large"):
        any_store.write(edits.increment_edges, [edge("a", "b", weight=1e308)] * 2, idempotency.Once("key", "digest"))
    assert (any_store.head().revision, len(any_store.export().nodes)) == (0, 0)
    assert count(any_store, tables.idempotency_keys) == 0


def test_the_log_is_bounded_and_a_follower_left_behind_loads_anew(store_settings):
    with Store(store_settings.model_copy(update={"log_changes": 20}), create=True) as store:
        store.init(Kind.DIRECTED)
        first = store.snapshot()
        for at in range(60):
            store.write(edits.set_edges, [edge("a", "b", weight=float(at))])
        assert count(store, tables.revisions) <= 22
        assert store.catch_up(first) == (None, 0)
        assert_snapshot_is_stored_graph(store)


def test_a_start_with_a_warm_cache_reads_only_the_log(any_store, monkeypatch):
    any_store.import_edges(edge_list("directed", [("a", "b")]))
    any_store.write(edits.set_edges, [edge("b", str(at)) for at in range(300)])
    monkeypatch.delattr(Store, "_from_tables")
    assert_snapshot_is_stored_graph(any_store)
    assert_snapshot_is_stored_graph(any_store, any_store.share(any_store.snapshot()))
    assert any_store.cache.load().revision == 2
    assert len(list(any_store.cache.folder.iterdir())) == 1


@pytest.mark.parametrize("harm", ["deleted", "cut short", "unwritable"])
def test_nothing_depends_on_the_cache(any_store, harm):
    any_store.import_edges(edge_list("directed", [("a", "b")]))
    folder = any_store.cache.folder
    if harm == "cut short":
        next(folder.glob("*/neighbors.npy")).write_bytes(b"")
    else:
        shutil.rmtree(folder)
    if harm == "unwritable":
        folder.touch()
    assert_snapshot_is_stored_graph(any_store)


def test_a_cache_from_another_history_is_not_used(tmp_path):
    for name in ("first", "second"):
        with Store(Settings(home=tmp_path / name), create=True) as store:
            store.import_edges(edge_list("directed", [(name, "b")]))
    with Store(Settings(home=tmp_path / "first", database_url=f"sqlite:///{tmp_path}/second/linkcast.db")) as store:
        assert edges_of(store.snapshot().graph.edge_list()) == {("second", "b"): None}


def test_purge_leaves_no_trace_of_a_deleted_node(any_store):
    any_store.import_edges(edge_list("directed", [("a", "b"), ("forget-me", "b")]))
    any_store.write(edits.delete_node, DeleteNode("forget-me"))

    def traces():
        return [path for path in any_store.settings.home.rglob("*.*") if b"forget-me" in path.read_bytes()]

    assert traces()
    any_store.purge()
    assert not traces()
    assert count(any_store, tables.revisions) == 1
    assert_snapshot_is_stored_graph(any_store)
