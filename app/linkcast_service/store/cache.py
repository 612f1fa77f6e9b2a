"""Snapshots as memory-mapped files in the home. They open at once, workers share them, and they may be deleted."""

import logging
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from linkcast.graph import mapped, overlay
from linkcast.graph.snapshot import Graph
from linkcast_service.store.log import Snapshot

logger = logging.getLogger(__name__)

_NAME = re.compile(rf"layout{mapped.LAYOUT_VERSION}-(\d+)-([0-9a-f]+)")  # then the revision and its token
_ANY_NAME = re.compile(r"partial|layout\d+-\d+-[0-9a-f]+")
_FEW_DELETED = 1000


class SnapshotCache:
    """Nothing depends on it: where it cannot be read or written, the graph comes from the database."""

    def __init__(self, home: Path) -> None:
        self.folder = home.expanduser() / "snapshots"

    @contextmanager
    def filling(self) -> Iterator[None]:
        """Held while a snapshot is made, so that other processes wait for it instead of making their own."""
        with ExitStack() as stack:
            with suppress(OSError):
                stack.enter_context(FileLock(self.folder.with_suffix(".lock")))
            yield

    def load(self) -> Snapshot | None:
        """The saved snapshot. The caller checks its token against the database."""
        for folder in self._entries():
            if name := _NAME.fullmatch(folder.name):
                with suppress(OSError, ValueError, EOFError):
                    return Snapshot(mapped.load(folder), int(name[1]), name[2])
        return None

    def save(self, snapshot: Snapshot) -> Snapshot:
        """Replace what is saved, and return the same snapshot on its files. Call it inside `filling`."""
        deleted = snapshot.graph.size - snapshot.graph.node_count
        if deleted > snapshot.graph.node_count + _FEW_DELETED:  # a fold keeps their rows, and only a build drops them
            snapshot = snapshot._replace(graph=Graph.build(snapshot.graph.edge_list(dismissals=True)))
        partial = self.folder / "partial"
        whole = self.folder / f"layout{mapped.LAYOUT_VERSION}-{snapshot.revision}-{snapshot.token}"
        try:
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            mapped.save(snapshot.graph, partial)
            for path in partial.iterdir():  # or a power cut could leave zeros under a good name
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
            self.clear(but=partial)
            return snapshot._replace(graph=mapped.load(partial.rename(whole)))
        except OSError as error:
            logger.warning("The snapshot cache cannot be written, so the next start will be slower: %s", error)
            shutil.rmtree(partial, ignore_errors=True)
            return snapshot._replace(graph=overlay.fold(snapshot.graph))

    def clear(self, but: Path | None = None) -> None:
        """A process that has mapped the files keeps them until it lets go."""
        for folder in self._entries():
            if folder != but and _ANY_NAME.fullmatch(folder.name):
                shutil.rmtree(folder, ignore_errors=True)

    def _entries(self) -> list[Path]:
        with suppress(OSError):
            return list(self.folder.iterdir())
        return []
