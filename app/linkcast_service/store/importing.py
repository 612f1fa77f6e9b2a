"""What an import is asked to do, what it refuses, and how a small one is made. `comparison` makes the large ones."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc
import sqlalchemy as sa

from linkcast.errors import InputError
from linkcast.graph.edge_list import EdgeList
from linkcast.terms import Side
from linkcast_service.errors import AlreadyAddedError
from linkcast_service.store import details, edits
from linkcast_service.store.merging import CLEARABLE, Incoming
from linkcast_service.store.revision import Edit, Written
from linkcast_service.store.tables import edges, imported_files

# An import of more rows is not logged, and servers load the snapshot that it leaves in the cache. That reads the whole
# graph, so a large graph takes a row for each few of its nodes, up to a limit that servers can still follow.
MOST_LOGGED = 10_000
_NODES_A_LOGGED_ROW, _LARGE_GRAPH_FACTOR = 10, 5
_MOST_LOGGED_NUMBERS = 1_000_000  # in vectors
_UNFORCED_SHARE = 0.1
PLURALS = {"weight": "weights", "time": "times", "types": "types"}


class Mode(NamedTuple):
    replace: bool = False  # the edges become the file's, and other nodes stay only if they are hidden or described
    add: bool = False  # weights add up, with 1 for each edge of a file that has none
    force: bool = False  # it may remove or clear over a tenth, add a file again or, replacing, change the graph's kind
    digest: str | None = None  # of the file


class Imported(NamedTuple):
    written: Written
    cleared: dict[str, int]  # how many edges lost their weight, time or types


def is_few(edit: Edit, incoming: EdgeList, mode: Mode) -> bool:
    numbers = pc.sum(pc.list_value_length(incoming.nodes["vector"])).as_py() or 0
    share = edits.next_key(edit) // _NODES_A_LOGGED_ROW
    most = min(max(share, MOST_LOGGED), _LARGE_GRAPH_FACTOR * MOST_LOGGED)
    small = len(incoming) <= most and len(incoming.nodes) <= 2 * most and numbers <= _MOST_LOGGED_NUMBERS
    return small and not mode.replace and edit.connection.scalar(sa.select(edges.c.source).limit(1)) is not None


def import_few(edit: Edit, incoming: EdgeList, mode: Mode) -> None:
    """Into a graph that has edges, as ordinary writes, which cost what they change and which servers follow."""
    nodes: list[Any] = [
        {"side": Side.TARGET if row["is_target"] else Side.SOURCE}
        | {name: row[name] for name in ("id", *details.NAMES) if row[name] is not None}
        for row in incoming.nodes.to_pylist()
    ]
    edits.set_nodes(edit, nodes)
    incoming = incoming.take(np.argsort(turns(edit, len(incoming))))
    ends = [(nodes[source]["id"], nodes[target]["id"]) for source, target in incoming.pairs.tolist()]
    edits.put_edges(edit, ends, Incoming.of_file(incoming, edit.types, add=mode.add), renew=mode.add)
    if edit.cleared.total() and not mode.force:
        query = sa.select(*(sa.func.count(edges.c[name]).label(name) for name in CLEARABLE))
        now = edit.connection.execute(query).one()._asdict()
        check_cleared(edit, {name: now[name] + edit.cleared[name] - edit.gained[name] for name in CLEARABLE})


def turns(edit: Edit, count: int) -> np.ndarray:
    """When each edge of a file arrives. Files are often sorted by id, which must not pass for an order in time."""
    return np.random.default_rng(edit.revision).permutation(count)


def check_removed(removed: int, total: int) -> None:
    if removed > _UNFORCED_SHARE * total:
        raise InputError(
            f"This would remove {removed:,} of the graph's {total:,} edges. Nothing was imported. "
            "If the file is complete, add --force."
        )


def check_cleared(edit: Edit, totals: Mapping[str, int]) -> None:
    losses = [
        f"{edit.cleared[name]:,} of the graph's {total:,} {PLURALS[name]}"
        for name, total in totals.items()
        if edit.cleared[name] > _UNFORCED_SHARE * total
    ]
    if losses:
        raise InputError(
            f"This would clear {' and '.join(losses)}, which the file lacks. Nothing was imported. "
            "If they should go, add --force."
        )


def check_not_added(edit: Edit, mode: Mode) -> None:
    query = sa.select(imported_files.c.revision).filter_by(digest=mode.digest)
    if mode.add and not mode.force and (revision := edit.connection.scalar(query)):
        raise AlreadyAddedError(f"This file is in the graph already, since revision {revision}. --force adds it again.")


def record_file(edit: Edit, mode: Mode) -> None:
    """A plain import counts too, or a first day's log could be imported and then added."""
    outdated = imported_files.delete()
    edit.connection.execute(outdated if mode.replace else outdated.filter_by(digest=mode.digest))
    if mode.digest:
        edit.run(imported_files.insert(), [{"digest": mode.digest, "revision": edit.revision}])
