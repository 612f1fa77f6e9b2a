"""The inputs that mLink reads beside the walks: time, weights and features."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest

from linkcast.embeddings.projection import fit_topics
from linkcast.graph.edge_list import EdgeList, node_table
from linkcast.graph.snapshot import Graph
from linkcast.kernels import pair_likeness as likeness
from linkcast.kernels.clock import Taste
from linkcast.kernels.walks import feature_count
from linkcast.links.blocks import widths
from linkcast.links.config import MLinkConfig
from linkcast.links.inputs import Reader
from linkcast.terms import Kind

SIZE, TASTE = 30, Taste(2.5, 2.0, False)


def random_edges(kind):
    """Oldest first, a minute and a microsecond apart."""
    rng = np.random.default_rng(0)
    pairs = rng.integers(SIZE, size=(170, 2))
    is_target = (np.arange(SIZE) >= SIZE // 2) & (kind is Kind.BIPARTITE)
    if kind is Kind.BIPARTITE:
        pairs = pairs // 2 + [0, SIZE // 2]
    pairs = np.unique(np.sort(pairs) if kind is Kind.UNDIRECTED else pairs, axis=0)
    pairs = rng.permutation(pairs[pairs[:, 0] != pairs[:, 1]]).astype(np.int32)
    nodes = node_table(
        [str(node) for node in range(SIZE)],
        is_target,
        label=[" ".join(rng.choice(list("uvwxyz"), 2)) for _ in range(SIZE)],
        categories=[list(rng.choice(list("abcdef"), node % 3, replace=False)) for node in range(SIZE)],
        vector=rng.normal(size=(SIZE, 3)).tolist(),
    )
    times = (60_000_001 * np.arange(1, len(pairs) + 1)).view("datetime64[us]")
    return EdgeList(kind, nodes, pairs, rng.integers(1, 6, len(pairs)).astype(float), times)


@pytest.fixture
def case(kind):
    edges = random_edges(kind)
    graph = Graph.build(edges)
    return edges, graph, Reader(MLinkConfig(), kind, TASTE, fit_topics(graph, likeness.TOPICS, 0))


def assert_same(first, second):
    np.testing.assert_allclose(first.features, second.features, rtol=1e-5)
    np.testing.assert_allclose(first.subgraphs.inputs, second.subgraphs.inputs, rtol=1e-5)


def blocks_of(reader, graph, pair):
    sizes = [feature_count(graph.kind is Kind.DIRECTED), *(widths(b, graph.kind)[0] for b in reader.config.blocks)]
    return np.split(reader.read(graph, np.array([pair])).features[0], np.cumsum(sizes)[:-1])[1:]


def test_a_pair_is_read_as_if_its_edge_were_absent_from_the_clock_too(case):
    edges, graph, reader = case
    for row in (0, 1, 40, len(edges) - 17, len(edges) - 4, len(edges) - 1):
        without, pair = Graph.build(edges.take(np.arange(len(edges)) != row)), edges.pairs[[row]]
        assert_same(reader.read(graph, pair), reader.read(without, pair))


def test_a_moment_shows_nothing_of_what_came_later(case):
    edges, graph, reader = case
    rows = np.array([0, 3, 50, 51, 90])
    pairs = edges.pairs[[0, 3, 50, 50, 20]]
    together = reader.read(graph, pairs, edges.times[rows].view(np.int64)).features
    alone = [
        reader.read(Graph.build(edges.take(np.arange(row))), pairs[[at]]).features[0] for at, row in enumerate(rows)
    ]
    np.testing.assert_allclose(together, alone, rtol=1e-5)


def test_inputs_depend_on_neither_batch_nor_order_and_none_is_negative(case):
    _, graph, reader = case
    pairs = np.array([(source, target) for source in (0, 1) for target in range(SIZE // 2, SIZE)])
    way = -1 if graph.kind is Kind.UNDIRECTED else 1
    together, alone = reader.read(graph, pairs), [reader.read(graph, pair[None, ::way]) for pair in pairs]
    np.testing.assert_array_equal(together.features, np.concatenate([each.features for each in alone]))
    np.testing.assert_array_equal(together.subgraphs.inputs, np.concatenate([each.subgraphs.inputs for each in alone]))
    assert min(together.features.min(), together.subgraphs.inputs.min()) >= 0
    totals = np.add.reduceat(together.subgraphs.inputs, together.subgraphs.starts[:-1]).reshape(len(pairs), 3, -1)
    np.testing.assert_allclose(totals[:, 0], totals[:, 2], rtol=1e-5)


def test_topics_are_right_when_two_nodes_share_a_remembered_row():
    edges = random_edges(Kind.UNDIRECTED)
    # The same graph, but that half of its nodes are numbered REMEMBERED above the other half.
    half, gap = SIZE // 2, likeness.REMEMBERED - SIZE // 2
    nodes = pa.concat_tables([edges.nodes[:half], node_table([f"n{n}" for n in range(gap)]), edges.nodes[half:]])
    spread = replace(edges, nodes=nodes, pairs=(edges.pairs + gap * (edges.pairs >= half)).astype(np.int32))
    reader = Reader(MLinkConfig(), edges.kind, TASTE, fit_topics(Graph.build(edges), likeness.TOPICS, 0))
    assert_same(*(reader.read(Graph.build(each), each.pairs) for each in (edges, spread)))


def test_cosines_match_dense_algebra(case):
    edges, graph, reader = case
    reader = Reader(replace(reader.config, time=False, weights=False), graph.kind, topics=reader.topics)

    def unit(rows):
        return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1e-12)

    held = np.array([[name in names for name in "abcdef"] for names in edges.nodes["categories"].to_pylist()])
    terms, _ = reader.topics.inputs(graph, np.arange(SIZE))
    spaces = {
        likeness.CATEGORIES: unit(held * (np.log((1 + SIZE) / held.sum(0)) + 0.1)),
        likeness.ALL_TOPICS: unit(terms @ reader.topics.of_terms + reader.topics.offset),
        likeness.VECTORS: unit(np.array(edges.nodes["vector"].to_pylist())),
    }
    columns = [likeness.COMPARED.tolist().index([view, view]) for view in (likeness.OWN, likeness.NEAR)]
    for pair in edges.pairs[:10].tolist():
        cosines = blocks_of(reader, graph, pair)[0].reshape(likeness.SPACES, -1)
        around = [np.setdiff1d(graph.neighbors(node), pair) for node in pair]
        for space, rows in spaces.items():
            near = [
                rows[node] + rows[others].sum(0) / len(others) ** 0.5 for node, others in zip(pair, around, strict=True)
            ]
            expected = np.array([rows[pair[0]] @ rows[pair[1]], unit(near[0]) @ unit(near[1])])
            assert cosines[space, columns] == pytest.approx(expected + 2 * (space > likeness.WORDS), abs=1e-4)
