from collections import Counter

import numpy as np
import pytest
import scipy.sparse as sp
from sklearn.manifold import locally_linear_embedding
from tests import graphs

from linkcast.embeddings import harp, lle, role2vec
from linkcast.embeddings.config import EmbeddingConfig
from linkcast.embeddings.techniques import TECHNIQUES, embed, linked_nodes
from linkcast.errors import TrainingError
from linkcast.kernels.embedding_walks import random_walks
from linkcast.learning.model import Run


def vectors(technique, graph, seed=0, dimensions=8):
    return embed(graph, EmbeddingConfig(technique, dimensions), Run(seed))


def same_group_share(table):
    """How often a node's nearest vector belongs to its own group."""
    distances = np.linalg.norm(table.vectors[:, None] - table.vectors, axis=2) + 1e9 * np.eye(len(table))
    groups = np.array([id[1] for id in table.ids.to_pylist()])
    return np.mean(groups[distances.argmin(1)] == groups)


@pytest.mark.parametrize("technique", TECHNIQUES)
def test_vectors_follow_ids_and_not_numbering_or_weights(technique, kind):
    rows = graphs.planted_edges(kind)
    table = vectors(technique, graphs.graph(kind, rows, nodes=["alone"]))
    again = vectors(technique, graphs.graph(kind, [row[:2] for row in graphs.shuffled(rows)]))
    assert table.stored("alone") is None
    assert len(table.stored("n0-0")[technique]) == 8
    assert table.ids == again.ids
    assert (table.vectors == again.vectors).all()
    assert technique == "role2vec" or same_group_share(table) > 0.85


@pytest.mark.parametrize("technique", TECHNIQUES)
@pytest.mark.parametrize("rows", [[(0, 1)], [(n, -n) for n in range(1, 40)], [(0, n) for n in range(1, 80)]])
def test_degenerate_graphs_get_finite_vectors(technique, rows):
    table = vectors(technique, graphs.graph("undirected", rows))
    assert table.vectors.shape == (len({end for row in rows for end in row}), 8)
    assert np.isfinite(table.vectors).all()


def test_walks_turn_back_stay_near_and_move_out_as_p_and_q_say():
    graph = graphs.graph("directed", ["ab", "bc", "ca", "db"])
    walk = np.empty((1, 40_000), np.int32)
    random_walks(graph.adjacency, graph.find(["a"]), 0, 2.0, 0.25, walk)
    names = "".join(np.array(list("abcd"))[walk[0]])
    steps = Counter(names[at + 2] for at in range(len(names) - 2) if names[at : at + 2] == "ab")
    assert np.array([steps[name] for name in "acd"]) / steps.total() == pytest.approx(
        np.array([0.5, 1, 4]) / 5.5, abs=0.02
    )


def test_nodes_in_like_positions_share_a_role():
    graph = graphs.graph("undirected", [(hub, f"{hub}{n}") for hub in "ab" for n in range(9)] + ["xy", "yz", "zx"])
    role = role2vec.roles(graph, np.arange(graph.size))[graph.find(["a", "b", "a1", "b2", "x", "y"])]
    assert (role[::2] == role[1::2]).all()
    assert len(set(role)) == 3


def test_coarsening_halves_a_star_and_a_path():
    graph = graphs.graph("undirected", [("hub", n) for n in range(20)] + [(f"p{n}", f"p{n + 1}") for n in range(19)])
    coarse, parents = harp.coarsen(graph, linked_nodes(graph))
    assert np.bincount(parents).max() == 2
    assert len(set(parents)) <= 11 + 13
    merged = {frozenset(pair) for pair in parents[graph.edge_list().pairs].tolist() if pair[0] != pair[1]}
    assert set(map(frozenset, coarse.edge_list().pairs.tolist())) == merged


def test_lle_has_scikit_learns_reconstruction_error():
    points = 3 * np.random.default_rng(0).normal(size=(60, 12))
    misfit = np.eye(60) - lle.reconstruction(sp.csr_array(points), Run()).toarray()
    _, expected = locally_linear_embedding(points, n_neighbors=lle.NEIGHBORS, n_components=3, eigen_solver="dense")
    assert np.linalg.eigvalsh(misfit.T @ misfit)[1:4].sum() == pytest.approx(expected)


def test_lle_stays_sparse_on_a_larger_graph_and_refuses_a_huge_one(monkeypatch):
    graph = graphs.graph("undirected", graphs.planted_edges("undirected"))
    monkeypatch.setattr(lle, "MOST_DENSE", 0)
    assert same_group_share(vectors("lle", graph, dimensions=4)) > 0.85
    monkeypatch.setattr(lle, "MOST_NODES", 99)
    with pytest.raises(TrainingError, match="at most 99"):
        vectors("lle", graph)
