"""Batch jobs: a table of pairs or nodes goes in, and answers come out in its order, a chunk at a time."""

import tempfile
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa

from linkcast.lists.query import Query, Recommendation
from linkcast.predictor import ERRORS, Predictor
from linkcast.terms import Task
from linkcast.threads import prefetch
from linkcast_service.batch_forks import answer_on_forks, can_fork

_TEXT, _NUMBER = pa.large_string(), pa.float64()
_LISTED = {"node": _TEXT, "rank": pa.int64(), "candidate": _TEXT, "score": _NUMBER}
_NAMED = {"label": _TEXT, "strategy": _TEXT}
_REASONS = ("because_1", "because_2", "because_3")
_DETAILS = {
    "label": _TEXT,
    "weight": _NUMBER,
    "low": _NUMBER,
    "high": _NUMBER,
    "shared_neighbors": pa.int64(),
    "strategy": _TEXT,
    **dict.fromkeys(_REASONS, _TEXT),
}


@dataclass(frozen=True)
class ScoreJob:
    """One row for each row of `source, target`."""

    task: Task
    chunk_rows = 32_768

    @property
    def numbers(self) -> tuple[str, ...]:
        return ("score",) if self.task is Task.LINK else ("weight", "low", "high")

    @property
    def schema(self) -> pa.Schema:
        return pa.schema({"source": _TEXT, "target": _TEXT, **dict.fromkeys(self.numbers, _NUMBER), "error": _TEXT})

    def answer(self, predictor: Predictor, rows: pa.Table) -> pa.Table:
        ask = predictor.score if self.task is Task.LINK else predictor.weigh
        answers = ask(rows["source"].to_pylist(), rows["target"].to_pylist())
        numbers = [pa.array(getattr(answers, name), from_pandas=True) for name in self.numbers]
        return pa.table([*rows.columns, *numbers, pa.array(ERRORS, _TEXT).take(answers.error)], schema=self.schema)


@dataclass(frozen=True)
class RecommendJob:
    """Up to k rows for each row of `node`, best first."""

    query: Query
    details: bool = False
    chunk_rows = 256

    @property
    def schema(self) -> pa.Schema:
        return pa.schema(_LISTED | _DETAILS if self.details else _LISTED)

    def answer(self, predictor: Predictor, rows: pa.Table) -> pa.Table:
        pages = predictor.recommend_many(rows["node"].to_pylist(), self.query, reasons=self.details)
        return _table(pages, rows["node"], self.query, self.schema)


class SimilarJob(RecommendJob):
    @property
    def schema(self) -> pa.Schema:
        return pa.schema(_LISTED | _NAMED if self.details else _LISTED)

    def answer(self, predictor: Predictor, rows: pa.Table) -> pa.Table:
        pages = list(prefetch(lambda node: predictor.similar(node, self.query), rows["node"].to_pylist()))
        return _table(pages, rows["node"], self.query, self.schema)


Job = ScoreJob | RecommendJob


def trending_table(predictor: Predictor, query: Query) -> pa.Table:
    schema = pa.schema(_LISTED | {"label": _TEXT})
    return _table([predictor.trending(query)], pa.nulls(1, _TEXT), query, schema).drop_columns("node")


def _table(pages: list[list[Recommendation]], nodes: pa.Array, query: Query, schema: pa.Schema) -> pa.Table:
    items = [item for page in pages for item in page]
    columns = {
        name: [item[at] for item in items] for at, name in enumerate(Recommendation._fields) if name in schema.names
    }
    for at, name in enumerate(_REASONS):
        if name in schema.names:
            columns[name] = [item.because[at].id if at < len(item.because) else None for item in items]
    columns["rank"] = [query.offset + rank for page in pages for rank in range(1, len(page) + 1)]
    columns["node"] = nodes.take(np.repeat(np.arange(len(pages)), list(map(len, pages))))
    return pa.table(columns, schema=schema)


class Spool:
    """A job's input in a temporary file. So all of it is checked and counted before any is answered, in flat memory."""

    def __init__(self, parts: Iterable[pa.Table]) -> None:
        parts = iter(parts)
        first = next(parts)
        self._file, self._rows = tempfile.TemporaryFile(), 0  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        with pa.ipc.new_stream(self._file, first.schema) as writer:
            for part in chain([first], parts):
                writer.write(part)
                self._rows += len(part)

    def __len__(self) -> int:
        return self._rows

    def to_batches(self) -> Iterator[pa.RecordBatch]:
        self._file.seek(0)
        yield from pa.ipc.open_stream(self._file)


type Rows = pa.Table | Spool


def chunks(job: Job, rows: Rows) -> Iterator[pa.Table]:
    """Cut the same way wherever a job runs, and however its input was read, since rounding varies with the batch."""
    held: list[pa.Table] = []
    for batch in rows.to_batches():
        table = pa.concat_tables([*held, pa.table(batch)])
        whole = len(table) - len(table) % job.chunk_rows
        yield from (table.slice(start, job.chunk_rows) for start in range(0, whole, job.chunk_rows))
        held = [table.slice(whole)] if whole < len(table) else []
    yield from held


def run_here(job: Job, predictor: Predictor, rows: Rows) -> Iterator[pa.Table]:
    """The answers to each chunk."""
    spread = answer_on_forks if isinstance(job, RecommendJob) and can_fork() else map
    return spread(partial(job.answer, predictor), chunks(job, rows))
