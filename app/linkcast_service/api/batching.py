"""Answering pairs. Small requests that arrive together share one call of the model, and a large one is cut up."""

import asyncio
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import orjson

from linkcast.graph.snapshot import Graph
from linkcast.learning.model import LinkModel, Model
from linkcast.predictor import ERRORS, Predictor
from linkcast.threads import thread_count
from linkcast_service.api.scheduler import SMALL, Cost, Scheduler
from linkcast_service.metrics import Metrics
from linkcast_service.runtime import Runtime
from linkcast_service.store import Loaded

Rows = list[dict[str, Any]]

MOST_SHARED = 64  # a request of more pairs is a batch by itself
PAIRS_A_THREAD = 512  # in each part of a large request
_UNKNOWN_NODE = ERRORS.index("unknown_node")


class _BatchKey(NamedTuple):
    """What requests must have in common to be answered together."""

    name: str
    version: int | None
    reveal: bool


@dataclass
class _Batch:
    sources: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    waiting: list[tuple[slice, "asyncio.Future[tuple[int, Rows]]"]] = field(default_factory=list)
    task: "asyncio.Task[None]" = field(init=False)


class Batcher:
    def __init__(self, runtime: Runtime, metrics: Metrics, scheduler: Scheduler) -> None:
        self._runtime, self._metrics, self._scheduler = runtime, metrics, scheduler
        self._open: dict[_BatchKey, _Batch] = {}

    async def answer(
        self, loaded: Loaded, sources: list[str], targets: list[str], *, reveal: bool
    ) -> tuple[int, Rows | orjson.Fragment]:
        """The revision read, and a row for each pair. `reveal` lets the caller see `linked` and `observed`."""
        if len(sources) > MOST_SHARED:
            return await self._alone(loaded.model, sources, targets, reveal)
        key = _BatchKey(loaded.model.name, loaded.version, reveal)
        batch = self._open.get(key)
        if batch is None or len(batch.sources) + len(sources) > SMALL:
            batch = self._open[key] = _Batch()
            batch.task = asyncio.create_task(self._close(key, loaded.model, batch))
        future, start = asyncio.get_running_loop().create_future(), len(batch.sources)
        batch.waiting.append((slice(start, start + len(sources)), future))
        batch.sources.extend(sources)
        batch.targets.extend(targets)
        try:
            return await future
        except asyncio.CancelledError:
            if all(other.cancelled() for _, other in batch.waiting):
                batch.task.cancel()
            raise

    async def _close(self, key: _BatchKey, model: Model, batch: _Batch) -> None:
        """It starts once the loop has run every request that it has already read, so none waits for another."""
        if self._open.get(key) is batch:
            del self._open[key]
        graph, revision, _ = self._runtime.graph.snapshot
        work = partial(self._rows, graph, model, batch.sources, batch.targets, key.reveal)
        try:
            rows = await self._scheduler.run(Cost(model.name, len(batch.sources)), work)
        except Exception as error:
            for _, future in batch.waiting:
                if not future.cancelled():
                    future.set_exception(error)
            return
        for span, future in batch.waiting:
            if not future.cancelled():
                future.set_result((revision, rows[span]))

    async def _alone(
        self, model: Model, sources: list[str], targets: list[str], reveal: bool
    ) -> tuple[int, orjson.Fragment]:
        graph, revision, _ = self._runtime.graph.snapshot
        size = PAIRS_A_THREAD * thread_count()

        def part(start: int) -> bytes:
            span = slice(start, start + size)
            return orjson.dumps(self._rows(graph, model, sources[span], targets[span], reveal))[1:-1]

        parts = [partial(part, start) for start in range(0, len(sources), size)]
        written = await self._scheduler.run_parts(Cost(model.name, len(sources)), parts)
        return revision, orjson.Fragment(b"[%s]" % b",".join(written))

    def _rows(self, graph: Graph, model: Model, sources: list[str], targets: list[str], reveal: bool) -> Rows:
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
        return rows
