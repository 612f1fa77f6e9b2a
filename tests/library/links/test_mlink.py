import itertools
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import torch
from tests import graphs
from torch_geometric.nn import SimpleConv, SortAggregation, global_add_pool

from linkcast.errors import InputError, TrainingError
from linkcast.graph.snapshot import Graph
from linkcast.kernels.clock import Taste
from linkcast.learning import checkpoint
from linkcast.learning.networks import seeded
from linkcast.learning.splits import sample_non_edges
from linkcast.learning.training import train
from linkcast.links.branches import SortBranch
from linkcast.links.config import STRUCTURE_ALONE, MLinkConfig
from linkcast.links.course import widened
from linkcast.links.examples import draw_examples
from linkcast.links.inputs import Reader
from linkcast.links.layers import Batch, highest_nodes, neighbor_sum, subgraph_sum
from linkcast.links.trainer import best_epoch
from linkcast.predictor import Predictor
from linkcast.terms import Kind

ROWS = graphs.planted_edges("undirected")


@pytest.fixture(scope="module")
def graph():
    return graphs.graph("undirected", ROWS)


def test_sums_and_their_gradients_match_pytorch_geometric(graph):
    batch = Batch.of(Reader(STRUCTURE_ALONE, graph.kind).read(graph, graph.edge_list().pairs[:5]))
    edge_index = torch.stack([batch.columns, torch.repeat_interleave(batch.offsets.diff())]).long()
    states = torch.randn(len(batch.labels), 3, dtype=torch.float64, requires_grad=True)
    for ours, theirs in (
        (neighbor_sum(states, batch), SimpleConv()(states, edge_index)),
        (subgraph_sum(states, batch), global_add_pool(states, batch.owners().long())),
    ):
        torch.testing.assert_close(ours, theirs)
        torch.testing.assert_close(*(torch.autograd.grad(sums.square().sum(), states) for sums in (ours, theirs)))


@pytest.mark.parametrize("kept", [11, 40])
def test_the_sort_branch_and_its_gradients_match_a_plain_dgcnn(graph, kept):
    reader = Reader(replace(STRUCTURE_ALONE, nodes_per_hop=30), graph.kind)
    batch = Batch.of(reader.read(graph, graph.edge_list().pairs[:5]))
    edge_index = torch.stack([batch.columns, torch.repeat_interleave(batch.offsets.diff())]).long()
    with seeded(0):
        branch, mean = SortBranch(False, kept).double(), SimpleConv("mean")
    layers = [mean(branch.labels[batch.labels], edge_index).tanh()]
    for convolution in branch.convolutions:
        layers.append(convolution(mean(layers[-1], edge_index)).tanh())
    mixed = torch.cat([branch.mix(torch.cat(layers, 1)).relu(), layers[-1]], 1)
    rows = SortAggregation(kept)(mixed, batch.owners().long()).unflatten(1, (kept, -1))[:, :, :-1]
    plain = branch.sweep(torch.max_pool1d(rows.transpose(1, 2), 2)).relu().flatten(1)
    ours = branch(batch)
    torch.testing.assert_close(ours, plain, atol=1e-6, rtol=0)
    gradients = (torch.autograd.grad(each.square().sum(), list(branch.parameters())) for each in (ours, plain))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-5)


def test_of_equal_keys_the_earlier_node_comes_first():
    batch = Batch(*[torch.tensor([0, 4, 6])] * len(Batch._fields))
    keys = torch.tensor([0.5, -1, 1, 0.5, -1, 0])
    assert highest_nodes(keys, batch, 3).tolist() == [[2, 0, 3], [5, 4, 6]]


def test_offsets_undo_the_bias_of_hard_negatives(kind):
    """Weighted by their offsets, the negatives must look like uniform ones, one for each link."""
    edges, rng = graphs.edge_list(kind, graphs.planted_edges(kind)), np.random.default_rng(0)
    graph, reader = Graph.build(edges), Reader(replace(STRUCTURE_ALONE, scales=()), kind)
    groups = np.array([node.id[1] for node in graph.nodes.get(np.arange(graph.size))])
    examples = next(draw_examples(edges, graph, 1, 8000, 0.7, rng))
    negatives, uniform = examples.pairs[examples.links :], sample_non_edges(graph, 8000, rng)
    weights = np.exp(-examples.offsets(reader.read(graph, negatives).features))
    near, expected = (groups[pairs[:, 0]] == groups[pairs[:, 1]] for pairs in (negatives, uniform))
    assert near.mean() > 2 * expected.mean()
    assert weights.sum() == pytest.approx(examples.links, rel=0.05)
    assert np.average(near, weights=weights) == pytest.approx(expected.mean(), abs=0.025)


