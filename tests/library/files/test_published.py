"""Files laid out as public data sets and shops have them: each is read rightly, or refused with a way forward."""

import io
import json
import re
import uuid
from datetime import datetime
from decimal import Decimal

import networkx as nx
import pyarrow as pa
import pyarrow.parquet
import pytest
from tests.graphs import edge_list
from tests.tables import nodes_of, rows_of

from linkcast.errors import InputError
from linkcast.files.options import ReadOptions
from linkcast.files.reader import read_edges
from linkcast.files.writer import write_edges

UNIX, TIME = 1710684300, "2024-03-17T14:05:00"


@pytest.mark.parametrize(
    ("content", "details"),
    [
        (f"7::31::5::{UNIX}\n", (5, TIME)),
        (json.dumps({"overall": 5.0, "ok": True, "reviewerID": "7", "asin": "31", "unixReviewTime": UNIX}), (5, TIME)),
        (f"user_id:token\titem_id:token\trating:float\ttimestamp:float\n7\t31\t5\t{UNIX}\n", (5, TIME)),
        (f"ITEM_ID,USER_ID,TIMESTAMP,EVENT_TYPE\n31,7,{UNIX},click\n", (TIME, ["click"])),
        (f"feedback_type,user_id,item_id,time_stamp\nstar,7,31,{TIME}Z\n", (TIME, ["star"])),
        (f"timestamp,visitorid,event,itemid,transactionid\n{UNIX}000,7,buy,31,99\n", (TIME, ["buy"])),
        (f"InvoiceNo,StockCode,Quantity,InvoiceDate,UnitPrice,CustomerID\n1,31,6,{TIME},1.5,7\n", (6, TIME)),
        ("item,price,user\n31,9.5,7\n", ()),
        ("user,item,order_id\n7,31,99\n", ()),
        ("user,item,from,to\n7,31,2024-01-01,2024-02-01\n", ()),
        (f"user,item,rating\n7,31,5,{UNIX}\n", (5,)),
    ],
)
def test_usual_layouts(read, content, details):
    assert read(content, "bipartite") == [("7", "31", *details)]


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("", "{user}\t2021-04-03T10:15:00Z\t11.25\t-20.5\t{item}"),
        ("", f"{{user}} {UNIX} {{item}}"),
        ("", "{rating},{user},{item}"),
        ("", "{number},{user},{item}"),
        ("", "{user},likes,{item}"),
        ("mark,checked,who,what", "{rating}.5,true,{user},{item}"),
        ("who,what,from,to", "{user},{item},2024-01-01,2024-02-01"),
        ("who,what,order", "{user},{item},70{number}"),
        ("who,what,shop", "{user},{item},s{number}"),
    ],
)
def test_ends_are_not_guessed_and_the_refusal_shows_options_that_work(read, refusal, header, row):
    pairs = [(str(100 + 2 * number), str(500 + 3 * number)) for number in range(40)]
    rows = [row.format(user=user, item=item, number=at, rating=at % 5) for at, (user, item) in enumerate(pairs)]
    content = "\n".join([header, *rows])
    options = {"header": bool(header), "weight": "none", "time": "none"}
    source, target = re.search(r"--source (\d) --target (\d)", refusal(content, **options)).groups()
    assert read(content, source=source, target=target, **options) == pairs


@pytest.mark.parametrize("mark", ["NULL", "\\N", "#N/A", "NA", "nan", "None", "1.2E+11"])
def test_a_missing_id_is_no_node(read, refusal, mark):
    content = f"user,item\n1,2\n1,{mark}\n{mark},2\n"
    assert re.search("line 3.*--ids text.*--skip-bad-rows", refusal(content, "bipartite"))
    assert read(content, "bipartite", skip_bad_rows=True) == [("1", "2")]
    assert len(read(content, "bipartite", ids="text")) == 3


@pytest.mark.parametrize("name", ["edges.csv", "edges.parquet"])
def test_in_an_export_every_id_is_meant(tmp_path, name):
    edges = edge_list("directed", [("1", "NULL"), ("2", "NA")])
    write_edges([edges], tmp_path / name)
    assert rows_of(read_edges(tmp_path / name, "directed")[0]) == rows_of(edges)


def test_skipped_rows_are_counted_by_cause_and_shown_by_line(save):
    content = 'from,to,weight\na,b,1\n"x\ny",b\n,b,1\n\nc,d,lots\nc,e,1,2\nc,f,nan\n'
    edges, summary = read_edges(save(content), "directed", ReadOptions(skip_bad_rows=True))
    assert rows_of(edges) == [("a", "b", 1), ("c", "f", None)]
    assert len(edges.nodes) == 4
    assert "2 rows: not 3 fields (line 3: " in str(summary)
    assert "1 row: column 'from' is empty, where an id is needed (line 5: '')" in str(summary)
    assert "1 row: column 'weight' is not a number (line 7: 'lots')" in str(summary)


def test_skipping_settles_no_doubt_and_must_leave_a_row(read, refusal):
    assert "--time-format" in refusal("from,to,date\na,b,1/2/2024\na,c,soon\n", skip_bad_rows=True)
    assert "No row is left" in refusal("from,to,weight\na,b,x\n", skip_bad_rows=True)
    assert read('{"from": "a", "to"\n{"from": "a", "to": "b"}\n{"from": "a"}', skip_bad_rows=True) == [("a", "b")]


