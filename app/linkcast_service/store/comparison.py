"""An import as a comparison with the whole stored graph. Only the rows that differ are written."""

from contextlib import nullcontext

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkcast.graph.edge_list import EdgeList, node_table, pair_codes
from linkcast.terms import MOST_TYPES, Kind
from linkcast_service.store import bulk, details, importing, merging, tables
from linkcast_service.store.bulk import ENDS, Rows
from linkcast_service.store.importing import Mode
from linkcast_service.store.merging import CLEARABLE, EMPTY, Columns, Incoming
from linkcast_service.store.revision import Edit

_EDGES_A_PART = 1 << 20  # merged and inserted at once, so that the arrays in between stay small
_REINDEXED_SHARE = 0.25  # an import that writes more of the stored edges than this builds the indexes anew


class Comparison:
    """Making one meets every refusal and fills in the edit's counts, but writes nothing."""

    def __init__(self, edit: Edit, stored: Rows, incoming: EdgeList, mode: Mode) -> None:
        self._edit, self._stored = edit, stored
        self._compare_nodes(incoming.nodes, mode)
        self._compare_edges(incoming, mode)

    def write(self) -> None:
        connection, stored, keys = self._edit.connection, self._stored, self._keys
        doomed = np.flatnonzero(~self._unchanged)
        # On PostgreSQL, dropping an index would shut out the graph's readers until the import ends.
        large = len(doomed) + self._written.sum() > _REINDEXED_SHARE * len(self._unchanged)
        reindex = (large and connection.dialect.name == "sqlite") or not len(stored.keys)
        with bulk.indexing_afterwards(connection) if reindex else nullcontext():
            self._write_nodes()
            bulk.delete(connection, tables.edges, pa.table({end: keys[stored.edges[end][doomed]] for end in ENDS}))
            for part in _parts(len(self._written)):
                self._insert(part.start + np.flatnonzero(self._written[part]))

    def result(self) -> EdgeList:
        """The graph after the import."""
        stored, edges = self._stored.edges, dict(self._edges)
        if self._others.any():
            for name in (*ENDS, *EMPTY):
                if stored[name].ndim or edges[name].ndim:
                    others = np.broadcast_to(stored[name], len(self._others))[self._others]
                    edges[name] = np.concatenate([others, np.broadcast_to(edges[name], len(self._written))])
        if not self._kept.all():
            row = np.cumsum(self._kept, dtype=np.int32) - 1
            edges |= {end: row[edges[end]] for end in ENDS}
        rows = Rows(self._keys[self._kept], self._nodes.filter(self._kept), edges, self._edit.types)
        return rows.edge_list(self._edit.kind)

    def _compare_nodes(self, incoming: pa.Table, mode: Mode) -> None:
        stored = self._stored
        self._keys, self._nodes, self._place = _merge_nodes(stored, incoming)
        # A node that is hidden or described outlives a replacement, so that it is as it was if a later file has it.
        self._kept = _described(self._nodes) if mode.replace else np.ones(len(self._keys), bool)
        self._kept[self._place] = True
        lengths = pc.list_value_length(self._nodes["vector"])
        for side in (self._nodes["is_target"], pc.invert(self._nodes["is_target"])):
            details.check_one_length(lengths.filter(side).drop_null().unique().to_pylist())

        stated = np.any([incoming[name].is_valid().to_numpy() for name in details.NAMES], axis=0)
        rows = self._place[stated & (self._place < len(stored.keys))]
        self._changed_nodes = rows[_details_differ(stored.nodes.take(rows), self._nodes.take(rows))]
        self._edit.counts.update(
            nodes_added=len(self._keys) - len(stored.keys),
            nodes_changed=len(self._changed_nodes),
            nodes_removed=int((~self._kept).sum()),
        )

    def _compare_edges(self, file: EdgeList, mode: Mode) -> None:
        edit, stored, count = self._edit, self._stored.edges, len(file)
        total = len(stored["source"])
        if mode.replace:
            stored = stored | {"types": self._free_types(file)}
            edit.clock = 0  # the file holds every edge, so a wrong time of the past no longer counts
        ends, order = _in_table_order(file, self._place)
        incoming = Incoming.of_file(file, edit.types, add=mode.add, replace=mode.replace)
        codes, unstored = _codes(stored), EMPTY | {"created": np.array(edit.revision)}

        self._edges = after = ends | unstored  # the file's edges, as they are to be stored
        self._unchanged = np.full(total, not mode.replace)  # of the stored edges
        self._others = self._unchanged.copy()  # those that stay, and that the file does not have
        known, changed = np.empty(count, bool), np.empty(count, bool)
        for part in _parts(count):
            match = _match(codes, _codes(merging.take(ends, part)))
            known[part] = found = match >= 0
            before = _values_at(stored, match, unstored)
            merged = merging.merge(before, incoming.take(order[part]))
            if (row := merging.first_overflow(merged)) is not None:
                raise merging.too_large(*file.nodes["id"].take(file.pairs[order[part][row]]).to_pylist())
            changed[part] = edit.count_merged(before, merged, found)
            self._unchanged[match[found]], self._others[match[found]] = ~changed[part][found], False
            _fill(after, count, part, merged | {"created": before["created"]})
        self._written = ~known | changed

        removed = total - int(known.sum()) if mode.replace else 0
        edit.counts.update(edges_removed=removed)
        if not mode.force:
            importing.check_removed(removed, total)
            importing.check_cleared(edit, {name: int(merging.filled(name, stored[name]).sum()) for name in CLEARABLE})

        arriving = np.empty(0, np.int64)
        if removed < total:
            arriving = np.flatnonzero((~known | changed & mode.add) & ~merging.filled("time", after["time"]))
            arriving = arriving[np.argsort(importing.turns(edit, count)[order[arriving]])]
        elif file.arrivals is not None:  # a graph's first edges have no order but their own
            after["arrival"] = np.where(merging.filled("time", after["time"]), EMPTY["arrival"], file.arrivals[order])
        edit.clock = merging.arrive(after, count, arriving, edit.clock)

    def _free_types(self, file: EdgeList) -> np.ndarray:
        """Free the bits of the types that the file lacks. Returns the stored masks, marked where they had any."""
        types, stored = self._edit.types, self._stored.edges["types"]
        kept = types.mask(name for name in file.type_names if name in types.names)
        types.keep(kept)
        return np.where(stored & ~kept, 1 << MOST_TYPES, stored)

    def _insert(self, places: np.ndarray) -> None:
        """These of the file's edges."""
        edges, count = merging.take(self._edges, places), len(places)
        rows = {end: self._keys[edges[end]] for end in ENDS}
        rows |= {"created": np.full(count, edges["created"]), "revision": np.full(count, self._edit.revision)}
        for name in EMPTY:
            if merging.filled(name, edges[name]).any():
                rows[name] = merging.nullable(name, np.broadcast_to(edges[name], count))
        bulk.insert(self._edit.connection, tables.edges, pa.table(rows))

    def _write_nodes(self) -> None:
        connection, keys = self._edit.connection, self._keys
        removed = np.flatnonzero(~self._kept)
        bulk.delete(connection, tables.nodes, pa.table({"key": keys[np.append(removed, self._changed_nodes)]}))
        names = self._nodes.select(["id", "is_target"]).take(removed).append_column("key", [keys[removed]])
        revisions = np.full(len(removed), self._edit.revision)
        bulk.insert(connection, tables.deleted_nodes, names.append_column("revision", [revisions]))
        written = np.append(self._changed_nodes, np.arange(len(self._stored.keys), len(keys)))
        rows = details.to_rows(self._nodes.take(written)).append_column("key", [keys[written]])
        unused = [name for name in details.NAMES if rows[name].null_count == len(rows)]
        bulk.insert(connection, tables.nodes, rows.drop_columns(unused))


