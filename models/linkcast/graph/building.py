"""The arrays of a snapshot, from an edge list."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from linkcast.graph import records as edge_records
from linkcast.graph.edge_list import EdgeList
from linkcast.graph.id_index import id_keys
from linkcast.graph.nodes import Nodes
from linkcast.graph.storage import allocate, new_spans, with_columns_for
from linkcast.graph.timeline import Run, Timeline
from linkcast.kernels import adjacency as layout
from linkcast.kernels.adjacency import Adjacency
from linkcast.kernels.rows import Records, build_rows
from linkcast.terms import Kind


class Built(NamedTuple):
    nodes: Nodes
    arrays: Adjacency
    dismissal_spans: np.ndarray
    timeline: Timeline
    links: int


def node_flags(is_target: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    return layout.TARGET_SIDE * is_target + layout.HIDDEN * hidden


def index_nodes(table: pa.Table, entries: int, kind: Kind, nodes: Nodes | None = None) -> tuple[Nodes, Adjacency]:
    """These nodes, and arrays with empty rows for them and room for so many entries."""
    size, is_target = len(table), table["is_target"].to_numpy()
    keys = id_keys(table["id"].combine_chunks(), is_target)
    arrays = allocate(size, entries, kind is Kind.DIRECTED)
    arrays.keys[:size] = keys
    arrays.flags[:size] = node_flags(is_target, table["hidden"].fill_null(False).to_numpy())
    return nodes or Nodes.build(table, keys), arrays


def build_arrays(edges: EdgeList, nodes: Nodes | None = None) -> Built:
    """`edges` has no self-loops. `nodes` spares indexing its nodes again."""
    size = len(edges.nodes)
    nodes, arrays = index_nodes(edges.nodes, 2 * len(edges), edges.kind, nodes)
    ranks = np.empty(size, np.int32)
    ranks[nodes.base.index.order[::-1]] = np.arange(size)

    links, dismissal_spans = edge_records.encode(edges, arrays), new_spans(0)
    arrays = with_columns_for(arrays, links)
    if (dismissed := edges.dismissed()).any():
        dismissals, links = edge_records.take(links, dismissed), edge_records.take(links, ~dismissed)
        dismissal_spans = new_spans(len(arrays.spans))
        _fill(arrays._replace(spans=dismissal_spans), dismissals, ranks, 2 * len(links.pairs))
    order = _fill(arrays, links, ranks, 0)
    order = order[np.count_nonzero(links.moments == layout.NO_ORDER) :]
    pairs, moments = links.pairs, links.moments[order]
    del links  # before the timeline's pairs are made, which is the peak of an import's memory
    return Built(nodes, arrays, dismissal_spans, Timeline(Run(moments, pairs[order])), len(pairs))


def _fill(arrays: Adjacency, records: Records, ranks: np.ndarray, first_entry: int) -> np.ndarray:
    """Write the records' rows from this entry on, and return their time order."""
    counts = np.bincount(records.pairs.ravel(), minlength=len(ranks))
    starts = first_entry + np.cumsum(counts) - counts
    arrays.spans[: len(ranks), layout.START] = arrays.spans[: len(ranks), layout.STOP] = starts
    order = edge_records.time_order(records, ranks[records.pairs], arrays.directed).astype(np.int32)
    build_rows(arrays, records, order)
    return order
