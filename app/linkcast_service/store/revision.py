"""A revision being written, and what is said of it afterwards."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import orjson
import sqlalchemy as sa
from sqlalchemy import Connection

from linkcast.graph.changes import Change
from linkcast.terms import Kind
from linkcast_service.store.merging import Columns, TypeNames, cleared, differ
from linkcast_service.store.tables import graph

_READ, _SAVE = sa.select(graph.c.clock, graph.c.types), graph.update()


class Written(NamedTuple):
    revision: int
    edges_added: int = 0
    edges_changed: int = 0
    edges_removed: int = 0
    nodes_added: int = 0
    nodes_changed: int = 0
    nodes_removed: int = 0


class Edit:
    def __init__(self, connection: Connection, kind: Kind, revision: int) -> None:
        self.connection, self.kind, self.revision = connection, kind, revision
        self.changes: list[Change] = []  # for the log
        self.counts: Counter[str] = Counter()  # by the fields of `Written`
        self.cleared: Counter[str] = Counter()  # edges that lost a value, by column
        self.gained: Counter[str] = Counter()  # and those that got one
        self.clock: int
        self.clock, names = connection.execute(_READ).first() or (0, "[]")
        self.types, self._saved = TypeNames(orjson.loads(names)), (self.clock, names)

    def run(self, statement: sa.Executable, rows: list[dict[str, Any]]) -> None:
        if rows:
            self.connection.execute(statement, rows)

    def count_merged(self, before: Columns, after: Columns, known: np.ndarray) -> np.ndarray:
        """Count what a merge does to these edges, of which the `known` are stored. Returns which of those change."""
        changed = known & differ(before, after, len(known))
        self.counts.update(edges_added=int((~known).sum()), edges_changed=int(changed.sum()))
        self.cleared.update(cleared(before, after))
        self.gained.update(cleared(after, before))
        return changed

    def written(self) -> Written:
        return Written(self.revision, **self.counts)

    def save(self) -> None:
        """Store the clock and the names of types."""
        names = orjson.dumps(self.types.names).decode()
        if (self.clock, names) != self._saved:
            self.connection.execute(_SAVE, {"clock": self.clock, "types": names})
