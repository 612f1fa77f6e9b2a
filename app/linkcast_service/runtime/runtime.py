"""A serving process's graph and models, and the background work that keeps them current."""

import logging
import threading
import time
from collections.abc import Callable

from linkcast.errors import LinkcastError
from linkcast.predictor import Predictor
from linkcast_service.metrics import Metrics
from linkcast_service.runtime.live_graph import LiveGraph
from linkcast_service.runtime.live_models import LiveModels
from linkcast_service.store import Store, quality
from linkcast_service.store.idempotency import Once
from linkcast_service.store.revision import Edit, Written

POLLS_A_QUALITY = 20  # the trainer measures far less often than servers poll

logger = logging.getLogger(__name__)


class Runtime:
    """`graph` and `models` exist once `ready` is set."""

    graph: LiveGraph
    models: LiveModels

    def __init__(self, store: Store, metrics: Metrics) -> None:
        self.store, self.ready, self._metrics = store, threading.Event(), metrics
        self._stopping, self._behind = False, threading.Event()
        self._quality_due = 0.0
        self._threads: list[tuple[threading.Thread, threading.Event]] = []

    def start(self, on_ready: Callable[[], None]) -> None:
        """Returns at once, so that the probes answer while the graph loads."""

        def load() -> bool:
            self.graph = LiveGraph(self.store)
            Predictor(self.graph.snapshot.graph).warm_up()
            self.models = LiveModels(self.store.registry, self.graph)
            self._follow_models()
            self._follow_graph()
            # Three threads, since a fold or a model's load must not hold back the writes of other processes.
            self._repeat("follow the graph", self._follow_graph, self._behind)
            self._repeat("fold the graph", self.graph.tidy)
            self._repeat("follow the models", self._follow_models)
            self.ready.set()
            logger.info("Ready, with %r at revision %d.", self.graph.snapshot.graph, self.graph.snapshot.revision)
            on_ready()
            return True

        self._repeat("start", load)

    def stop(self) -> None:
        self._stopping = True
        for thread, wake in self._threads:
            wake.set()
            thread.join(timeout=5)
        self.store.close()

    def hurry(self) -> None:
        """Look for new revisions now, instead of at the next poll."""
        self._behind.set()

    def write[Argument](
        self, change: Callable[[Edit, Argument], None], argument: Argument, once: Once | None = None
    ) -> Written:
        """Commit one revision, and return once requests see it."""
        written = self.store.write(change, argument, once)
        self.graph.follow()
        return written

    def _follow_graph(self) -> None:
        metrics = self._metrics
        try:
            head = self.store.head()
        except LinkcastError:
            metrics.database_up.set(0)
            raise
        metrics.database_up.set(1)
        if head.token != self.graph.snapshot.token:
            metrics.revision_lag.set(max(0, head.revision - self.graph.snapshot.revision))
            self.graph.follow()
        metrics.revision_lag.set(0)
        metrics.show_graph(self.graph.snapshot)

    def _follow_models(self) -> None:
        self.models.follow()
        self._metrics.show_models(self.models.serving, self.models.failures)
        if time.monotonic() >= self._quality_due:
            self._metrics.show_quality(quality.pooled(quality.latest(self.store.database, quality.MOST_POOLED)))
            self._quality_due = time.monotonic() + POLLS_A_QUALITY * self.store.settings.poll_interval

    def _repeat(self, task: str, step: Callable[[], bool | None], wake: threading.Event | None = None) -> None:
        """Run `step` at each poll until it returns true. A fault is logged when it starts and when it ends."""
        alarm = wake or threading.Event()

        def loop() -> None:
            fault = None
            while not self._stopping:
                try:
                    if step():
                        return
                    if fault:
                        logger.info("Able to %s again.", task)
                    fault = None
                except Exception as error:
                    if repr(error) != fault:
                        logger.error("Cannot %s. %s", task, error, exc_info=not isinstance(error, LinkcastError))
                    fault = repr(error)
                alarm.wait(self.store.settings.poll_interval)
                alarm.clear()

        thread = threading.Thread(target=loop, name=task, daemon=True)
        thread.start()
        self._threads.append((thread, alarm))
