"""The categories in use, with their counts."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkcast.graph.snapshot import Graph
from linkcast.terms import Side


def count_categories(graph: Graph, side: Side | None = None) -> pa.Table:
    """`name` and `nodes`, the most common first. Names that differ only in case are one, in its commonest spelling."""
    lists = graph.nodes.table()["categories"].filter(graph.is_on(side)).combine_chunks()
    encoded = pc.list_flatten(lists).dictionary_encode()
    spellings, codes = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    uses = Counter(dict(zip(spellings, np.bincount(codes).tolist(), strict=True)))
    names = {name.casefold(): name for name in sorted(spellings, key=lambda name: (-uses[name], name), reverse=True)}
    numbers = {folded: number for number, folded in enumerate(names)}
    groups = np.array([numbers[name.casefold()] for name in spellings], np.int64)[codes]
    distinct = np.unique(groups << 32 | pc.list_parent_indices(lists).to_numpy())  # a node may have two spellings
    counts = {"name": pa.array(names.values(), pa.large_string()), "nodes": np.bincount(distinct >> 32)}
    return pa.table(counts).sort_by([("nodes", "descending"), ("name", "ascending")])
