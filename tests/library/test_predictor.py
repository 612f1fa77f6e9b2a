import numpy as np
import pytest
from tests import graphs

from linkcast.errors import InputError, NotFoundError, NotTrainedError
from linkcast.graph.changes import DeleteNode, Node, SetEdge
from linkcast.graph.overlay import apply
from linkcast.graph.snapshot import Graph
from linkcast.learning.training import train
from linkcast.lists import retrieval
from linkcast.lists.query import Query
from linkcast.predictor import ERRORS, Predictor
from linkcast.terms import Kind, RankBy, Side, target_side

ISLAND = [("far", f"away{n}") for n in range(5)] + [(f"visitor{n}", "away0") for n in range(40)]


@pytest.fixture(autouse=True)
def small_tiers(monkeypatch):
    monkeypatch.setattr(retrieval, "FIRST_TIER", 12)


@pytest.fixture(scope="module")
def predictor(kind):
    side = target_side(kind)
    details = [
        Node(f"n{n % 4}-{n}", side, f"No. {n}", ("even",) if n % 2 == 0 else (), hidden=n == 4) for n in range(25)
    ]
    graph = graphs.graph(kind, graphs.planted_edges(kind) + ISLAND)
    graph = apply(
        graph, [*details, Node("lonely"), Node("away3", side, categories=("even",)), DeleteNode("n0-3", side)]
    )
    return Predictor(graph, train(graph, "walks", {"steps": 10}))


def top(predictor, node, **query):
    return [item.candidate for item in predictor.recommend(node, Query(**query))]


def test_a_bad_pair_spoils_only_itself():
    scores = Predictor(graphs.graph("directed", ["ab", "bc"])).score(list("aaaxb"), list("cbaxa"))
    assert [ERRORS[code] for code in scores.error] == [None, None, "same_node", "unknown_node", None]
    assert np.isnan(scores.score).tolist() == [False, False, True, True, False]
    assert scores.linked.tolist() == [False, True, False, False, False]


@pytest.mark.parametrize("query", [{"k": 0}, {"side": "item"}, {"rank_by": "weigth"}])
def test_a_bad_query_is_named(query):
    with pytest.raises(InputError, match=f"^{next(iter(query))} "):
        Query(**query)


def test_weights_need_a_model(predictor):
    with pytest.raises(NotTrainedError, match="linkcast train"):
        predictor.weigh(["n0-0"], ["n0-1"])
    with pytest.raises(NotTrainedError):
        predictor.recommend("n0-0", Query(rank_by=RankBy.WEIGHT))


def test_the_list_holds_every_allowed_node_once_and_no_other(predictor):
    graph = predictor.graph
    others = [node for node in graph.nodes.get(graph.members(target_side(graph.kind))) if not node.hidden]
    known = predictor.score(["n0-0"] * len(others), [node.id for node in others])
    allowed = {node.id: s for node, s, linked, bad in zip(others, *known, strict=True) if not (linked or bad)}
    items = predictor.recommend("n0-0", Query(k=1000))
    assert len(items) == len(allowed)
    assert {item.candidate: item.score for item in items} == pytest.approx(allowed, abs=1e-5)
    strategies = [item.strategy for item in items]
    assert strategies == sorted(strategies)
    assert next(item for item in items if item.strategy == "popular").candidate == "away0"
    assert [item.score for item in items[:12]] == sorted((item.score for item in items[:12]), reverse=True)


@pytest.mark.parametrize("node", ["n0-0", "lonely", "stranger"])
@pytest.mark.parametrize("category", [None, "even"])
def test_the_order_does_not_depend_on_paging_or_exclusions(predictor, node, category):
    whole = top(predictor, node, k=200, category=category)
    assert [n for at in range(0, 200, 7) for n in top(predictor, node, k=7, offset=at, category=category)] == whole
    assert top(predictor, node, k=20, exclude=[*whole[::2], "nobody"], category=category) == whole[1::2][:20]
    assert category is None or ("away3" in whole and all(int(n[-1]) % 2 == 0 for n in whole if n != "away3"))


def test_the_order_is_that_of_a_graph_built_afresh(predictor):
    graph = apply(predictor.graph, [SetEdge(f"fan{n}", "n3-3") for n in range(60)])
    fresh = Graph.build(graph.edge_list())
    for node in ("n0-0", "stranger"):
        assert top(Predictor(graph), node, k=30) == top(Predictor(fresh), node, k=30)
    assert top(Predictor(graph), "stranger", k=2) == ["n3-3", "away0"]


def test_given_candidates_are_ranked_by_score(predictor):
    items = predictor.recommend("n1-0", Query(candidates=["away1", "n0-4", "n2-2", "n2-2", "nobody", "n0-3"]))
    assert {item.candidate for item in items} == {"away1", "n2-2"}
    assert items[0].score >= items[1].score


def test_ranking_by_weight():
    graph = graphs.graph("undirected", graphs.planted_edges("undirected", size=12, inside=0.5, outside=0.05))
    predictor = Predictor(graph, train(graph, "model-s"), train(graph, "pagerank"))
    items = predictor.recommend("n0-0", Query(k=12, rank_by=RankBy.WEIGHT))
    assert [item.weight for item in items] == sorted((item.weight for item in items), reverse=True)
    assert items[0].weight > items[-1].weight
    assert [item.score for item in items] == pytest.approx(predictor.score(["n0-0"] * 12, [i[0] for i in items]).score)


def test_an_item_can_be_asked_for_its_users():
    graph = graphs.graph(Kind.BIPARTITE, [("1", "1"), ("2", "1"), ("2", "2"), ("3", "3")])
    predictor = Predictor(graph, train(graph, "pagerank"))
    first, second = predictor.recommend("2", Query(side=Side.TARGET))
    assert (first.candidate, first.strategy, second.candidate, second.strategy) == ("1", "model", "3", "popular")
    assert first.score == predictor.score(["1"], ["2"]).score[0] > 0


def test_an_explanation_shows_the_pair_at_each_scale():
    rows = ["xa", "xb", "ya", "yb", "ab", "xc", "xy"]
    for source, target in ("xy", "yx"):
        explanation = Predictor(graphs.graph("undirected", rows)).explain(source, target)
        assert (explanation.linked, explanation.shared_neighbor_count, explanation.seen_by_model) == (True, 2, False)
        assert explanation.heuristics["jaccard"] == 2 / 3
        names = ["".join(sorted(member.id for member in node.members)) for node in explanation.subgraphs[1].nodes]
        assert dict(zip(names, (n.label for n in explanation.subgraphs[1].nodes), strict=True)) == {
            "x": 1,
            "y": 1,
            "ab": 4,
            "c": 0,
        }
        assert names[:2] == [source, target]
        assert {"-".join(sorted((names[a], names[b]))) for a, b in explanation.subgraphs[1].edges} == {
            "ab-x",
            "ab-y",
            "c-x",
        }


def test_an_explanation_needs_two_known_nodes():
    predictor = Predictor(graphs.graph("undirected", ["ab"]))
    with pytest.raises(NotFoundError, match="'z'"):
        predictor.explain("a", "z")
    with pytest.raises(InputError, match="two different nodes"):
        predictor.explain("a", "a")
