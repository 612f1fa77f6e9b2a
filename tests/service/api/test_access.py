import logging

import pytest
from tests.service.serving import EDGES, ask, assert_problem, fill, in_process, pairs

from linkcast.errors import InputError
from linkcast_service.server import run_server
from linkcast_service.settings import Settings

KEYS = {"read_keys": ("old-secret", "read-secret"), "write_keys": ("write-secret",), "admin_keys": ("admin-secret",)}
PUBLIC = {"checkLive", "checkReady", "getMetrics"}
ALLOWED = {
    "read-secret": {"scoreLinks", "predictWeights", "createToken"}
    | {method + name for method in ("get", "post") for name in ("Recommendations", "Similar", "Trending")},
    "write-secret": {"setEdges", "incrementEdges", "deleteEdges", "setNodes", "deleteNode"},
}


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def test_every_route_with_no_key_and_with_each_kind(settings, caplog):
    caplog.set_level(logging.DEBUG, "linkcast_service")
    with in_process(fill(settings), **KEYS) as client:
        paths = client.get("/openapi.json").json()["paths"]
        operations = [(method, path, details) for path in paths for method, details in paths[path].items()]
        assert len(operations) == 26
        for method, path, details in operations:
            name = details["operationId"]
            assert ("security" not in details) == (name in PUBLIC)
            for key in (None, "", "wrong", "read-secre", "read-secret", "write-secret", "admin-secret"):
                headers = {} if key is None else bearer(key)
                status = client.request(method, path.format(name="mlink"), headers=headers).status_code
                if name in PUBLIC or key == "admin-secret" or name in ALLOWED.get(key, ()):
                    assert status in (200, 400, 409, 422), (name, key)
                else:
                    assert status == (403 if key in ALLOWED else 401), (name, key)
        assert client.get("/v1/graph", headers={"Authorization": "Basic admin-secret"}).status_code == 401
        assert "secret" not in client.get("/metrics").text
    assert caplog.records
    assert "secret" not in str([vars(record) for record in caplog.records])


def test_a_read_key_does_not_show_the_stored_edges(settings):
    with in_process(fill(settings, "mean"), **KEYS) as client:
        for count in (1, 100):
            for key, linked, observed in (("read-secret", None, None), ("admin-secret", True, EDGES[0][2])):
                options = {"headers": bearer(key), "pairs": pairs(EDGES[0][:2]) * count}
                assert ask(client, "/v1/links/score", **options)["results"][0]["linked"] is linked
                assert ask(client, "/v1/links/weight", **options)["results"][0]["observed"] == observed


def test_with_no_keys_other_sites_are_refused(settings):
    with in_process(fill(settings), cors_origins=("https://shop.example",)) as client:
        for host in ("localhost:8000", "127.0.0.1", "[::1]:8000"):
            assert client.get("/v1/graph", headers={"Host": host, "Origin": f"http://{host}"}).is_success
        for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example:80", ""):
            assert_problem(client.get("/v1/graph", headers={"Host": host}), 403, "Host")
        for origin in ("https://other.example", "null", "http://localhost:3000"):
            refused = client.post("/v1/edges/delete", json={"edges": []}, headers={"Origin": origin})
            assert_problem(refused, 403, "Origin")
            assert "access-control-allow-origin" not in refused.headers


def test_only_listed_origins_get_cors_headers_and_errors_have_them_too(settings, monkeypatch):
    with in_process(fill(settings), cors_origins=("https://shop.example",), **KEYS) as client:
        origin = {"Origin": "https://shop.example", "Host": "api.example"}
        asking = {
            "Access-Control-Request-Method": "PUT",
            "Access-Control-Request-Headers": "authorization,content-type",
        }
        monkeypatch.setattr("linkcast_service.browse.search_nodes", None)
        replies = [
            client.options("/v1/edges", headers=origin | asking),
            client.put("/v1/edges", headers=origin),
            client.get("/v1/nodes", headers=origin | bearer("admin-secret")),
        ]
        assert [reply.status_code for reply in replies] == [200, 401, 500]
        assert {reply.headers["access-control-allow-origin"] for reply in replies} == {"https://shop.example"}
        assert_problem(replies[2], 500, replies[2].headers["x-request-id"])
        assert (
            "access-control-allow-origin" not in client.get("/metrics", headers={"Origin": "https://x.example"}).headers
        )


def test_an_origin_may_be_copied_from_the_address_bar(monkeypatch):
    monkeypatch.setenv("LINKCAST_CORS_ORIGINS", "https://Shop.example/, http://localhost:3000")
    assert Settings().cors_origins == ("https://shop.example", "http://localhost:3000")


def test_a_public_address_with_no_keys_is_refused(settings):
    with pytest.raises(InputError, match="export LINKCAST_ADMIN_KEYS="):
        run_server(settings, host="0.0.0.0")


def test_a_public_address_with_a_short_key_is_refused(settings):
    keys = {"admin_keys": ("k" * 16,), "read_keys": ("k" * 16, "k" * 15)}
    with pytest.raises(InputError, match="LINKCAST_READ_KEYS has a key of under 16"):
        run_server(settings.model_copy(update=keys), host="0.0.0.0")
