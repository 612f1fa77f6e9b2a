"""Trained models: the numbered versions of each name, their checkpoints, and which version is active."""

import math
import time
from collections.abc import Container
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import sqlalchemy as sa
from sqlalchemy import Connection

from linkcast.errors import CheckpointError, InputError, NotFoundError, NotTrainedError
from linkcast.learning.catalog import DEFAULT_MODELS, FALLBACK_MODELS, lookup, model_names
from linkcast.terms import Kind, Task
from linkcast_service.store import forgetting
from linkcast_service.store.database import Database
from linkcast_service.store.log import new_token, require_head
from linkcast_service.store.tables import active_models, checkpoints, models

if TYPE_CHECKING:
    from linkcast.learning.model import Model

HELD_BACK = "held_back"  # a metric: why the trainer did not activate this version
_PART_BYTES = 4 * 2**20
_VERSIONS = (
    sa.select(models, active_models.c.pinned, active_models.c.previous)
    .outerjoin(active_models, (active_models.c.name == models.c.name) & (active_models.c.version == models.c.version))
    .order_by(models.c.name, models.c.version)
)
_ACTIVE = _VERSIONS.where(active_models.c.name.is_not(None))


class Version(NamedTuple):
    name: str
    version: int
    token: str
    kind: Kind
    revision: int  # it has seen no edge written after this one
    created: datetime
    size: int  # of the checkpoint, in bytes
    settings: dict[str, Any]
    metrics: dict[str, float | str | None]
    active: bool
    pinned: bool
    previous: int | None  # if it is active, the version that was before


class Loaded(NamedTuple):
    model: "Model"
    version: int | None  # None for a heuristic


def default_name(task: Task, trained: Container[str]) -> str | None:
    """The model that answers when none is named: the task's default, else another trained one, else the fallback."""
    names = (name for name in (DEFAULT_MODELS[task], *model_names(task)) if name in trained)
    return next(names, FALLBACK_MODELS.get(task))


def not_trained(name: str) -> NotTrainedError:
    weights = "Import edges with weights, then run" if lookup(name).task is Task.WEIGHT else "Run"
    return NotTrainedError(f"No version of {name} is active. {weights} `linkcast train --model {name}`.")


def untrained(name: str, kind: Kind) -> Loaded:
    """A model that needs no training."""
    return Loaded(lookup(name).model_class().restore(name, kind, None, {}), None)


class Registry:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self, data: bytes, *, origin: str = "The checkpoint", activate: bool = True, revision: int | None = None
    ) -> Version:
        """Store a checkpoint as the next version of its name. A pinned version stays active whatever is asked."""
        from linkcast.embeddings.table import PREFIX
        from linkcast.learning import checkpoint

        with self._database.reading() as connection:
            head = require_head(connection)
            # Which later deletions a file from elsewhere has missed is not known, so it loses those that still stand.
            deleted = forgetting.deleted_and_absent(connection) if revision is None else np.empty(0, np.int64)
        parsed = checkpoint.parse(data, origin, head.kind)
        name, revision = parsed.name, head.revision if revision is None else revision
        if len(deleted) and forgetting.drop(model := parsed.model(), deleted):
            data = checkpoint.dumps(model)
        with self._database.writing() as connection:
            if any(array.startswith(PREFIX) for array in parsed.arrays):
                forgetting.check_no_purge_since(connection, revision, name)
            earlier = _versions(connection, name)
            key = {"name": name, "version": earlier[-1].version + 1 if earlier else 1}
            facts = {"kind": parsed.kind, "settings": parsed.settings, "metrics": parsed.metrics, "size": len(data)}
            times = {"revision": revision, "created": int(time.time())}
            connection.execute(models.insert(), key | facts | times | {"token": new_token()})
            _write_parts(connection, key, data)
            if activate and not any(version.pinned for version in earlier):
                _activate(connection, _versions(connection, name)[-1], earlier, pinned=False)
            return _versions(connection, name)[-1]

    def versions(self, name: str | None = None) -> list[Version]:
        with self._database.reading() as connection:
            return _versions(connection, name)

    def version(self, name: str, number: int | None = None) -> Version:
        """By default the active one."""
        return _choose(self.versions(name), name, number)

    def active(self) -> dict[str, Version]:
        with self._database.reading() as connection:
            return {row.name: _version(row) for row in connection.execute(_ACTIVE)}

    def activate(self, name: str, version: int) -> Version:
        """Any version but the newest is a rollback, and is pinned."""
        with self._database.writing() as connection:
            versions, kind = _versions(connection, name), require_head(connection).kind
            chosen = _choose(versions, name, version)
            if chosen.kind is not kind:
                raise CheckpointError(f"{name} {version} was trained on a {chosen.kind} graph, and this one is {kind}.")
            _activate(connection, chosen, versions, pinned=chosen is not versions[-1])
            return _choose(_versions(connection, name), name, version)

    def unpin(self, name: str) -> Version:
        """The version stays active, until the next training replaces it."""
        with self._database.writing() as connection:
            connection.execute(active_models.update().where(active_models.c.name == name).values(pinned=False))
            return _choose(_versions(connection, name), name, None)

    def prune(self, keep: int = 3, name: str | None = None) -> list[Version]:
        """Delete all but the newest `keep` versions of each name, and the active one."""
        if keep < 1:  # the newest stays, so that no number is used twice
            raise InputError("Keep at least one version of each model.")
        with self._database.writing() as connection:
            versions = _versions(connection, name)
            doomed = [old for old in versions if not old.active and _count_newer(versions, old) >= keep]
            for old in doomed:
                for table in (checkpoints, models):
                    connection.execute(table.delete().where(table.c.name == old.name, table.c.version == old.version))
            return doomed

    def checkpoint(self, name: str, version: int | None = None) -> tuple[bytes, Version]:
        """The file of this version, by default the active one."""
        with self._database.reading() as connection:
            chosen = _choose(_versions(connection, name), name, version)
            return _read_parts(connection, chosen), chosen

    def load(self, name: str, version: int | None = None) -> Loaded:
        """Without the vectors of the nodes deleted since it was trained."""
        from linkcast.learning import checkpoint

        with self._database.reading() as connection:
            kind = require_head(connection).kind
            if not lookup(name).needs_training:
                return untrained(name, kind)
            chosen = _choose(_versions(connection, name), name, version)
            data, deleted = _read_parts(connection, chosen), forgetting.deleted_after(connection, chosen.revision)
        model = checkpoint.parse(data, f"{name} version {chosen.version}", kind).model()
        forgetting.drop(model, deleted)
        return Loaded(model, chosen.version)

    def revision(self) -> int:
        with self._database.reading() as connection:
            return require_head(connection).revision

    def deleted_after(self, revision: int) -> tuple[np.ndarray, int]:
        """The keys of the nodes deleted after this revision, and the present revision."""
        with self._database.reading() as connection:
            return forgetting.deleted_after(connection, revision), require_head(connection).revision

    def default(self, task: Task) -> Loaded | None:
        name = default_name(task, self.active())
        return None if name is None else self.load(name)