@pytest.mark.parametrize("content", ["1 2 3\n2 3\n9\n", "# c\n1: 2, 3\n2: 3\n9:\n", "user\titems\n1\t2,3\n2\t3\n9\n"])
def test_adjacency_lists(save, content):
    edges, _ = read_edges(save(content), "directed", ReadOptions(adjacency=True))
    assert rows_of(edges) == [("1", "2"), ("1", "3"), ("2", "3")]
    assert len(edges.nodes) == 4


@pytest.mark.parametrize(
    ("content", "flag", "options", "rows"),
    [
        ("a,b c,d\ne,f\n", "--adjacency", {"adjacency": True}, [("a", "b c"), ("a", "d"), ("e", "f")]),
        ('from,to,note\na,b,"x,\ny"\nc,d,so, so\n', "--extra-fields", {"extra_fields": True}, [("a", "b"), ("c", "d")]),
        ("from,to,weight\na,b,2,5\n", "--extra-fields", {"extra_fields": True}, [("a", "b", 2)]),
        ("user,item\n9.0,007\n8.0,4A\n", "--ids numbers", {"ids": "numbers"}, [("8", "4A"), ("9", "007")]),
        ("from;to\nМосква;Казань\n".encode("cp1251"), "--encoding", {"encoding": "cp1251"}, [("Москва", "Казань")]),
        (f"from,to,time\na,b,{UNIX}\na,c,171068430", "line 3", {"skip_bad_rows": True}, [("a", "b", TIME)]),
        (
            "from,to,date\na,b,20240317\na,c,2024",
            "line 3",
            {"skip_bad_rows": True},
            [("a", "b", TIME[:11] + "00:00:00")],
        ),
    ],
)
def test_a_refusal_names_the_way_forward(read, refusal, content, flag, options, rows):
    assert flag in refusal(content)
    assert read(content, **options) == rows


@pytest.mark.parametrize("name", ["Яна", "Łódź", "Αθήνα", "Việt", "東京"])
def test_a_little_utf_8_is_utf_8(read, name):
    assert read(f"source,target,weight\n{name},513,6\n") == [(name, "513", 6)]


def test_a_date_cut_short_and_a_bad_since(refusal):
    assert "line 3" in refusal("from,to,date\na,b,2024-03-17\na,c,2024-03-1")
    assert "--since" in refusal("from,to,date,since\na,b,2024-03-17,school\n")


def test_a_first_row_with_a_unix_time_is_no_header(read):
    assert read(f"A2X,B00,5.0,{UNIX}\n") == [("A2X", "B00", 5, TIME)]


def test_double_colons_inside_ids_separate_nothing(read):
    assert read("Gene::1\tDrug::2\nGene::1\tDrug::3\n")[0] == ("Gene::1", "Drug::2")
    assert read("2001::1,2001::2\n2001::1,2001::3\n")[0] == ("2001::1", "2001::2")


@pytest.mark.parametrize(
    "content",
    [
        "1::Up, Up (2009)::Family|Comedy\n2::Heat (1995)::Crime\n",
        '{"asin": "1", "title": "Up, Up (2009)", "categories": [["Family"], [{"id": 3, "name": "Comedy"}]]}',
        "item_id:token\tmovie_title:token_seq\tclass:token_seq\n1\tUp, Up (2009)\tFamily Comedy\n",
    ],
)
def test_published_nodes_files(save, content):
    edges, _ = read_edges(save("1,1\n"), "bipartite", ReadOptions(nodes_side="target"), save(content, "nodes"))
    assert ("1", True, "Up, Up (2009)", ["Family", "Comedy"], None) in nodes_of(edges)


def test_parquet_types(read):
    file, name = io.BytesIO(), uuid.UUID(int=7)
    columns = {"user": pa.array([name.bytes], pa.uuid()), "item": [Decimal("170.00")], "time": [datetime(2300, 1, 1)]}
    pyarrow.parquet.write_table(pa.table(columns), file, use_deprecated_int96_timestamps=True)
    assert read(file.getvalue()) == [(str(name), "170", "2300-01-01T00:00:00")]


def test_a_folder_of_parquet_parts(tmp_path):
    for event, more in (("buy", {}), ("view", {"weight": [2.0]})):
        (tmp_path / f"event={event}").mkdir()
        table = pa.table({"user": ["a"], "item": ["b"], **more})
        pyarrow.parquet.write_table(table, tmp_path / f"event={event}" / "part-0")
    (tmp_path / "_SUCCESS").touch()
    assert rows_of(read_edges(tmp_path, "bipartite")[0]) == [("a", "b", 2, ["buy", "view"])]


def test_graph_formats_lose_nothing_silently(read, refusal):
    graph = nx.DiGraph([("a", "b", {"weight": 2}), ("b", "c")])
    assert read("\n".join(nx.generate_gexf(graph))) == [("a", "b", 2), ("b", "c", 1)]
    gml = 'graph [ directed 1 node [ id 1 label "a 1e5" ] edge [ source 1 target 1 weight 1e-05 ] ]'
    assert read(gml) == [("a 1e5", "a 1e5", 1e-05)]
    assert "*Matrix" in refusal("*Vertices 3 1\n*Matrix\n0 2\n")
    assert "further" in refusal("<graphml><graph/><graph/></graphml>")


def test_a_nodes_files_header_is_settled_on_its_own(save):
    with pytest.raises(InputError, match="--nodes alone"):
        read_edges(save("1,2\n"), "directed", nodes=save("who,what\nann,x\n", "nodes"))
