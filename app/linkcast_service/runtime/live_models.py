"""The models that requests use. A new version is loaded and warmed before it takes the old one's place."""

import logging
import threading
from contextlib import suppress
from typing import NamedTuple

from linkcast.errors import CheckpointError, LinkcastError, NotTrainedError
from linkcast.learning.catalog import lookup, model_names
from linkcast.predictor import Predictor
from linkcast.terms import Task
from linkcast_service.errors import UnavailableError
from linkcast_service.runtime.live_graph import LiveGraph
from linkcast_service.store import Loaded, Version
from linkcast_service.store.forgetting import embeddings_of
from linkcast_service.store.registry import Registry, default_name, not_trained, untrained

logger = logging.getLogger(__name__)


class Failure(NamedTuple):
    version: int
    message: str


class Warm(NamedTuple):
    loaded: Loaded
    revision: int  # it has forgotten the nodes deleted up to this one


class LiveModels:
    def __init__(self, registry: Registry, graph: LiveGraph) -> None:
        self._registry, self._graph, self._changing = registry, graph, threading.Lock()
        self.serving: dict[str, Loaded] = {}  # replaced whole, never changed, so that readers need no lock
        self.failures: dict[str, Failure] = {}
        self._tried: dict[str, str] = {}  # the token of the version last found active
        # Never held during a load, so that a deletion does not wait for one.
        self._forgetting = threading.Lock()
        self._forgotten: dict[str, int] = {}  # the revision up to which each has forgotten deleted nodes
        # A purge ends the log and the records of deletions, and rewrites the versions instead.
        graph.on_deletion, graph.on_reload = self.forget_deleted_nodes, self.follow

    def choose(self, task: Task, name: str | None) -> Loaded | None:
        """The named model, or the task's default. Only the weight task can be left with none."""
        serving = self.serving
        if name is None and (name := default_name(task, serving)) is None:
            return None
        if (loaded := serving.get(name)) is None or name not in model_names(task):
            if not lookup(name, task).needs_training:
                return untrained(name, self._graph.snapshot.graph.kind)
            failure = self.failures.get(name)
            raise NotTrainedError(failure.message) if failure else not_trained(name)
        return loaded

    def follow(self) -> None:
        """Serve the versions that the registry has active."""
        with self._changing:
            active = self._registry.active()
            self.serving = {name: loaded for name, loaded in self.serving.items() if name in active}
            self._tried = {name: token for name, token in self._tried.items() if name in active}
            for name, version in active.items():
                if self._tried.get(name) != version.token:
                    self._try(version)

    def forget_deleted_nodes(self) -> None:
        with self._forgetting:
            for name, loaded in self.serving.items():
                self._forgotten[name] = self._forget(Warm(loaded, self._forgotten[name]))

    def activate(self, name: str, number: int) -> Version:
        """Unlike the registry alone, this refuses a version that cannot be served."""
        with self._changing:
            warm = self._load(name, number)
            version = self._registry.activate(name, number)
            self._serve(version, warm)
            return version

    def _try(self, version: Version) -> None:
        name = version.name
        try:
            self._serve(version, self._load(name, version.version))
        except UnavailableError:
            raise  # and try again at the next poll
        except LinkcastError as error:
            self._tried[name], self.failures[name] = version.token, Failure(version.version, str(error))
            if name not in self.serving and version.previous is not None:  # as in a process that has just started
                with suppress(LinkcastError):
                    self._swap_in(name, self._load(name, version.previous))
            instead = f"Version {self.serving[name].version} serves instead." if name in self.serving else ""
            logger.error("%s %s", error, instead, exc_info=error.__cause__)

    def _serve(self, version: Version, warm: Warm) -> None:
        self._swap_in(version.name, warm)
        self._tried[version.name] = version.token
        self.failures.pop(version.name, None)
        logger.info("Serving %s version %d.", version.name, version.version)

    def _swap_in(self, name: str, warm: Warm) -> None:
        with self._forgetting:
            self._forgotten[name] = self._forget(warm)  # those deleted while it was loading
            self.serving = self.serving | {name: warm.loaded}

    def _forget(self, warm: Warm) -> int:
        """Returns the revision that it has reached."""
        if (embeddings := embeddings_of(warm.loaded.model)) is None:
            return warm.revision
        keys, revision = self._registry.deleted_after(warm.revision)
        embeddings.forget(keys)
        return revision

    def _load(self, name: str, number: int) -> Warm:
        revision = self._registry.revision()
        try:
            loaded = self._registry.load(name, number)
            Predictor(self._graph.snapshot.graph, loaded.model).warm_up()
        except LinkcastError:
            raise
        except Exception as error:
            raise CheckpointError(f"{name} version {number} cannot be loaded: {error!r}.") from error
        return Warm(loaded, revision)
