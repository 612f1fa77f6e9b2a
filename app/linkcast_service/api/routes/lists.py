"""Recommendations, similar nodes and trending ones. Each takes its fields in a URL or, if they are long, as JSON."""

from collections.abc import Callable
from dataclasses import fields
from typing import Annotated, Any

from fastapi import Query as InUrl
from fastapi import Request, Response

from linkcast.errors import InputError
from linkcast.learning.catalog import FALLBACK_MODELS
from linkcast.learning.model import LinkModel
from linkcast.lists.query import Query, Recommendation
from linkcast.predictor import Predictor
from linkcast.terms import Task
from linkcast_service.api import confinement, replies, requests
from linkcast_service.api.access import Role, caller_of
from linkcast_service.api.requests import ListOptions, RecommendationsOptions, SimilarOptions, TrendingOptions
from linkcast_service.api.route import guarded_router, needs, reply
from linkcast_service.api.routes.predictions import model_used, require_model
from linkcast_service.api.scheduler import Cost
from linkcast_service.api.service import Service, service_of

router = guarded_router("predictions")

_LIST: dict[str, Any] = {"response_model": replies.Recommendations, "openapi_extra": needs(Role.READ, or_token=True)}
_QUERY_FIELDS = frozenset(field.name for field in fields(Query))


@router.get("/recommendations", **_LIST)
async def get_recommendations(query: Annotated[requests.RecommendationsQuery, InUrl()], request: Request) -> Response:
    """Whom a node, or a visitor with `recent` ids, links to next, best first. An unknown node gets trending nodes."""
    return await _recommend(query, request)


@router.post("/recommendations", **_LIST)
async def post_recommendations(body: requests.RecommendationsRequest, request: Request) -> Response:
    """The same as the GET, for lists of ids that are too long for a URL."""
    return await _recommend(body, request)


@router.get("/similar", **_LIST)
async def get_similar(query: Annotated[requests.SimilarQuery, InUrl()], request: Request) -> Response:
    """The nodes most like this one, of its own side. An unknown node gets trending nodes."""
    return await _similar(query, request)


@router.post("/similar", **_LIST)
async def post_similar(body: requests.SimilarRequest, request: Request) -> Response:
    """The same as the GET, for lists of ids that are too long for a URL."""
    return await _similar(body, request)


@router.get("/trending", **_LIST)
async def get_trending(query: Annotated[requests.TrendingQuery, InUrl()], request: Request) -> Response:
    """The nodes that are gaining links now or, where the graph has no order, the most linked."""
    return await _trending(query, request)


@router.post("/trending", **_LIST)
async def post_trending(body: requests.TrendingRequest, request: Request) -> Response:
    """The same as the GET, for lists of ids that are too long for a URL."""
    return await _trending(body, request)


async def _recommend(asked: RecommendationsOptions, request: Request) -> Response:
    if asked.node is None and not asked.recent:
        raise InputError("Give a `node`, or a visitor's `recent` ids. /v1/trending needs neither.")
    service = await _admit(asked, request, asked.node or "", *asked.recent, *(asked.exclude_type or ()))
    ranker = require_model(service, Task.RECOMMEND, asked.model)
    if asked.node is None and isinstance(ranker.model, LinkModel):  # a basket has no pair for it to score
        ranker = require_model(service, Task.RECOMMEND, FALLBACK_MODELS[Task.RECOMMEND])
    weigher = service.runtime.models.choose(Task.WEIGHT, asked.weight_model)
    graph, revision, _ = service.runtime.graph.snapshot
    predictor = Predictor(graph, ranker.model, weigher.model if weigher else None)
    head = {"model": model_used(ranker), "weight_model": model_used(weigher), "revision": revision}
    kind = ranker.model.name, weigher and weigher.model.name, asked.rank_by, asked.linked, len(asked.recent) // 16
    return await _answer(asked, request, head, kind, lambda query: predictor.recommend(asked.node, query))


async def _similar(asked: SimilarOptions, request: Request) -> Response:
    graph, revision, _ = (await _admit(asked, request, asked.node)).runtime.graph.snapshot
    head = _untrained("similar", revision)
    return await _answer(asked, request, head, "similar", lambda query: Predictor(graph).similar(asked.node, query))


async def _trending(asked: TrendingOptions, request: Request) -> Response:
    graph, revision, _ = (await _admit(asked, request)).runtime.graph.snapshot
    return await _answer(asked, request, _untrained("trending", revision), "trending", Predictor(graph).trending)


def _untrained(name: str, revision: int) -> dict[str, Any]:
    return {"model": {"name": name, "version": None}, "weight_model": None, "revision": revision}


async def _admit(asked: ListOptions, request: Request, *texts: str) -> Service:
    """Check the limits and a token's rules, then wait for the revision."""
    service, candidates = service_of(request), asked.candidates or ()
    service.check_rank("offset + k", asked.offset + asked.k)
    service.check_count("ids to exclude", asked.exclude)
    service.check_count("candidates", candidates)
    categories = *(asked.category or ()), *(asked.exclude_category or ())
    service.check_lengths([*texts, *asked.exclude, *candidates, *categories])
    if token := caller_of(request).token:
        confinement.check_list(token, asked, service.runtime.graph.snapshot.graph.kind)
    await service.reach(asked.min_revision)
    return service


async def _answer(
    asked: ListOptions, request: Request, head: dict[str, Any], kind: Any, make: Callable[[Query], list[Recommendation]]
) -> Response:
    service, token, given = service_of(request), caller_of(request).token, vars(asked)
    query = Query(**{name: given[name] for name in asked.model_fields_set & _QUERY_FIELDS})

    def work() -> Response:
        items, graph = make(query), service.runtime.graph.snapshot.graph
        if (node := given.get("node")) is not None:
            known = bool(items) and items[0].score is not None and not query.recent
            service.metrics.count_lookups(1, int(not known and graph.find([node], asked.side)[0] < 0))
        if token:
            items = [confinement.shown(item, asked, graph.kind) for item in items]
        return reply(head | {"items": list(map(_plain, items))})

    size = asked.offset + asked.k + len(asked.exclude) + len(asked.candidates or ())
    filters = bool(asked.exclude), bool(asked.candidates), bool(asked.category), bool(asked.exclude_category)
    return await service.scheduler.run(Cost((kind, filters), size), work)


def _plain(item: Recommendation) -> dict[str, Any]:
    plain: dict[str, Any] = dict(zip(item._fields, item, strict=False))
    plain["because"] = [{"id": id, "label": label} for id, label in item.because]
    return plain
