"""One deployment's graph and models. numba is imported only by the calls that make a snapshot."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyarrow as pa
import sqlalchemy as sa
from sqlalchemy import Connection

from linkcast.graph.changes import DeleteNode
from linkcast.graph.edge_list import EdgeList
from linkcast.terms import Kind
from linkcast_service.errors import ConflictError
from linkcast_service.settings import Settings
from linkcast_service.store import bulk, details, idempotency, importing, log, tables
from linkcast_service.store.comparison import Comparison
from linkcast_service.store.database import Database
from linkcast_service.store.exporting import Export
from linkcast_service.store.importing import Imported, Mode
from linkcast_service.store.log import Head, Snapshot
from linkcast_service.store.merging import used_bits
from linkcast_service.store.registry import Registry, erase_deleted_nodes
from linkcast_service.store.revision import Edit, Written

if TYPE_CHECKING:
    from linkcast.graph.snapshot import Graph
    from linkcast_service.store.cache import SnapshotCache


MOST_REPLAYED = 5_000  # a cached snapshot that is further behind is saved again by the process that caught it up
_NEAR = 500  # changes; a cached snapshot this close to the present is not worth saving again
_NO_END = 2**62  # a revision that no graph reaches
_USED_TYPES = sa.select(tables.edges.c.types).where(tables.edges.c.types.is_not(None)).distinct()


class Store:
    def __init__(self, settings: Settings, *, create: bool = False) -> None:
        self.settings = settings
        self.database = Database(settings, create=create)
        self.registry = Registry(self.database)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.engine.dispose()

    @cached_property
    def cache(self) -> "SnapshotCache":
        from linkcast_service.store.cache import SnapshotCache

        return SnapshotCache(self.settings.home)

    def kind(self) -> Kind | None:
        with self.database.reading() as connection:
            head = log.head(connection)
        return head.kind if head else None

    def head(self) -> Head:
        with self.database.reading() as connection:
            return log.require_head(connection)

    def init(self, kind: Kind) -> bool:
        if self.kind() is kind:  # with no wait for the writer's turn, which a long import may hold
            return False
        with self.database.writing() as connection:
            head = _ensure_graph(connection, kind)
            if not head.token:
                log.append(connection, head._replace(revision=-1), None, self.settings.log_changes)
            return not head.token

    def write[Argument](
        self, change: Callable[[Edit, Argument], None], argument: Argument, once: idempotency.Once | None = None
    ) -> Written:
        """Make one revision."""
        with self.database.writing() as connection:
            head = log.require_head(connection)
            if once and (earlier := idempotency.earlier(connection, once)):
                return earlier
            edit = Edit(connection, head.kind, head.revision + 1)
            change(edit, argument)
            edit.save()
            log.append(connection, head, edit.changes, self.settings.log_changes)
            if once:
                idempotency.record(connection, once, edit.written())
            return edit.written()

    def import_edges(self, edges: EdgeList, **options: Any) -> Imported:
        """Add or update edges and nodes. A column that `edges` lacks, or a node's null detail, keeps what is stored.

        The options are the fields of `Mode`. A caller that keeps no reference to `edges` lowers the peak of memory.
        """
        mode = Mode(**options)
        details.check_file(edges, self.settings.max_id_length)
        with self.cache.filling():  # servers wait for this snapshot, instead of each reading the database
            with self.database.writing(long=True) as connection:
                head = _ensure_graph(connection, edges.kind, convert=mode.replace and mode.force)
                edit = Edit(connection, head.kind, head.revision + 1)
                graph = None
                importing.check_not_added(edit, mode)
                if importing.is_few(edit, edges, mode):
                    importing.import_few(edit, edges, mode)
                else:
                    edges = _import_many(edit, edges, mode)  # the whole graph, in place of the file
                    graph = _build(edges)
                    del edges
                importing.record_file(edit, mode)
                edit.save()
                head = log.append(connection, head, None if graph else edit.changes, self.settings.log_changes)
            if graph:
                self.cache.save(Snapshot(graph, head.revision, head.token))
        return Imported(edit.written(), dict(+edit.cleared))

    def preview_import(self, edges: EdgeList, **options: Any) -> Imported:
        """What `import_edges` would return or raise. It only reads, so no writer waits for it."""
        mode = Mode(**options)
        details.check_file(edges, self.settings.max_id_length)
        with self.database.reading() as connection:
            head = log.head(connection)
            same = _has_graph(head, edges.kind, convert=mode.replace and mode.force)
            edit = Edit(connection, edges.kind, head.revision + 1 if head else 1)
            importing.check_not_added(edit, mode)
            Comparison(edit, bulk.read(connection, "created") if same else bulk.Rows.empty(), edges, mode)
        return Imported(edit.written(), dict(+edit.cleared))

    def export(self) -> EdgeList:
        with self.database.reading() as connection:
            kind = log.require_head(connection).kind
            return bulk.read(connection).edge_list(kind)

    @contextmanager
    def exporting(self) -> Iterator[Export]:
        """The same in parts."""
        with self.database.reading() as connection:
            yield Export(connection)

    def nodes(self) -> pa.Table:
        with self.database.reading() as connection:
            return bulk.read_nodes(connection)[1]

    def edges_since(self, revision: int, *, until: int = _NO_END, only_new: bool = False) -> EdgeList:
        """The edges last changed, or made, after this revision and up to `until`, by a scan of the table."""
        column = tables.edges.c.created if only_new else tables.edges.c.revision
        with self.database.reading() as connection:
            kind = log.require_head(connection).kind
            return bulk.read(connection, where=column.between(revision + 1, until)).edge_list(kind)

    def snapshot(self) -> Snapshot:
        """The current graph: the cached one with the log replayed on it or, failing that, the whole tables."""
        snapshot, replayed = self._from_cache()
        if snapshot:
            return self.share(snapshot) if replayed > MOST_REPLAYED else snapshot
        with self.cache.filling():
            snapshot, _ = self._from_cache()  # another process may have filled it meanwhile
            snapshot = snapshot or self.cache.save(self._from_tables())
        pa.default_memory_pool().release_unused()
        return snapshot

    def share(self, snapshot: Snapshot) -> Snapshot:
        """The same graph, folded, on the cache's files. If another process has just saved one, that one is used."""
        from linkcast.graph.overlay import needs_fold

        with self.cache.filling():
            saved = self.cache.load()
            if saved and saved.revision >= snapshot.revision - _NEAR:
                latest, replayed = self.catch_up(saved)
                if latest and replayed <= _NEAR and not needs_fold(latest.graph):
                    return latest
            return self.cache.save(snapshot)

    def catch_up(
        self, snapshot: Snapshot, on_deletion: Callable[[], None] = lambda: None
    ) -> tuple[Snapshot | None, int]:
        """The current graph and the number of changes that led to it, or None if the log does not reach back.

        `on_deletion` is called if one of them deletes a node.
        """
        from linkcast.graph import overlay

        with self.database.reading() as connection:
            tail = log.since(connection, snapshot.revision, snapshot.token)
        if tail is None:
            return None, 0
        if any(isinstance(change, DeleteNode) for change in tail.changes):
            on_deletion()
        return Snapshot(overlay.apply(snapshot.graph, tail.changes), tail.revision, tail.token), len(tail.changes)

    def purge(self) -> None:
        """Erase what the models, the log, the cache and the database's free space hold of deleted nodes and edges."""
        with self.cache.filling():
            with self.database.writing(long=True) as connection:
                head = log.require_head(connection)
                edit = Edit(connection, head.kind, head.revision + 1)
                edit.types.keep(used_bits(np.array(connection.scalars(_USED_TYPES).all(), np.int64)))
                edit.save()
                erase_deleted_nodes(connection)
                log.append(connection, head, None, self.settings.log_changes)
            self.cache.clear()
            self.cache.save(self._from_tables())
        self.database.vacuum()

    def _from_cache(self) -> tuple[Snapshot | None, int]:
        saved = self.cache.load()
        return self.catch_up(saved) if saved else (None, 0)

    def _from_tables(self) -> Snapshot:
        with self.database.reading() as connection:
            head = log.require_head(connection)
            edges = bulk.read(connection).edge_list(head.kind)
        return Snapshot(_build(edges), head.revision, head.token)


