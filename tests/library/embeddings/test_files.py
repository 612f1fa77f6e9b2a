import itertools

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from tests import graphs

from linkcast.embeddings.files import read_embeddings, write_embeddings
from linkcast.embeddings.table import Embeddings
from linkcast.errors import InputError
from linkcast.graph.snapshot import Graph
from linkcast.learning import checkpoint
from linkcast.learning.training import train
from linkcast.terms import Side

IDS = ["007", "7", "NA", "=1+1", "東京", "source:x", "a,b"]


def table_of(graph):
    values = np.random.default_rng(0).normal(size=(graph.size, 3))
    return Embeddings.of_nodes(graph, np.arange(graph.size), {"one": values[:, :1], "two": values[:, 1:]})


def read(tmp_path, name, text, kind="undirected"):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_embeddings(tmp_path / name, graphs.graph(kind, [("a", "São Paulo"), ("b", "a")]))


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".txt"])
def test_what_is_written_is_read_back_exactly(tmp_path, kind, suffix):
    graph = graphs.graph(kind, zip(IDS, np.roll(IDS, 1), strict=True))
    table, path = table_of(graph), tmp_path / f"vectors{suffix}"
    write_embeddings(table, path)
    again = read_embeddings(path, graph)
    assert again.ids == table.ids
    assert (again.is_target == table.is_target).all()
    assert (again.vectors == table.vectors).all()


def test_gensim_reads_our_word2vec_text_and_we_read_its(tmp_path):
    KeyedVectors = pytest.importorskip("gensim.models").KeyedVectors
    graph = graphs.graph("undirected", itertools.pairwise(IDS))
    write_embeddings(table_of(graph), tmp_path / "ours.vec")
    KeyedVectors.load_word2vec_format(tmp_path / "ours.vec").save_word2vec_format(tmp_path / "theirs.vec.gz")
    assert (read_embeddings(tmp_path / "theirs.vec.gz", graph).vectors == table_of(graph).vectors).all()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("v.txt", "\ufeff3 2\r\nSão Paulo 3 4 \r\n\r\na\t1 2.5\r\nstranger 0 0\r\n"),
        ("v.emb", "a 1 2.5\nb 3 4\n"),
        ("v.csv", "a,1,2.5\nb,3,4\n"),
        ("v.csv", "Node;label;x;y\nSão Paulo;City;3;4\na;A;1;2,5\n".encode("cp1252")),
        ("v.csv", ",0,1\na,1,2.5\nb,3,4\n"),
    ],
)
def test_files_as_people_save_them(tmp_path, name, text):
    table = read(tmp_path, name, text)
    assert table.stored("a") == {"file": [1, 2.5]}
    assert len(table) == 2


@pytest.mark.parametrize("columns", [None, ["x", "y"]])
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_data_frame_indexed_by_id(tmp_path, columns, suffix):
    frame = pd.DataFrame([[1.0, 2.0], [7.0, 4.0], [0.0, 0.5]], [7, 1, 3], columns).rename(columns=str)
    getattr(frame, f"to_{suffix}")(path := tmp_path / f"v.{suffix}")
    table = read_embeddings(path, graphs.graph("directed", [(1, 7), (3, 0)]))
    assert table.stored("1") == {"file": [7, 4]}
    assert len(table) == 3


def test_a_parquet_column_of_lists(tmp_path):
    pyarrow.parquet.write_table(pa.table({"id": [1, 2], "vector": [[1.0, 2.0], [3.0, 4.0]]}), tmp_path / "v.parquet")
    assert read_embeddings(tmp_path / "v.parquet", graphs.graph("directed", [(1, 2)])).stored("2") == {"file": [3, 4]}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("v.txt", "", "is empty"),
        ("v.txt", "3 2\na 1 2\n", "holds 3 vectors, and it has 1"),
        ("v.txt", "2 2\na 1 2\n\nb 1\n", "line 4: an id and 2 numbers"),
        ("v.txt", "a 1 2\nb 1 x\n", "line 2: 'x'"),
        ("v.txt", "a\nb\n", "holds no vectors"),
        ("v.csv", "id,x\na,1\nb,\n", "line 3.*lacks a number"),
        ("v.csv", "id,x\na,1\nb,1e30\n", "line 3.*beyond"),
        ("v.csv", "id,x\na,1\na,2\n", "line 3.*has a vector already"),
        ("v.csv", "id,x\nq,1\n", "none of its 1 ids"),
    ],
)
def test_bad_files_are_refused_by_line(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, text)


def test_a_bipartite_id_needs_a_side_only_if_it_is_on_both(tmp_path):
    assert read(tmp_path, "v.csv", "id,x\nb,1\nSão Paulo,2\n", "bipartite").stored("São Paulo", Side.TARGET)
    with pytest.raises(InputError, match="both a source and a target"):
        read(tmp_path, "v.csv", "id,x\na,1\n", "bipartite")


def test_word2vec_text_refuses_an_id_with_a_blank(tmp_path):
    with pytest.raises(InputError, match="São Paulo"):
        write_embeddings(table_of(graphs.graph("undirected", [("a", "São Paulo")])), tmp_path / "v.txt")
    assert not list(tmp_path.iterdir())


def test_a_model_learns_from_a_file_and_then_does_without_it(tmp_path):
    edges, path = graphs.edge_list("undirected", graphs.planted_edges("undirected")), tmp_path / "groups.csv"
    path.write_text("id,group\n" + "".join(f"{id},{id[1]}e-9\n" for id in edges.nodes["id"].to_pylist()))
    graph = Graph.build(edges)
    model = train(graph, "model-s-paper", {"embedding": str(path), "steps": 150})
    path.unlink()
    assert model.metrics["mse"] < 0.2 * model.metrics["baseline_mse"]
    restored = checkpoint.parse(checkpoint.dumps(model)).model()
    assert (restored.predict(graph, edges.pairs) == model.predict(graph, edges.pairs)).all()
