"""The one reader and writer of users' files. It imports neither torch nor numba.

    edges, summary = read_edges("edges.csv", Kind.DIRECTED, ReadOptions(), nodes="nodes.csv")

    table = read_table("vectors.csv", NODE)     # any table with an id column; PAIR for one with two
    ids = read_ids(table, table.keys[0])        # one normalized id a row
    vectors = [read_numbers(table, at) for at in table.others()]

    with TableWriter("scores.csv", schema) as writer:   # CSV, TSV or Parquet; the file appears whole or not at all
        writer.write(batch)

Reading goes in steps. `source` gives bytes and their format. `delimited`, `records` and `workbook` make a `Table`
of them, and `columns` settles its header and which column is which. `ids`, `numbers` and `times` read the values,
and `edges` and `nodes` assemble an `EdgeList`.
"""

from linkcast.graph.files.edges import Summary, counted
from linkcast.graph.files.ids import read_ids
from linkcast.graph.files.names import NODE, PAIR
from linkcast.graph.files.numbers import read_numbers
from linkcast.graph.files.reader import read_edges, read_table
from linkcast.graph.files.table import Table
from linkcast.graph.files.writer import TableWriter, write_edges, write_nodes
from linkcast.graph.read_options import ReadOptions, Repeats, TimeFormat

__all__ = [
    "NODE",
    "PAIR",
    "ReadOptions",
    "Repeats",
    "Summary",
    "Table",
    "TableWriter",
    "TimeFormat",
    "counted",
    "read_edges",
    "read_ids",
    "read_numbers",
    "read_table",
    "write_edges",
    "write_nodes",
]
