"""What every list promises, on a graph whose users each favour one genre."""

import numpy as np
import pytest
import torch
from tests import events, graphs
from tests.events import GENRES, SECOND, genre_of

from linkcast.errors import InputError
from linkcast.graph.changes import DeleteEdge, Node, SetEdge
from linkcast.graph.overlay import apply
from linkcast.graph.snapshot import Graph
from linkcast.kernels.list_inputs import SEED_AGES, SEED_GAP
from linkcast.learning import checkpoint
from linkcast.learning.networks import TORCH
from linkcast.learning.present import present
from linkcast.learning.taste import fit_taste, likings
from linkcast.learning.training import train
from linkcast.lists import item_learning, making
from linkcast.lists.context import Context, Filter
from linkcast.lists.inputs import Reading
from linkcast.lists.network import Layers, Ranker, Scalings
from linkcast.lists.query import Query
from linkcast.predictor import Predictor
from linkcast.terms import Kind, Side

QUICK = {"examples": 1500, "steps": 150}
NOW = 600 * SECOND * 2500


@pytest.fixture(scope="module")
def graph():
    catalogue, edges = events.viewings(Kind.BIPARTITE)
    return events.graph_of("bipartite", catalogue + edges)


@pytest.fixture(scope="module")
def trained(graph):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(item_learning, "FEWEST_LINKS", 100)
        patch.setattr(item_learning, "BATCH", 128)
        return train(graph, "next", QUICK)


@pytest.fixture(scope="module", params=["next", "recent-walks"])
def model(request, graph):
    return request.getfixturevalue("trained") if request.param == "next" else train(graph, request.param)


def top(graph, model, node, **query):
    return [item.candidate for item in Predictor(graph, model).recommend(node, Query(**query))]


def of_genre(ids, genre):
    return sum(genre_of(id) == genre for id in ids)


def rated(user, items, weight, **details):
    return [SetEdge(user, item, weight, NOW + at * SECOND, **details) for at, item in enumerate(items)]


def test_a_user_gets_their_genre_with_falling_scores_in_0_to_1(graph, model):
    lists = Predictor(graph, model).recommend_many([f"u{n}" for n in range(20)])
    assert np.mean([of_genre([item.candidate for item in items], n % 4) for n, items in enumerate(lists)]) > 8
    for items in lists:
        assert 1 >= items[0].score >= items[-1].score >= 0


def test_training_reads_only_the_blocks_that_the_graph_has(trained):
    config = trained.config
    assert (config.time, config.weights, config.terms, config.learned) == (True, True, True, True)
    assert (config.types, config.vectors) == (False, False)


def test_a_checkpoint_and_another_numbering_give_the_same_lists(graph, trained):
    restored = checkpoint.parse(checkpoint.dumps(trained)).model()
    catalogue, edges = events.viewings(Kind.BIPARTITE)
    written = apply(graphs.graph("bipartite", []), catalogue + graphs.shuffled(edges))
    for node in ("u1", "u2"):
        assert Predictor(written, restored).recommend(node) == Predictor(graph, trained).recommend(node)


def test_a_basket_needs_no_node(graph, model):
    basket = ["i2", "i6", "i10"]
    listed = top(graph, model, None, recent=[*basket, "unknown"])
    assert of_genre(listed, 2) >= 8
    assert not set(listed) & set(basket)


def test_low_ratings_count_against_in_the_very_next_answer(graph, model):
    dramas, horrors = ["i0", "i4", "i8"], ["i1", "i5", "i9"]
    for loved, hated, genre in ((dramas, horrors, 0), (horrors, dramas, 1)):
        after = apply(
            graph, rated("new", loved, 5.0) + [e._replace(time=e.time + 9 * SECOND) for e in rated("new", hated, 1.0)]
        )
        assert of_genre(top(after, model, "new"), genre) >= 8