def _merge_nodes(stored: Rows, incoming: pa.Table) -> tuple[np.ndarray, pa.Table, np.ndarray]:
    """The keys and the table of the stored nodes followed by the new ones, and the row there of each incoming node."""
    place = np.full(len(incoming), -1, np.int32)
    for is_target in (False, True):
        old, new = (np.flatnonzero(table["is_target"].to_numpy() == is_target) for table in (stored.nodes, incoming))
        found = pc.index_in(incoming["id"].take(new), stored.nodes["id"].take(old)).fill_null(-1).to_numpy()
        place[new] = np.append(old, -1)[found]
    fresh = place < 0
    place[fresh] = len(stored.keys) + np.arange(fresh.sum())
    keys = np.concatenate([stored.keys, stored.keys.max(initial=-1) + 1 + np.arange(fresh.sum())])
    nodes = pa.concat_tables([stored.nodes, incoming.filter(fresh)])
    origin = np.full(len(keys), -1)
    origin[place] = np.arange(len(place))
    stated = incoming.select(details.NAMES).take(pa.array(origin, mask=origin < 0))
    merged = {name: pc.coalesce(stated[name], nodes[name]) for name in details.NAMES}
    return keys, node_table(nodes["id"], nodes["is_target"].to_numpy(), **merged), place


