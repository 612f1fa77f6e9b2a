"""A job's chunks on one process a core. A list is short kernels between lines of Python, so threads queue for the GIL.

The processes are forks, which share the snapshot, the models and the loaded kernels at no cost.
"""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import pyarrow as pa

from linkcast.errors import LinkcastError
from linkcast.threads import prefetch, thread_count, work_alone

Answer = Callable[[pa.Table], pa.Table]

_answer: Answer  # in a fork


def can_fork() -> bool:
    """Windows has no fork, and macOS's own libraries may crash after one."""
    return sys.platform == "linux" and thread_count() > 1


def answer_on_forks(answer: Answer, chunks: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """In order. The first chunk is answered here, which loads the kernels and spares a short job the forks."""
    for first in chunks:
        yield answer(first)
        break
    copies = (chunk.take(pa.array(range(len(chunk)))) for chunk in chunks)  # a slice would be sent with all its table
    with ProcessPoolExecutor(thread_count(), multiprocessing.get_context("fork"), _start, (answer,)) as forks:
        try:
            yield from prefetch(_answer_chunk, copies, forks)
        except BrokenProcessPool:
            raise LinkcastError("A process was killed, perhaps for lack of memory. Lower LINKCAST_THREADS.") from None


def _start(answer: Answer) -> None:
    global _answer
    _answer = answer
    work_alone()
    gc.freeze()  # or a collection would walk, and so copy, all of the parent's objects
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent winds the job up
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _answer_chunk(chunk: pa.Table) -> pa.Table:
    return _answer(chunk)
