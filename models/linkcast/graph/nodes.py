"""A snapshot's nodes: ids and details by index, as a large table and a small overlay of changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkcast.graph.changes import Node
from linkcast.graph.edge_list import node_table
from linkcast.graph.id_index import IdIndex
from linkcast.terms import Side

_TOMBSTONE = Node("")


class CategoryIndex:
    """The rows of each category in a table of nodes, grouped when first asked for."""

    def __init__(self, base: pa.RecordBatch) -> None:
        self._lists = base["categories"]

    @cached_property
    def _groups(self) -> dict[str, np.ndarray]:
        rows = pc.list_parent_indices(self._lists).cast(pa.int32())
        table = pa.table({"name": pc.list_flatten(self._lists), "row": rows})
        names, groups = table.group_by("name").aggregate([("row", "distinct")]).columns
        return {name.as_py(): group.values.to_numpy() for name, group in zip(names, groups, strict=True)}

    def members(self, category: str) -> np.ndarray:
        return self._groups.get(category, np.empty(0, np.int32))


@dataclass(frozen=True)
class Nodes:
    """Indices are never reused: a deleted node leaves a blank row, which no id finds."""

    base: pa.RecordBatch  # in NODE_SCHEMA
    index: IdIndex
    by_category: CategoryIndex
    size: int  # one more than the highest index
    changed: Mapping[int, Node | None] = field(default_factory=dict)  # None: deleted
    moved: Mapping[tuple[str, Side], int] = field(default_factory=dict)  # ids added or (-1) deleted since the base

    @classmethod
    def build(cls, table: pa.Table, keys: np.ndarray, live: np.ndarray | None = None) -> Self:
        base = pa.record_batch([column.combine_chunks() for column in table.columns], schema=table.schema)
        return cls.of(base, IdIndex.build(base["id"], keys, live))

    @classmethod
    def of(cls, base: pa.RecordBatch, index: IdIndex) -> Self:
        return cls(base, index, CategoryIndex(base), len(base))

    def after(self, size: int, changed: Mapping[int, Node | None], moved: Mapping[tuple[str, Side], int]) -> Self:
        return replace(self, size=size, changed={**self.changed, **changed}, moved={**self.moved, **moved})

    def find(self, ids: Sequence[str], side: Side) -> np.ndarray:
        """The index of each normalized id, or -1."""
        found = self.index.find(ids, side is Side.TARGET)
        if self.moved:
            return np.array(
                [self.moved.get((i, side), at) for i, at in zip(ids, found.tolist(), strict=True)], np.int32
            )
        return found

    def get(self, indices: np.ndarray) -> list[Node]:
        ids, is_target, labels, categories, hidden, vectors = self.base.columns
        return [
            (self.changed[at] or _TOMBSTONE)
            if at in self.changed
            else Node(
                ids[at].as_py(),
                Side.TARGET if is_target[at].as_py() else Side.SOURCE,
                labels[at].as_py(),
                tuple(categories[at].as_py() or ()),
                bool(hidden[at].as_py()),
                tuple(vectors[at].as_py() or ()) or None,
            )
            for at in indices.tolist()
        ]

    def in_category(self, category: str) -> np.ndarray:
        """The indices of the nodes that have this category."""
        members = self.by_category.members(category)
        if not self.changed:
            return members
        changed = [at for at, node in self.changed.items() if node and category in node.categories]
        kept = members[~np.isin(members, np.fromiter(self.changed, np.int32))]
        return np.concatenate([kept, np.array(changed, np.int32)])

    def table(self) -> pa.Table:
        """One row an index, in NODE_SCHEMA."""
        base = pa.Table.from_batches([self.base])
        if not self.changed:
            return base
        ids, sides, labels, categories, hidden, vectors = zip(
            *(node or _TOMBSTONE for node in self.changed.values()), strict=True
        )
        is_target = np.array([side is Side.TARGET for side in sides])
        patch = node_table(
            list(ids),
            is_target,
            label=list(labels),
            categories=list(categories),
            hidden=list(hidden),
            vector=list(vectors),
        )
        rows = np.arange(self.size)
        rows[list(self.changed)] = len(base) + np.arange(len(patch))
        return pa.concat_tables([base, patch]).take(rows)
