"""`linkcast import`"""

import dataclasses
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from linkcast.errors import InputError, NotFoundError
from linkcast.files.options import ReadOptions
from linkcast.terminal import KindOption, NodesFile, reading_options, say
from linkcast.terms import Kind
from linkcast_service.cli.common import Home, open_store
from linkcast_service.errors import AlreadyAddedError

if TYPE_CHECKING:
    from linkcast.graph.edge_list import EdgeList
    from linkcast_service.store import Imported

_FILE = "The edges, or - for standard input. Leave it out to import --nodes alone."
_FORCE = "Allow removing or clearing over a tenth, or adding a file again."


@reading_options()
def import_(
    reading: ReadOptions,
    file: Annotated[Path | None, Argument(metavar="FILE", help=_FILE, show_default=False)] = None,
    kind: KindOption = None,
    nodes: NodesFile = None,
    add: Annotated[bool, Option("--add", help="Add the file's weights or counts to the stored ones, once.")] = False,
    replace: Annotated[bool, Option("--replace", help="Also remove the edges that the file lacks.")] = False,
    force: Annotated[bool, Option("--force", help=_FORCE)] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would be read and changed; store nothing.")] = False,
    home: Home = None,
) -> None:
    """Add or update the edges in a file, or the nodes' details, all or nothing.

    It reads CSV and other text tables, xlsx, Parquet (a file or a folder), JSON Lines, GraphML, GEXF, GML, Pajek and
    Matrix Market.
    """
    from linkcast.files.reader import read_edges
    from linkcast_service.settings import load_settings

    if add and replace:
        raise InputError("Give --add or --replace, not both.")
    if kind is None:
        with suppress(NotFoundError), open_store(home) as store:
            kind = store.kind()
    reading = dataclasses.replace(reading, longest_id=load_settings(home).max_id_length, adding=add)
    digest = None
    if file:
        edges, summary = read_edges(file, kind, reading, nodes)
        print(summary, flush=True)
        digest = summary.digest
    elif nodes and not (add or replace):
        edges = _read_nodes_alone(nodes, kind, reading, home)
    else:
        raise InputError("Name a file of edges or, with neither --add nor --replace, a file of details with --nodes.")

    try:
        if dry_run:
            options = {"add": add, "replace": replace, "force": force, "digest": digest}
            print(f"Would store: {_describe(_preview(edges, options, home))}")
            say("Nothing was stored.")
        else:
            handed_over = [edges]  # so that the store can free them before it builds the snapshot
            del edges
            with open_store(home, create=True) as store:
                imported = store.import_edges(handed_over.pop(), add=add, replace=replace, force=force, digest=digest)
            print(f"Stored:      revision {imported.written.revision}: {_describe(imported)}")
    except AlreadyAddedError as error:  # no failure, so that a daily job can simply be run again
        print(f"Skipped:     {error}")


def _read_nodes_alone(path: Path, kind: Kind | None, reading: ReadOptions, home: Path | None) -> "EdgeList":
    import numpy as np

    from linkcast.files.reader import read_nodes
    from linkcast.graph.edge_list import EdgeList, node_table

    if kind is None:
        raise InputError(f"There is no graph yet. Import the edges first, or give --kind {'|'.join(Kind)}.")
    known = node_table([])
    with suppress(NotFoundError), open_store(home) as store:
        known = store.nodes()
    nodes, summary = read_nodes(path, reading, known, kind)
    print(summary, flush=True)
    return EdgeList(kind, nodes, np.empty((0, 2), np.int32))


def _preview(edges: "EdgeList", options: dict[str, Any], home: Path | None) -> "Imported":
    from linkcast_service.settings import load_settings
    from linkcast_service.store import Store

    with suppress(NotFoundError), open_store(home) as store:
        return store.preview_import(edges, **options)
    # A dry run makes no home, so an empty one stands in.
    with (
        tempfile.TemporaryDirectory() as spare,
        Store(load_settings(Path(spare), database_url=None), create=True) as store,
    ):
        return store.preview_import(edges, **options)


def _describe(imported: "Imported") -> str:
    from linkcast.files.summary import counted
    from linkcast_service.store.importing import PLURALS

    done, cleared = imported
    parts = [f"{counted(done.edges_added, 'edge')} added", f"{done.edges_changed:,} changed"]
    if done.edges_removed:
        parts.append(f"{done.edges_removed:,} removed")
    parts.append(f"{counted(done.nodes_added, 'node')} added")
    if done.nodes_changed:
        parts.append(f"{done.nodes_changed:,} changed")
    if done.nodes_removed:
        parts.append(f"{done.nodes_removed:,} removed")
    losses = [f"{PLURALS[name]} cleared: {count:,}" for name, count in cleared.items()]
    return "; ".join([", ".join(parts), *losses])
