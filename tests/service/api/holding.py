"""Keeping the bulk lane busy for as long as a test wants."""

import threading
from contextlib import contextmanager
from unittest.mock import patch

from linkcast.predictor import Predictor


@contextmanager
def held_scores():
    """Gives the first source of each part that has started, and the semaphore that lets one part end."""
    started, may_end, score = [], threading.Semaphore(0), Predictor.score

    def held(predictor, sources, targets):
        if threading.current_thread().name.startswith("bulk"):
            started.append(sources[0])
            may_end.acquire()
        return score(predictor, sources, targets)

    with patch.object(Predictor, "score", held), patch("linkcast_service.api.batching.thread_count", lambda: 1):
        try:
            yield started, may_end
        finally:
            may_end.release(1000)