def test_a_dismissal_removes_its_target_and_changes_nothing_else(graph, model):
    before = top(graph, model, "u8", k=20)
    after = apply(graph, rated("u8", before[:1], None, types=("dismiss",)))
    assert before[0] not in top(after, model, "u8", k=200, linked="include")
    assert len(set(top(after, model, "u8", k=19)) & set(before)) >= 17
    assert after.edge_count == graph.edge_count


def test_a_block_hides_each_from_the_other():
    graph = apply(graphs.graph("directed", ["ab", "bc", "cb", "ba"]), [SetEdge("a", "c", types=("dismiss",))])
    assert top(graph, None, "a") == top(graph, None, "c") == []


def test_a_new_item_and_a_new_user_are_reached_by_their_features(graph, model):
    new = [Node(f"i{4000 + genre}", Side.TARGET, categories=(name,)) for genre, name in enumerate(GENRES)]
    after = apply(graph, [*new, Node("fan", categories=("western",))])
    best = [top(after, model, f"u{user}", candidates=[node.id for node in new])[0] for user in range(20)]
    assert sum(genre_of(item) == user % 4 for user, item in enumerate(best)) >= 18
    assert of_genre(top(after, model, "fan"), 3) >= 8
    assert "i4001" in top(after, model, "u1", k=40, category="horror")


def test_the_users_own_vectors_find_an_item_with_no_links(graph):
    rng = np.random.default_rng(0)
    vectors = [Node(f"i{n}", Side.TARGET, vector=tuple(np.eye(4)[n % 4] + rng.normal(0, 0.1, 4))) for n in range(124)]
    after = apply(graph, vectors)
    similar = [item.candidate for item in Predictor(after).similar("i121", Query(Side.TARGET))]
    assert of_genre(similar, 1) == 10
    for model in (None, train(after, "next", QUICK)):
        assert top(after, model, "u2", candidates=[f"i{n}" for n in range(120, 124)])[0] == "i122"


def test_next_learns_what_each_type_of_event_is_worth():
    """Each user buys in their genre and looks at anything, as often as not in one other genre."""
    rng, edges = np.random.default_rng(0), {}
    for step in range(3000):
        user, buys = int(rng.integers(300)), step > 1500 or rng.random() < 0.4
        pair = f"u{user}", f"i{4 * rng.integers(30) + (user if buys else user // 4) % 4}"
        edges.setdefault(pair, SetEdge(*pair, time=step * SECOND, types=("buy",) if buys else ("view",)))
    graph = events.graph_of("bipartite", edges.values())
    model, found = train(graph, "next", {"examples": 2000, "steps": 200}), []
    for bought, seen in ((0, 1), (1, 0)):
        visit = [
            SetEdge("new", f"i{4 * n + genre}", time=(3000 + n) * SECOND, types=(kind,))
            for n in range(3)
            for genre, kind in ((bought, "buy"), (seen, "view"))
        ]
        found.append(of_genre(top(apply(graph, visit), model, "new"), bought))
    assert min(found) >= 7


def test_linked_nodes_are_listed_on_request(graph, model):
    seen, bought = rated("shopper", ["i0", "i8"], 4.0, types=("view",)), rated("shopper", ["i4"], 4.0, types=("buy",))
    after = apply(graph, seen + bought)
    assert sorted(top(after, model, "shopper", linked="only")) == ["i0", "i4", "i8"]
    assert sorted(top(after, model, "shopper", linked="only", exclude_type="buy")) == ["i0", "i8"]
    assert {"i0", "i4", "i8"} & set(top(after, model, "shopper", k=200, linked="include", exclude_type=["view"])) == {
        "i4"
    }


def test_categories_combine_in_any_case(graph, model):
    either = top(graph, model, "u6", k=200, category=["horror", "WESTERN"])
    assert {genre_of(id) for id in either} == {1, 3}
    assert of_genre(top(graph, model, "u6", k=200, exclude_category="comedy"), 2) == 0
    assert top(graph, model, "u6", category="no such") == []


