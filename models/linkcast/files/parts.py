"""The ids of a table a part at a time, so that a batch job's memory does not grow with its input.

The first part settles the layout, the header and the columns. What cannot be cut into parts is read whole: workbooks,
JSON, UTF-16, and Parquet that is compressed whole or comes through a pipe.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa

from linkcast.files.columns import IsNode, find_keys
from linkcast.files.delimited import Body, count_line_ends, read_delimited
from linkcast.files.ids import read_ids
from linkcast.files.names import Shape
from linkcast.files.options import ReadOptions
from linkcast.files.reader import read_table, table_of
from linkcast.files.records import is_json
from linkcast.files.source import Source, is_folder, name_of, read_blocks
from linkcast.files.table import SAMPLE_BYTES, Table

PART_BYTES, PART_ROWS = 1 << 21, 1 << 16  # of text, and of Parquet


def read_id_parts(path: Path | str, shape: Shape, options: ReadOptions, is_node: IsNode) -> Iterator[pa.Table]:
    """Tables with a column of normalized ids for each role of the shape. There is at least one."""
    for table in _tables(path, shape, options, is_node):
        yield pa.table([read_ids(table, at) for at in table.keys], shape)


def _tables(path: Path | str, shape: Shape, options: ReadOptions, is_node: IsNode) -> Iterable[Table]:
    name = name_of(path)
    if is_folder(path):
        Source.open(path)  # which refuses a folder that is not plain Parquet
        return _parquet_tables(name, shape, options, is_node)
    blocks = read_blocks(path, PART_BYTES)
    first = list(islice(blocks, 2))
    if len(first) > 1:
        start = first[0][:SAMPLE_BYTES]
        format = Source(name, start).format
        if format == "Parquet" and _starts_on_disk_with(path, start):
            return _parquet_tables(name, shape, options, is_node)
        if format == "text" and b"\0" not in start and not is_json(start.decode("utf-8-sig", "ignore")):
            return _text_tables(_whole_rows(chain(first, blocks)), name, shape, options, is_node)
    return [table_of(Source(name, b"".join(chain(first, blocks))), shape, options, is_node)]


def _starts_on_disk_with(path: Path | str, start: bytes) -> bool:
    if str(path) == "-" or not Path(path).is_file():
        return False
    with Path(path).open("rb") as file:
        return file.read(len(start)) == start


def _parquet_tables(path: str, shape: Shape, options: ReadOptions, is_node: IsNode) -> Iterator[Table]:
    from linkcast.files.parquet import read_parquet_parts

    keys, rows = None, 0
    for table in read_parquet_parts(path, options, PART_ROWS):
        if keys is None:
            find_keys(table, shape, is_node)
            keys = table.keys
        table.keys, table.place = keys, lambda row, above=rows: f"row {above + row + 1}"  # type: ignore[misc]
        rows += len(table)
        yield table
    if keys is None:  # it has no rows
        yield read_table(path, shape, options, is_node)


def _text_tables(
    blocks: Iterable[bytes], name: str, shape: Shape, options: ReadOptions, is_node: IsNode
) -> Iterator[Table]:
    texts = _decoded(blocks, name, options.encoding)
    body = Body.of(next(texts)[0], name, shape, options)
    first = read_delimited(body, name, options)
    find_keys(first, shape, is_node)
    yield first
    for text, line in texts:
        table = read_delimited(body.continued(text, line), name, options)
        table.names, table.keys, table.typed = first.names, first.keys, first.typed
        yield table


def _decoded(blocks: Iterable[bytes], name: str, encoding: str | None) -> Iterator[tuple[str, int]]:
    """Each block's text, and its first line. The first block that is not ASCII settles the encoding."""
    line = 1
    for block in blocks:
        if encoding is None and block.isascii():
            text = block.decode()
        else:
            text, encoding = Source(name, block).text(encoding)
        yield text, line
        line += count_line_ends(block)


def _whole_rows(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, cut only at line ends that are outside quotes."""
    held: list[bytes] = []
    quotes = 0
    for block in blocks:
        quotes += block.count(b'"')
        cut = _last_row_end(block, quotes)
        if cut:
            yield b"".join([*held, block[:cut]])
            held.clear()
        held.append(block[cut:])
    if rest := b"".join(held):
        yield rest


def _last_row_end(block: bytes, quotes: int) -> int:
    """The place after the last line end that has an even number of quotes before it, or 0.

    `quotes` counts them from the start of the file to the end of the block.
    """
    stop = len(block)
    while (end := block.rfind(b"\n", 0, stop)) >= 0:
        quotes -= block.count(b'"', end, stop)
        if quotes % 2 == 0:
            return end + 1
        stop = end
    return 0