def _described(nodes: pa.Table) -> np.ndarray:
    categories = pc.list_value_length(nodes["categories"]).fill_null(0).to_numpy()
    given = nodes["label"].is_valid().to_numpy() | nodes["vector"].is_valid().to_numpy()
    return given | (categories > 0) | nodes["hidden"].fill_null(False).to_numpy()


def _details_differ(before: pa.Table, after: pa.Table) -> np.ndarray:
    old, new = details.to_rows(before), details.to_rows(after)
    differ = np.zeros(len(old), bool)
    for name in details.NAMES:
        one_is_null = pc.xor(old[name].is_null(), new[name].is_null())
        differ |= pc.coalesce(pc.not_equal(old[name], new[name]), one_is_null).to_numpy()
    return differ


def _in_table_order(edges: EdgeList, place: np.ndarray) -> tuple[Columns, np.ndarray]:
    """The edges' ends, and the row of the file that each edge comes from."""
    source, target = place[edges.pairs[:, 0]], place[edges.pairs[:, 1]]
    if edges.kind is Kind.UNDIRECTED:
        source, target = np.minimum(source, target), np.maximum(source, target)
    ends = {"source": source, "target": target}
    order = np.argsort(_codes(ends))
    return merging.take(ends, order), order


def _parts(count: int) -> list[slice]:
    return [slice(start, start + _EDGES_A_PART) for start in range(0, count, _EDGES_A_PART)]


def _codes(edges: Columns) -> np.ndarray:
    return pair_codes(edges["source"], edges["target"])


def _match(codes: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The place of each wanted code among the ascending `codes`, or -1."""
    if not len(codes):
        return np.full(len(wanted), -1)
    at = codes[:-1].searchsorted(wanted)
    return np.where(codes[at] == wanted, at, -1)


def _values_at(stored: Columns, rows: np.ndarray, missing: Columns) -> Columns:
    """Row -1 has the missing values."""
    return {
        name: np.where(rows < 0, value, stored[name][rows]) if stored[name].ndim and len(stored[name]) else value
        for name, value in missing.items()
    }


def _fill(whole: Columns, count: int, part: slice, values: Columns) -> None:
    """Write a part of columns of this length. One that has a single value gets an array once another value comes."""
    for name, column in values.items():
        if not whole[name].ndim:
            if np.array_equal(column, np.broadcast_to(whole[name], column.shape), equal_nan=True):
                continue
            whole[name] = np.full(count, whole[name])
        whole[name][part] = column
