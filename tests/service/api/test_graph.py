from tests.service.serving import ask, assert_problem, eventually, fill, in_process, pairs

from linkcast.terms import Kind
from linkcast_service import browse
from linkcast_service.store import Store, Written, edits


def neighbors(client, id, **options):
    found = client.get("/v1/node", params={"id": id, **options}).json()["neighbors"]
    return [(row["id"], row["direction"], row["weight"]) for row in found]


def test_an_empty_graph_is_served_and_filled_over_http(settings):
    with Store(settings, create=True) as store:
        store.init(Kind.BIPARTITE)
    with in_process(settings) as client:
        assert client.get("/health/ready").is_success
        assert ask(client, "/v1/recommendations", node="1")["items"] == []
        assert client.get("/v1/nodes", params={"search": "1"}).json()["nodes"] == []
        edges = [{"source": 1, "target": 1, "weight": 2, "time": "2026-01-01T01:00:00+01:00"}, *pairs((2, 1), (2, 3))]
        assert ask(client, "/v1/edges", "PUT", edges=edges) == Written(1, edges_added=3, nodes_added=4)._asdict()
        summary = {"kind": "bipartite", "nodes": 4, "edges": 3, "weighted": True, "revision": 1}
        assert client.get("/v1/graph").json() == summary | {"ordered_edges": 3, "home": str(settings.home)}
        assert neighbors(client, "1", side="target") == [("1", "in", 2), ("2", "in", None)]
        assert [item["candidate"] for item in ask(client, "/v1/recommendations", node="1")["items"]] == ["3"]
        assert str(client.service.runtime.store.export().times[0]) == "2026-01-01T00:00:00.000000"


def test_nodes_are_found_by_id_or_label_and_listed_by_degree(settings):
    with in_process(fill(settings, edges=[("ab", "a", 1), ("a", "ab", 2), ("ab", "c", 3), ("d", "ab", 4)])) as client:
        ask(client, "/v1/nodes", "PUT", nodes=[{"id": "c", "label": "CAT%", "categories": ["pet"]}])
        ask(client, "/v1/nodes", "PUT", nodes=[{"id": "c", "hidden": True}])

        def found(**options):
            return [node["id"] for node in client.get("/v1/nodes", params=options).json()["nodes"]]

        assert found(search="A") == ["a", "ab", "c"]
        assert (found(limit=1), found(search="a", offset=2), found(search="%"), found(search=".")) == (
            ["ab"],
            ["c"],
            ["c"],
            [],
        )
        (cat,) = client.get("/v1/nodes", params={"category": "pet"}).json()["nodes"]
        assert cat == {"id": "c", "side": "source", "label": "CAT%", "categories": ["pet"], "hidden": True, "degree": 1}
        assert neighbors(client, "ab") == [("d", "in", 4), ("c", "out", 3), ("a", "in", 2), ("a", "out", 1)]
        assert neighbors(client, "ab", offset=1, limit=1) == [("c", "out", 3)]
        assert (
            client.delete("/v1/node", params={"id": "ab"}).json()
            == Written(4, edges_removed=4, nodes_removed=1)._asdict()
        )
        assert_problem(client.get("/v1/node", params={"id": "ab"}), 404)
        assert sorted(found()) == ["a", "c", "d"]


def test_a_search_ignores_accents_and_word_order_before_and_after_a_fold(settings):
    labels = {"1": "Amélie", "2": "GARCÍA, Søren", "3": "John F. Kennedy", "4": "Superman", "5": "Up (2009)", "6": "up"}
    nodes = [{"id": id, "label": label} for id, label in labels.items()]
    with in_process(fill(settings, edges=[("4", other) for other in "123"])) as client:
        ask(client, "/v1/nodes", "PUT", nodes=nodes)
        graph = client.service.runtime.graph.snapshot.graph
        assert client.get("/v1/nodes", params={"search": "up", "limit": 1}).json()["total"] == 3
    searches = {
        "amelie": "1",
        "AME\u0301LIE": "1",
        "soren garcia": "2",
        "kennedy, john": "3",
        "john x": "",
        "UP": "654",
    }
    for each in (graph, graph.folded()):
        for text, ids in searches.items():
            pages = (browse.search_nodes(each, text, None, None, slice(at, at + 1))[0] for at in range(4))
            assert "".join(node.id for page in pages for node in each.nodes.get(page)) == ids


