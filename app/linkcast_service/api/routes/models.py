"""The model registry."""

from typing import Annotated, Any

from fastapi import Path, Request, Response

from linkcast.learning.catalog import CATALOG, HEURISTICS
from linkcast.learning.training import FEWEST_EDGES
from linkcast.terms import Task
from linkcast_service.api import replies
from linkcast_service.api.requests import ActivateRequest
from linkcast_service.api.route import guarded_router, reply
from linkcast_service.api.routes.predictions import model_used
from linkcast_service.api.service import service_of
from linkcast_service.runtime.live_models import LiveModels
from linkcast_service.store import Version, quality

router = guarded_router("models")

Name = Annotated[str, Path(examples=["mlink"])]
_SHOWN = [name for name in replies.ModelVersion.model_fields if name in Version._fields]
_MEASURED = [name for name in replies.Measurement.model_fields if name in quality.Measurement._fields]


@router.get("/models", response_model=replies.Models)
async def list_models(request: Request) -> Response:
    """Every trained version with its metrics, which ones are active, pinned and served, and how the lists do."""
    service = service_of(request)
    versions, live = await service.scheduler.admin.run(service.runtime.store.registry.versions), service.runtime.models
    defaults = {task.value: model_used(live.choose(task, None)) for task in Task}
    known = [_describe(version, live) for version in versions if version.name in CATALOG]
    series = await service.scheduler.admin.run(lambda: quality.latest(service.runtime.store.database))
    measured = [{name: getattr(each, name) for name in _MEASURED} | each.figures() for each in series]
    constants = {"heuristics": HEURISTICS, "fewest_edges": FEWEST_EDGES}
    return reply({"models": known, "defaults": defaults, **constants, "quality": measured})


@router.post("/models/{name}/activate", response_model=replies.ModelVersion)
async def activate_model(name: Name, body: ActivateRequest, request: Request) -> Response:
    """Switch to a version, once it has loaded. Any but the newest is a rollback, and is pinned."""
    service = service_of(request)
    live = service.runtime.models
    return reply(_describe(await service.scheduler.admin.run(lambda: live.activate(name, body.version)), live))


@router.post("/models/{name}/unpin", response_model=replies.ModelVersion)
async def unpin_model(name: Name, request: Request) -> Response:
    """Let the next training replace the active version."""
    service = service_of(request)
    version = await service.scheduler.admin.run(lambda: service.runtime.store.registry.unpin(name))
    return reply(_describe(version, service.runtime.models))


def _describe(version: Version, live: LiveModels) -> dict[str, Any]:
    loaded, failure = live.serving.get(version.name), live.failures.get(version.name)
    return {name: getattr(version, name) for name in _SHOWN} | {
        "task": CATALOG[version.name].task,
        "serving": loaded is not None and loaded.version == version.version,
        "error": failure.message if failure and failure.version == version.version else None,
    }
