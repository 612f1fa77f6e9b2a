import asyncio
import unicodedata

import httpx
import pytest
from tests.graphs import graph
from tests.service.serving import EDGES, ask, assert_problem, fill, in_process, pairs, trained

from linkcast.learning import checkpoint
from linkcast.lists.query import Query
from linkcast.predictor import Predictor
from linkcast_service.settings import Settings


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with in_process(fill(Settings(home=tmp_path_factory.mktemp("home")), "mlink", "model-s", "mean")) as client:
        yield client


@pytest.fixture(scope="module")
def predictor():
    return Predictor(graph("directed", EDGES), *(checkpoint.parse(trained(n)).model() for n in ("mlink", "model-s")))


@pytest.mark.parametrize("count", [0, 3, 100, 600])
def test_scores_and_weights_are_the_librarys(served, predictor, count):
    ends = [edge[:2] for edge in EDGES[:count]]
    sources, targets = [source for source, _ in ends], [target for _, target in ends]
    scored, weighed = (ask(served, f"/v1/links/{what}", pairs=pairs(*ends)) for what in ("score", "weight"))
    assert (scored["model"], scored["revision"]) == ({"name": "mlink", "version": 1}, 1)
    assert [(row["source"], row["target"], row["linked"]) for row in scored["results"]] == [(*e, True) for e in ends]
    assert [row["score"] for row in scored["results"]] == pytest.approx(
        predictor.score(sources, targets).score, abs=1e-4
    )
    for name, column in zip(("weight", "low", "high", "observed"), predictor.weigh(sources, targets), strict=False):
        assert [row[name] for row in weighed["results"]] == pytest.approx(column, rel=1e-4)


def test_a_bad_pair_spoils_only_itself(served):
    rows = ask(
        served, "/v1/links/weight", pairs=pairs(("n0-1", "a\0"), ("n0-1", " n0-1"), ("n0-1", "n3-2"), ("", 10**30))
    )
    errors = [(row.get("error"), row["weight"] is None) for row in rows["results"]]
    assert errors == [("unknown_node", True), ("same_node", True), (None, False), ("unknown_node", True)]
    assert rows["results"][3]["target"] == str(10**30)


def test_requests_that_arrive_together_share_a_call_and_get_their_own_rows(served, predictor, monkeypatch):
    calls, answer = [], Predictor.score
    monkeypatch.setattr(Predictor, "score", lambda *arguments: calls.append(1) or answer(*arguments))
    targets = [f"n0-{at}" for at in range(1, 21)]

    async def together():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(served.app), base_url="http://localhost") as client:
            bodies = ({"pairs": pairs(("n0-0", target))} for target in targets)
            return await asyncio.gather(*(client.post("/v1/links/score", json=body) for body in bodies))

    rows = [row for reply in served.portal.call(together) for row in reply.json()["results"]]
    assert len(calls) == 1
    assert [row["target"] for row in rows] == targets
    assert [row["score"] for row in rows] == pytest.approx(predictor.score(["n0-0"] * 20, targets).score, abs=1e-4)


def test_recommendations_are_the_librarys_by_either_method(served, predictor):
    options = {"k": 4, "offset": 2, "exclude": ["n0-3", "n0-4"], "rank_by": "weight"}
    posted = ask(served, "/v1/recommendations", node="n0-1", **options)
    assert posted == served.get("/v1/recommendations", params={"node": "n0-1", **options}).json()
    assert posted["weight_model"] == {"name": "model-s", "version": 1}
    expected = predictor.recommend("n0-1", Query(**options))
    assert posted["items"] == [
        item._asdict() | {"because": [each._asdict() for each in item.because]} for item in expected
    ]
    among = ask(served, "/v1/recommendations", node="n0-1", candidates=["n3-1"], model="jaccard", weight_model="mean")
    assert [item["candidate"] for item in among["items"]] == ["n3-1"]
    assert (among["model"], among["weight_model"]["name"]) == ({"name": "jaccard", "version": None}, "mean")


def test_an_explanation_holds_the_score_and_three_scales(served, predictor):
    found = ask(served, "/v1/links/explain", source="n0-1", target="n0-2")
    assert found["score"] == pytest.approx(predictor.score(["n0-1"], ["n0-2"]).score[0], abs=1e-4)
    assert [subgraph["scale"] for subgraph in found["subgraphs"]] == [1, 2, 3]
    assert [node["members"][0]["id"] for node in found["subgraphs"][2]["nodes"][:2]] == ["n0-1", "n0-2"]
    assert_problem(served.post("/v1/links/explain", json={"source": "n0-1", "target": "x"}), 404, "'x'")


def test_embeddings_come_from_the_weight_model(served, predictor):
    found = served.get("/v1/embedding", params={"node": "n0-1", "side": "target"}).json()
    assert found["vectors"] == predictor.weight_model.embeddings.stored("n0-1")
    assert_problem(served.get("/v1/embedding", params={"node": "n0-1", "model": "mean"}), 404, "no vectors")


def test_with_no_trained_model_pagerank_answers_and_the_rest_says_what_to_do(client):
    body = {"pairs": pairs(("n0-1", "n0-2"))}
    assert ask(client, "/v1/links/score", **body)["model"] == {"name": "pagerank", "version": None}
    assert ask(client, "/v1/recommendations", node="n0-1")["weight_model"] is None
    assert_problem(client.post("/v1/links/weight", json=body), 409, "linkcast train")
    assert_problem(client.post("/v1/links/score", json=body | {"model": "walks"}), 409, "train --model walks")
    assert_problem(client.post("/v1/links/score", json=body | {"model": "mean"}), 404, "Choose from: mlink")


def test_ids_are_normalized_both_ways(client):
    ask(client, "/v1/edges", "PUT", edges=pairs((unicodedata.normalize("NFD", " São "), 7)))
    rows = ask(client, "/v1/links/score", pairs=pairs(("São", "7"), ("São", "007")))["results"]
    assert [(row["linked"], row.get("error")) for row in rows] == [(True, None), (False, "unknown_node")]
