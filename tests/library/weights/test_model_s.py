import numpy as np
import pytest
import torch
from tests import graphs

from linkcast.errors import InputError
from linkcast.graph.snapshot import Graph
from linkcast.learning import checkpoint
from linkcast.learning.model import Run
from linkcast.learning.training import train
from linkcast.weights import examples
from linkcast.weights.config import WeightConfig
from linkcast.weights.folds import Folds
from linkcast.weights.inputs import pair_inputs
from linkcast.weights.newcomers import has_newcomer

QUICK = {"steps": 150, "folds": 4}


def additive(shape, kind="undirected", nodes=120, count=2400, noise=0.5):
    """Training and test edges whose weights are `shape` of the sum of their ends' sizes, plus noise."""
    rng = np.random.default_rng(0)
    sizes = rng.normal(0, 0.7, nodes)
    pairs = [(a, b) for a, b in rng.integers(nodes, size=(count, 2)).tolist() if a != b]
    edges = graphs.edge_list(kind, [(a, b, shape(sizes[a] + sizes[b] + rng.normal(0, noise))) for a, b in pairs])
    held = np.arange(len(edges)) % 4 == 0
    return edges.take(~held), edges.take(held)


def errors(model, graph, test):
    """The error beside the mean's, on the model's scale, and the coverage."""
    weight, low, high = model.predict(graph, test.pairs).T
    scale = model.calibration.scale
    truth = scale.forward(test.weights)
    covered = (low <= test.weights) & (test.weights <= high)
    return np.mean((scale.forward(weight) - truth) ** 2) / np.mean(truth**2), covered.mean()


SHAPES = {
    "six orders": lambda x: np.ceil(10 ** (3 + x)),
    "ratings": lambda x: np.clip(np.round(3 + x), 1, 5),
    "small counts with zeros": lambda x: np.floor(np.exp(x / 1.5)),
    "signed": lambda x: 10 * x,
    "signed with heavy tails": lambda x: np.sinh(4 * x),
    "tiny": lambda x: 1e-200 * x,
}


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_of_weights_is_learned_and_covered(shape):
    known, test = additive(SHAPES[shape])
    graph = Graph.build(known)
    ratio, coverage = errors(train(graph, "model-s", QUICK), graph, test)
    assert ratio < 0.5
    assert 0.74 < coverage < 0.9


@pytest.mark.parametrize("name", ["model-s", "model-s-paper"])
def test_random_weights_are_not_predicted(name, kind):
    known, test = additive(np.exp, kind, nodes=300, noise=30)
    graph = Graph.build(known)
    model = train(graph, name, QUICK)
    ratio, coverage = errors(model, graph, test)
    assert model.metrics["mse"] > 0.98 * model.metrics["baseline_mse"]  # a leak would make validation look good
    assert ratio < 1.01
    assert coverage > 0.74


def test_a_folds_inputs_do_not_depend_on_its_weights():
    known, _ = additive(np.exp)

    def real_examples():
        folds = Folds(Graph.build(known), WeightConfig(embedding="lle", folds=4), Run())
        return (found := folds.examples()).take(~found.made_up)

    before, last = real_examples(), len(known) // 4 - 4
    # Swap the last fold's weights among themselves, which leaves the scale as it was.
    rows = np.flatnonzero(np.isin(known.weights, before.weights[-last:]))
    known.weights[rows] = known.weights[rows[::-1]]
    change = np.abs(real_examples().inputs - before.inputs)
    assert change[-last:].max() < 1e-4
    assert change[:last].max() > 0.1


