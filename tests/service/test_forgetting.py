"""A deleted node's vectors end at once in every answer, and a purge leaves no trace of it."""

from functools import cache

import numpy as np
import psycopg
import pytest
from tests.graphs import edge_list, graph
from tests.service.serving import EDGES, ask, assert_problem, eventually, fill, in_process, pairs

from linkcast.errors import CheckpointError
from linkcast.learning import checkpoint, training
from linkcast.learning.model import Run
from linkcast_service import trainer
from linkcast_service.errors import ConflictError, UnavailableError
from linkcast_service.settings import Settings
from linkcast_service.store import Store, edits, tables

GONE = "forget-me"
RATED = [*EDGES, *((GONE, f"n3-{at}", 1000.0) for at in range(10))]


@cache
def model_s():
    return checkpoint.dumps(training.train(graph("directed", RATED), "model-s", {"steps": 20}))


def filled(settings):
    store = Store(fill(settings, edges=RATED))
    store.registry.add(model_s())
    return store


def delete(store):
    store.write(edits.delete_node, (GONE, None))


def come_back(store):
    store.write(edits.set_edges, [{"source": id, "target": "n0-1", "weight": 1.0} for id in (GONE, "fresh")])


def stored_vectors(store, version=None):
    return store.registry.load("model-s", version).model.embeddings.stored(GONE)


def assert_forgotten(client):
    again, fresh = ask(client, "/v1/links/weight", pairs=pairs((GONE, "n3-1"), ("fresh", "n3-1")))["results"]
    assert again["weight"] == pytest.approx(fresh["weight"], rel=0.01)
    assert_problem(client.get("/v1/embedding", params={"node": GONE}), 404, "no vectors")
    assert client.get("/v1/embedding", params={"node": "n0-1"}).is_success


@pytest.mark.parametrize("way", ["deleted", "replaced", "purged"])
def test_a_server_forgets_before_it_shows_the_id_in_use_again(tmp_path, way):
    with filled(Settings(home=tmp_path)) as store:
        with in_process(store.settings, poll_interval=600) as client:
            assert client.get("/v1/embedding", params={"node": GONE}).is_success
            if way == "replaced":
                store.import_edges(edge_list("directed", EDGES), replace=True)
            else:
                delete(store)
            if way == "purged":
                store.purge()
            come_back(store)
            client.service.runtime.graph.follow()
            assert_forgotten(client)
        with in_process(store.settings) as restarted:
            assert_forgotten(restarted)


def test_a_deletion_during_a_models_load_is_not_missed(tmp_path, monkeypatch):
    with filled(Settings(home=tmp_path)) as store, in_process(store.settings) as client:
        runtime, load = client.service.runtime, client.service.runtime.store.registry.load

        def load_and_be_overtaken(*arguments):
            loaded = load(*arguments)
            runtime.write(edits.delete_node, (GONE, None))
            return loaded

        monkeypatch.setattr(runtime.store.registry, "load", load_and_be_overtaken)
        store.registry.add(model_s())
        eventually(lambda: runtime.models.serving["model-s"].version == 2)
        assert runtime.models.serving["model-s"].model.embeddings.stored(GONE) is None


def test_later_versions_do_not_inherit_the_vectors(tmp_path):
    with filled(Settings(home=tmp_path)) as store:
        delete(store)
        assert GONE.encode() not in store.registry.checkpoint("model-s", store.registry.add(model_s()).version)[0]
        store.registry.add(model_s(), revision=1)  # a training that was under way
        assert [stored_vectors(store, version) for version in (1, 2, 3)] == [None] * 3

        store.write(edits.set_edges, [{"source": f"n0-{at}", "target": "n1-1", "weight": 2.0} for at in range(20)])
        (version,) = trainer.update(store, ["model-s"], Run())
        assert GONE.encode() not in store.registry.checkpoint("model-s", version.version)[0]

        come_back(store)
        store.registry.add(model_s(), revision=store.head().revision)
        assert stored_vectors(store) is not None  # trained on the new node of that id
        store.purge()
        assert stored_vectors(store) is not None
        with pytest.raises(ConflictError, match="Train again"):
            store.registry.add(model_s(), revision=1)


