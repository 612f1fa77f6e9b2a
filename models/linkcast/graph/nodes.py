"""A snapshot's nodes: ids and details by index, as a large table and a small overlay of changes."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from linkcast.graph.changes import Node
from linkcast.graph.edge_list import node_table
from linkcast.graph.features import Features
from linkcast.graph.id_index import IdIndex, Texts
from linkcast.graph.search_text import search_texts
from linkcast.terms import Side

_TOMBSTONE = Node("")


@dataclass(frozen=True)
class Base:
    """The nodes as of the last fold, which later snapshots share."""

    table: pa.RecordBatch  # in NODE_SCHEMA
    index: IdIndex

    @cached_property
    def features(self) -> Features:
        return Features.build(self.table)

    @cached_property
    def labels(self) -> Texts:
        return Texts(self.table["label"].fill_null(""))

    @cached_property
    def search_texts(self) -> pa.Array:
        return search_texts(self.table["id"], self.table["label"])


@dataclass(frozen=True)
class Nodes:
    """Indices are never reused: a deleted node leaves a blank row, which no id finds."""

    base: Base
    size: int  # one more than the highest index
    changed: Mapping[int, Node | None] = field(default_factory=dict)  # None: deleted
    moved: Mapping[tuple[str, Side], int] = field(default_factory=dict)  # ids added or (-1) deleted since the base
    known_features: Features | None = None  # `features`, where a write has already worked them out

    @classmethod
    def build(cls, table: pa.Table, keys: np.ndarray, live: np.ndarray | None = None) -> Self:
        batch = pa.record_batch([column.combine_chunks() for column in table.columns], schema=table.schema)
        return cls(Base(batch, IdIndex.build(batch["id"], keys, live)), len(batch))

    def after(self, size: int, changed: Mapping[int, Node | None], moved: Mapping[tuple[str, Side], int]) -> Self:
        """Features that are in use are kept up to date, at the cost of this write's nodes alone."""
        features = vars(self).get("features", self.known_features)
        return replace(
            self,
            size=size,
            changed={**self.changed, **changed},
            moved={**self.moved, **moved},
            known_features=features and _with_changes(features, changed),
        )

    @cached_property
    def features(self) -> Features:
        return self.known_features or _with_changes(self.base.features, self.changed)

    def find(self, ids: Sequence[str], side: Side) -> np.ndarray:
        """The index of each normalized id, or -1."""
        found = self.base.index.find(ids, side is Side.TARGET)
        if self.moved:
            return np.array(
                [self.moved.get((i, side), at) for i, at in zip(ids, found.tolist(), strict=True)], np.int32
            )
        return found

    def get(self, indices: np.ndarray) -> list[Node]:
        ids, is_target, labels, categories, hidden, vectors = self.base.table.columns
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

    def names(self, indices: Iterable[int]) -> list[tuple[str, str | None]]:
        """Each node's id and label, at a fraction of the cost of `get`."""
        ids, labels, changed = self.base.index.texts, self.base.labels, self.changed
        return [
            ((node := changed[at] or _TOMBSTONE).id, node.label) if at in changed else (ids[at], labels[at] or None)
            for at in indices
        ]

    def in_category(self, category: str) -> np.ndarray:
        """The indices of the nodes that have this category, in any letter case."""
        terms = self.features.categories([category])
        return np.concatenate([self.features.members(terms, is_target) for is_target in (False, True)])

    def table(self) -> pa.Table:
        """One row an index, in NODE_SCHEMA."""
        base = pa.Table.from_batches([self.base.table])
        if not self.changed:
            return base
        rows = np.arange(self.size)
        rows[list(self.changed)] = len(base) + np.arange(len(self.changed))
        return pa.concat_tables([base, _table(self.changed.values())]).take(rows)


def _table(nodes: Iterable[Node | None]) -> pa.Table:
    ids, sides, labels, categories, hidden, vectors = map(
        list, zip(*(node or _TOMBSTONE for node in nodes), strict=True)
    )
    is_target = np.array([side is Side.TARGET for side in sides])
    return node_table(
        ids, is_target, label=labels, categories=[names or None for names in categories], hidden=hidden, vector=vectors
    )


def _with_changes(features: Features, changed: Mapping[int, Node | None]) -> Features:
    described = {
        index: node
        for index, node in changed.items()
        if (node and (node.label or node.categories or node.vector)) or features.describes(index)
    }
    return features.after(np.fromiter(described, np.int64), _table(described.values())) if described else features
