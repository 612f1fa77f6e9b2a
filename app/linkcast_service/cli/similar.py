"""`linkcast similar`"""

from linkcast.files.options import ReadOptions
from linkcast.terminal import reading_options
from linkcast.terms import Side
from linkcast_service.cli import lists
from linkcast_service.cli.common import STANDARD_OUTPUT, Home, Output, RayAddress, open_store, run_job


@reading_options(*lists.READING)
def similar(
    reading: ReadOptions,
    file: lists.NodesFile = None,
    named: lists.Named = None,
    k: lists.K = 10,
    offset: lists.Offset = 0,
    output: Output = STANDARD_OUTPUT,
    side: lists.AskedSide = Side.SOURCE,
    category: lists.Category = None,
    exclude_category: lists.ExcludeCategory = None,
    exclude: lists.Exclude = None,
    candidates: lists.Candidates = None,
    details: lists.Details = False,
    ray: RayAddress = None,
    home: Home = None,
) -> None:
    """List the nodes most like each node, of its own side.

    Writes node,rank,candidate,score, best first, for all nodes if none are named.
    """
    from linkcast.files.writer import TableWriter
    from linkcast.lists.query import Query
    from linkcast.predictor import Predictor
    from linkcast_service.batch import SimilarJob

    query = Query(side, k, offset, exclude or (), candidates or None, category, exclude_category=exclude_category)
    job = SimilarJob(query, details)
    writer = TableWriter(output, job.schema, reading.raw)
    with open_store(home) as store:
        graph = store.snapshot().graph
    run_job(job, Predictor(graph), lists.asked_nodes(graph, side, file, named, reading), writer, ray)
    lists.report_unknown(writer)
