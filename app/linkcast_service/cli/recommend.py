"""`linkcast recommend`"""

from pathlib import Path
from typing import Annotated

from typer import Option

from linkcast.errors import InputError
from linkcast.files.options import ReadOptions
from linkcast.terminal import reading_options, say
from linkcast.terms import RankBy, Side, Task, normalize_id
from linkcast_service.cli.common import STANDARD_OUTPUT, Home, Output, RayAddress, load_model, open_store, run_job


@reading_options("header", "ids", "encoding", "sheet", "raw")
def recommend(
    reading: ReadOptions,
    file: Annotated[Path | None, Option("--for", metavar="FILE", help="A table or list of node ids.")] = None,
    named: Annotated[list[str] | None, Option("--node", metavar="ID", help="One node. Repeatable.")] = None,
    k: Annotated[int, Option(min=1, max=2**31 - 1, help="How many for each node.")] = 10,
    output: Output = STANDARD_OUTPUT,
    model: Annotated[str | None, Option(metavar="NAME", help="The link model.")] = None,
    side: Annotated[Side, Option(help="The side of the nodes asked about, in a bipartite graph.")] = Side.SOURCE,
    category: Annotated[str | None, Option(help="Recommend only nodes of this category.")] = None,
    exclude: Annotated[list[str] | None, Option(metavar="ID", help="Never recommend this node. Repeatable.")] = None,
    rank_by: Annotated[RankBy, Option(help="By the link's score, or by its predicted weight.")] = RankBy.SCORE,
    weight_model: Annotated[str | None, Option(metavar="NAME", help="The weight model.")] = None,
    details: Annotated[bool, Option("--details", help="Add labels, weights, shared neighbors and strategy.")] = False,
    ray: RayAddress = None,
    home: Home = None,
) -> None:
    """Recommend whom nodes should link to next.

    Writes node,rank,candidate,score, best first, for all nodes if none are named.
    """
    import pyarrow as pa

    from linkcast.files.edges import counted
    from linkcast.files.ids import read_ids
    from linkcast.files.names import NODE
    from linkcast.files.reader import read_table
    from linkcast.files.writer import TableWriter
    from linkcast.lists.query import Query
    from linkcast.predictor import Predictor
    from linkcast.terms import Kind
    from linkcast_service.batch import RecommendJob

    if file and named:
        raise InputError("Name the nodes either with --for or with --node.")
    details = details or rank_by is RankBy.WEIGHT or weight_model is not None
    with open_store(home) as store:
        graph = store.snapshot().graph
        if side is Side.TARGET and graph.kind is not Kind.BIPARTITE:
            raise InputError(f"Only a bipartite graph has a target side, and this one is {graph.kind}.")
        job = RecommendJob(Query(side, k, exclude=exclude or (), category=category, rank_by=rank_by), details)
        writer = TableWriter(output, job.schema, reading.raw)
        if file:
            table = read_table(file, NODE, reading, lambda text: graph.find([text], side)[0] >= 0)
            nodes = read_ids(table, table.keys[0])
        elif named:
            nodes = pa.array(map(normalize_id, named), pa.large_string())
        else:
            nodes = graph.nodes.table()["id"].take(graph.members(side)).combine_chunks().sort()
        models = (
            load_model(store, model, Task.RECOMMEND),
            load_model(store, weight_model, Task.WEIGHT) if details else None,
        )
    run_job(job, Predictor(graph, *models), pa.table({"node": nodes}), writer, ray)
    if unknown := writer.rows - writer.filled["score"]:
        say(f"{counted(unknown, 'row')} for nodes that are not in the graph hold the most linked nodes, with no score.")