def test_intervals_widen_and_still_cover_for_newcomers_to_a_dense_graph():
    sizes = np.random.default_rng(0).normal(0, 1, 300)
    rows = [(a, b, np.exp(sizes[a] + sizes[b])) for a in range(80) for b in range(a) if (a + b) % 2]
    graph = graphs.graph("undirected", rows, nodes=range(300))
    model = train(graph, "model-s", QUICK)
    known, new = (np.array([(a, a % 10) for a in nodes]) for nodes in (range(10, 80), range(80, 300)))
    (_, low, high), (_, new_low, new_high) = (model.predict(graph, pairs).T for pairs in (known, new))
    assert np.log(new_high / new_low).mean() > 3 * np.log(high / low).mean()
    truth = np.exp(sizes[new].sum(1))
    assert np.mean((new_low <= truth) & (truth <= new_high)) > 0.65


def test_the_reverse_edge_is_read_and_edges_without_weights_do_no_harm():
    rng = np.random.default_rng(0)
    pairs = {(a, b): rng.lognormal() for a, b in rng.integers(150, size=(1200, 2)).tolist() if a < b}
    rows = [row for (a, b), w in pairs.items() for row in ((a, b, w), (b, a, w))]
    edges = graphs.edge_list("directed", [*rows, *((a, a + 200) for a in range(150))])
    held = (np.arange(len(edges)) % 10 == 0) & ~np.isnan(edges.weights)
    graph = Graph.build(edges.take(~held))
    assert errors(train(graph, "model-s", QUICK), graph, edges.take(held))[0] < 0.25


def test_some_edges_are_hidden_with_their_reverses_in_every_fold():
    rng = np.random.default_rng(0)
    links = np.arange(4000).reshape(-1, 2)
    pairs = rng.permutation(np.concatenate([links, links[:, ::-1]]))
    ordered = pairs[examples.beside_reverses(pairs, rng)]
    assert sorted(ordered.tolist()) == sorted(pairs.tolist())
    for half in np.split(ordered, 2):
        assert 2 * (half[1:] == half[:-1, ::-1]).all(1).mean() == pytest.approx(examples.HIDDEN_TOGETHER, abs=0.04)


def test_a_large_graph_trains_on_a_bounded_sample(monkeypatch):
    monkeypatch.setattr(examples, "MOST_EXAMPLES", 300)
    known, test = additive(np.exp)
    graph, stages = Graph.build(known), {}
    model = train(graph, "model-s", QUICK, progress=lambda stage, *counts: stages.update({stage: counts}))
    assert (~model.memory.replay.made_up).sum() == 300
    assert stages["Reading folds"] == (1, 1)
    assert all(done == total for done, total in stages.values())
    assert errors(model, graph, test)[0] < 0.5


def test_the_papers_preset_has_log2_units():
    graph = Graph.build(additive(np.exp, count=700)[0])
    model = train(graph, "model-s-paper", {"steps": 10, "depth": 3})
    assert [tuple(matrix.shape[1:]) for matrix in model.network.matrices] == [(20, 9), (9, 9), (9, 9), (9, 3)]


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("model-s", {"folds": 1}, "folds must be from 2"),
        ("model-s-paper", {"embedding": "word2vec"}, "neither a file nor a technique"),
        ("model-r", {"embedding": "lle"}, "train model-s-paper"),
        ("sbm", {"blocks": 0}, "blocks must be from 1"),
    ],
)
def test_bad_settings_are_named(name, settings, message):
    with pytest.raises(InputError, match=message):
        train(Graph.build(additive(np.exp, count=100)[0]), name, settings)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("name", ["model-s", "model-r"])
def test_a_model_trained_on_cuda_predicts_the_same_on_the_cpu(name):
    known, test = additive(np.exp)
    graph = Graph.build(known)
    model = checkpoint.parse(checkpoint.dumps(train(graph, name, QUICK, device="cuda"))).model()
    on_cpu = model.predict(graph, test.pairs)
    assert errors(model, graph, test)[0] < 0.5
    inputs = pair_inputs(graph, model.embeddings, model.calibration.scale, test.pairs)
    outputs = model.network.double().cuda().answer(torch.from_numpy(inputs).cuda()).mean(0).cpu().numpy()
    assert model.calibration.apply(outputs, has_newcomer(inputs)) == pytest.approx(on_cpu, rel=1e-6)
