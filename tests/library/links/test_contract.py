"""What every link model promises, on a graph with planted groups."""

from functools import cache

import numpy as np
import pytest
from tests import graphs

from linkcast.graph.changes import DeleteEdge, SetEdge
from linkcast.graph.overlay import apply
from linkcast.learning import checkpoint
from linkcast.learning.catalog import CATALOG, model_names
from linkcast.learning.metrics import auc
from linkcast.learning.splits import sample_non_edges
from linkcast.learning.training import train
from linkcast.predictor import Predictor
from linkcast.terms import Kind, Task

SMALL_PAPER = {"steps": 60, "nodes_per_hop": 8, "batch": 32, "rate": 0.01}
QUICK = {"mlink": {"steps": 20}, "walks": {"steps": 20}, "mlink-paper": SMALL_PAPER, "seal": SMALL_PAPER}
BLIND_TO_GROUPS = ("preferential-attachment", "role2vec")  # these see only degrees and roles

pytestmark = pytest.mark.parametrize("name", model_names(Task.LINK))


@cache
def planted(kind):
    """Training rows, their graph, hidden links and unlinked pairs. Groups differ in density, so degrees tell too."""
    rows = graphs.planted_edges(kind, groups=4, size=20, inside=0.5) + [(f"p{n}", f"q{n}", 1.0) for n in range(25)]
    held = np.arange(len(rows)) % 10 == 0
    held[-25:] = False
    known, hidden = ([row[:2] for row, out in zip(rows, held, strict=True) if out == part] for part in (False, True))
    whole = graphs.graph(kind, rows)
    unlinked = [tuple(n.id for n in whole.nodes.get(p)) for p in sample_non_edges(whole, 100, np.random.default_rng(0))]
    return known, graphs.graph(kind, known), hidden, unlinked


@cache
def trained(name, kind):
    return train(planted(kind)[1], name, QUICK.get(name))


def scores(model, graph, rows):
    return Predictor(graph, model).score(*zip(*rows, strict=True)).score


def test_hidden_links_outscore_unlinked_pairs(name, kind):
    _, graph, hidden, unlinked = planted(kind)
    links, others = (scores(trained(name, kind), graph, rows) for rows in (hidden, unlinked))
    assert auc(links, others) > (0.6 if name in BLIND_TO_GROUPS else 0.8)
    assert np.isfinite([*links, *others]).all()
    if CATALOG[name].needs_training:
        assert all(0 <= score <= 1 for score in (*links, *others))
        assert {"auc", "baseline", "baseline_auc"} <= trained(name, kind).metrics.keys()


def test_a_checkpoint_scores_the_same_on_a_renumbered_graph_in_any_batch(name, kind):
    known, graph, hidden, _ = planted(kind)
    restored = checkpoint.parse(checkpoint.dumps(trained(name, kind))).model()
    renumbered = graphs.graph(kind, graphs.shuffled(known))
    alone = [scores(restored, renumbered, [row])[0] for row in hidden[:20]]
    assert scores(trained(name, kind), graph, hidden)[:20] == pytest.approx(alone, abs=1e-5)


@pytest.mark.parametrize("kind", [Kind.UNDIRECTED, Kind.DIRECTED])
def test_order_matters_only_if_directed(name, kind):
    _, graph, hidden, _ = planted(kind)
    forward, backward = (scores(trained(name, kind), graph, [row[::way] for row in hidden]) for way in (1, -1))
    assert np.allclose(forward, backward, rtol=1e-5, atol=0) == (kind is Kind.UNDIRECTED)


def test_a_link_does_not_vouch_for_itself(name, kind):
    known, graph, _, _ = planted(kind)
    for row in known[:5]:
        without = scores(trained(name, kind), apply(graph, [DeleteEdge(*row)]), [row])
        assert scores(trained(name, kind), graph, [row]) == pytest.approx(without, rel=1e-5)


def test_a_node_added_after_training_is_scored(name, kind):
    graph = apply(planted(kind)[1], [SetEdge("new", f"n0-{member}") for member in range(10)])
    near, far = (scores(trained(name, kind), graph, [("new", f"n{g}-{m}") for m in range(10, 20)]) for g in (0, 3))
    assert np.isfinite([near, far]).all()
    assert name in BLIND_TO_GROUPS or near.mean() > far.mean()