@pytest.mark.parametrize("node", ["u3", "stranger"])
def test_pages_neither_overlap_nor_move(graph, model, node):
    whole = top(graph, model, node, k=200)
    assert len(set(whole)) == len(whole) == 120 - (graph.degrees(graph.find([node]))[0] if node == "u3" else 0)
    assert [id for at in range(0, 126, 21) for id in top(graph, model, node, k=21, offset=at)] == whole
    assert top(graph, model, node, exclude=whole[::2]) == whole[1::2][:10]


@pytest.mark.parametrize("name", ["next", "recent-walks"])
def test_taking_away_the_first_reason_lowers_an_item_more_than_taking_away_another_link(name):
    """Each user follows three of many series, so an item owes its place to some of their links and not to others."""
    rng, edges, gaps = np.random.default_rng(0), {}, []
    series = rng.integers(25, size=(400, 3))
    for step, user in enumerate(rng.integers(400, size=2500)):
        pair = f"u{user}", f"i{rng.choice(series[user])}-{rng.integers(8)}"
        edges.setdefault(pair, SetEdge(*pair, time=step * SECOND))
    graph = events.graph_of("bipartite", edges.values())
    model = train(graph, name, QUICK if name == "next" else {})
    for user in (f"u{n}" for n in range(60)):
        *_, item = Predictor(graph, model).recommend(user, Query(k=3))
        own = [target for source, target in edges if source == user]
        if len(own) < 2:
            continue
        assert {reason.id for reason in item.because} <= set(own)
        other = rng.choice([id for id in own if id != item.because[0].id])
        without = (Predictor(apply(graph, [DeleteEdge(user, id)]), model) for id in (item.because[0].id, other))
        scores = [each.recommend(user, Query(candidates=[item.candidate]))[0].score for each in without]
        gaps.append(scores[1] - scores[0])
    assert np.mean(np.array(gaps) > 0) > 0.7  # by chance, 0.5


def test_a_reason_is_never_a_disliked_link(graph, model):
    for user in (f"u{n}" for n in range(20)):
        links = graph.edges_of(graph.find([user])[0])
        liked = {node.id for node in graph.nodes.get(links.others[links.weights >= 4])}
        assert {reason.id for item in Predictor(graph, model).recommend(user) for reason in item.because} <= liked


def test_in_a_social_graph_the_reasons_are_the_mutual_friends():
    (item, *_) = Predictor(graphs.graph("undirected", ["ab", "ac", "ad", "bx", "cx", "de", "ex"])).recommend("a")
    assert (item.candidate, {reason.id for reason in item.because}) == ("x", {"b", "c"})


def test_similar_nodes_are_of_the_same_side_and_kind(graph):
    predictor = Predictor(graph)
    items = [item.candidate for item in predictor.similar("i1", Query(Side.TARGET))]
    users = [item.candidate for item in predictor.similar("u3")]
    assert of_genre(items, 1) == 10
    assert "i1" not in items
    assert of_genre([id for id in users if id.startswith("u")], 3) >= 8
    assert {(item.strategy, item.score) for item in predictor.similar("nobody")} == {("popular", None)}
    assert predictor.similar("i1") == predictor.similar("i1", Query(Side.TARGET))
    with pytest.raises(InputError, match="recommendations alone"):
        predictor.similar("i1", Query(recent=["i2"]))


def test_trending_follows_a_burst_and_ignores_a_wrong_clock(graph):
    def trending(graph):
        return [item.candidate for item in Predictor(graph).trending()]

    burst = apply(graph, [SetEdge(f"fan{n}", "i119", time=NOW) for n in range(30)])
    assert "i119" not in trending(graph)
    assert trending(burst)[0] == top(burst, None, "stranger")[0] == "i119"
    assert len(set(trending(apply(graph, [SetEdge("u1", "i118", time=10**17)]))) & set(trending(graph))) >= 9


def test_a_trend_is_the_sum_of_the_links_fading_with_age():
    graph = events.graph_of("directed", [SetEdge(f"u{n}", f"i{n % 7}", time=n * SECOND) for n in range(300)])
    expected = [sum(0.5 ** ((299 - n) / 100) for n in range(item, 300, 7)) for item in range(7)]
    assert present(graph).trend(graph.find([f"i{n}" for n in range(7)]), Side.SOURCE) == pytest.approx(expected)


