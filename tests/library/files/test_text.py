"""Text tables as people and programs save them."""

import bz2
import gzip
import io
import lzma
import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.tables import rows_of

from linkcast.errors import InputError
from linkcast.files.ids import read_ids
from linkcast.files.names import NODE
from linkcast.files.numbers import read_numbers
from linkcast.files.options import ReadOptions
from linkcast.files.reader import read_edges, read_table

CLEAN = "source,target,weight\nZoë,Ann Lee,0.5\nAnn Lee,007,1500\n007,Zoë,-2\n"
ROWS = [("007", "Zoë", -2), ("Ann Lee", "007", 1500), ("Zoë", "Ann Lee", 0.5)]
SAVED = {
    "clean": CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "bars": CLEAN.replace(",", " | "),
    "decimal commas": CLEAN.replace(",", ";").replace("0.5", "0,5").replace("1500", "1.500"),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "closing separators": CLEAN.replace("\n", ",\n"),
    "closing separators below the header": CLEAN.replace("\n", ",\n").replace("weight,", "weight"),
    "padded quotes": CLEAN.replace(",Ann Lee", ', "Ann Lee" '),
    "titles": "Links from user to item\nFrom,2024-01-01,To,2024-02-01\n,,\n" + CLEAN,
    "comments": "# made by hand\n\n% twice\n" + CLEAN,
    "blank rows": CLEAN.replace("0.5\n", "0.5\n\n  \n,,\n,\n") + ",,\n\n",
    "Markdown fence": f"```csv\n{CLEAN}```\n",
    "no header": CLEAN.partition("\n")[2],
    "unknown header": CLEAN.replace("source,target,weight", "payer,payee,euros"),
    "header in a comment": "# weight,to,from\n.5,Ann Lee,Zoë\n1500,007,Ann Lee\n-2,Zoë,007\n",
    "other columns": "Id,Weight,Note,TARGET,Source Node\n1,.5,,Ann Lee,Zoë\n2,1.5e3,x,007,Ann Lee\n3,−2,,Zoë,007\n",
    "Neo4j": CLEAN.replace("source,target,weight", ":START_ID(Person),:END_ID(Person),weight:float"),
    "pandas": ",payer,payee,euros\n0,Zoë,Ann Lee,0.5\n1,Ann Lee,007,1500.0\n2,007,Zoë,-2.0\n",
    "R": '"from" "to" "weight"\n"1" "Zoë" "Ann Lee" 0.5\n"2" "Ann Lee" "007" 1500\n"3" "007" "Zoë" -2\n',
    "NetworkX": "Zoë\tAnn Lee\t{'weight': 0.5}\nAnn Lee\t007\t{'a': 'b, c', 'weight': 1500}\n"
    "007\tZoë\t{'weight': np.float64(-2.0)}\n",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_saved_another_way_reads_the_same(read, content):
    assert read(content) == ROWS


@pytest.mark.parametrize(
    "content",
    ["  1   2  0.5 \n 2\t3 \t4\n", "1\t2 0.5\n2\t3 4\n", "1 2 0,5\n2 3 4,0\n", "from\tto\tcount\n1 2 0.5\n2\t3 4\n"],
)
def test_runs_of_blanks(read, content):
    assert read(content) == [("1", "2", 0.5), ("2", "3", 4)]


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("from,to\n01,1\n1,0\nNA,1.0\nx,y\n", [("01", "1"), ("1", "0"), ("NA", "1.0"), ("x", "y")]),
        ("01,1\n1,0\n", [("01", "1"), ("1", "0")]),
        ("from,to\n#a,%b\n", [("#a", "%b")]),
        ('from,to\n"a,""b""\nc",5" disk\n', [('a,"b"\nc', '5" disk')]),
        ('from\tto\n"Red" Rum\tx\n', [('"Red" Rum', "x")]),
        ("Lee, Ann\tKim, Bo\nKim, Bo\tx;y\n", [("Kim, Bo", "x;y"), ("Lee, Ann", "Kim, Bo")]),
        ("user1,user2\nuser2,user3\n", [("user1", "user2"), ("user2", "user3")]),
        ("node1,node2\nann,bo\n", [("ann", "bo")]),
        ("go,to\nfrom,to\n", [("from", "to"), ("go", "to")]),
        ("source,item,user\nweb,pen,ann\n", [("ann", "pen")]),
        ("id,user,pal\n1,ann,bo\n", [("ann", "bo")]),
        ("source,target,id,year\na,b,1,2001\n", [("a", "b")]),
        ("source,target,x,y\na,b,1,2\n", [("a", "b")]),
        ("a b {}\nb c {'weight': 2}\n", [("a", "b", None), ("b", "c", 2)]),
        ("a,a\na,b\n", [("a", "a"), ("a", "b")]),
        ("source,target\n", []),
    ],
)
def test_no_edge_is_dropped_or_invented(read, content, rows):
    assert read(content) == rows


