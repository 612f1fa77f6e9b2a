"""`linkcast score`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from linkcast.errors import InputError
from linkcast.files.options import ReadOptions
from linkcast.learning.catalog import lookup
from linkcast.terminal import reading_options, say
from linkcast.terms import Side, Task
from linkcast_service.cli.common import STANDARD_OUTPUT, Home, Output, RayAddress, load_model, open_store, run_job


@reading_options("source", "target", "header", "ids", "encoding", "sheet", "raw")
def score(
    pairs: Annotated[Path, Argument(help="A table of sources and targets, or - for standard input.")],
    reading: ReadOptions,
    output: Output = STANDARD_OUTPUT,
    model: Annotated[str | None, Option(metavar="NAME", help="A link model, or a weight model for weights.")] = None,
    ray: RayAddress = None,
    home: Home = None,
) -> None:
    """Predict a link, or its weight, for each pair in a file.

    Writes one row for each, in order: source,target, then score or weight,low,high, then error.
    """
    from linkcast.files.names import PAIR
    from linkcast.files.parts import read_id_parts
    from linkcast.files.summary import counted
    from linkcast.files.writer import TableWriter
    from linkcast.predictor import Predictor
    from linkcast_service.batch import ScoreJob, Spool

    if model and lookup(model).task is Task.RECOMMEND:
        raise InputError(f"{model} makes lists, and scores no pair. Use `linkcast recommend`, or name a link model.")
    job = ScoreJob(Task.LINK if model is None else lookup(model).task)
    writer = TableWriter(output, job.schema, reading.raw)
    with open_store(home) as store:
        graph = store.snapshot().graph

        def is_node(text: str) -> bool:
            return any(graph.find([text], side)[0] >= 0 for side in Side)

        rows = Spool(read_id_parts(pairs, PAIR, reading, is_node))
        predictor = Predictor(graph, load_model(store, model))
    run_job(job, predictor, rows, writer, ray)
    if failed := writer.filled["error"]:
        say(f"{counted(failed, 'pair')} could not be answered: see the column `error`.")