def test_a_hidden_reverse_looks_like_an_absent_one():
    edges = graphs.edge_list("directed", [("a", "b", 1), ("b", "a", -2), ("a", "c", 3), ("c", "b", 4)])
    reader = Reader(replace(STRUCTURE_ALONE, weights=True), Kind.DIRECTED, Taste(0.0, 1.0, True))
    features = reader.read(Graph.build(edges), edges.pairs[[0] * 3], without_reverse=1).features
    absent = reader.read(Graph.build(edges.take(np.array([2, 3]))), edges.pairs[:1]).features
    assert (features == absent).all(1).tolist() == [True, False, False]


def test_a_seed_repeats_however_the_nodes_are_numbered(graph):
    first, again, other = (
        checkpoint.dumps(train(g, "mlink", {"steps": 12}, seed=seed, device="cpu"))
        for g, seed in ((graph, 1), (graphs.graph("undirected", graphs.shuffled(ROWS)), 1), (graph, 2))
    )
    assert first == again != other


def test_only_a_dense_graph_widens_the_second_step(graph):
    dense = graphs.graph("undirected", nx.complete_bipartite_graph(120, 120).edges)
    assert widened(MLinkConfig(), graph) == MLinkConfig()
    assert widened(MLinkConfig(), dense).budgets[1] == 120 * 120 // 8


def test_progress_runs_to_its_total(graph):
    reports = []
    train(graph, "walks", {"steps": 3}, progress=lambda *report: reports.append(report))
    assert reports == [("Training walks", step, 3) for step in (1, 2, 3)]


def test_the_epoch_is_the_latest_that_is_not_clearly_worse():
    noise = np.random.default_rng(0).normal(0, 0.1, (4, 100))
    losses = noise - noise.mean(1, keepdims=True) + np.array([[1.0], [0.5], [0.505], [0.7]])
    assert best_epoch(losses) == 2


def test_an_explanation_holds_the_subgraphs_of_the_models_own_settings(graph):
    model = train(graph, "mlink", {"steps": 2, "nodes_per_hop": "3", "scales": "1,2"})
    explanation = Predictor(graph, model).explain("n0-1", "n0-2")
    assert explanation.seen_by_model
    assert [sum(len(node.members) for node in scale.nodes) for scale in explanation.subgraphs] == [5, 5]


@pytest.mark.parametrize(
    ("rows", "advice"),
    [([], "Import or write more"), (["ab", "bc"], "at least 20"), (itertools.combinations(range(9), 2), "Every pair")],
)
def test_a_graph_with_nothing_to_learn_gets_advice(rows, advice):
    with pytest.raises(TrainingError, match=advice):
        train(graphs.graph("undirected", rows))


@pytest.mark.parametrize("shape", [nx.star_graph(21), nx.path_graph(22), nx.complete_multipartite_graph(2, *[1] * 6)])
def test_an_odd_small_graph_trains(kind, shape):
    graph = graphs.graph(kind, shape.edges, ["spare"])
    assert 0 <= Predictor(graph, train(graph, "mlink", {"steps": 6})).score(["0"], ["2"]).score[0] <= 1


@pytest.mark.parametrize("settings", [{"hops": "many"}, {"hops": 9}, {"scales": "4"}, {"merge": "all"}, {"color": 1}])
def test_a_bad_setting_is_named(graph, settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        train(graph, "mlink", settings)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("name", ["mlink", "mlink-paper"])
def test_a_model_trained_on_cuda_gives_the_same_scores_on_the_cpu(graph, name, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    model, pairs = train(graph, name, {"steps": 60}, device="cuda"), graph.edge_list().pairs[:100]
    on_cpu = checkpoint.parse(checkpoint.dumps(model)).model().score(graph, pairs)
    on_cuda = model.network.cuda()(Batch.of(model.reader.read(graph, pairs)).to(torch.device("cuda")))
    assert on_cpu == pytest.approx(on_cuda.sigmoid().cpu().numpy(), abs=1e-4)
    assert model.metrics["auc"] > 0.75


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine with no CUDA device")
def test_asking_for_a_missing_gpu_says_what_to_do(graph):
    with pytest.raises(TrainingError, match="--device cpu"):
        train(graph, device="cuda")