def test_a_node_gives_its_history_and_an_explanation_what_the_edges_carry(settings):
    day = "2026-01-0{}T00:00:00+00:00".format
    rows = [("b", "a", 7, 1), ("a", "c", 5, 2), ("d", "a", 3, 3), ("c", "b", 1, 4)]
    edges = [{"source": s, "target": t, "weight": weight, "time": day(at)} for s, t, weight, at in rows]
    edges.append({"source": "a", "target": "x", "types": ["dismiss"]})
    categories = {"a": ["red"], "b": ["Old", "Big", "RED"], "c": ["big"]}
    with in_process(fill(settings, edges=[("x", "y")])) as client:
        ask(client, "/v1/edges", "PUT", edges=edges)
        ask(client, "/v1/nodes", "PUT", nodes=[{"id": id, "categories": names} for id, names in categories.items()])
        assert neighbors(client, "a", order="newest") == [("d", "in", 3), ("c", "out", 5), ("b", "in", 7)]
        for id, dismissed in (("a", ["x"]), ("x", [])):
            assert [node["id"] for node in client.get(f"/v1/node?id={id}").json()["dismissed"]] == dismissed

        found = ask(client, "/v1/links/explain", source="a", target="b")
        assert (found["linked"], found["edge"]) == (False, None)
        assert found["reverse"] == {"weight": 7, "time": day(1), "since": day(1), "types": []}
        assert [list(end.values()) for end in found["ends"]] == [[2, day(3), 4], [1, day(4), 1]]
        matches = [("RED", True, 0), ("Big", False, 1), ("Old", False, 0)]
        assert ([tuple(match.values()) for match in found["categories"]], found["compared_neighbors"]) == (matches, 2)
        ids = [node["members"][0]["id"] for node in found["subgraphs"][0]["nodes"]]
        links = {(ids[link["source"]], ids[link["target"]], link["weight"]) for link in found["end_links"]}
        assert links == {row[:3] for row in rows[1:]}
        for source, target in ("ax", "xa"):
            found = ask(client, "/v1/links/explain", source=source, target=target)
            assert (found["dismissed"], found["reverse_dismissed"]) == (source == "a", source == "x")


def test_an_increment_needs_a_key_and_counts_once_for_it(client):
    body, key = {"edges": [*pairs(("x", "y")), {"source": "x", "target": "y", "weight": 2.5}]}, {"Idempotency-Key": "k"}
    assert_problem(client.post("/v1/edges/increment", json=body), 422, "Idempotency-Key")
    assert [ask(client, "/v1/edges/increment", headers=key, **body)["revision"] for _ in range(2)] == [2, 2]
    assert_problem(
        client.post("/v1/edges/increment", json={"edges": pairs(("x", "y"))}, headers=key), 409, "another body"
    )
    assert neighbors(client, "x") == [("y", "out", 3.5)]
    ask(client, "/v1/edges/delete", **body)
    assert neighbors(client, "x") == []


def test_types_details_and_vectors_are_stored_as_a_file_would_give_them(client):
    store, day = client.service.runtime.store, "2026-01-0{}T00:00:00Z".format
    ask(client, "/v1/edges", "PUT", edges=[{"source": "x", "target": "y", "time": day(2), "types": ["view"]}])
    events = [{"source": "x", "target": "y", "time": day(at), "type": " buy"} for at in (3, 1)]
    assert ask(client, "/v1/edges/increment", headers={"Idempotency-Key": "k"}, edges=events)["edges_changed"] == 1
    edge = store.edges_since(1)
    assert (edge.type_names, edge.types.tolist()) == (("buy", "view"), [3])
    assert (edge.since[0].item().day, edge.times[0].item().day) == (1, 3)

    node = {"id": "x", "label": " Cafe\u0301 ", "categories": ["Cre\u0300me ", " "], "vector": [1, 0.5]}
    ask(client, "/v1/nodes", "PUT", nodes=[node])
    (found,) = client.get("/v1/nodes", params={"search": "caf\xe9", "category": "Cr\xe8me"}).json()["nodes"]
    assert (found["label"], found["categories"]) == ("Caf\xe9", ["Cr\xe8me"])
    assert store.nodes()["vector"].drop_null().to_pylist() == [[1, 0.5]]
    for fields, mention in (
        ({"vector": [1.0]}, "one length"),
        ({"vector": [1e39, 0]}, "vector.0"),
        ({"vector": []}, "at least 1"),
        ({"vector": [0] * 4097}, "4096"),
        ({"categories": ["a"] * 1001}, "1000"),
    ):
        assert_problem(client.put("/v1/nodes", json={"nodes": [{"id": "y", **fields}]}), 422, mention)


