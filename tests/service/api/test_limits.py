import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient
from sqlalchemy import event
from tests.service.api.holding import held_scores
from tests.service.serving import ask, assert_problem, eventually, fill, in_process, pairs

from linkcast_service.api.app import create_app
from linkcast_service.runtime.live_graph import LiveGraph

PAIR = pairs(("n0-1", "n0-2"))


def test_each_limit_is_a_setting_that_the_document_states(settings):
    with in_process(fill(settings), max_pairs=3, max_body_bytes=500, max_rank=20, max_id_length=8) as client:
        assert len(ask(client, "/v1/links/score", pairs=PAIR * 3)["results"]) == 3
        assert len(ask(client, "/v1/recommendations", node="12345678", k=15, offset=5)["items"]) == 15
        for method, path, body, setting in [
            ("POST", "/v1/links/score", {"pairs": PAIR * 4}, "MAX_PAIRS"),
            ("PUT", "/v1/edges", {"edges": PAIR * 4}, "MAX_PAIRS"),
            ("PUT", "/v1/nodes", {"nodes": [{"id": "a"}] * 4}, "MAX_PAIRS"),
            ("POST", "/v1/recommendations", {"node": "a", "exclude": ["a"] * 4}, "MAX_PAIRS"),
            ("POST", "/v1/recommendations", {"node": "a", "k": 15, "offset": 6}, "MAX_RANK"),
            ("POST", "/v1/links/score", {"pairs": pairs(("a", 123456789))}, "MAX_ID_LENGTH"),
            ("PUT", "/v1/nodes", {"nodes": [{"id": "a", "label": "123456789"}]}, "MAX_ID_LENGTH"),
        ]:
            assert_problem(client.request(method, path, json=body), 422, setting)
        assert_problem(client.post("/v1/links/score", content=b" " * 501), 413, "MAX_BODY_BYTES")
        assert_problem(client.post("/v1/links/score", content=iter([b" " * 300] * 2)), 413)
        schemas = client.get("/openapi.json").json()["components"]["schemas"]
        assert schemas["PairsRequest"]["properties"]["pairs"]["maxItems"] == 3
        assert schemas["Pair"]["properties"]["source"]["anyOf"][0]["maxLength"] == 8


def test_stalled_writes_fill_only_their_own_queue(settings):
    with in_process(fill(settings), max_queue=2) as client, ThreadPoolExecutor(2) as callers:
        with client.service.runtime.store.database.writing():
            waiting = [callers.submit(ask, client, "/v1/edges", "PUT", edges=PAIR) for _ in range(2)]
            eventually(lambda: 'linkcast_queue{lane="write"} 2.0' in client.get("/metrics").text)
            refused = client.put("/v1/edges", json={"edges": PAIR})
            assert_problem(refused, 503, "overloaded")
            assert refused.headers["retry-after"] == "1"
            assert client.get("/health/ready").is_success
            assert ask(client, "/v1/links/score", pairs=PAIR)["revision"] == 1
        assert sorted(future.result()["revision"] for future in waiting) == [2, 3]


def test_a_large_write_is_not_overtaken_while_large_reads_run(client):
    with ThreadPoolExecutor(2) as callers, held_scores() as (started, _):
        callers.submit(ask, client, "/v1/links/score", pairs=PAIR * 9000)
        eventually(lambda: started)
        with client.service.runtime.store.database.writing():
            large = callers.submit(ask, client, "/v1/edges", "PUT", edges=pairs(*(("x", at) for at in range(1000))))
            eventually(lambda: 'linkcast_queue{lane="write"} 1.0' in client.get("/metrics").text)
        deleted = client.delete("/v1/node", params={"id": "x"}).json()
    assert (large.result()["revision"], deleted["revision"], deleted["edges_removed"]) == (2, 3, 1000)


def test_with_the_disk_full_writes_fail_clearly_and_recover(client):
    """SQLite gives the same error at its page limit as at the end of the disk."""
    engine, pages = client.service.runtime.store.database.engine, [1]
    event.listen(engine, "checkout", lambda driver, *_: driver.execute(f"PRAGMA max_page_count = {pages[0]}").close())
    many = {"edges": pairs(*((at, "x" * 500) for at in range(500)))}
    assert_problem(client.put("/v1/edges", json=many), 503, "disk is full")
    assert ask(client, "/v1/links/score", pairs=PAIR)["revision"] == 1
    pages[0] = 10**6
    assert ask(client, "/v1/edges", "PUT", **many)["revision"] == 2


def test_only_the_probes_answer_until_the_graph_is_loaded(settings, monkeypatch):
    loading, load = threading.Event(), LiveGraph.__init__
    monkeypatch.setattr(LiveGraph, "__init__", lambda *arguments: loading.wait() and load(*arguments))
    with TestClient(create_app(fill(settings)), base_url="http://localhost") as client:
        statuses = [client.get(path).status_code for path in ("/health/live", "/health/ready", "/v1/graph")]
        loading.set()
        assert statuses == [200, 503, 503]
        eventually(lambda: client.get("/health/ready").is_success)


@pytest.mark.parametrize(("given", "kept"), [("trace-1", True), ("a b", False)])
def test_requests_are_counted_by_route_and_carry_an_id(client, given, kept):
    body = {"pairs": pairs(("n0-1", "n0-2"), ("n0-1", "stranger"))}
    reply = client.post("/v1/links/score", json=body, headers={"X-Request-ID": given})
    assert (reply.headers["x-request-id"] == given) is kept
    client.get("/stranger")
    client.post("/v1/models/stranger/unpin")
    text = client.get("/metrics").text
    assert 'linkcast_requests_total{method="POST",route="/v1/links/score",status="200"} 1.0' in text
    assert 'route="/v1/models/{name}/unpin",status="404"' in text
    assert 'linkcast_lookups_total{known="false"} 1.0' in text
    assert "stranger" not in text
