"""Scores, weights and explanations."""

from typing import Any

from fastapi import Request, Response

from linkcast.graph.changes import Node
from linkcast.learning.catalog import DEFAULT_MODELS
from linkcast.predictor import Predictor
from linkcast.terms import Task
from linkcast_service.api import replies
from linkcast_service.api.access import Role, caller_of
from linkcast_service.api.requests import ExplainRequest, PairsRequest
from linkcast_service.api.route import guarded_router, needs, reply
from linkcast_service.api.scheduler import Cost
from linkcast_service.api.service import Service, service_of
from linkcast_service.store import Loaded
from linkcast_service.store.registry import not_trained

router = guarded_router("predictions")


@router.post("/links/score", response_model=replies.Scores, openapi_extra=needs(Role.READ))
async def score_links(body: PairsRequest, request: Request) -> Response:
    """How likely each pair is to link. Its own edge is not read, though stored embeddings may reflect it."""
    return await _answer_pairs(Task.LINK, body, request)


@router.post("/links/weight", response_model=replies.Weights, openapi_extra=needs(Role.READ))
async def predict_weights(body: PairsRequest, request: Request) -> Response:
    """How heavy each link would be, with an 80% interval."""
    return await _answer_pairs(Task.WEIGHT, body, request)


@router.post("/links/explain", response_model=replies.Explanation)
async def explain_link(body: ExplainRequest, request: Request) -> Response:
    """Why a pair scores as it does: its shared neighbors, local heuristics, and the subgraphs that the model reads."""
    service = service_of(request)
    service.check_lengths([body.source, body.target])
    await service.reach(body.min_revision)
    loaded = require_model(service, Task.LINK, body.model)

    def explain() -> Response:
        graph, revision, _ = service.runtime.graph.snapshot
        found = Predictor(graph, loaded.model).explain(body.source, body.target)
        subgraphs = [
            {
                "scale": scale,
                "nodes": [{"label": label, "members": list(map(node_name, members))} for label, members in nodes],
                "edges": edges,
            }
            for scale, nodes, edges in found.subgraphs
        ]
        named = {
            "source": node_name(found.source),
            "target": node_name(found.target),
            "shared_neighbors": list(map(node_name, found.shared_neighbors)),
            "subgraphs": subgraphs,
        }
        return reply({"model": model_used(loaded), "revision": revision} | vars(found) | named)

    return await service.scheduler.run(Cost(("explain", loaded.model.name)), explain)


def require_model(service: Service, task: Task, name: str | None) -> Loaded:
    if (loaded := service.runtime.models.choose(task, name)) is None:
        raise not_trained(DEFAULT_MODELS[task])
    return loaded


def model_used(loaded: Loaded | None) -> dict[str, Any] | None:
    return None if loaded is None else {"name": loaded.model.name, "version": loaded.version}


def node_name(node: Node) -> dict[str, Any]:
    return {"id": node.id, "side": node.side, "label": node.label}


async def _answer_pairs(task: Task, body: PairsRequest, request: Request) -> Response:
    service, reveal = service_of(request), Role.ADMIN in caller_of(request).roles
    service.check_count("pairs", body.pairs)
    sources, targets = [pair["source"] for pair in body.pairs], [pair["target"] for pair in body.pairs]
    service.check_lengths(sources + targets)
    await service.reach(body.min_revision)
    loaded = require_model(service, task, body.model)
    revision, rows = await service.batcher.answer(loaded, sources, targets, reveal=reveal)
    return reply({"model": model_used(loaded), "revision": revision, "results": rows})
