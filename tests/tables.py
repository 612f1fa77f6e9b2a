"""Edge lists as plain rows, for comparing."""

from linkcast.files.writer import edge_table


def rows_of(edges):
    """Sorted tuples of source, target, and the weight, ISO times and types where there are such columns."""
    rows = []
    for row in edge_table(edges).to_pylist():
        for name in ("time", "since"):
            if row.get(name):
                row[name] = row[name].replace(tzinfo=None).isoformat()
        if edges.kind == "undirected":
            row["source"], row["target"] = sorted([row["source"], row["target"]])
        rows.append(tuple(row.values()))
    return sorted(rows, key=lambda row: row[:2])


def nodes_of(edges):
    return sorted(
        (tuple(row.values()) for row in edges.nodes.drop_columns("vector").to_pylist()), key=lambda row: row[:2]
    )
