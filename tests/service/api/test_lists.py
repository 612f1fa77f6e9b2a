import json

import pytest
from tests.graphs import planted_edges
from tests.service.serving import ask, assert_problem, fill, in_process

from linkcast.lists.query import Query
from linkcast.predictor import Predictor
from linkcast_service.settings import Settings

EDGES = planted_edges("bipartite")
USER, ITEMS = EDGES[0][0], sorted({target for _, target, _ in EDGES})
KINDS = [["Drama"], ["drama", "DRAMA", "Horror"], ["Drama", "Comedy"], []]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    with in_process(fill(Settings(home=tmp_path_factory.mktemp("home")), edges=EDGES, kind="bipartite")) as client:
        nodes = [{"id": id, "side": "target", "categories": KINDS[at % 4]} for at, id in enumerate(ITEMS[:40])]
        ask(client, "/v1/nodes", "PUT", nodes=[*nodes, {"id": USER, "categories": ["Member"]}])
        events = [
            {"target": ITEMS[0], "types": ["view", "buy"], "since": "2024-01-01T00:00:00Z", "weight": 3},
            {"target": ITEMS[1], "types": ["view"], "weight": 2},
            {"target": ITEMS[2], "time": None},
        ]
        ask(
            client,
            "/v1/edges",
            "PUT",
            edges=[{"source": "ann", "time": "2024-03-05T10:30:00+01:00"} | e for e in events],
        )
        yield client


@pytest.mark.parametrize(
    ("route", "node", "fields"),
    [
        ("recommendations", USER, {"k": 4, "offset": 2, "exclude": ITEMS[:9], "category": ["horror", "COMEDY"]}),
        ("recommendations", USER, {"recent": [ITEMS[-1], "unknown"], "exclude_category": "drama"}),
        ("recommendations", None, {"recent": ITEMS[3:5]}),
        ("recommendations", "ann", {"linked": "only", "exclude_type": "buy"}),
        ("recommendations", ITEMS[0], {"side": "target"}),
        ("similar", ITEMS[0], {"side": "target", "category": "Horror"}),
        ("similar", USER, {}),
        ("similar", "unknown", {}),
        ("trending", None, {"candidates": ITEMS[:5], "exclude": ITEMS[:1]}),
        ("trending", None, {"side": "source", "offset": 3}),
    ],
)
def test_each_list_is_the_librarys_by_either_method(shop, route, node, fields):
    asked = fields | ({"node": node} if node else {})
    posted = ask(shop, f"/v1/{route}", **asked)
    assert posted == shop.get(f"/v1/{route}", params=asked).json()
    predictor, query = Predictor(shop.service.runtime.graph.snapshot.graph), Query(**fields)
    if route == "trending":
        expected = predictor.trending(query)
    else:
        expected = (predictor.similar if route == "similar" else predictor.recommend)(node, query)
    assert expected
    assert posted["items"] == [item._asdict() | {"because": [r._asdict() for r in item.because]} for item in expected]
    assert posted["model"] == {"name": "recent-walks" if route == "recommendations" else route, "version": None}


def test_a_field_that_takes_one_value_is_refused_if_given_twice(shop):
    for method, url in [
        ("GET", "recommendations?node=a&node=b"),
        ("GET", "nodes?limit=1&limit=1"),
        ("DELETE", "node?id=a&id=b"),
    ]:
        assert_problem(shop.request(method, f"/v1/{url}"), 422, "only once")
    for path, body in [("trending", '{"k": 1, "k": 2}'), ("edges/delete", '{"edges": [], "edges": []}')]:
        assert_problem(shop.post(f"/v1/{path}", content=body), 422, "only once")
    assert shop.post("/v1/similar", content=json.dumps({"node": "node", "exclude": ["node"]})).is_success


def test_what_a_list_cannot_use_is_refused(shop):
    for route, fields, cause in [
        ("recommendations", {}, "`node`"),
        ("recommendations", {"recent": ["a"] * 101}, "at most 100"),
        ("recommendations", {"recent": ["a" * 1025]}, "MAX_ID_LENGTH"),
        ("recommendations", {"node": "a", "linked": "yes"}, "linked"),
        ("similar", {"node": "a", "linked": "only"}, "linked"),
        ("trending", {"node": "a"}, "node"),
        ("trending", {"category": ["a"] * 1001}, "at most 1000"),
        ("trending", {"k": 1001}, "MAX_RANK"),
    ]:
        assert_problem(shop.get(f"/v1/{route}", params=fields), 422, cause)
        assert_problem(shop.post(f"/v1/{route}", json=fields), 422, cause)


def test_categories_are_counted_in_any_case(shop, client):
    def counts(server, **query):
        page = server.get("/v1/categories", params=query).json()
        return page["total"], [tuple(category.values()) for category in page["categories"]]

    assert counts(shop) == (4, [("Drama", 30), ("Comedy", 10), ("Horror", 10), ("Member", 1)])
    assert counts(shop, side="target", offset=1, limit=1) == (3, [("Comedy", 10)])
    assert counts(client) == (0, [])
    assert shop.get("/v1/nodes", params={"category": "dRAMA"}).json()["total"] == 30


def test_a_nodes_edges_show_their_times_and_types_from_either_end(shop):
    def events(**query):
        neighbors = shop.get("/v1/node", params=query).json()["neighbors"]
        return {other["id"]: (other["time"], other["since"], other["types"]) for other in neighbors}

    time = "2024-03-05T09:30:00+00:00"
    bought = time, "2024-01-01T00:00:00+00:00", ["buy", "view"]
    assert events(id="ann") == {ITEMS[0]: bought, ITEMS[1]: (time, time, ["view"]), ITEMS[2]: (None, None, [])}
    assert events(id=ITEMS[0], side="target")["ann"] == bought
    assert events(id="ann", offset=9) == {}


def test_a_basket_names_the_model_that_answered_in_place_of_a_link_model(shop):
    asked = {"recent": ITEMS[:2], "model": "katz"}
    assert ask(shop, "/v1/recommendations", **asked)["model"]["name"] == "recent-walks"
    assert ask(shop, "/v1/recommendations", **asked, node=USER)["model"]["name"] == "katz"
