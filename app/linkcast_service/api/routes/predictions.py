"""Scores, weights, explanations and recommendations."""

from typing import Annotated, Any

from fastapi import Query, Request, Response

from linkcast.graph.changes import Node
from linkcast.learning.catalog import DEFAULT_MODELS
from linkcast.lists import query as lists
from linkcast.predictor import Predictor
from linkcast.terms import Task
from linkcast_service.api import replies
from linkcast_service.api.access import Role
from linkcast_service.api.batching import MOST_SHARED, BatchKey, Rows
from linkcast_service.api.requests import ExplainRequest, PairsRequest, RecommendationsQuery, RecommendationsRequest
from linkcast_service.api.route import guarded_router, needs, reply
from linkcast_service.api.service import Service, service_of
from linkcast_service.store import Loaded
from linkcast_service.store.registry import not_trained

router = guarded_router("predictions")


@router.post("/links/score", response_model=replies.Scores, openapi_extra=needs(Role.READ))
async def score_links(body: PairsRequest, request: Request) -> Response:
    """How likely each pair is to link. A pair is scored as if its own edge were absent."""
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

    return await service.interactive.run(explain)


@router.get("/recommendations", response_model=replies.Recommendations, openapi_extra=needs(Role.READ))
async def get_recommendations(query: Annotated[RecommendationsQuery, Query()], request: Request) -> Response:
    """Whom a node should link to next, best first. An unknown node gets the most linked nodes."""
    return await _recommend(query, service_of(request))


@router.post("/recommendations", response_model=replies.Recommendations, openapi_extra=needs(Role.READ))
async def post_recommendations(body: RecommendationsRequest, request: Request) -> Response:
    """The same as the GET, for lists of `exclude` or `candidates` that are too long for a URL."""
    return await _recommend(body, service_of(request))


def require_model(service: Service, task: Task, name: str | None) -> Loaded:
    if (loaded := service.runtime.models.choose(task, name)) is None:
        raise not_trained(DEFAULT_MODELS[task])
    return loaded


def model_used(loaded: Loaded | None) -> dict[str, Any] | None:
    return None if loaded is None else {"name": loaded.model.name, "version": loaded.version}


def node_name(node: Node) -> dict[str, Any]:
    return {"id": node.id, "side": node.side, "label": node.label}


async def _answer_pairs(task: Task, body: PairsRequest, request: Request) -> Response:
    service, reveal = service_of(request), Role.ADMIN in request.scope["roles"]
    service.check_count("pairs", body.pairs)
    sources, targets = [pair["source"] for pair in body.pairs], [pair["target"] for pair in body.pairs]
    service.check_lengths(sources + targets)
    await service.reach(body.min_revision)
    model, version = loaded = require_model(service, task, body.model)

    def respond(revision: int, rows: Rows) -> Response:
        return reply({"model": model_used(loaded), "revision": revision, "results": rows})

    if len(sources) <= MOST_SHARED:
        return respond(*await service.batcher.submit(BatchKey(model.name, reveal, version), model, sources, targets))
    return await service.bulk.run(lambda: respond(*service.batcher.answer(model, reveal, sources, targets)))


async def _recommend(asked: RecommendationsQuery | RecommendationsRequest, service: Service) -> Response:
    service.check_rank("offset + k", asked.offset + asked.k)
    for what, ids in (("ids to exclude", asked.exclude), ("candidates", asked.candidates or ())):
        service.check_count(what, ids)
        service.check_lengths(ids)
    service.check_lengths([asked.node, asked.category or ""])
    await service.reach(asked.min_revision)
    link = require_model(service, Task.RECOMMEND, asked.model)
    weight = service.runtime.models.choose(Task.WEIGHT, asked.weight_model)
    query = lists.Query(
        asked.side, asked.k, asked.offset, asked.exclude, asked.candidates, asked.category, asked.rank_by
    )

    def work() -> Response:
        graph, revision, _ = service.runtime.graph.snapshot
        items = Predictor(graph, link.model, weight.model if weight else None).recommend(asked.node, query)
        unknown = items[0].score is None if items else graph.find([asked.node], asked.side)[0] < 0
        service.metrics.count_lookups(1, int(unknown))
        models = {"model": model_used(link), "weight_model": model_used(weight)}
        return reply(
            models
            | {
                "revision": revision,
                "items": [item._asdict() | {"because": [each._asdict() for each in item.because]} for item in items],
            }
        )

    return await service.interactive.run(work)
