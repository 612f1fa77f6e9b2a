"""`linkcast import`"""

import dataclasses
from contextlib import suppress
from typing import Annotated

from typer import Option

from linkcast.errors import NotFoundError
from linkcast.files.options import ReadOptions
from linkcast.terminal import EdgesFile, KindOption, NodesFile, reading_options, say
from linkcast_service.cli.common import Home, open_store


@reading_options()
def import_(
    file: EdgesFile,
    reading: ReadOptions,
    kind: KindOption = None,
    nodes: NodesFile = None,
    replace: Annotated[bool, Option("--replace", help="Also remove the edges that the file lacks.")] = False,
    force: Annotated[bool, Option("--force", help="Let --replace remove over a tenth of the edges.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show what would be understood, and store nothing.")] = False,
    home: Home = None,
) -> None:
    """Add or update the edges in a file, all or nothing.

    It reads CSV and other text tables, xlsx, Parquet, JSON Lines, GraphML, GML, Pajek and Matrix Market.
    """
    from linkcast.files.edges import counted
    from linkcast.files.reader import read_edges
    from linkcast_service.settings import load_settings

    if kind is None:
        with suppress(NotFoundError), open_store(home) as store:
            kind = store.kind()
    reading = dataclasses.replace(reading, longest_id=load_settings(home).max_id_length)
    edges, summary = read_edges(file, kind, reading, nodes)
    print(summary, flush=True)
    if dry_run:
        say("Nothing was stored.")
        return
    with open_store(home, create=True) as store:
        done = store.import_edges(edges, replace=replace, force=force)
    changes = [f"{counted(done.edges_added, 'edge')} added", f"{done.edges_changed:,} changed"]
    changes += [f"{done.edges_removed:,} removed"] * replace + [f"{counted(done.nodes_added, 'node')} added"]
    changes += [f"{done.nodes_removed:,} removed"] * replace
    print(f"Stored:      revision {done.revision}: {', '.join(changes)}")
