"""Batch jobs: a table of pairs or nodes goes in, and answers come out in its order, a chunk at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from linkcast.lists.query import Query, Recommendation
from linkcast.predictor import ERRORS, Predictor
from linkcast.terms import Task

_TEXT, _NUMBER = pa.large_string(), pa.float64()
_RECOMMENDED = {"node": _TEXT, "rank": pa.int64(), "candidate": _TEXT, "score": _NUMBER}
_DETAILS = {
    "label": _TEXT,
    "weight": _NUMBER,
    "low": _NUMBER,
    "high": _NUMBER,
    "shared_neighbors": pa.int64(),
    "strategy": _TEXT,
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
        return pa.schema(_RECOMMENDED | _DETAILS if self.details else _RECOMMENDED)

    def answer(self, predictor: Predictor, rows: pa.Table) -> pa.Table:
        pages = predictor.recommend_many(rows["node"].to_pylist(), self.query, reasons=False)
        columns = {
            name: [item[at] for page in pages for item in page] for at, name in enumerate(Recommendation._fields)
        }
        columns["rank"] = [rank for page in pages for rank in range(1, len(page) + 1)]
        columns["node"] = rows["node"].take(np.repeat(np.arange(len(pages)), list(map(len, pages))))
        return pa.table(columns, schema=self.schema)


Job = ScoreJob | RecommendJob


def chunks(job: Job, rows: pa.Table) -> list[pa.Table]:
    """Cut the same way wherever a job runs, since rounding varies with the batch."""
    return [rows.slice(start, job.chunk_rows) for start in range(0, len(rows), job.chunk_rows)]


def run_here(job: Job, predictor: Predictor, rows: pa.Table) -> Iterator[pa.Table]:
    """The answers to each chunk."""
    return (job.answer(predictor, chunk) for chunk in chunks(job, rows))
