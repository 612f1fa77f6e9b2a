"""Vectors that belong to nodes by id and side, whatever snapshot the nodes are met in."""

from collections.abc import Mapping
from typing import Self

import numpy as np
import pyarrow as pa

from linkcast.graph.id_index import id_keys
from linkcast.graph.snapshot import Graph
from linkcast.kernels.vectors import Lookup, fill_buckets, find_rows, pair_vectors
from linkcast.terms import Side, normalize_id

PREFIX = "embeddings."  # of its arrays in a checkpoint


class Embeddings:
    """One row a node. A row is one or more named vectors side by side, and `parts` gives the columns of each."""

    def __init__(self, ids: pa.Array, is_target: np.ndarray, parts: Mapping[str, np.ndarray]) -> None:
        self.ids, self.is_target = ids.cast(pa.large_string()), is_target
        self.parts, start = {}, 0
        for name in sorted(parts):
            self.parts[name] = slice(start, start + parts[name].shape[1])
            start = self.parts[name].stop
        self.vectors = np.ascontiguousarray(np.concatenate([parts[name] for name in self.parts], 1, dtype=np.float32))
        buckets = np.full(2 << len(ids).bit_length(), -1, np.int32)
        self.lookup = Lookup(buckets, id_keys(self.ids, is_target), self.vectors)
        fill_buckets(self.lookup)

    @classmethod
    def of_nodes(cls, graph: Graph, nodes: np.ndarray, parts: Mapping[str, np.ndarray]) -> Self:
        """Row i of each part belongs to `nodes[i]`."""
        ids = graph.nodes.table()["id"].take(nodes).combine_chunks()
        return cls(ids, graph.is_target(nodes), parts)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def keys(self) -> np.ndarray:
        """The node key of each row."""
        return self.lookup.keys

    def forget(self, keys: np.ndarray) -> None:
        """From now on these nodes have no row. It copies nothing, and other threads may be reading.

        The rows stay, blank and under keys that no node has. For a table to store, `take` the others.
        """
        rows = self.rows(keys)
        rows = rows[rows >= 0]
        self.keys[rows] = ~self.keys[rows]  # their buckets stay taken, so that a search still passes over them
        self.vectors[rows] = 0

    def part(self, name: str) -> np.ndarray:
        return self.vectors[:, self.parts[name]]

    def rows(self, keys: np.ndarray) -> np.ndarray:
        """The row of each node key, or -1."""
        rows = np.empty(len(keys), np.int64)
        find_rows(self.lookup, keys, rows)
        return rows

    def stored(self, id: str, side: Side = Side.SOURCE) -> dict[str, list[float]] | None:
        """The node's own vectors by name, if it has any."""
        wanted = pa.array([normalize_id(id)], pa.large_string())
        (at,) = self.rows(id_keys(wanted, np.array([side == Side.TARGET])))
        return None if at < 0 else {name: self.part(name)[at].tolist() for name in self.parts}

    def of_pairs(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        """float32[n, 2, dimensions + 1]: each end's row, followed by 1 if it is stored and 0 if not.

        A node that has none gets the mean of its neighbors other than the pair's other end, or else zeros.
        """
        vectors = np.zeros((len(pairs), 2, self.vectors.shape[1] + 1), np.float32)
        pair_vectors(graph.adjacency, self.lookup, pairs, vectors)
        return vectors

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(
            self.ids.take(rows), self.is_target[rows], {name: self.part(name)[rows] for name in self.parts}
        )

    def updated(self, other: Self) -> Self:
        """These rows, replaced by or followed by those of a table with the same parts."""
        kept = np.ones(len(self) + 1, bool)  # the spare place takes the -1 of each new node
        kept[self.rows(other.lookup.keys)] = False
        kept = kept[:-1]
        return type(self)(
            pa.concat_arrays([self.ids.filter(kept), other.ids]),
            np.concatenate([self.is_target[kept], other.is_target]),
            {name: np.concatenate([self.part(name)[kept], other.part(name)]) for name in self.parts},
        )

    def arrays(self) -> dict[str, np.ndarray]:
        _, offsets, text = self.ids.buffers()
        bounds = np.frombuffer(offsets, np.int64)[self.ids.offset :][: len(self) + 1]
        return {
            f"{PREFIX}id_text": np.frombuffer(text or b"", np.uint8)[bounds[0] : bounds[-1]],
            f"{PREFIX}id_offsets": bounds - bounds[0],
            f"{PREFIX}is_target": self.is_target,
            **{f"{PREFIX}part.{name}": self.part(name) for name in self.parts},
        }

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        offsets, text = arrays[f"{PREFIX}id_offsets"], arrays[f"{PREFIX}id_text"]
        ids = pa.LargeStringArray.from_buffers(len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(text))
        ids.validate(full=True)  # kernels read these buffers without checking bounds
        prefix = f"{PREFIX}part."
        parts = {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
        return cls(ids, arrays[f"{PREFIX}is_target"], parts)
