"""What the commands and scripts share: options, progress, messages, and how an error is shown.

Nothing heavy is imported here, so that `--help` is quick.
"""

import inspect
import io
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from linkcast.errors import LinkcastError
from linkcast.files.options import Ids, ReadOptions, Repeats, TimeFormat
from linkcast.learning.settings import parse_settings
from linkcast.terms import Device, Kind, Side

if TYPE_CHECKING:
    from linkcast.learning.model import Progress

EdgesFile = Annotated[Path, typer.Argument(metavar="FILE", help="The edges, or - for standard input.")]
NodesFile = Annotated[
    Path | None, Option(metavar="FILE", help="A table of id[,label][,categories][,hidden][,vector][,side].")
]
KindOption = Annotated[Kind | None, Option(help="Needed unless the stored graph or the file's format tells it.")]
Models = Annotated[
    list[str] | None,
    Option(
        "--model", metavar="NAME", help="Repeatable. By default mlink and next, and model-s too if there are weights."
    ),
]
DeviceOption = Annotated[Device, Option(help="Where to train.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="On the CPU, the same seed gives the same result.")]
Settings = Annotated[list[str] | None, Option("--set", metavar="NAME=VALUE", help="A model's setting. Repeatable.")]
Embedding = Annotated[
    str | None, Option(metavar="NAME|FILE", help="model-r, node2vec, deepwalk, lle, role2vec, harp, or your vectors.")
]

_READING: dict[str, Any] = {
    "source": Annotated[str | None, Option(metavar="COLUMN", help="The sources: a name, or a number from 1.")],
    "target": Annotated[str | None, Option(metavar="COLUMN", help="The targets.")],
    "weight": Annotated[str | None, Option(metavar="COLUMN", help="The weights, or none.")],
    "time": Annotated[str | None, Option(metavar="COLUMN", help="The times, or none.")],
    "since": Annotated[str | None, Option(metavar="COLUMN", help="When each pair was first linked, or none.")],
    "type": Annotated[str | None, Option(metavar="COLUMN", help="The types of event, such as view and buy, or none.")],
    "id": Annotated[str | None, Option(metavar="COLUMN", help="The ids in the nodes file.")],
    "label": Annotated[str | None, Option(metavar="COLUMN", help="The labels in the nodes file, or none.")],
    "categories": Annotated[str | None, Option(metavar="COLUMN", help="The categories in the nodes file, or none.")],
    "nodes_side": Annotated[Side | None, Option(help="Whom the nodes file describes, in a bipartite graph.")],
    "header": Annotated[bool | None, Option("--header/--no-header", help="Whether the first row names the columns.")],
    "ids": Annotated[Ids | None, Option(help="With text, 17.0 and NULL are ids. With numbers, 17.0 is 17.")],
    "repeats": Annotated[Repeats | None, Option(help="How to merge the rows of one pair.")],
    "decimal": Annotated[str | None, Option(metavar="point|comma", help="The decimal mark.")],
    "time_format": Annotated[TimeFormat | None, Option(help="How to read times that could mean two things.")],
    "encoding": Annotated[str | None, Option(metavar="NAME", help="If not UTF-8, UTF-16 or Windows-1252.")],
    "sheet": Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")],
    "adjacency": Annotated[bool, Option("--adjacency", help="Each line is a source followed by its targets.")],
    "extra_fields": Annotated[bool, Option("--extra-fields", help="Drop a row's fields beyond the first line's.")],
    "skip_bad_rows": Annotated[bool, Option("--skip-bad-rows", help="Read the other rows, and count the bad ones.")],
    "raw": Annotated[bool, Option("--raw", help="Neither add nor remove the apostrophe that shields a formula.")],
}
Command = Callable[..., None]
RETRY_SECONDS, GRACE_SECONDS = 0.05, 5  # until a lost signal is sent again, and until SIGTERM stops waiting
LOG_SECONDS = 10  # between two lines of progress


def reading_options(*names: str) -> Callable[[Command], Command]:
    """Give a command these options, by default all, and hand them to it as its parameter `reading: ReadOptions`."""
    names = names or tuple(_READING)

    def decorate(command: Command) -> Command:
        @wraps(command)
        def wrapper(**arguments: Any) -> None:
            reading = ReadOptions(**{name: arguments.pop(name) for name in names})
            command(reading=reading, **arguments)

        own = [parameter for name, parameter in inspect.signature(command).parameters.items() if name != "reading"]
        kind = inspect.Parameter.KEYWORD_ONLY
        added = [
            inspect.Parameter(name, kind, default=getattr(ReadOptions, name), annotation=_READING[name])
            for name in names
        ]
        vars(wrapper)["__signature__"] = inspect.Signature(own + added)
        wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
        return wrapper

    return decorate


def model_settings(assignments: list[str] | None, embedding: str | None) -> dict[str, str]:
    return parse_settings(assignments or []) | ({"embedding": embedding} if embedding else {})


def describe_metrics(metrics: Mapping[str, float | str | None]) -> str:
    return ", ".join(
        f"{name} {value:.4g}" if isinstance(value, float) else f"{name} {value}" for name, value in metrics.items()
    )


def say(message: object) -> None:
    """A message goes to standard error, as plain text."""
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    """Show a bar on a terminal. In a log, write a line now and then."""
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    console = Console(stderr=True)
    bar = progress.Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal
    )
    task, shown, logged = bar.add_task("", visible=False), "", -float("inf")

    def report(stage: str, done: int, total: int) -> None:
        nonlocal shown, logged
        if stage != shown:
            bar.reset(task, description=stage)
        bar.update(task, completed=done, total=total, visible=done < total)
        if bar.disable and bar.get_time() - logged > LOG_SECONDS:
            say(f"{stage}: {done:,} of {total:,}")
            logged = bar.get_time()
        shown = stage

    with bar:
        yield report


def make_app(**options: Any) -> typer.Typer:
    # Plain help and errors: they start sooner, and no text of the user's is read as markup.
    return typer.Typer(
        add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False, **options
    )


def _stop_on_signals() -> None:
    """Make SIGTERM unwind the program, which removes partial files, and see that it and Ctrl-C are never lost.

    A handler's exception is dropped if it is raised in a finalizer or a callback from C, where numba spends much of a
    compilation. And an exit waits for the threads that are compiling.
    """

    def later(seconds: float, action: Callable[..., None], *arguments: int) -> None:
        timer = threading.Timer(seconds, action, arguments)
        timer.daemon = True
        timer.start()

    def terminate(number: int, _: object) -> None:
        later(GRACE_SECONDS, os._exit, 128 + number)
        sys.exit(128 + number)

    def dropped(event: "sys.UnraisableHookArgs") -> None:
        if event.exc_type in (SystemExit, KeyboardInterrupt):
            number = signal.SIGTERM if event.exc_type is SystemExit else signal.SIGINT
            later(RETRY_SECONDS, os.kill, os.getpid(), number)
        else:
            sys.__unraisablehook__(event)

    signal.signal(signal.SIGTERM, terminate)
    sys.unraisablehook = dropped


def run(app: typer.Typer) -> None:
    """Run a program. What the user can put right gets one message and exit status 1."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # an id need not fit the locale
    _stop_on_signals()
    try:
        app()
    except LinkcastError as error:
        sys.exit(f"Error: {error}")
    except UnicodeEncodeError as error:
        sys.exit(f"Error: {error.object[:80]!r} is not valid text. Run linkcast in a UTF-8 locale.")
    except OSError as error:
        sys.exit(f"Error: {error.strerror or error}{f': {error.filename}' if error.filename else ''}.")
