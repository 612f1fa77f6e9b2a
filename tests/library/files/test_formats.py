"""The formats other than text tables, each written by its usual library."""

import io
import json
from datetime import datetime

import networkx as nx
import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from tests.tables import nodes_of, rows_of

from linkcast.errors import InputError
from linkcast.files.reader import read_edges


def parquet(**columns):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pa.table(columns), file)
    return file.getvalue()


def workbook(change=lambda sheet: None, **sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        change(sheet)
    book.save(file)
    return file.getvalue()


def test_parquet(read, refusal):
    content = parquet(
        user=[1.0, 2.0],
        item=pa.array([" a", "'=b"]).dictionary_encode(),
        rating=[float("nan"), 2],
        time=pa.array([None, 0], pa.timestamp("ns", "Asia/Tokyo")),
    )
    assert read(content) == [("1", "a", None, None), ("2", "'=b", 2, "1970-01-01T00:00:00")]
    assert "row 2" in refusal(parquet(source=["a", None], target=["b", "c"]))
    assert "exact" in refusal(parquet(source=[2.0**60], target=["b"]))
    assert "type list" in refusal(parquet(source=[["a"]], target=["b"]))
    assert "Parquet" in refusal(content[:-20])


@pytest.mark.parametrize("second", ["2024-01-02", 7, 2**70])
def test_json_ids_keep_their_spelling(read, second):
    records = [{"source": "2024-01-01", "target": 1, "weight": 1}, {"source": second, "target": 2, "weight": 0.5}]
    rows = sorted([("2024-01-01", "1", 1), (str(second), "2", 0.5)])
    assert read("".join(f"{json.dumps(record)}\n" for record in records)) == rows
    assert read("// exported\n" + json.dumps(records, indent=2)) == rows


def test_a_json_field_that_appears_late_is_kept(read):
    content = '{"source": "a", "target": "b"}\n' * 1500 + '{"source": "b", "target": "c", "weight": 2}\n'
    assert read(content) == [("a", "b", None), ("b", "c", 2)]


@pytest.mark.parametrize(
    "last", ['{"source": "b"}', '{"source": "b", "tar', "7", '{"source": "b", "target": "c", "weight": Infinity}']
)
def test_a_bad_json_record_is_refused_by_its_line(refusal, last):
    assert "line 3" in refusal('{"source": "a", "target": "b", "weight": 1}\n\n' + last)


def test_workbook(read):
    def show_zeros(sheet):
        sheet["A4"].number_format = "000"

    rows = [["Report"], [], ["From", "To", "Weight", "Date"], [7, 8.0, 1.234, datetime(2024, 3, 17)], [], [9, "x", "2"]]
    content = workbook(show_zeros, notes=[["Read me"]], links=rows)
    assert read(content) == [("007", "8", 1.234, "2024-03-17T00:00:00"), ("9", "x", 2, None)]


def test_workbooks_that_are_refused(read, refusal):
    header = ["from", "to", "weight"]
    two = workbook(old=[header, ["a", "b", 1]], new=[header, ["b", "c", 1]])
    assert "--sheet: 'old', 'new'" in refusal(two)
    assert read(two, sheet="new") == [("b", "c", 1)]
    assert "C2" in refusal(workbook(links=[header, ["a", "b", "=1+1"]]))
    assert "line 3" in refusal(workbook(links=[header, ["a", "b", 1.234], ["a", "c", "2,5"], ["a", "d", "3,5"]]))


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gml, nx.write_pajek])
@pytest.mark.parametrize("maker", [nx.Graph, nx.DiGraph])
def test_graph_formats_state_their_kind_and_keep_lone_nodes(tmp_path, write, maker):
    graph = maker()
    graph.add_weighted_edges_from([("Ann Lee", "Zoë", 0.5), ("007", "Ann Lee", -2)])
    graph.add_node("alone")
    write(graph, tmp_path / "graph")
    edges, _ = read_edges(tmp_path / "graph")
    assert edges.kind == ("directed" if graph.is_directed() else "undirected")
    assert rows_of(edges) == [("007", "Ann Lee", -2), ("Ann Lee", "Zoë", 0.5)]
    assert [node[0] for node in nodes_of(edges)] == ["007", "Ann Lee", "Zoë", "alone"]


@pytest.mark.parametrize(
    ("content", "kind", "rows"),
    [
        ("*Vertices 3\r\n*Arcs\r\n*Edges\r\n1 2\r\n% note\r\n3 2\r\n", "undirected", [("1", "2"), ("2", "3")]),
        ('*Vertices 3\n1 "a b"\n*Arcs\n1 2\n*Edges\n2 3\n', "directed", [("2", "3"), ("3", "2"), ("a b", "2")]),
        ('*Vertices 3 1\n1 "x"\n2 "x"\n3 "y"\n*Edges\n2 1\n1 3\n', "bipartite", [("1", "2"), ("1", "3")]),
        (
            'Creator "me"\ngraph\n[\nnode [ id 0 ] node [ id 1 ]\n' + "edge [ source 0 target 1 value 2 ]\n" * 2 + "]",
            "undirected",
            [("0", "1", 2)],
        ),
        ("%%MatrixMarket matrix coordinate pattern symmetric\n3 3 1\n2 1\n", "undirected", [("1", "2")]),
        (
            "%%MatrixMarket matrix coordinate real general\n2 2 2\n2 1 0\n1 2 3\n",
            "directed",
            [("1", "2", 3), ("2", "1", 0)],
        ),
        ("%%MatrixMarket matrix coordinate integer general\n1 2 1\n1 1 5\n", "bipartite", [("1", "1", 5)]),
    ],
)
def test_graph_formats_as_other_programs_write_them(save, content, kind, rows):
    edges, _ = read_edges(save(content))
    assert (edges.kind, rows_of(edges)) == (kind, rows)


@pytest.mark.parametrize(
    ("content", "mention"),
    [
        ("*Vertices 2\n*Edges\n1 2 big\n", "1 2 big"),
        ("*Vertices 2\n*Edges\n1 3\n", "outside"),
        ("*Vertices 3\n*Edgeslist\n1 2 3\n", "edgeslist"),
        ("graph [ node [", "GML"),
        ("<graphml><graph>", "GraphML"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 2\n2 1 1\n", "Matrix Market"),
        ("source,target\na,b\n", "--kind"),
    ],
)
def test_graph_files_that_are_refused(save, content, mention):
    with pytest.raises(InputError, match=mention):
        read_edges(save(content))
