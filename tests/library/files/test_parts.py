import gzip

import pyarrow as pa
import pyarrow.parquet
import pytest

from linkcast.errors import InputError
from linkcast.files import parts
from linkcast.files.names import PAIR
from linkcast.files.options import ReadOptions

PAIRS = [(f"user-{number}", f"item{number % 7}") for number in range(60)]


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(parts, "PART_BYTES", 200)
    monkeypatch.setattr(parts, "PART_ROWS", 16)


def read(path):
    """The pairs, and the number of parts that they came in."""
    tables = list(parts.read_id_parts(path, PAIR, ReadOptions(), lambda text: text.startswith("user-")))
    return [tuple(row.values()) for table in tables for row in table.to_pylist()], len(tables)


def lines(pairs, form="{},{}\n"):
    return "".join(form.format(*pair) for pair in pairs)


@pytest.mark.parametrize(
    "content",
    [
        lines(PAIRS).rstrip(),
        "\ufeffA title\r\n\r\ntarget;score;source\r\n" + lines(PAIRS, "{1};1;{0}\r\n\r\n"),
        lines(PAIRS, "{}::{}\n"),
        gzip.compress(("source,target\n" + lines(PAIRS)).encode(), compresslevel=0),
    ],
    ids=["plain", "decorated", "colons", "compressed"],
)
def test_text_comes_in_parts(save, content):
    pairs, count = read(save(content))
    assert pairs == PAIRS
    assert count > 3


def test_no_part_ends_inside_quotes(save):
    tall = [(f"{source}\nand\nmore\nlines", target) for source, target in PAIRS]
    pairs, count = read(save("source,target\n" + lines(tall, '"{}","{}"\n')))
    assert pairs == tall
    assert count > 3


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_the_encoding_may_show_only_late(save, encoding):
    late = [*PAIRS, ("José Muñoz", "café"), *PAIRS, ("Zoë", "crème")]
    assert read(save(("source,target\n" + lines(late)).encode(encoding)))[0] == late


def test_json_is_read_whole(save):
    assert read(save(lines(PAIRS, '{{"source": "{}", "target": "{}"}}\n'))) == (PAIRS, 1)


@pytest.mark.parametrize(("row", "problem"), [("a,", "is empty"), ("a,b,c", "3 fields"), ("source,target", "again")])
def test_a_late_fault_is_named_by_its_line(save, row, problem):
    with pytest.raises(InputError, match=f"line 62: .*{problem}"):
        read(save(f"source,target\n{lines(PAIRS)}{row}\n{lines(PAIRS)}"))


@pytest.mark.parametrize("name", ["part.parquet", ""], ids=["file", "folder"])
def test_parquet_comes_in_parts(tmp_path, name):
    def write(pairs):
        sources, targets = zip(*pairs, strict=True)
        pyarrow.parquet.write_table(pa.table({"target": targets, "source": sources}), tmp_path / "part.parquet")

    write(PAIRS)
    assert read(tmp_path / name) == (PAIRS, 4)
    write([*PAIRS, ("", "x")])
    with pytest.raises(InputError, match="row 61: "):
        read(tmp_path / name)
