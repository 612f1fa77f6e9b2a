"""`linkcast export`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from linkcast.errors import InputError
from linkcast.files.options import ReadOptions
from linkcast.terminal import reading_options
from linkcast_service.cli.common import STANDARD_OUTPUT, Home, Output, open_store, report_written


@reading_options("raw")
def export(
    reading: ReadOptions,
    output: Output = STANDARD_OUTPUT,
    nodes: Annotated[Path | None, Option(metavar="FILE", help="Also write every node, with its details.")] = None,
    home: Home = None,
) -> None:
    """Write the edges as source,target[,weight][,time][,since][,types]."""
    from linkcast.files.writer import write_edges, write_nodes

    if nodes and nodes.resolve() == output.resolve():
        raise InputError("--output and --nodes must name different files.")
    with open_store(home) as store, store.exporting() as stored:
        report_written(write_edges(stored.edges(), output, reading.raw), "edge")
        if nodes:
            written = write_nodes(stored.nodes(), stored.kind, nodes, reading.raw, vectors=stored.has_vectors)
            report_written(written, "node")