@pytest.mark.parametrize("shown_one_in", [1, 3, 400])
def test_trending_is_a_full_sort_of_the_allowed_nodes_whatever_is_hidden_or_written(shown_one_in, monkeypatch):
    monkeypatch.setattr(making, "FIRST_DEPTH", 4)
    rng, ids = np.random.default_rng(0), [f"i{n}" for n in range(900)]
    links = [SetEdge(f"u{n}", ids[int(900 * rng.random() ** 2)], time=n * SECOND) for n in range(3000)]
    details = [
        Node(id, Side.TARGET, categories=(f"of{n % 2}", f"rare{n % 90}"), hidden=n % shown_one_in > 0)
        for n, id in enumerate(ids)
    ]
    folded = events.graph_of("bipartite", links + details)
    changes = [details[0]._replace(hidden=True), details[1]._replace(hidden=False), SetEdge("u1", "i800", time=NOW)]
    queries = [Query(k=30), Query(category="of0"), Query(category="rare40"), Query(exclude=ids[:300], offset=1)]
    for graph in (apply(folded, changes), folded):
        nodes = graph.find(ids, Side.TARGET)
        order = np.lexsort((graph.keys(nodes), -present(graph).trend(nodes, Side.TARGET)))
        for query in queries:
            expected = [
                node.id
                for node in graph.nodes.get(nodes[order])
                if not node.hidden and node.id not in query.exclude and query.category in (None, *node.categories)
            ]
            listed = [item.candidate for item in Predictor(graph).trending(query)]
            assert listed == expected[query.offset :][: query.k]


def test_excluded_ids_are_read_as_other_ids_are():
    graph = graphs.graph("bipartite", [("u", "caf\u00e9"), ("u", "7"), ("u", "a b"), ("u", "kept"), ("kept", "7")])
    for exclude in ([7, "cafe\u0301", " a b "], ["7", "caf\u00e9", "a b", "u", "unknown"]):
        assert [item.candidate for item in Predictor(graph).trending(Query(exclude=exclude))] == ["kept"]
    assert len(Predictor(graph).trending(Query(exclude=[7]))) == 3
    with pytest.raises(InputError, match="list of ids"):
        Predictor(graph).trending(Query(exclude="kept"))


def test_with_no_order_trending_is_the_most_linked():
    graph = graphs.graph("bipartite", [(f"u{n}", f"i{m}") for m in range(30) for n in range(m + 1)])
    after = apply(graph, [SetEdge("u0", "late")])
    assert [item.candidate for item in Predictor(after).trending(Query(k=3))] == ["i29", "i28", "i27"]
    one_day = events.graph_of("bipartite", [SetEdge(f"u{n}", f"i{n % 9}", time=0) for n in range(300)])
    assert not present(one_day).is_ordered


@pytest.mark.parametrize(
    ("weights", "disliked"),
    [
        ([0.5, 2, 3, 3.5, 4, 4, 4, 4, 5, 5], [0.5, 2]),
        ([1] * 20 + [2, 2, 3, 5, 9, 40], []),
        ([-10, -1, 1, 1, 1, 2, 10], [-10, -1]),
        ([0, 1, 1, 1, 1], [0]),
        ([3, 3, 3], []),
    ],
)
def test_weights_are_read_against_the_graphs_own(weights, disliked):
    weights = np.array(weights, float)
    assert weights[likings(fit_taste(weights), weights) < 0].tolist() == disliked


@pytest.mark.parametrize("timed", [False, True])
def test_next_learns_a_planted_graph_of_any_kind(kind, timed):
    rows = graphs.shuffled(graphs.planted_edges(kind))
    graph = graphs.graph(kind, rows)
    if timed:
        graph = events.graph_of(kind, [SetEdge(*row, time=at * SECOND) for at, row in enumerate(rows)])
    model = train(graph, "next", {"examples": 500, "steps": 60})
    assert model.config.time is timed
    assert np.mean([id[:2] == f"n{group}" for group in range(4) for id in top(graph, model, f"n{group}-1", k=5)]) > 0.85


