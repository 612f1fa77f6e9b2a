"""A graph as columns: what files, the database and other libraries exchange with linkcast."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from linkcast.terms import Kind

# A null label, categories or hidden means "not stated". `is_target` is true only for a bipartite graph's targets.
NODE_SCHEMA = pa.schema(
    {
        "id": pa.large_string(),
        "is_target": pa.bool_(),
        "label": pa.large_string(),
        "categories": pa.list_(pa.string()),
        "hidden": pa.bool_(),
    }
)


def node_table(ids: pa.Array | list[str], is_target: np.ndarray | None = None, **columns: pa.Array | list) -> pa.Table:
    """A table in NODE_SCHEMA, with nulls in the columns not given."""
    given = {"id": ids, "is_target": np.zeros(len(ids), bool) if is_target is None else is_target, **columns}
    return pa.table({f.name: given.get(f.name, pa.nulls(len(ids), f.type)) for f in NODE_SCHEMA}, schema=NODE_SCHEMA)


@dataclass(frozen=True)
class EdgeList:
    """Distinct nodes with normalized ids, and at most one edge a pair (an ordered pair, if directed)."""

    kind: Kind
    nodes: pa.Table  # in NODE_SCHEMA; a node may have no edges
    pairs: np.ndarray  # int32[edges, 2]: rows of `nodes`; self-loops are allowed
    weights: np.ndarray | None = None  # float64[edges]; NaN is no weight
    times: np.ndarray | None = None  # datetime64[us][edges] in UTC; NaT is no time

    def __len__(self) -> int:
        return len(self.pairs)

    def take(self, rows: np.ndarray) -> Self:
        """The edges at these rows, or where this mask is true, over the same nodes."""
        return replace(
            self,
            pairs=self.pairs[rows],
            weights=None if self.weights is None else self.weights[rows],
            times=None if self.times is None else self.times[rows],
        )

    def without_loops(self) -> Self:
        proper = self.pairs[:, 0] != self.pairs[:, 1]
        return self if proper.all() else self.take(proper)
