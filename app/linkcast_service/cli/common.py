"""Options and steps that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from linkcast.learning.catalog import lookup
from linkcast.terminal import progress_bar, say
from linkcast.terms import Task

if TYPE_CHECKING:
    import pyarrow as pa

    from linkcast.files.writer import TableWriter
    from linkcast.learning.model import Model
    from linkcast.predictor import Predictor
    from linkcast_service.batch import Job, Rows
    from linkcast_service.store import Store

Home = Annotated[
    Path | None, Option(metavar="FOLDER", help="The graph's home. By default LINKCAST_HOME, or ./linkcast-data.")
]
Output = Annotated[Path, Option(metavar="FILE", help="A .csv, .tsv or .parquet file. By default, standard output.")]
RayAddress = Annotated[str | None, Option("--ray", metavar="ADDRESS", help="Run on this Ray cluster.")]
Raw = Annotated[bool, Option("--raw", help="Do not escape text that a spreadsheet would run as a formula.")]
STANDARD_OUTPUT = Path("-")


def open_store(home: Path | None, *, create: bool = False) -> "Store":
    from linkcast_service.settings import load_settings
    from linkcast_service.store import Store

    return Store(load_settings(home), create=create)


def load_model(store: "Store", name: str | None, task: Task | None = None) -> "Model | None":
    """The active version of the named model or, with no name, the task's default. Says which it is."""
    if name is not None:
        lookup(name, task)
    loaded = store.registry.default(task or Task.LINK) if name is None else store.registry.load(name)
    if loaded is None:
        return None
    if loaded.version or name:
        say(f"Using {loaded.model.name}{f' version {loaded.version}' if loaded.version else ''}.")
    else:
        say(f"Using {loaded.model.name}, since no {'list or ' if task is Task.RECOMMEND else ''}link model is trained.")
    return loaded.model


def run_job(job: "Job", predictor: "Predictor", rows: "Rows", writer: "TableWriter", ray: str | None) -> None:
    from linkcast_service.batch import run_here
    from linkcast_service.batch_ray import run_on_ray

    answers = run_on_ray(job, predictor, rows, ray) if ray else run_here(job, predictor, rows)
    with writer, progress_bar() as progress:
        progress("Predicting", 0, len(rows))
        for chunks, answer in enumerate(answers, 1):
            writer.write(answer)
            progress("Predicting", min(chunks * job.chunk_rows, len(rows)), len(rows))
    report_written(writer, "row")


def write_table(table: "pa.Table", output: Path, raw: bool) -> None:
    from linkcast.files.writer import TableWriter

    with (writer := TableWriter(output, table.schema, raw)):
        writer.write(table)
    report_written(writer, "row")


def report_written(writer: "TableWriter", noun: str) -> None:
    from linkcast.files.summary import counted

    say(
        f"Wrote {counted(writer.rows, noun)} to {'standard output' if writer.path == STANDARD_OUTPUT else writer.path}."
    )
    if writer.escaped:
        say(
            f"Escaped {counted(len(writer.escaped), 'value')} with an apostrophe, so that no id runs as a formula in a "
            "spreadsheet. linkcast removes it when it reads the file. --raw and Parquet escape nothing."
        )
