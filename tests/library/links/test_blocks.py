"""mLink learns from time, weights and features where a graph has them, and finds nothing in noise."""

from dataclasses import replace

import numpy as np
import pytest
from tests import graphs

from linkcast.graph.changes import Node, SetEdge
from linkcast.graph.edge_list import node_table
from linkcast.graph.overlay import apply
from linkcast.graph.snapshot import Graph
from linkcast.learning import checkpoint
from linkcast.learning.replay import Replay
from linkcast.learning.training import train
from linkcast.links.replay import GROUP, UNIFORM_PAIRS, draw_replayed
from linkcast.predictor import Predictor
from linkcast.terms import Side

QUICK = {"steps": 60, "width": 32, "rate": 0.01}


def in_order(kind, rows):
    edges = graphs.edge_list(kind, rows)
    return replace(edges, times=(10**6 * np.arange(len(edges))).view("datetime64[us]"))


def with_categories(edges, category_of):
    ids = edges.nodes["id"].to_pylist()
    categories = [[category_of(id)] for id in ids]
    return replace(edges, nodes=node_table(ids, edges.nodes["is_target"].to_numpy(), categories=categories))


def test_blocks_are_off_where_the_graph_says_nothing_and_for_the_papers_models():
    rows = graphs.planted_edges("undirected")
    plain, rich = graphs.graph("undirected", rows), in_order("undirected", graphs.shuffled(rows))
    rich = Graph.build(with_categories(rich, lambda id: id[:2]))
    assert train(plain, "mlink", {"steps": 1}).config.blocks == []
    assert train(rich, "mlink", {"steps": 1}).config.blocks == ["time", "weights", "features"]
    assert train(rich, "seal", {"steps": 1, "nodes_per_hop": 4}).config.blocks == []


def test_links_that_all_repeat_earlier_ones_are_not_replayed():
    edges = in_order("undirected", graphs.planted_edges("undirected"))
    graph = Graph.build(replace(edges, since=edges.times - np.timedelta64(1, "D")))
    assert not train(graph, "mlink", {"steps": 1}).config.time


def test_a_seed_repeats_however_the_nodes_are_numbered_and_a_checkpoint_keeps_all(kind):
    edges = with_categories(in_order(kind, graphs.shuffled(graphs.planted_edges(kind))), lambda id: id[:2])
    order = np.random.default_rng(0).permutation(len(edges.nodes))
    renumbered = replace(edges, nodes=edges.nodes.take(order), pairs=np.argsort(order)[edges.pairs].astype(np.int32))
    first, again = (train(Graph.build(each), "mlink", {"steps": 3}, device="cpu") for each in (edges, renumbered))
    assert checkpoint.dumps(first) == checkpoint.dumps(again)
    restored = checkpoint.parse(checkpoint.dumps(first)).model()
    expected = first.score(Graph.build(edges), edges.pairs[:20])
    assert restored.score(Graph.build(renumbered), renumbered.pairs[:20]) == pytest.approx(expected, abs=1e-5)


def test_a_fresh_message_is_likelier_to_be_answered_than_an_old_one():
    pairs = np.random.default_rng(0).integers(200, size=(1500, 2)).tolist()
    graph = Graph.build(
        in_order("directed", [row for a, b in pairs for row in [(a, b), (b, a)][: 1 + a % 2] if a != b])
    )
    model = train(graph, "mlink", QUICK)
    graph = apply(graph, [SetEdge("1", "old", time=0), SetEdge("1", "fresh", time=10**10)])
    old, fresh = Predictor(graph, model).score(["old", "fresh"], ["1", "1"]).score
    assert fresh > 0.9
    assert fresh / (1 - fresh) > 5 * old / (1 - old)


def test_noise_in_order_with_weights_and_categories_shows_no_skill(kind):
    rng = np.random.default_rng(0)
    rows = [row for row in rng.integers([300, 300, 5], size=(4000, 3)).tolist() if row[0] != row[1]]
    graph = Graph.build(with_categories(in_order(kind, rows), lambda _: str(rng.integers(9))))
    metrics = train(graph, "mlink", QUICK | {"steps": 30}).metrics
    assert [metrics["auc"], metrics["matched_auc"]] == pytest.approx([0.5, 0.5], abs=0.08)


def test_a_new_item_reaches_those_who_like_its_kind_and_not_those_who_dislike_it():
    rng = np.random.default_rng(0)
    pairs = rng.integers([150, 400], size=(3000, 2)).tolist()
    rows = [
        (f"u{user}", f"i{item}", 5 if user % 2 == item % 2 else 1)
        for user, item in pairs
        if (user + item) % 2 == 0 or item % 3 == 0
    ]
    edges = with_categories(in_order("bipartite", rows), lambda id: "" if id[0] == "u" else f"kind {int(id[1:]) % 2}")
    graph = Graph.build(edges)
    model = train(graph, "mlink", QUICK)
    ratings = [
        SetEdge(user, f"i{2 * n}", weight, time=10**10 + n)
        for user, weight in (("fan", 5), ("foe", 1))
        for n in range(6)
    ]
    graph = apply(graph, [Node("new", Side.TARGET, categories=("kind 0",)), *ratings])
    fan, foe, even, odd = Predictor(graph, model).score(["fan", "foe", "u0", "u1"], ["new"] * 4).score
    assert fan > foe
    assert even > odd


def test_offsets_undo_the_bias_of_the_rivals(kind):
    """Weighted by their offsets, a link's rivals must look like uniform ones."""
    graph = Graph.build(in_order(kind, graphs.shuffled(graphs.planted_edges(kind, inside=0.15))))
    batch = next(draw_replayed(Replay.latest(graph, 100), 1, 1000 * GROUP, 0.5, np.random.default_rng(0)))
    groups = np.array([node.id[1] for node in graph.nodes.get(np.arange(graph.size))])
    rivals = batch.pairs.reshape(-1, GROUP, 2)[:, 1:-UNIFORM_PAIRS]
    near, weights = groups[rivals[..., 0]] == groups[rivals[..., 1]], np.exp(-batch.offsets[:, 1:-UNIFORM_PAIRS])
    assert near.mean() > 0.4
    assert np.average(near, weights=weights) == pytest.approx(0.22, abs=0.03)
    for pairs, moment in zip(rivals[:50], batch.moments[::GROUP], strict=False):
        assert not graph.before(moment).edges_between(pairs)[0].any()


def test_in_order_too_an_untouched_item_does_not_outscore_a_visited_one():
    rng = np.random.default_rng(0)
    rows = [(f"u{rng.integers(1500)}", f"i{int(15_000 * rng.random() ** 2)}") for _ in range(2500)]
    graph = Graph.build(in_order("bipartite", graphs.shuffled(rows + [(f"u{n}", "visited") for n in range(5)])))
    predictor = Predictor(apply(graph, [Node("untouched", Side.TARGET)]), train(graph, "mlink", QUICK | {"steps": 150}))
    users = sorted({user for user, _ in rows})[-200:]
    visited, untouched = (predictor.score(users, [item] * 200).score for item in ("visited", "untouched"))
    assert np.mean(visited > untouched) >= 0.95
