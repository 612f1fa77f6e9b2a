"""`linkcast recommend`"""

from typing import Annotated

from typer import Option

from linkcast.files.options import ReadOptions
from linkcast.terminal import reading_options
from linkcast.terms import Linked, RankBy, Side, Task
from linkcast_service.cli import lists
from linkcast_service.cli.common import STANDARD_OUTPUT, Home, Output, RayAddress, load_model, open_store, run_job


@reading_options(*lists.READING)
def recommend(
    reading: ReadOptions,
    file: lists.NodesFile = None,
    named: lists.Named = None,
    recent: Annotated[
        lists.Texts, Option(metavar="ID", help="Count it as a newest link. Repeat, oldest first.")
    ] = None,
    k: lists.K = 10,
    offset: lists.Offset = 0,
    output: Output = STANDARD_OUTPUT,
    model: Annotated[str | None, Option(metavar="NAME", help="A list model, or a link model.")] = None,
    side: lists.AskedSide = Side.SOURCE,
    category: lists.Category = None,
    exclude_category: lists.ExcludeCategory = None,
    exclude: lists.Exclude = None,
    candidates: lists.Candidates = None,
    linked: Annotated[Linked, Option(help="Whether to list the nodes that it already links to.")] = Linked.EXCLUDE,
    exclude_type: Annotated[lists.Texts, Option(metavar="TYPE", help="With --linked, no link of this type.")] = None,
    rank_by: Annotated[RankBy, Option(help="By the link's score, or by its predicted weight.")] = RankBy.SCORE,
    weight_model: Annotated[str | None, Option(metavar="NAME", help="The weight model.")] = None,
    details: lists.Details = False,
    ray: RayAddress = None,
    home: Home = None,
) -> None:
    """Recommend whom nodes link to next.

    Writes node,rank,candidate,score, best first. With no node named: for a visitor with --recent, or else for all.
    """
    import pyarrow as pa

    from linkcast.files.writer import TableWriter
    from linkcast.lists.query import Query
    from linkcast.predictor import Predictor
    from linkcast_service.batch import RecommendJob

    query = Query(
        side=side,
        k=k,
        offset=offset,
        exclude=exclude or (),
        candidates=candidates or None,
        category=category,
        exclude_category=exclude_category,
        rank_by=rank_by,
        recent=recent or (),
        linked=linked,
        exclude_type=exclude_type,
    )
    job = RecommendJob(query, details or rank_by is RankBy.WEIGHT or weight_model is not None)
    writer = TableWriter(output, job.schema, reading.raw)
    with open_store(home) as store:
        graph = store.snapshot().graph
        if recent and not (file or named):
            nodes = pa.table({"node": pa.nulls(1, pa.large_string())})
        else:
            nodes = lists.asked_nodes(graph, side, file, named, reading)
        ranker = load_model(store, model, Task.RECOMMEND)
        weigher = load_model(store, weight_model, Task.WEIGHT) if job.details else None
    run_job(job, Predictor(graph, ranker, weigher), nodes, writer, ray)
    lists.report_unknown(writer)