BAD_EDGES = [
    (b'"target": "b", "weight": NaN', 422, "edges.1.weight"),
    (b'"target": "b", "weight": "5"', 422, "number"),
    (b'"target": "b", "weight": true', 422, "number"),
    (b'"target": "b", "wieght": 5', 422, "wieght"),
    (b'"target": "b", "time": "2026-01-01T00:00:00"', 422, "timezone"),
    (b'"target": "b", "time": "0001-01-01T00:00:00+14:00"', 422, "years"),
    (b'"target": "b", "time": "20240305"', 422, "2024-03-05T09:30:00Z"),
    (b'"target": "b", "time": 1709631000', 422, "2024-03-05T09:30:00Z"),
    (b'"target": "b", "time": "2026-01-01T00:00:00Z", "since": "2026-01-02T00:00:00Z"', 422, "later"),
    (b'"target": "b", "types": [" "]', 422, "blank"),
    (b'"target": "b", "types": [' + b'"a", ' * 32 + b'"a"]', 422, "32"),
    (b'"target": " "', 422, "blank"),
    (b'"target": "a\\u0000"', 422, "NUL"),
    (b'"target": "\\ud800"', 400, "JSON"),
    (b'"target": 1.5', 422, "text or an integer"),
    (b'"target": true', 422, "text or an integer"),
    (b'"target": ' + b"9" * 5000, 400, "JSON"),
    (b'"target": "' + b"x" * 1025 + b'"', 422, "1,024"),
    (b'"target": ' + b"[" * 100_000, 400, "JSON"),
]


def test_a_bad_edge_is_named_and_nothing_is_written(client):
    for fields, status, mention in BAD_EDGES:
        body = b'{"edges": [{"source": "a", "target": "c"}, {"source": "a", %s}]}' % fields
        assert_problem(client.put("/v1/edges", content=body), status, mention)
    assert client.service.runtime.store.head().revision == 1


def test_a_wrong_path_or_method_gets_a_problem_document(client):
    assert_problem(client.get("/v1/nothing"), 404)
    assert_problem(client.get("/v1/links/score"), 405, "takes POST")
    assert client.post("/v1/nodes").headers["allow"] == "GET, PUT"


def test_another_processs_write_is_followed_and_min_revision_waits_for_it(settings):
    with in_process(fill(settings), poll_interval=600, revision_timeout=1) as client, Store(settings) as other:
        revision = other.write(edits.set_edges, pairs(("x", "y"))).revision
        scored = ask(client, "/v1/links/score", pairs=pairs(("x", "y")), min_revision=revision)
        assert (scored["revision"], scored["results"][0]["linked"]) == (revision, True)
        late = client.get("/v1/recommendations", params={"node": "x", "min_revision": revision + 1})
        assert_problem(late, 503, "has not yet seen")
        assert late.headers["retry-after"] == "1"


def test_an_import_that_replaces_the_graph_is_picked_up(client):
    with Store(client.service.settings) as other:
        other.import_edges(other.export().take([0, 1]), replace=True, force=True)
    eventually(lambda: client.get("/v1/graph").json()["edges"] == 2)


def test_a_misspelt_parameter_neither_deletes_the_wrong_node_nor_drops_a_filter(settings):
    with in_process(fill(settings, edges=[("1", "1"), ("1", "2"), ("2", "1")], kind="bipartite")) as client:
        assert_problem(client.delete("/v1/node?id=1&Side=target"), 422, "Side")
        assert_problem(client.get("/v1/recommendations?node=2&exclude[]=2"), 422, "exclude[]")
        assert_problem(client.delete("/v1/node?id=1"), 422, "side=target")
        assert client.get("/v1/graph").json()["edges"] == 3
        assert client.delete("/v1/node?id=1&side=target").is_success
        assert neighbors(client, "1") == [("2", "out", None)]