def _build(edges: EdgeList) -> "Graph":
    from linkcast.graph.snapshot import Graph

    pa.default_memory_pool().release_unused()
    return Graph.build(edges)


def _import_many(edit: Edit, edges: EdgeList, mode: Mode) -> EdgeList:
    comparison = Comparison(edit, bulk.read(edit.connection, "created"), edges, mode)
    comparison.write()
    return comparison.result()


def _has_graph(head: Head | None, kind: Kind, *, convert: bool) -> bool:
    """Whether there is a graph of this kind. One of another kind is refused, unless it is to be converted."""
    if head and head.kind is not kind and not convert:
        raise ConflictError(
            f"The graph here is {head.kind}, not {kind}. Use another --home for another graph, or import with "
            "--replace --force to discard this one."
        )
    return head is not None and head.kind is kind


def _ensure_graph(connection: Connection, kind: Kind, *, convert: bool = False) -> Head:
    """The head of a graph of this kind. A graph that this transaction has only just made has no token yet."""
    head = log.head(connection)
    if head and _has_graph(head, kind, convert=convert):
        return head
    if head:
        gone = sa.select(sa.literal(head.revision + 1), *tables.nodes.c["key", "id", "is_target"])
        connection.execute(tables.deleted_nodes.insert().from_select(["revision", "key", "id", "is_target"], gone))
    for table in (tables.edges, tables.nodes, tables.active_models, tables.graph):
        connection.execute(table.delete())
    connection.execute(tables.graph.insert(), {"kind": kind})
    return Head(kind, head.revision if head else 0, "", head.total if head else 0)
