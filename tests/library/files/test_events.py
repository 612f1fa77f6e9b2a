"""Event logs, and nodes files on their own."""

import json

import numpy as np
import pytest
from tests.graphs import edge_list
from tests.tables import rows_of

from linkcast.errors import InputError
from linkcast.files.options import ReadOptions
from linkcast.files.reader import read_edges, read_nodes
from linkcast.files.writer import edge_table, write_edges, write_nodes
from linkcast.terms import Kind

LOG = "user,item,event,time\nann,pen,buy,2024-03-02\nann,pen,view,2024-03-01\nann,pen,view,\nbo,pen,,2024-03-05\n"
DAYS = [f"2024-03-0{day}T00:00:00" for day in range(6)]
KNOWN = edge_list("bipartite", [("1", "1"), ("2", "7")]).nodes


def test_a_log_gives_each_pair_its_first_and_last_time_and_all_its_types(read):
    assert read(LOG, "bipartite") == [
        ("ann", "pen", DAYS[2], DAYS[1], ["buy", "view"]),
        ("bo", "pen", DAYS[5], None, None),
    ]
    assert read(LOG, type="none", time="none") == [("ann", "pen"), ("bo", "pen")]
    assert read("user,item,time\nann,pen,1700000000\n", time="none") == [("ann", "pen")]  # and is no weight
    assert read('from,to,how\na,b,"x, y"\n', type="how") == [("a", "b", ["x, y"])]


def test_what_says_nothing_is_not_written(save):
    edges, _ = read_edges(save("user,item,event,time,since\nann,pen,,2024-03-02,2024-03-02\n"), "bipartite")
    assert edge_table(edges).column_names == ["source", "target", "time"]


def test_gephis_type_is_no_event_and_a_lone_since_is_the_time(read):
    assert read("Source,Target,Type,Since\na,b,Directed,2024-03-01\n") == [("a", "b", DAYS[1])]


def test_the_case_of_a_type_does_not_matter(read):
    assert read("from,to,event\na,b,VIEW\na,b,View\na,b,View\na,b,Dismiss\n") == [("a", "b", ["View", "dismiss"])]


def test_types_are_limited(read, refusal):
    content = "from,to,action\n" + "".join(f"a,b,t{number}\n" for number in range(32))
    assert len(read(content)[0][2]) == 32
    assert "--type none" in refusal(content + "a,b,more\n")


def test_adding_sums_weights_or_counts_rows(read):
    assert [row[2] for row in read(LOG, adding=True)] == [3, 1]
    assert read("from,to,count\na,b,2\na,b,5\n", adding=True) == [("a", "b", 7)]


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_since_types_and_vectors_read_back(save, tmp_path, suffix):
    records = [{"item": "pen", "vector": [0.1, -1e-30]}, {"item": "ink", "vector": None}]
    nodes = save("\n".join(map(json.dumps, records)), "nodes")
    edges, _ = read_edges(save(LOG + "bo,ink,a|b,\n"), "bipartite", nodes=nodes)
    assert edges.nodes["vector"][0].as_py() == np.array([0.1, -1e-30], np.float32).tolist()
    paths = [tmp_path / f"{name}{suffix}" for name in ("edges", "nodes")]
    write_edges([edges], paths[0])
    write_nodes([edges.nodes], edges.kind, paths[1], vectors=True)
    back, _ = read_edges(paths[0], "bipartite", nodes=paths[1])
    assert rows_of(back) == rows_of(edges)
    assert back.nodes == edges.nodes


@pytest.mark.parametrize(("logged", "label"), [("S1", "Tent"), ("Tent", None)])
def test_a_catalogue_is_keyed_as_the_log_is(save, logged, label):
    catalogue = save("sku,product_name\nS1,Tent\n", "nodes")
    edges, _ = read_edges(save(f"user,item,event_name\nann,{logged},buy\n"), "bipartite", nodes=catalogue)
    assert [(node["id"], node["label"]) for node in edges.nodes.to_pylist()] == [(logged, label), ("ann", None)]
    assert "types" in edge_table(edges).column_names


def test_nodes_alone(save):
    path = save("id,title,year\n1,Up,2009\n")
    with pytest.raises(InputError, match="--nodes-side"):
        read_nodes(path, ReadOptions(), KNOWN, Kind.BIPARTITE)
    nodes, summary = read_nodes(path, ReadOptions(nodes_side="target"), KNOWN, Kind.BIPARTITE)
    assert nodes.select(["id", "is_target", "label"]).to_pylist() == [{"id": "1", "is_target": True, "label": "Up"}]
    assert "label = column 'title'" in str(summary)
    assert summary.unused == ["column 'year'"]


@pytest.mark.parametrize(
    ("content", "mention"),
    [
        ("item,vector\na,1 2\nb,1\nc,3 4\n", "line 3.*as long"),
        ("item,vector\na,1 2\nb,1 x\n", "line 3.*finite"),
        ("item,vector\na,1 2\nb,1 1e39\n", "line 3.*finite"),
        ('{"item": "a", "vector": [1.5, null]}', "line 1.*finite"),
        (f"item,vector\na,{'1 ' * 4097}\n", "4,096"),
        (f"item,tags\na,{'|'.join(map(str, range(1001)))}\n", "1,000"),
        ("id,title\n1,Up\n2,Heat\n", "line 2.*--nodes-side"),
        ("id,side\n1,target\n7,\n", "line 3.*side"),
    ],
    ids=lambda value: value[:30],
)
def test_nodes_that_are_refused(save, content, mention):
    with pytest.raises(InputError, match=mention):
        read_nodes(save(content), ReadOptions(), KNOWN, Kind.BIPARTITE)
