"""A graph as columns: what files, the database and other libraries exchange with linkcast."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from linkcast.terms import DISMISS, Kind

NO_ARRIVAL = np.iinfo(np.int64).min
TIME = "datetime64[us]"

# A null detail means "not stated". `is_target` is true only for a bipartite graph's targets.
NODE_SCHEMA = pa.schema(
    {
        "id": pa.large_string(),
        "is_target": pa.bool_(),
        "label": pa.large_string(),
        "categories": pa.list_(pa.string()),
        "hidden": pa.bool_(),
        "vector": pa.large_list(pa.float32()),
    }
)
NODE_DETAILS = ("label", "categories", "hidden", "vector")
EMPTY_NODE_TABLE = NODE_SCHEMA.empty_table()
EDGE_COLUMNS = ("pairs", "weights", "times", "since", "arrivals", "types")


def node_table(ids: pa.Array | list[str], is_target: np.ndarray | None = None, **columns: pa.Array | list) -> pa.Table:
    """A table in NODE_SCHEMA, with nulls in the columns not given."""
    given = {"id": ids, "is_target": np.zeros(len(ids), bool) if is_target is None else is_target, **columns}
    return pa.table({f.name: given.get(f.name, pa.nulls(len(ids), f.type)) for f in NODE_SCHEMA}, schema=NODE_SCHEMA)


def pair_codes(sources: np.ndarray, targets: np.ndarray, *, ordered: bool = True) -> np.ndarray:
    """An int64 for each pair, which sorts as the pairs do. Unless they are `ordered`, the lower end comes first."""
    if not ordered:
        sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
    codes = sources.astype(np.int64)
    codes <<= 32
    codes |= targets
    return codes


def coded_pairs(codes: np.ndarray) -> np.ndarray:
    """The inverse of `pair_codes`."""
    pairs = np.empty((len(codes), 2), np.int32)
    np.right_shift(codes, 32, out=pairs[:, 0], casting="unsafe")
    pairs[:, 1] = codes  # which keeps the lower half
    return pairs


@dataclass(frozen=True)
class EdgeList:
    """Distinct nodes with normalized ids, and at most one edge a pair (an ordered pair, if directed)."""

    kind: Kind
    nodes: pa.Table  # in NODE_SCHEMA; a node may have no edges
    pairs: np.ndarray  # int32[edges, 2]: rows of `nodes`; self-loops are allowed
    weights: np.ndarray | None = None  # float64[edges]; NaN is no weight
    times: np.ndarray | None = None  # datetime64[us][edges] in UTC: the latest event; NaT is no time
    since: np.ndarray | None = None  # as `times`: the first event; NaT where that is the edge's time
    arrivals: np.ndarray | None = None  # int64[edges]: where an edge with no time stands among the times, or NO_ARRIVAL
    types: np.ndarray | None = None  # uint32[edges]: bit i is set if the edge has seen type_names[i]
    type_names: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.pairs)

    def take(self, rows: np.ndarray) -> Self:
        """The edges at these rows, or where this mask is true, over the same nodes."""
        columns = {name: getattr(self, name) for name in EDGE_COLUMNS}
        return replace(self, **{name: column[rows] for name, column in columns.items() if column is not None})

    def without_loops(self) -> Self:
        proper = self.pairs[:, 0] != self.pairs[:, 1]
        return self if proper.all() else self.take(proper)

    def dismissed(self) -> np.ndarray:
        """Which edges are dismissals."""
        if self.types is None or DISMISS not in self.type_names:
            return np.zeros(len(self), bool)
        return self.types >> self.type_names.index(DISMISS) & 1 != 0

    def links(self) -> Self:
        """The edges that models read: neither self-loops nor dismissals."""
        dismissed = self.dismissed()
        return (self.take(~dismissed) if dismissed.any() else self).without_loops()
