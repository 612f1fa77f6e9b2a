"""A database that freezes, a writer that does, and databases that are not set up as linkcast would have them."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import psutil
import pytest
from tests.service.serving import assert_problem, eventually, fill, in_process, pairs
from tests.service.stored import edges_of

from linkcast.terms import Kind
from linkcast_service.errors import UnavailableError
from linkcast_service.settings import Settings
from linkcast_service.store import Store, edits, postgresql, tables


@pytest.fixture
def settings(postgres, tmp_path, monkeypatch):
    monkeypatch.setattr(postgresql, "QUIET", 0.05)
    return Settings(home=tmp_path, database_url=f"{postgres.empty_database()}&connect_timeout=2")


@pytest.fixture
def store(settings):
    with Store(settings) as store:
        store.init(Kind.DIRECTED)
        yield store


def test_with_the_database_frozen_writes_are_refused_and_predictions_go_on(settings, postgres):
    with in_process(fill(settings)) as client:
        with postgres.frozen():
            assert_problem(client.put("/v1/edges", json={"edges": pairs(("a", "b"))}), 503, "database")
            eventually(lambda: "linkcast_database_up 0" in client.get("/metrics").text)
            assert client.post("/v1/links/score", json={"pairs": pairs(("n0-1", "n0-2"))}).is_success
        assert client.put("/v1/edges", json={"edges": pairs(("a", "b"))}).json()["revision"] == 2
        eventually(lambda: "linkcast_database_up 1" in client.get("/metrics").text)


def test_a_slow_statement_is_awaited_and_one_that_never_starts_is_not(store, monkeypatch):
    monkeypatch.setattr(postgresql, "LOST", 0.2)

    def change(edit, thaw):
        process = psutil.Process(edit.connection.exec_driver_sql("SELECT pg_backend_pid(), pg_sleep(0.6)").scalar())
        process.suspend()
        thaw.callback(process.resume)
        frozen.append(process)
        edit.run(tables.imported_files.insert(), [{"digest": name, "revision": 1} for name in "ab"])

    frozen = []
    with ExitStack() as thaw, pytest.raises(UnavailableError, match="stopped answering"):
        store.write(change, thaw)
    assert frozen
    assert store.write(edits.delete_edges, []).revision == 1


@pytest.mark.parametrize("in_a_batch", [False, True])
def test_a_writer_that_stalls_loses_its_turn_and_its_changes(store, monkeypatch, in_a_batch):
    monkeypatch.setattr(postgresql, "STALLED", 0.05)
    with Store(store.settings.model_copy(update={"write_timeout": 0.5})) as other:

        def stall():
            assert other.write(edits.set_edges, pairs(("the other", "b"))).revision == 1

        def rows():
            yield ["first"]
            stall()
            yield ["second"]

        def change(edit, _):
            edits.set_edges(edit, pairs(("stalled", "b")))
            if in_a_batch:
                edit.connection.connection.cursor().executemany("INSERT INTO imported_files VALUES (%s, 1)", rows())
            else:
                stall()

        with pytest.raises(UnavailableError):
            store.write(change, None)
    assert list(edges_of(store.export())) == [("the other", "b")]


def test_an_import_may_compute_for_long_but_not_for_ever(store, monkeypatch):
    monkeypatch.setattr(postgresql, "STALLED", 0)
    with Store(store.settings.model_copy(update={"write_timeout": 0.3})) as other:
        with store.database.writing(long=True), pytest.raises(UnavailableError, match="lock"):
            other.write(edits.delete_edges, [])
        monkeypatch.setattr(postgresql, "STALLED_IF_LONG", 0)
        with pytest.raises(UnavailableError, match=r"terminat|closed"), store.database.writing(long=True):
            other.write(edits.delete_edges, [])
    assert store.head().revision == 1


def test_the_databases_defaults_spoil_no_write(store):
    options = "&options=-cdefault_transaction_isolation%3Drepeatable%5C%20read%20-csynchronous_commit%3Doff"
    settings = store.settings.model_copy(update={"database_url": store.settings.database_url + options})
    with Store(settings) as strict, ThreadPoolExecutor(4) as writers:
        strict.purge()  # which changes a connection's level, and puts it back
        list(writers.map(lambda _: strict.write(edits.increment_edges, [pairs("ab")[0] | {"weight": 1}]), range(20)))
        assert edges_of(strict.export()) == {("a", "b"): 20}
        with strict.database.writing() as connection:
            assert connection.exec_driver_sql("SHOW synchronous_commit").scalar() == "on"


@pytest.mark.parametrize("hosts", ["{none},{real}", "{none}:5433,{real}:5432", "{real},{none}:1"])
def test_a_url_may_name_several_hosts(store, postgres, tmp_path, hosts):
    folders = {"none": tmp_path, "real": postgres.folder}
    hosts = hosts.format_map({name: str(folder).replace("/", "%2F") for name, folder in folders.items()})
    with Store(Settings(database_url=f"postgresql://linkcast:se,c/ret@{hosts}/postgres?sslmode=disable")) as other:
        assert other.write(edits.delete_edges, []).revision == 1
        assert "se,c" not in other.database.place


def test_a_schema_of_its_own_keeps_linkcast_apart_from_tables_of_the_same_names(store):
    with store.database.writing() as connection:
        connection.exec_driver_sql("DROP SCHEMA IF EXISTS own CASCADE; CREATE SCHEMA own")
    url = f"{store.settings.database_url}&options=-csearch_path%3Down"
    with Store(store.settings.model_copy(update={"database_url": url})) as other:
        assert other.init(Kind.BIPARTITE)
    assert store.kind() is Kind.DIRECTED