def test_the_same_seed_gives_the_same_model_on_any_numbering():
    rows = graphs.planted_edges("directed", size=10)
    first, second = (
        train(graphs.graph("directed", each), "next", {"examples": 100, "steps": 10}) for each in (rows, rows[::-1])
    )
    assert checkpoint.dumps(first) == checkpoint.dumps(second)


def test_a_graph_with_nothing_to_learn_from_still_trains():
    for graph in (
        graphs.graph("bipartite", [(n, n) for n in range(20)]),
        Graph.build(graphs.edge_list("undirected", [(0, n) for n in range(1, 22)])),
    ):
        assert len(top(graph, train(graph, "next", {"steps": 5}), "1")) == 10


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_model_trained_on_cuda_serves_on_the_cpu(graph, monkeypatch):
    monkeypatch.setattr(item_learning, "FEWEST_LINKS", 100)
    assert of_genre(top(graph, train(graph, "next", QUICK, device="cuda"), "u1"), 1) >= 8


@pytest.mark.parametrize("case", ["no categories", "the latest are disliked", "the latest are repeats"])
def test_an_awkward_history_still_trains(case, monkeypatch):
    monkeypatch.setattr(item_learning, "FEWEST_LINKS", 100)
    edges = events.viewings(Kind.BIPARTITE, count=400)[1]
    if case == "the latest are disliked":
        edges[-40:] = [edge._replace(weight=1.0) for edge in edges[-40:]]
    if case == "the latest are repeats":
        edges = [edge._replace(since=-SECOND) for edge in edges]
    graph = events.graph_of("bipartite", edges)
    model = train(graph, "next", {"steps": 5, "examples": 200})
    assert len(top(graph, model, edges[0].source)) == 10
    assert 0 <= model.metrics["ndcg"] <= 1


def test_a_ranker_answers_with_the_mean_of_what_its_members_gave_in_training():
    rng = np.random.default_rng(0)
    members = [Layers.random(5, 3, 9, rng) for _ in range(3)]
    candidates, contexts = rng.random((7, 5), np.float32), rng.random((20, 3), np.float32)
    scalings = Scalings.fit(candidates, contexts)
    scaled = [torch.from_numpy(part)[None] for part in scalings.apply(candidates, contexts[:1])]
    trained = [Layers(*map(torch.from_numpy, layers)).logits(*scaled, TORCH)[0].numpy() for layers in members]
    ranker = Ranker.restore(Ranker(scalings, Layers.stacked(members)).arrays())
    assert ranker.logits(candidates, contexts[0]) == pytest.approx(np.mean(trained, 0), abs=1e-5)


def test_a_context_far_outside_the_examples_counts_as_the_farthest_of_them():
    contexts = np.repeat(np.arange(1, 11, dtype=np.float32), 100)[:, None]
    scalings = Scalings.fit(contexts, contexts)
    scalings = scalings.bounded(scalings.apply(contexts, contexts)[1])
    asked = np.array([[1e9], [10], [0], [1], [np.nan]], np.float32)
    far, farthest, low, lowest, unknown = scalings.apply(contexts, asked)[1].ravel()
    assert far == farthest > unknown == 0 > low == lowest


def test_a_basket_is_not_taken_for_links_made_this_instant(graph, trained):
    """In a log of whole days no example is seconds old, and such a context lay far outside what the network knew."""
    context = Context(graph, Side.TARGET, recent=graph.find(["i2", "i6"], Side.TARGET))
    found = trained.retrieve(context)
    found.rate(Filter.of(context, Query()))
    ages = Reading(found, context.recent).context[SEED_AGES : SEED_GAP + 1]
    assert np.isnan(ages).all()
    assert np.isfinite(trained.rank(context, found, context.recent)).all()