def traces(store, request, *secrets):
    paths = list(store.settings.home.rglob("*.*"))
    if store.settings.database_url:
        with psycopg.connect(store.settings.database_url, autocommit=True) as connection:
            connection.execute("CHECKPOINT")
            (number,) = connection.execute("SELECT oid FROM pg_database WHERE datname = current_database()").fetchone()
            if any(GONE in row for (row,) in connection.execute("SELECT pg_stats::text FROM pg_stats")):
                return ["pg_stats"]
        paths += (request.getfixturevalue("postgres").folder / "data" / "base" / str(number)).iterdir()
    return [path for path in paths if any(secret in path.read_bytes() for secret in (GONE.encode(), *secrets))]


def analyze(store):
    with store.database.writing() as connection:
        connection.exec_driver_sql("ANALYZE nodes" if store.settings.database_url else "SELECT 1")
        connection.exec_driver_sql("ANALYZE deleted_nodes" if store.settings.database_url else "SELECT 1")


def test_purge_alone_erases_the_id_and_the_vectors_from_every_version(store_settings, request):
    with filled(store_settings) as store:
        store.registry.add(model_s())
        store.registry.activate("model-s", 1)
        vectors = [np.float32(vector).tobytes() for vector in stored_vectors(store).values()]
        store.write(edits.set_nodes, [{"id": id, "label": GONE} for id in (GONE, f"{GONE} too")])
        analyze(store)
        delete(store)
        store.write(edits.delete_node, (f"{GONE} too", None))
        snapshot, asked = store.snapshot().graph, np.array([[0, 1], [2, 30]], np.int32)
        before = store.registry.load("model-s").model.predict(snapshot, asked)
        assert traces(store, request)
        store.purge()
        assert not traces(store, request, *vectors)
        for version in (1, 2):
            assert not any(
                secret in store.registry.checkpoint("model-s", version)[0] for secret in (GONE.encode(), *vectors)
            )
        assert store.registry.version("model-s").pinned
        np.testing.assert_array_equal(store.registry.load("model-s").model.predict(snapshot, asked), before)


def test_purge_erases_the_last_nodes_too(store_settings, request):
    with Store(fill(store_settings, edges=[(GONE, f"{GONE} too")])) as store:
        store.registry.add(model_s())
        analyze(store)
        delete(store)
        store.write(edits.delete_node, (f"{GONE} too", None))
        with store.database.writing() as connection:
            connection.exec_driver_sql("ANALYZE deleted_nodes")
        store.purge()
        assert not traces(store, request)
        assert len(store.registry.load("model-s").model.embeddings) == 0


def test_purge_fails_while_an_older_read_keeps_the_rows(store_settings, request):
    with Store(fill(store_settings.model_copy(update={"write_timeout": 0.3}), edges=RATED)) as store:
        with store.database.reading() as older:
            older.execute(tables.graph.select()).all()
            delete(store)
            with pytest.raises(UnavailableError, match="Not purged"):
                store.purge()
        store.purge()
        assert not traces(store, request)


def test_purge_fails_for_a_role_that_may_not_rewrite_the_tables(postgres, tmp_path):
    url = postgres.empty_database()
    fill(Settings(home=tmp_path, database_url=url))
    with psycopg.connect(url, autocommit=True) as owner:
        owner.execute("CREATE ROLE guest LOGIN; GRANT ALL ON SCHEMA public TO guest")
        owner.execute("GRANT ALL ON ALL TABLES IN SCHEMA public TO guest")
    guest = Store(Settings(home=tmp_path, database_url=url.replace("//linkcast@", "//guest@")))
    with guest, pytest.raises(ConflictError, match=r"Not purged.*nodes.*owner"):
        guest.purge()


def test_purge_fails_on_a_version_that_it_cannot_read(tmp_path):
    with filled(Settings(home=tmp_path)) as store:
        with store.database.writing() as connection:
            connection.execute(tables.checkpoints.update().values(data=b"damaged"))
        with pytest.raises(CheckpointError, match="Not purged: model-s version 1"):
            store.purge()
