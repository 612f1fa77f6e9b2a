"""Options and steps that the list commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from linkcast.errors import InputError
from linkcast.files.options import ReadOptions
from linkcast.terminal import say
from linkcast.terms import Kind, Side, normalize_id

if TYPE_CHECKING:
    from linkcast.files.writer import TableWriter
    from linkcast.graph.snapshot import Graph
    from linkcast_service.batch import Rows

READING = ("header", "ids", "encoding", "sheet", "raw")
Texts = list[str] | None

NodesFile = Annotated[Path | None, Option("--for", metavar="FILE", help="A table or list of node ids.")]
Named = Annotated[Texts, Option("--node", metavar="ID", help="One node. Repeatable.")]
AskedSide = Annotated[Side, Option(help="The side of the nodes asked about, in a bipartite graph.")]
K = Annotated[int, Option(min=1, max=2**31 - 1, help="How many in a list.")]
Offset = Annotated[int, Option(min=0, max=2**31 - 1, help="How many to skip.")]
Category = Annotated[Texts, Option(metavar="NAME", help="Only nodes of this category. Repeatable, for any of several.")]
ExcludeCategory = Annotated[Texts, Option(metavar="NAME", help="No node of this category. Repeatable.")]
Exclude = Annotated[Texts, Option(metavar="ID", help="Never list this node. Repeatable.")]
Candidates = Annotated[Texts, Option("--candidate", metavar="ID", help="Rank only these nodes. Repeatable.")]
Details = Annotated[bool, Option("--details", help="Add labels, and all else that is known of each item.")]


def asked_nodes(graph: "Graph", side: Side, file: Path | None, named: Texts, reading: ReadOptions) -> "Rows":
    """The column `node`: those of the file, or those named, or else all."""
    import pyarrow as pa

    from linkcast.files.names import NODE
    from linkcast.files.parts import read_id_parts
    from linkcast_service.batch import Spool

    if file and named:
        raise InputError("Name the nodes either with --for or with --node.")
    if side is Side.TARGET and graph.kind is not Kind.BIPARTITE:
        raise InputError(f"Only a bipartite graph has a target side, and this one is {graph.kind}.")
    if file:
        parts = read_id_parts(file, NODE, reading, lambda text: graph.find([text], side)[0] >= 0)
        return Spool(part.rename_columns(["node"]) for part in parts)
    if named:
        nodes = pa.array(map(normalize_id, named), pa.large_string())
    else:
        nodes = graph.nodes.table()["id"].take(graph.members(side)).combine_chunks().sort()
    return pa.table({"node": nodes})


def report_unknown(writer: "TableWriter") -> None:
    from linkcast.files.summary import counted

    if unknown := writer.rows - writer.filled["score"]:
        say(f"{counted(unknown, 'row')} for nodes that are not in the graph hold trending nodes, with no score.")
