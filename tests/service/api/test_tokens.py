"""A token for one node learns and changes nothing of another's."""

import time
from contextlib import contextmanager

import jwt
import pytest
from tests.service.serving import ask, assert_problem, fill, in_process

from linkcast_service.api import requests, tokens

KEYS = {"read_keys": ("reader", "both"), "write_keys": ("writer", "both"), "admin_keys": ("admin",)}
SHOP = [(user, item, 1.0) for user, items in {"ann": "ab", "bob": "bcd", "cy": "ace"}.items() for item in items]
FRIENDS = [("ann", "bob", 1.0), ("bob", "cy", 1.0), ("bob", "dee", 1.0), ("cy", "dee", 1.0)]
WRITES = [("PUT", "/v1/edges"), ("POST", "/v1/edges/increment"), ("POST", "/v1/edges/delete")]


def bearer(text, once="once"):
    return {"Authorization": f"Bearer {text}", "Idempotency-Key": once}


def token(client, node="ann", key="both", **fields):
    return bearer(ask(client, "/v1/tokens", headers=bearer(key), node=node, **fields)["token"])


@contextmanager
def serving(settings, kind="bipartite", **changes):
    with in_process(fill(settings, edges=SHOP if kind == "bipartite" else FRIENDS, kind=kind), **KEYS | changes) as c:
        yield c


@pytest.fixture
def shop(settings):
    with serving(settings) as client:
        yield client


def statuses(client, path, headers, **fields):
    """By either method."""
    replies = client.get(path, params=fields, headers=headers), client.post(path, json=fields, headers=headers)
    return {reply.status_code for reply in replies}


def write(client, headers, source, target, route=WRITES[0], **fields):
    return client.request(*route, json={"edges": [{"source": source, "target": target, **fields}]}, headers=headers)


def test_a_token_opens_only_the_lists_and_edge_writes_even_if_an_admin_made_it(shop):
    mine, opened = token(shop, key="admin"), set()
    for path, operations in shop.get("/openapi.json").json()["paths"].items():
        for method, details in operations.items():
            status = shop.request(method, path.format(name="mlink"), headers=mine).status_code
            if path.startswith("/v1"):
                assert (status != 403) == ("x-token" in details), path
                opened |= {path} if status != 403 else set()
    assert opened == {"/v1/recommendations", "/v1/similar", "/v1/trending", *(path for _, path in WRITES)}


def test_each_field_of_a_list_has_been_weighed_for_tokens():
    """A new field must be checked in confinement.py before it is added here."""
    options = requests.RecommendationsOptions, requests.SimilarOptions, requests.TrendingOptions
    confined = {"node", "side", "recent", "model", "weight_model"}
    narrowing = {"k", "offset", "exclude", "candidates", "category", "exclude_category", "min_revision"}
    own = {"linked", "exclude_type", "rank_by"}
    assert {name for each in options for name in each.model_fields} == confined | narrowing | own


def test_a_shoppers_lists_name_no_other_shopper(shop):
    mine = token(shop)
    for path, fields in [
        ("/v1/recommendations", {"node": " ann "}),
        ("/v1/recommendations", {"node": "ann", "linked": "only"}),
        ("/v1/recommendations", {"node": "ann", "recent": ["bob", "d"], "candidates": ["bob", "c"]}),
        ("/v1/recommendations", {"recent": ["d"]}),
        ("/v1/similar", {"node": "b", "side": "target"}),
        ("/v1/trending", {}),
    ]:
        assert statuses(shop, path, mine, **fields) == {200}
        reply = ask(shop, path, headers=mine, **fields)
        assert reply == ask(shop, path, headers=bearer("reader"), **fields)
        named = {name for item in reply["items"] for name in (item["candidate"], *(r["id"] for r in item["because"]))}
        assert named
        assert named <= set("abcde")
    for path, fields in [
        ("/v1/recommendations", {"node": "bob"}),
        ("/v1/recommendations", {"node": "bob", "linked": "only"}),
        ("/v1/recommendations", {"node": "ann", "side": "target"}),
        ("/v1/recommendations", {"recent": ["bob"], "side": "target"}),
        ("/v1/recommendations", {"node": "ann", "model": "katz"}),
        ("/v1/recommendations", {"node": "ann", "weight_model": "mean"}),
        ("/v1/similar", {"node": "ann"}),
        ("/v1/trending", {"side": "source"}),
    ]:
        assert statuses(shop, path, mine, **fields) == {403}, fields
    assert statuses(shop, "/v1/similar", mine, node="b", side="target", recent=["bob"]) == {422}


def test_a_targets_token_is_not_that_of_the_source_with_its_id(shop):
    item = token(shop, "ann", side="target")
    assert statuses(shop, "/v1/recommendations", item, node="ann", side="target") == {200}
    assert statuses(shop, "/v1/recommendations", item, node="ann") == {403}
    assert statuses(shop, "/v1/recommendations", item, recent=["bob"], side="target") == {403}
    assert {write(shop, item, "ann", "a", route).status_code for route in WRITES} == {403}


