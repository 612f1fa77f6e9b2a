import threading

from tests.service.serving import ask, assert_problem, eventually, fill, in_process, pairs, trained

from linkcast_service.store import Store, tables


def answering(client):
    return ask(client, "/v1/links/score", pairs=pairs(("n0-1", "n0-2")))["model"]["version"]


def states(client, *fields):
    return [tuple(row[field] for field in fields) for row in client.get("/v1/models").json()["models"]]


def add_damaged(store):
    version = store.registry.add(trained("walks"), activate=False).version
    with store.database.writing() as connection:
        connection.execute(tables.checkpoints.update().filter_by(version=version).values(data=b"damaged"))
    return version


def test_versions_are_swapped_with_no_failed_request(settings):
    with in_process(fill(settings, "walks")) as client, Store(settings) as trainer:
        adding = threading.Thread(target=trainer.registry.add, args=[trained("walks", seed=1)])
        adding.start()
        eventually(lambda: answering(client) == 2)
        adding.join()

        assert ask(client, "/v1/models/walks/activate", version=1)["pinned"]
        assert answering(client) == 1
        trainer.registry.add(trained("walks"))
        assert states(client, "active", "pinned", "serving") == [(True, True, True), *[(False, False, False)] * 2]
        assert not client.post("/v1/models/walks/unpin").json()["pinned"]
        assert all(0.5 < metrics["auc"] <= 1 for (metrics,) in states(client, "metrics"))
        assert_problem(client.post("/v1/models/walks/activate", json={"version": 9}), 404, "It has: 1, 2, 3")
        assert_problem(client.post("/v1/models/katz/activate", json={"version": 1}), 404, "no versions")


def test_a_version_that_cannot_be_loaded_leaves_the_old_one_serving_even_after_a_restart(settings, caplog):
    with in_process(fill(settings, "walks")) as client, Store(settings) as other:
        damaged = add_damaged(other)
        assert_problem(client.post("/v1/models/walks/activate", json={"version": damaged}), 409, "damaged")
        assert other.registry.version("walks").version == 1

        other.registry.activate("walks", damaged)
        eventually(lambda: "damaged" in (states(client, "error")[1][0] or ""))
        assert (answering(client), states(client, "active", "serving")) == (1, [(False, True), (True, False)])
        eventually(lambda: 'linkcast_model_failed{model="walks"} 1.0' in client.get("/metrics").text)
        assert "Version 1 serves instead" in caplog.text
    with in_process(settings) as client:
        assert answering(client) == 1