def erase_deleted_nodes(connection: Connection) -> None:
    """Rewrite each version that has vectors of a node that was deleted, or is not in the graph."""
    from linkcast.learning import checkpoint

    versions = _versions(connection, None)
    present = forgetting.present(connection) if versions else None
    for version in versions:
        key = {"name": version.name, "version": version.version}
        origin = f"Not purged: {version.name} version {version.version}"
        try:
            model = checkpoint.parse(_read_parts(connection, version), origin).model()
        except CheckpointError as error:
            raise CheckpointError(f"{error} Then remove this version with `linkcast models prune --keep 1`.") from error
        if forgetting.drop(model, forgetting.deleted_after(connection, version.revision), present):
            data = checkpoint.dumps(model)
            connection.execute(checkpoints.delete().filter_by(**key))
            _write_parts(connection, key, data)
            # With a new token, servers load it again.
            connection.execute(models.update().filter_by(**key).values(size=len(data), token=new_token()))
    forgetting.erase_records(connection)


def _read_parts(connection: Connection, version: Version) -> bytes:
    query = sa.select(checkpoints.c.data).filter_by(name=version.name, version=version.version)
    parts = range(math.ceil(version.size / _PART_BYTES))
    return b"".join([connection.scalar(query.filter_by(part=part)) or b"" for part in parts])


def _write_parts(connection: Connection, key: dict[str, Any], data: bytes) -> None:
    for part, start in enumerate(range(0, len(data), _PART_BYTES)):
        connection.execute(checkpoints.insert(), key | {"part": part, "data": data[start : start + _PART_BYTES]})


def _version(row: sa.Row) -> Version:
    return Version(**row._asdict(), active=row.pinned is not None)._replace(
        kind=Kind(row.kind), created=datetime.fromtimestamp(row.created, UTC), pinned=bool(row.pinned)
    )


def _versions(connection: Connection, name: str | None) -> list[Version]:
    query = _VERSIONS
    if name is not None:
        lookup(name)  # which refuses an unknown one
        query = query.where(models.c.name == name)
    return [_version(row) for row in connection.execute(query)]


def _count_newer(versions: list[Version], old: Version) -> int:
    return sum(new.name == old.name and new.version > old.version for new in versions)


def _choose(versions: list[Version], name: str, number: int | None) -> Version:
    for version in versions:
        if version.active if number is None else version.version == number:
            return version
    if not lookup(name).needs_training:
        raise NotFoundError(f"{name} needs no training, so it has no versions.")
    if number is None:
        raise not_trained(name)
    known = ", ".join(str(version.version) for version in versions)
    raise NotFoundError(f"{name} has no version {number}. It has: {known or 'none'}.")


def _activate(connection: Connection, chosen: Version, versions: list[Version], *, pinned: bool) -> None:
    previous = chosen.previous if chosen.active else next((old.version for old in versions if old.active), None)
    connection.execute(active_models.delete().where(active_models.c.name == chosen.name))
    row = {"name": chosen.name, "version": chosen.version, "previous": previous, "pinned": pinned}
    connection.execute(active_models.insert(), row)