@pytest.mark.parametrize(
    ("content", "mentions"),
    [
        ("", ["empty"]),
        ("# only a comment\n", ["empty"]),
        ("payer,payee\nann,bo\n", ["line 1", "--header", "--no-header"]),
        ("user1,user2\nuser3,user4\n", ["--header"]),
        ("1,2,big\n2,3,4\n", ["line 1", "big"]),
        ("1 2 1700000000\n", ["--time 3", "--weight 3"]),
        ("# a\n\nfrom,to\na,b\n\nb,c,d\n", ["line 6", "b,c,d"]),
        ('from,to\n"a\nb",c\nd\n', ["line 4", "1 field"]),
        ('from,to,weight\r\n"a\r\nb",c,1\r\n \r\nd,e,lots\r\n', ["line 5", "lots"]),
        ("from,to\na,b\n ,c\n", ["line 3", "empty"]),
        ('from,to\na,b\nb,"c\nc,d\n', ["line 3", "quotes"]),
        ("from,to\na,b\nfrom,to\nb,c\n", ["line 3", "header"]),
        ("from,to,weight,Weight\na,b,1,2\n", ["--weight"]),
        ("target,weight\na,1\n", ["source"]),
        ("My links\n1,2\n2,3\n", ["line 2", "title"]),
        ("from,to\n1.0,2\n2.0,3\n3.0,1\n", ["line 2", "--ids"]),
        (f"from,to\na,{'x' * 1025}\n", ["line 2", "1,024"]),
        ("from,to\na,b\0\n", ["line 2", "NUL"]),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], ["cut short"]),
        (b"\x81\x8d\x8f", ["--encoding"]),
        (CLEAN.encode("utf-16-le"), ["--encoding"]),
        (b"\xd0\xcf\x11\xe0", ["xls"]),
        (b"PK\x03\x04", ["damaged"]),
        ("<!DOCTYPE html>\n<p>Not found</p>", ["markup"]),
    ],
)
def test_a_bad_or_ambiguous_file_is_refused_by_its_cause(refusal, content, mentions):
    message = refusal(content)
    assert all(mention in message for mention in mentions), message


@pytest.mark.parametrize(
    ("content", "options", "rows"),
    [
        ("payer,payee\nann,bo\n", {"header": True}, [("ann", "bo")]),
        ("from,to\nann,bo\n", {"header": False}, [("ann", "bo"), ("from", "to")]),
        ("Title\nn,payer,payee\n3,ann,bo\n", {"source": "Payee", "target": "payer"}, [("bo", "ann", 3)]),
        ("x,1,2\ny,2,3\n", {"source": "2", "target": "3"}, [("1", "2"), ("2", "3")]),
        ("1 2 1700000000\n", {"weight": "3"}, [("1", "2", 1.7e9)]),
        ("1 2 1700000000\n", {"time": "3"}, [("1", "2", "2023-11-14T22:13:20")]),
        ("from,to,weight,date\na,b,x,y\n", {"weight": "none", "time": "none"}, [("a", "b")]),
        ("from,to\n1.0,2\n2.0,3\n3.0,1\n", {"ids": "numbers"}, [("1", "2"), ("2", "3"), ("3", "1")]),
        ("from,to\nЯна,Юг\n".encode("cp1251"), {"encoding": "cp1251"}, [("Яна", "Юг")]),
    ],
)
def test_options_settle_what_the_file_does_not(read, content, options, rows):
    assert read(content, **options) == rows


@pytest.mark.parametrize(
    "options", [{"source": "x"}, {"weight": "9"}, {"weight": "1"}, {"encoding": "x"}, {"decimal": "x"}]
)
def test_a_wrong_option_is_refused(refusal, options):
    assert next(iter(options)) in refusal(CLEAN, **options)


def test_the_summary_accounts_for_every_line(save):
    content = "# note\nTitle\n\nfrom,to,weight,kind\na,b,1,x\n,,,\nb,a,1,x\nc,c,,x\n"
    _, summary = read_edges(save(content), "undirected")
    assert summary.skipped == {"comment": 1, "title": 1, "blank": 2, "header": 1}
    assert summary.rows + summary.skipped.total() == content.count("\n")
    assert "3 rows, 2 undirected edges, 3 nodes, 1 merged repeat, 1 self-loop, 1 edge with no weight" in str(summary)
    assert "UTF-8" in str(summary)
    assert summary.unused == ["column 'kind'"]


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    assert rows_of(read_edges("-", "directed")[0]) == ROWS


def test_a_fault_far_below_the_sample_is_found(refusal):
    assert "line 20001" in refusal("".join(f"{n} {n + 1} 1\n" for n in range(20_000)) + "1 2 x\n")


@pytest.mark.parametrize("content", ["id\nNew York\nOslo\n", "New York\nOslo\n", "size;Node\n1;New York\n2;Oslo\n"])
def test_a_list_of_nodes(save, content):
    table = read_table(save(content), NODE, is_node=lambda text: text == "New York")
    assert read_ids(table, table.keys[0]).to_pylist() == ["New York", "Oslo"]


def test_a_table_of_vectors(save):
    table = read_table(save("id,0,1\na,0.5,1\nb,2,3\n"), NODE)
    assert [read_numbers(table, at).tolist() for at in table.others()] == [[0.5, 2], [1, 3]]


PIECES = ["source", "to", "weight", "time", "a", "1", "2.5", "1/2/2024", "{}", "é", *',,;\t  \n\n\n\r"#']


@given(
    st.lists(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), min_size=10, max_size=10),
    st.sampled_from([None, True, False]),
)
def test_any_text_is_read_or_refused(tmp_path_factory, contents, header):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    for content in contents:
        path.write_bytes(content.encode())
        try:
            _, summary = read_edges(path, "directed", ReadOptions(header=header))
        except InputError:
            continue
        assert '"' in content or summary.rows + summary.skipped.total() == len(content.splitlines())


def test_reading_loads_neither_torch_nor_numba(save):
    code = (
        "import sys; from linkcast.files.reader import read_edges; read_edges(sys.argv[1], 'directed');"
        "assert not {'torch', 'numba'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, save(CLEAN)], check=True)


def test_a_nodes_file_is_not_taken_for_edges(read, refusal):
    movies = "movieId,title,genres\n1,Up,Family\n2,Heat,Crime\n"
    assert "--nodes" in refusal(movies, "bipartite")
    assert read(movies, source="movieId", target="title")[0][:2] == ("1", "Up")
    assert read("user,title\nann,Up\n", "bipartite")[0][:2] == ("ann", "Up")
