"""The nodes file, and writing what can be read back."""

import csv
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.graphs import edge_list
from tests.tables import nodes_of, rows_of

from linkcast.errors import InputError
from linkcast.files.options import ReadOptions
from linkcast.files.reader import read_edges
from linkcast.files.writer import TableWriter, write_edges, write_nodes
from linkcast.graph.edge_list import node_table
from linkcast.terms import normalize_id

AWKWARD = [
    ";\r\u0301",
    "source",
    "target",
    "id",
    "NA",
    "NULL",
    "1.0",
    "007",
    "-5",
    "'-5",
    "=1+1",
    "'=x",
    "''@",
    "#a",
    "{}",
    "```",
    ",",
    '"',
    "[1]",
]
TEXTS = (
    (st.sampled_from(AWKWARD) | st.text("ab1'\"=+-@,;|\t\r\n #é\u0301\\[]", max_size=5) | st.text(max_size=3))
    .map(normalize_id)
    .filter(lambda text: text and "\0" not in text)
)
WEIGHTS = st.none() | st.floats(allow_nan=False, allow_infinity=False)
DETAILS = st.tuples(st.none() | TEXTS, st.none() | st.lists(TEXTS, min_size=1, max_size=2), st.none() | st.booleans())


@given(
    rows=st.lists(st.tuples(TEXTS, TEXTS, WEIGHTS), max_size=8),
    lone=st.lists(TEXTS, max_size=2),
    suffix=st.sampled_from([".csv", ".tsv", ".csv.gz", ".parquet"]),
    raw=st.booleans(),
    data=st.data(),
)
def test_what_is_written_reads_back_the_same(tmp_path_factory, kind, rows, lone, suffix, raw, data):
    edges = edge_list(kind, rows, lone)
    details = [data.draw(DETAILS) for _ in range(len(edges.nodes))]
    columns = {name: [node[at] for node in details] for at, name in enumerate(["label", "categories", "hidden"])}
    edges = replace(edges, nodes=node_table(edges.nodes["id"], edges.nodes["is_target"].to_numpy(), **columns))
    if data.draw(st.booleans()):
        edges = replace(
            edges, times=np.array([data.draw(st.none() | st.datetimes()) for _ in range(len(edges))], "M8[us]")
        )

    paths = [tmp_path_factory.getbasetemp() / f"{name}{suffix}" for name in ("edges", "nodes")]
    write_edges([edges], paths[0], raw)
    write_nodes([edges.nodes], edges.kind, paths[1], raw)
    # A few bytes of random symbols do not show their encoding.
    back, _ = read_edges(paths[0], kind, ReadOptions(raw=raw, encoding="utf-8"), paths[1])
    assert rows_of(back) == rows_of(edges)
    assert nodes_of(back) == nodes_of(edges)


@pytest.mark.parametrize("name", ["edges.csv", "edges.parquet"])
def test_ids_that_look_like_floats_read_back(tmp_path, name):
    edges = edge_list("directed", [("1.0", "2.0"), ("2.0", "3.0"), ("3.0", "1.0")])
    write_edges([edges], tmp_path / name)
    assert rows_of(read_edges(tmp_path / name, "directed")[0]) == rows_of(edges)


def test_formulas_are_escaped_and_counted_but_numbers_are_not(tmp_path):
    edges, path = edge_list("directed", [("=A1", "-5"), ("@b", "+1-2"), ("=A1", "a=b")]), tmp_path / "edges.csv"

    def cells():
        return list(csv.reader(path.read_text().splitlines()))[1:]

    assert write_edges([edges], path).escaped == {"=A1", "@b", "+1-2"}
    assert cells() == [["'=A1", "-5"], ["'@b", "'+1-2"], ["'=A1", "a=b"]]
    assert not write_edges([edges], path, raw=True).escaped
    assert cells()[0] == ["=A1", "-5"]


def test_times_are_written_as_rfc_3339(tmp_path):
    edges = replace(
        edge_list("directed", ["ab", "bc"]), times=np.array(["2024-03-17T14:05", "2024-03-17T00:00:10.5"], "M8[us]")
    )
    write_edges([edges], tmp_path / "edges.csv")
    times = [row["time"] for row in csv.DictReader((tmp_path / "edges.csv").read_text().splitlines())]
    assert times == ["2024-03-17T14:05:00Z", "2024-03-17T00:00:10.500000Z"]


@pytest.mark.parametrize("name", ["out.csv", "out.parquet"])
def test_an_interrupted_write_leaves_the_earlier_file(save, tmp_path, name):
    path, table = save("earlier", name), pa.table({"id": ["a"]})

    def interrupted():
        with TableWriter(path, table.schema) as writer:
            writer.write(table)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "earlier"


@pytest.fixture
def nodes(save):
    return lambda content, kind, edges="1,2\n3,4\n3,1\n": nodes_of(
        read_edges(save(edges), kind, nodes=save(content, "nodes"))[0]
    )


def test_a_nodes_file(nodes):
    content = "Name,ID,Tags,Hidden\nAnn,1,a | b,yes\nAnn,1,a|b,TRUE\n,9,\"['c']\",0\n"
    assert nodes(content, "directed", "1,2\n") == [
        ("1", False, "Ann", ["a", "b"], True),
        ("2", False, None, None, None),
        ("9", False, None, ["c"], False),
    ]


@pytest.mark.parametrize(
    ("content", "labeled"),
    [
        ("id,label,side\n1,x,target\n", ("1", True)),
        ("movieId,title\n1,x\n", ("1", True)),
        ("userId,name\n1,x\n", ("1", False)),
        ("id,label\n2,x\n", ("2", True)),
        ("id,label\n3,x\n", ("3", False)),
    ],
)
def test_the_side_of_a_listed_node(nodes, content, labeled):
    assert [node[:2] for node in nodes(content, "bipartite") if node[2]] == [labeled]


@pytest.mark.parametrize(
    ("content", "mention"),
    [
        ("id,label\n2,x\n1,y\n", "line 3.*`side`"),
        ("id,side\n1,left\n", "'left'"),
        ("id,hidden\n3,maybe\n", "'maybe'"),
        ("id,label\n3,x\n3,y\n", "line 3.*other details"),
    ],
)
def test_nodes_files_that_are_refused(nodes, content, mention):
    with pytest.raises(InputError, match=mention):
        nodes(content, "bipartite")
