"""Answering pairs. Small requests that arrive together share one call of the model, and none waits for another."""

import asyncio
import time
from concurrent.futures import Executor
from typing import Any, NamedTuple

import numpy as np

from linkcast.learning.model import LinkModel, Model
from linkcast.predictor import ERRORS, Predictor
from linkcast_service.metrics import Metrics
from linkcast_service.runtime import Runtime

Rows = list[dict[str, Any]]

MOST_SHARED = 64  # a request of more pairs is a batch by itself
_INLINE_SECONDS = 0.01  # the event loop does shorter work itself, since a hand-over costs as much as a lone pair
_UNKNOWN_NODE = ERRORS.index("unknown_node")


class BatchKey(NamedTuple):
    """What requests must have in common to be answered together."""

    name: str
    reveal: bool  # whether the caller may see `linked` and `observed`
    version: int | None


class _Batch(NamedTuple):
    model: Model
    sources: list[str]
    targets: list[str]
    waiting: list[tuple[slice, "asyncio.Future[tuple[int, Rows]]"]]


class Batcher:
    def __init__(self, runtime: Runtime, metrics: Metrics, threads: Executor) -> None:
        self._runtime, self._metrics, self._threads = runtime, metrics, threads
        self._open: dict[BatchKey, _Batch] = {}
        self._seconds_a_pair: dict[str, float] = {}  # in each model's last batch

    def submit(
        self, key: BatchKey, model: Model, sources: list[str], targets: list[str]
    ) -> "asyncio.Future[tuple[int, Rows]]":
        """The batch closes once the loop has run every request that it has already read."""
        loop = asyncio.get_running_loop()
        if (batch := self._open.get(key)) is None:
            batch = self._open[key] = _Batch(model, [], [], [])
            loop.call_soon(self._close, key)
        future, start = loop.create_future(), len(batch.sources)
        batch.waiting.append((slice(start, start + len(sources)), future))
        batch.sources.extend(sources)
        batch.targets.extend(targets)
        return future

    def answer(self, model: Model, reveal: bool, sources: list[str], targets: list[str]) -> tuple[int, Rows]:
        """The revision read, and a row of the reply for each pair."""
        graph, revision, _ = self._runtime.graph.snapshot
        predictor, hidden = Predictor(graph, model), [None] * len(sources)
        rows: Rows
        if isinstance(model, LinkModel):
            score, linked, error = predictor.score(sources, targets)
            columns = zip(sources, targets, score.tolist(), linked.tolist() if reveal else hidden, strict=True)
            rows = [{"source": s, "target": t, "score": x, "linked": y} for s, t, x, y in columns]
        else:
            *numbers, observed, error = predictor.weigh(sources, targets)
            values = (*(column.tolist() for column in numbers), observed.tolist() if reveal else hidden)
            rows = [
                {"source": s, "target": t, "weight": w, "low": low, "high": high, "observed": seen}
                for s, t, w, low, high, seen in zip(sources, targets, *values, strict=True)
            ]
        codes = error.tolist()
        if any(codes):
            for at in np.flatnonzero(error).tolist():
                rows[at]["error"] = ERRORS[codes[at]]
        self._metrics.count_lookups(len(rows), codes.count(_UNKNOWN_NODE))
        return revision, rows

    def _close(self, key: BatchKey) -> None:
        batch = self._open.pop(key)
        if self._seconds_a_pair.get(key.name, _INLINE_SECONDS) * len(batch.sources) < _INLINE_SECONDS:
            _deliver(batch, self._timed(key, batch))
        else:
            work = asyncio.get_running_loop().run_in_executor(self._threads, self._timed, key, batch)
            work.add_done_callback(lambda done: None if done.cancelled() else _deliver(batch, done.result()))

    def _timed(self, key: BatchKey, batch: _Batch) -> tuple[int, Rows] | Exception:
        start = time.perf_counter()
        try:
            revision, rows = self.answer(batch.model, key.reveal, batch.sources, batch.targets)
        except Exception as error:
            return error
        if scored := sum("error" not in row for row in rows):
            self._seconds_a_pair[key.name] = (time.perf_counter() - start) / scored
        return revision, rows


def _deliver(batch: _Batch, outcome: tuple[int, Rows] | Exception) -> None:
    for span, future in batch.waiting:
        if future.cancelled():
            continue
        if isinstance(outcome, Exception):
            future.set_exception(outcome)
        else:
            future.set_result((outcome[0], outcome[1][span]))