@pytest.mark.parametrize("kind", ["undirected", "directed"])
def test_in_a_social_graph_a_token_sees_no_mutual_friends_and_starts_from_no_one_else(settings, kind):
    with serving(settings, kind) as client:
        mine = token(client)
        full, shown = (ask(client, "/v1/recommendations", headers=h, node="ann") for h in (bearer("reader"), mine))
        assert (full["items"][0]["because"][0]["id"], full["items"][0]["shared_neighbors"]) == ("bob", 1)
        assert shown["items"] == [item | {"because": [], "shared_neighbors": 0} for item in full["items"]]
        assert statuses(client, "/v1/recommendations", mine, recent=["cy"]) == {403}
        assert statuses(client, "/v1/recommendations", mine, node="ann", recent=["cy"]) == {403}
        assert statuses(client, "/v1/similar", mine, node="cy", side="target") == {403}
        assert statuses(client, "/v1/similar", mine, node="ann") == statuses(client, "/v1/trending", mine) == {200}
        assert {write(client, mine, "bob", "ann", route).status_code for route in WRITES} == {403}


def test_a_token_writes_only_its_own_edges_and_only_if_its_key_may(shop):
    mine, mixed = token(shop), {"edges": [{"source": "ann", "target": "c"}, {"source": "bob", "target": "c"}]}
    for route in WRITES:
        assert_problem(shop.request(*route, json=mixed, headers=mine), 403, "own node")
        assert_problem(write(shop, token(shop, key="reader"), "ann", "c", route), 403, "LINKCAST_WRITE_KEYS")
    assert_problem(write(shop, mine, "ann", "an advert"), 404, "adds no node")
    assert_problem(write(shop, mine, "ann", "c", types=["junk"]), 403, "no new type")
    assert_problem(write(shop, mine, "ann", "c", WRITES[1], type="junk"), 403, "no new type")
    assert_problem(shop.put("/v1/edges", json={"edges": mixed["edges"][:1] * 1000}, headers=mine), 413, "token")
    assert shop.get("/v1/graph", headers=bearer("admin")).json()["revision"] == 1

    write(shop, bearer("writer"), "bob", "a", types=["buy"]).raise_for_status()
    assert write(shop, mine, "ann", "c", types=["buy"]).json()["edges_added"] == 1
    assert write(shop, mine, "ann", "d", WRITES[1], type="dismiss").json()["edges_added"] == 1
    assert write(shop, mine, "ann", "d", WRITES[2]).json()["edges_removed"] == 1
    assert write(shop, token(shop, "new"), "new", "a").json()["nodes_added"] == 1


def test_a_token_cannot_use_up_or_probe_anothers_idempotency_key(shop):
    callers = [(token(shop), "ann"), (token(shop, "bob"), "bob"), (bearer("writer"), "cy")]
    for _ in range(2):
        assert [write(shop, who, node, "e", WRITES[1]).json()["revision"] for who, node in callers] == [2, 3, 4]


def test_a_token_cannot_undo_a_block_even_on_a_replica_that_has_not_seen_it(settings):
    with serving(settings, "undirected") as first, in_process(settings, poll_interval=3600, **KEYS) as second:
        mine = token(first)
        write(first, token(first, "cy"), "cy", "ann", types=["dismiss"]).raise_for_status()
        for route in WRITES:
            assert_problem(write(second, mine, "ann", "cy", route), 403, "dismissal")
        assert write(second, mine, "ann", "dee").json()["edges_added"] == 1


def test_a_token_dies_with_its_key_or_its_time_and_cannot_be_forged(settings):
    with serving(settings) as client:
        made = {key: token(client, key=key) for key in ("reader", "both")}
        assert_problem(client.post("/v1/tokens", json={"node": "ann"}, headers=bearer("writer")), 403)
        forever = client.post("/v1/tokens", json={"node": "ann", "expires_in": 10**6}, headers=bearer("both"))
        assert_problem(forever, 422, "expires_in")
        expired = tokens.sign(tokens.Token("ann", "source"), tokens.secret_of("both"), -1)[0]
        assert_problem(client.get("/v1/trending", headers=bearer(expired)), 401, "expired")

        head, _, signature = made["both"]["Authorization"].split()[1].split(".")
        claims = {"aud": "linkcast", "sub": "bob", "side": "source", "exp": time.time() + 600}
        unsigned, keyless = (
            jwt.encode(claims, None, "none"),
            tokens.sign(tokens.Token("bob", "source"), bytes(32), 600)[0],
        )
        for forged in (unsigned, keyless, f"{head}.{unsigned.split('.')[1]}.{signature}", "..", "a.b.c"):
            assert_problem(client.get("/v1/trending", headers=bearer(forged)), 401)
    with in_process(settings, read_keys=("both",)) as client:
        assert statuses(client, "/v1/trending", made["reader"]) == {401}
        assert statuses(client, "/v1/trending", made["both"]) == {200}
        assert write(client, made["both"], "ann", "c").status_code == 403


def test_with_no_keys_a_token_behaves_as_it_will_with_them(client):
    mine = token(client, "n0-1")
    assert statuses(client, "/v1/recommendations", mine, node="n0-1") == {200}
    assert statuses(client, "/v1/recommendations", mine, node="n0-2") == {403}
