from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity
from tests import graphs
from tests.histories import HOUR, START, timed, visits

from linkcast.errors import InputError
from linkcast.evaluation import compare as comparing
from linkcast.evaluation.compare import compare
from linkcast.evaluation.comparison import format_figure
from linkcast.evaluation.findings import Findings
from linkcast.evaluation.history import History
from linkcast.evaluation.intervals import interval, resampled
from linkcast.evaluation.listers import ItemToItem
from linkcast.evaluation.lists import ListTest
from linkcast.evaluation.outcome import Outcome
from linkcast.evaluation.plan import Plan
from linkcast.graph.snapshot import Graph
from linkcast.learning.training import train
from linkcast.predictor import Predictor
from linkcast.terms import Split, Task

LISTS = Plan(Task.RECOMMEND, lists=150)


def moment(hour):
    return int((START + HOUR * hour).astype(np.int64))


def ids(edges):
    names = edges.nodes["id"].to_pylist()
    return [names[source] + names[target] for source, target in edges.pairs]


def test_a_repeat_is_no_new_link_and_shows_nothing_of_its_later_events():
    rows = [("a", "b", 1), ("a", "c", 9), ("a", "d", 4), ("b", "a", 1), ("b", "e", 3)]
    edges = timed("directed", rows, hours=[0, 8, 3, 6, 9], since=[None, 1, 2, None, 7])
    history = History(replace(edges, types=np.array([1, 3, 3, 1, 3], np.uint32), type_names=("view", "buy")))
    known = history.before(moment(5))
    assert ids(known) == ["ab", "ac", "ad"]  # and not the reply from b
    assert ids(history.edges.take(history.later(moment(5)))) == ["ba", "be"]
    assert (known.weights.tolist(), known.types.tolist()) == ([1, 1, 4], [1, 1, 3])
    assert ((known.times - START) // HOUR).tolist() == [0, 1, 3]
    assert np.isnat(known.since).tolist() == [True, True, False]


@pytest.mark.parametrize("question", [Task.RECOMMEND, Task.LINK])
def test_training_sees_no_later_edge_and_no_later_node(question, monkeypatch):
    rows, seen = [*visits(400), *((f"late{n}", "i0-0") for n in range(5))], []
    monkeypatch.setattr(comparing, "train", lambda graph, *rest, **_: seen.append(graph) or train(graph, *rest))
    plan = Plan(question, cutoff=datetime(2024, 1, 13, 12), lists=5, ranked=0)
    comparison = compare(timed("bipartite", rows), ["jaccard"], plan)
    assert sorted(ids(seen[0].edge_list())) == sorted(map("".join, rows[:300]))
    assert seen[0].degrees().min() > 0
    assert "the latest 26% of 405 edges, from 2024-01-13 12:00 UTC to 2024-01-17" in comparison.caption()


def test_each_list_is_the_one_served_by_a_graph_of_the_earlier_edges_alone():
    rows = visits(260, users=60)
    edges, model = timed("bipartite", rows), train(graphs.graph("bipartite", rows), "recent-walks")
    test = ListTest.replay(History(edges), moment(220), 100, np.random.default_rng(0))
    expected = []
    for at, (user, item) in list(enumerate(rows))[220:]:
        if all(end in np.ravel(rows[:at]) for end in (user, item)):
            served = Predictor(Graph.build(timed("bipartite", rows[:at])), model).recommend(user)
            listed = [each.candidate for each in served]
            expected.append(1 / np.log2(listed.index(item) + 2) if item in listed else 0)
    (outcome,) = test.outcomes([model], 10)
    assert outcome.details["ndcg"] == pytest.approx(expected)
    assert outcome.metrics["ndcg"] == pytest.approx(np.mean(expected))
    assert 0 < outcome.metrics["recall"] == np.mean(np.array(expected) > 0)
    assert sum(test.left_out.values()) + len(expected) == 40


def test_every_later_link_is_tested_or_counted_and_a_dismissal_is_neither():
    rows = [("a", "x", 4), ("b", "y", 5), ("c", "z", 5), ("a", "y", 1), ("d", "x", 5), ("a", "w", 5), ("d", "y", 5)]
    edges = timed("bipartite", [*rows, ("b", "z", 5)])
    edges = replace(edges, types=np.array([0] * 7 + [1], np.uint32), type_names=("dismiss",))
    test = ListTest.replay(History(edges), moment(3), 10, np.random.default_rng(0), liked_from=3)
    assert ids(replace(edges, pairs=test.pairs)) == ["dy"]
    assert {cause for cause, count in test.left_out.items() if count == 1} == {
        "disliked",
        "unseen_source",
        "unseen_target",
    }


def test_the_split_follows_what_the_times_allow():
    rows = visits(100)

    def split(hours, **plan):
        settled, cutoff = Plan(**plan).settled(History(timed("bipartite", rows, hours)))
        return settled.split, settled.splits, cutoff

    assert split(range(100)) == (Split.TIME, 1, moment(80))
    assert split(np.arange(100) // 30) == (Split.TIME, 1, moment(3))
    assert split(range(100), question=Task.WEIGHT) == (Split.RANDOM, 3, None)
    assert split([0] * 100) == split([0] * 99 + [1]) == (Split.RANDOM, 3, None)
    with pytest.raises(InputError, match="all have the same one"):
        split([0] * 100, split=Split.TIME)
    with pytest.raises(InputError, match="from 2024-01-01T00:00 to 2024-01-05T03:00"):
        split(range(100), cutoff=datetime(2025, 1, 1))


def test_taste_is_found_and_noise_is_no_better_than_trending():
    planted = compare(timed("bipartite", visits(1000)), ["recent-walks"], LISTS)
    assert "no better" not in planted.verdict()
    figures = planted.summary()
    assert figures["recent-walks"]["ndcg"]["low"] > figures["trending"]["ndcg"]["high"]
    assert sum(group["links"] for group in planted.findings.groups().values()) == 2 * 150
    noise = compare(timed("bipartite", visits(1000, groups=1, items=100)), ["recent-walks"], LISTS)
    assert "recent-walks is no better than trending" in noise.verdict()


@pytest.mark.parametrize("rows", [visits(100), [(n, n) for n in range(50)]], ids=["few", "none"])
def test_few_links_are_too_little_to_tell(rows):
    assert "too little data to tell" in compare(timed("bipartite", rows), ["trending"], LISTS).verdict()


@pytest.mark.parametrize(
    ("rival", "words"),
    [(0.1, "better than every rival"), (0.5, "not clearly apart from other"), (0.9, "worse than other")],
)
def test_the_verdict_places_the_model_against_its_best_rival(rival, words):
    rng, links = np.random.default_rng(1), {"sources": np.arange(400) // 4, "shares": np.ones(400)}
    rates = {"next": 0.5, "other": rival, "trending": 0.05, "popular": 0.0}
    outcomes = {name: [Outcome({}, links | {"ndcg": rng.random(400) < rate})] for name, rate in rates.items()}
    assert words in Findings(outcomes).verdict(10)


def test_an_interval_is_as_wide_as_the_sources_allow_however_many_links_each_has():
    values = np.random.default_rng(0).normal(size=200)
    (draws,) = resampled([values.repeat(50)], np.ones(10_000), np.arange(200).repeat(50))
    reach = 1.96 * values.std() / np.sqrt(200)
    assert interval(draws) == pytest.approx((values.mean() - reach, values.mean() + reach), abs=0.15 * reach)


def test_item_to_item_ranks_by_summed_cosines(kind):
    graph = graphs.graph(kind, graphs.planted_edges(kind))
    links = np.zeros((graph.size, graph.size))
    for node in range(graph.size):
        links[node, graph.edges_of(node, entering=False).others] = 1
    scores = links[0] @ cosine_similarity(links.T) * (1 - links[0])
    assert scores[ItemToItem(graph)(graph, 0, 5)] == pytest.approx(np.sort(scores[1:])[:-6:-1])


def test_a_small_figure_is_not_shown_as_zero():
    assert format_figure({"mean": 0.002, "spread": 0.00003}) == "0.0020 ± 3.00e-05"
