"""The snapshot that requests read. Readers take `snapshot` with no lock; whoever changes the graph replaces it."""

import threading
import time
from collections.abc import Callable

from linkcast.graph import overlay
from linkcast.predictor import Predictor
from linkcast_service.store import Snapshot, Store
from linkcast_service.store.store import MOST_REPLAYED

SECONDS_BETWEEN_SAVES = 30  # a save writes the whole graph to disk


class LiveGraph:
    def __init__(self, store: Store) -> None:
        self._store, self._advancing = store, threading.Lock()
        self.snapshot = store.snapshot()
        # Called before a snapshot is served that may lack a node, or that was loaded anew instead of from the log.
        self.on_deletion: Callable[[], None] = lambda: None
        self.on_reload: Callable[[], None] = lambda: None
        self._unsaved = 0  # changes applied since the snapshot came from the cache
        self._private = False  # whether a fold has moved it from the cache's shared pages to this process's own
        self._saved_at = time.monotonic()

    def follow(self) -> None:
        """Apply what was committed since the snapshot, by this process or any other."""
        with self._advancing:
            self._advance(self.snapshot)

    def tidy(self) -> None:
        """Fold the overlay if it has grown: through the cache, or in memory if that was done a moment ago."""
        crowded = overlay.needs_fold(self.snapshot.graph)
        may_save = time.monotonic() - self._saved_at >= SECONDS_BETWEEN_SAVES
        if may_save and (crowded or self._private or self._unsaved > MOST_REPLAYED):
            self.fold(save=True)
        elif crowded:
            self.fold(save=False)

    def fold(self, *, save: bool) -> None:
        """The long part runs beside the writers, who wait only while the last few changes are replayed."""
        before = self.snapshot
        if save:
            self._saved_at, self._unsaved = time.monotonic(), 0
            folded = self._store.share(before)
        else:
            folded = before._replace(graph=overlay.fold(before.graph))
        self._private = not save
        folded = self._store.catch_up(folded)[0] or folded
        self.on_deletion()  # it may have passed the served snapshot
        Predictor(folded.graph).prepare()
        with self._advancing:
            self._advance(folded)

    def _advance(self, start: Snapshot) -> None:
        latest, changes = self._store.catch_up(start, self.on_deletion)
        self._unsaved += changes
        if latest is None:
            latest = self._store.snapshot()
            self.on_deletion()
            self.on_reload()
            Predictor(latest.graph).prepare()
        self.snapshot = latest
