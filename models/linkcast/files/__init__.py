"""The one reader and writer of users' files. Only `convert` imports torch or numba.

    edges, summary = read_edges("edges.csv", Kind.DIRECTED, ReadOptions(), nodes="nodes.csv")

    table = read_table("vectors.csv", NODE)     # any table with an id column; PAIR for one with two
    ids = read_ids(table, table.keys[0])        # one normalized id a row
    vectors = [read_numbers(table, at) for at in table.others()]

    with TableWriter("scores.csv", schema) as writer:   # CSV, TSV or Parquet; the file appears whole or not at all
        writer.write(batch)

Reading goes in steps. `source` gives bytes and their format. `delimited`, `adjacency`, `records`, `parquet` and
`workbook` make a `Table` of them, and `columns` and `ends` settle its header and which column is which. `ids`,
`numbers`, `times` and `lists` read the values, and `edges` and `nodes` assemble an `EdgeList` and its `Summary`.
`parts` takes the same steps over a long list of pairs or nodes, a part at a time.
"""
