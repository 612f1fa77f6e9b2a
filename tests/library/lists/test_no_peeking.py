import numpy as np
from hypothesis import given
from tests import events

from linkcast.graph.snapshot import Graph
from linkcast.kernels.clock import Taste
from linkcast.learning.replay import Replay
from linkcast.learning.training import train
from linkcast.lists.config import NextConfig
from linkcast.lists.examples import replayed
from linkcast.lists.next import Next
from linkcast.lists.trainer import Lists, read_lists
from linkcast.predictor import Predictor


@given(edges=events.random_events())
def test_an_example_reads_what_a_graph_of_only_the_earlier_edges_gives(kind, edges):
    graph = events.graph_of(kind, [*events.described(kind), *edges, events.SetEdge("a", "b", time=1)])
    if graph.edge_count < 3:
        return
    taste, whole = Taste(0.0, 3.0, True), graph.edge_list()
    model = Next("next", kind, NextConfig(learned=False), taste, [["a"], ["b"], [], []])
    examples = list(replayed(Replay.latest(graph, 4), taste, np.random.default_rng(0)))
    rebuilt = []
    for example in examples:
        earlier = Graph.build(whole.take(whole.times.view(np.int64) < example.context.graph.adjacency.now))
        assert not earlier.edges_between(example.context.pairs(example.targets))[0].any()
        rebuilt.append(example._replace(context=example.context._replace(graph=earlier)))
    read, expected = (
        Lists.joined(read_lists(each, model.retrieve, model.inputs, validation=True)) for each in (examples, rebuilt)
    )
    for column, other in zip(read, expected, strict=True):
        np.testing.assert_array_equal(column, other)


def test_a_repeated_link_is_an_example_at_the_moment_of_its_first_event():
    edges = [events.SetEdge("u", str(n), time=n * events.SECOND + 1) for n in range(10)]
    again = [
        edges[0]._replace(time=20 * events.SECOND, since=1),
        edges[5]._replace(time=21 * events.SECOND, since=edges[5].time),
    ]
    graph = events.graph_of("bipartite", edges + again)
    replay = Replay.latest(graph, 8)
    assert [node.id for node in graph.nodes.get(replay.pairs[:, 1])] == list("3456789")


def test_next_finds_no_skill_in_noise():
    rng = np.random.default_rng(0)
    pairs = dict.fromkeys((f"u{rng.integers(300)}", f"i{rng.integers(200)}") for _ in range(3000))
    edges = [events.SetEdge(*pair, time=at * events.SECOND) for at, pair in enumerate(pairs)]
    graph = events.graph_of("bipartite", edges[:2500])
    model = train(graph, "next", {"examples": 1500, "steps": 60})
    lists = Predictor(graph, model).recommend_many([edge.source for edge in edges[2500:]])
    hits = [edge.target in [item.candidate for item in items] for edge, items in zip(edges[2500:], lists, strict=True)]
    assert np.mean(hits) < 0.09  # chance is 10 in 192
    assert model.metrics["ndcg"] < 0.06
