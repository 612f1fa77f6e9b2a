import re
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from tests.graphs import graph
from tests.tables import nodes_of, rows_of
from torch_geometric.data import Data

from linkcast.errors import InputError
from linkcast.files import convert
from linkcast.predictor import Predictor

ROWS = [("0", "1", 2.5), ("1", "2", 0.0), ("2", "0", -1.0)]


@pytest.mark.parametrize("library", ["networkx", "pyg"])
def test_there_and_back_keeps_the_kind_and_lone_nodes(kind, library):
    before = graph(kind, [*ROWS, ("1", "x", None)], nodes=["alone"])
    after = getattr(convert, f"from_{library}")(getattr(convert, f"to_{library}")(before))
    assert after.kind == kind
    assert rows_of(after.edge_list()) == rows_of(before.edge_list())
    assert nodes_of(after.edge_list()) == nodes_of(before.edge_list())


@pytest.mark.parametrize("library", ["networkx", "pyg", "frame"])
def test_there_and_back_keeps_times_types_and_vectors(kind, library, monkeypatch):
    monkeypatch.setattr(convert.Graph, "build", lambda edges: edges)
    times = pd.to_datetime(["1970-01-02 00:00:00.000001", "2024-03-01 00:00:00.5", None])
    log = pd.DataFrame({"user": list("aab"), "item": list("xxy"), "event": ["view", "buy", None], "time": times})
    nodes = pd.DataFrame({"item": ["x"], "vector": [np.array([0.5, 2])]})
    before = convert.from_frame(log, kind, nodes)
    after = getattr(convert, f"from_{library}")(getattr(convert, f"to_{library}")(before), kind)
    assert rows_of(after) == rows_of(before)
    assert rows_of(after)[0][2:] == ("2024-03-01T00:00:00.500000", "1970-01-02T00:00:00.000001", ["buy", "view"])
    assert library == "frame" or after.nodes["vector"].to_pylist() == [[0.5, 2], None, None, None]


def test_frames(kind):
    before = graph(kind, ROWS)
    assert rows_of(convert.from_frame(convert.to_frame(before), kind).edge_list()) == rows_of(before.edge_list())


def test_a_frame_follows_the_rules_of_a_file():
    frame = pd.DataFrame({"rating": [1, 2, 4], "item": ["a", 7, 7], "user": [1.0, 2.0, 2.0]}, index=[5, 6, 7])
    with pytest.raises(InputError, match="row 2"):
        convert.from_frame(frame, "bipartite")
    nodes = pd.DataFrame({"item": ["a"], "label": ["Apple"]})
    edges = convert.from_frame(frame, "bipartite", nodes, repeats="sum").edge_list()
    assert rows_of(edges) == [("1", "a", 1), ("2", "7", 6)]
    assert ("a", True, "Apple", None, None) in nodes_of(edges)


@pytest.mark.parametrize("option", [{"repeats": "min"}, {"ids": "number"}, {"time_format": "european"}])
def test_a_misspelt_option_is_refused(option):
    with pytest.raises(InputError, match="takes one of"):
        convert.from_frame(pd.DataFrame(ROWS, columns=["source", "target", "weight"]), "directed", **option)


def test_ids_may_come_as_a_frames_columns_or_as_integers():
    predictor = Predictor(graph("directed", ROWS))
    shuffled = pd.DataFrame({"source": ["unknown", "0"], "target": [2, 2]}, index=[1, 0])
    scores = predictor.score(shuffled["source"], shuffled["target"]).score
    assert np.isnan(scores[0])
    assert scores[1] == predictor.score(["0"], ["2"]).score[0]
    with pytest.raises(InputError, match="list of ids"):
        predictor.score("01", "12")


def test_matrices():
    dense = np.array([[0, 2, 0], [2, 0, 0], [0, 0, 0]])
    matrix, rows, columns = convert.to_scipy(convert.from_scipy(sparse.csr_array(dense), "undirected"))
    assert (matrix.toarray() == dense).all()
    assert rows == columns == ["0", "1", "2"]
    ratings = convert.from_scipy(sparse.csr_matrix(dense[:2] > 0))
    assert (ratings.kind, ratings.weighted) == ("bipartite", False)
    assert (convert.to_scipy(ratings)[0].toarray() == dense[:2] / 2).all()
    with pytest.raises(InputError, match="Say which"):
        convert.from_scipy(sparse.csr_array(dense))


@pytest.mark.parametrize(("repeats", "weight"), [(None, 5), ("max", 3), ("count", 2)])
def test_repeated_entries_of_a_matrix(repeats, weight):
    matrix = sparse.coo_array(([2, 3], ([0, 0], [1, 1])), (1, 2))
    assert rows_of(convert.from_scipy(matrix, repeats=repeats).edge_list()) == [("0", "1", weight)]


def test_plain_pyg_data():
    data = Data(edge_index=torch.tensor([[0, 1], [1, 2]]), edge_attr=torch.tensor([[3.0], [4.0]]), num_nodes=4)
    made = convert.from_pyg(data)
    assert (made.kind, made.node_count) == ("directed", 4)
    assert rows_of(made.edge_list()) == [("0", "1", 3), ("1", "2", 4)]


def test_networkx_nodes_that_would_merge_are_refused():
    with pytest.raises(InputError, match="both have the id '1'"):
        convert.from_networkx(nx.Graph([(1, "1")]))


def test_the_notebook_example_in_the_docs():
    page = (Path(__file__).parents[3] / "docs" / "data.md").read_text(encoding="utf-8")
    (example,), names = re.findall(r"```python\n(.*?)```", page, re.DOTALL), {}
    exec(example, names)
    assert len(example.splitlines()) <= 5
    assert names["scores"].score[0] > names["scores"].score[1]
