"""Quality while serving: whether the default lists held the links that then arrived, by the replay of `evaluate`."""

from datetime import UTC, datetime

import numpy as np

from linkcast.evaluation.findings import TRENDING
from linkcast.evaluation.lists import ListTest
from linkcast.graph.edge_list import NO_ARRIVAL
from linkcast.terms import Task
from linkcast_service.store import Store, quality
from linkcast_service.store.registry import default_name
from linkcast_service.trainer.stored_graph import StoredGraph
from linkcast_service.trainer.trial import TOP

FEWEST_LINKS, MOST_LINKS = 20, 300  # of one measurement; fewer wait for the next


class Monitor:
    def __init__(self, store: Store, seed: int) -> None:
        self._store, self._seed = store, seed
        self._start: int | None = None  # where to begin if no version or measurement says

    def measure(self, stored: StoredGraph) -> None:
        """Add a measurement of the links made since the last one, or since the active version was trained."""
        registry = self._store.registry
        active, last = registry.active(), quality.latest(self._store.database, 1)
        name = default_name(Task.RECOMMEND, active)
        assert name is not None
        version = active.get(name)
        self._start = stored.revision if self._start is None else self._start
        since = max((each.revision for each in (version, *last) if each), default=self._start)
        if since >= stored.revision or not (test := self._test(stored, stored.recent(since, Task.RECOMMEND))):
            return
        models = [registry.load(name, version.version if version else None).model, registry.load(TRENDING).model]
        model, trending = (outcome.details for outcome in test.outcomes(models, TOP))
        measurement = quality.Measurement(
            created=datetime.now(UTC),
            name=name,
            version=version.version if version else None,
            revision=stored.revision,
            links=len(test.pairs),
            model_hits=int(model["recall"].sum()),
            model_gain=float(model["ndcg"].sum()),
            trending_hits=int(trending["recall"].sum()),
            trending_gain=float(trending["ndcg"].sum()),
        )
        quality.add(self._store.database, measurement)

    def _test(self, stored: StoredGraph, recent: np.ndarray) -> ListTest | None:
        if len(recent) < FEWEST_LINKS:
            return None
        history, unseen = stored.history, stored.marks(recent)
        # A link that fills in the past is no arrival, and the model may know what followed it. A few far-off times
        # among the older links must not make the past of all the new ones.
        firsts = np.sort(history.first[history.is_link])
        cutoff = max(int(firsts[max(len(firsts) - 2 * len(recent), 0)]), NO_ARRIVAL + 1)
        arrived = unseen & history.later(cutoff)
        if not arrived.any():
            return None
        cutoff = int(history.first[arrived].min())
        test = ListTest.replay(history, cutoff, MOST_LINKS, stored.rng(self._seed), among=arrived)
        return test if len(test.pairs) >= FEWEST_LINKS else None
