"""The one path of every /v1 request: check the key, read and parse the query or the body, and call the endpoint."""

import logging
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, get_type_hints

import orjson
from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect

from linkcast_service.api.access import Role
from linkcast_service.api.parsing import parse_body, parse_query
from linkcast_service.api.problems import problem, problem_for
from linkcast_service.api.scheduler import Cost
from linkcast_service.api.service import Service, service_of
from linkcast_service.api.waiting import unless_abandoned
from linkcast_service.errors import UnavailableError

Handler = Callable[[Request], Coroutine[Any, Any, Response]]

ROLE = "x-role"  # the operation's field, in the OpenAPI document, that says which key it needs
TOKEN = "x-token"  # and the field that says that a token will do
_BRIEF_BYTES = 4096
_BYTES_AN_ITEM = 24  # the shortest pair's, so that parsing one request does not overtake the answering of its like

logger = logging.getLogger(__name__)


def needs(role: Role, *, or_token: bool = False, **openapi: Any) -> dict[str, Any]:
    """For a route's `openapi_extra`. A route that does not say needs an admin key.

    With `or_token`, the endpoint must itself confine a token to its own node.
    """
    return {ROLE: role, **({TOKEN: True} if or_token else {}), **openapi}


def reply(content: Mapping[str, Any]) -> Response:
    """Routes build plain values, which are written at once; their `response_model` describes them. NaN is null."""
    return Response(orjson.dumps(content), media_type="application/json")


class GuardedRoute(APIRoute):
    """An endpoint takes `request`, its path's parameters, and a pydantic model named `query` or `body`.

    FastAPI finds the route and describes it. Its injection is left out, since that costs a quarter as much as a top
    ten. An endpoint that needs a write key is a plain function, which runs on the writer's thread.
    """

    def get_route_handler(self) -> Handler:
        self.openapi_extra = {ROLE: Role.ADMIN, **(self.openapi_extra or {})}
        self._role, hints = self.openapi_extra[ROLE], get_type_hints(self.endpoint)
        self._by_token = TOKEN in self.openapi_extra
        self._query, self._body = hints.get("query"), hints.get("body")
        return self._answer

    async def _answer(self, request: Request) -> Response:
        service = service_of(request)
        try:
            request.scope["caller"] = service.access.require(self._role, request.headers, by_token=self._by_token)
            if not service.runtime.ready.is_set():
                raise UnavailableError("The server is still loading its graph and models.")
            if not self._body:
                return await self._call(service, request, request.scope["query_string"])
            body = await service.bodies.receive(request, self._role)
            try:
                return await self._call(service, request, body)
            finally:
                service.bodies.release(len(body), self._role)
        except ClientDisconnect:
            return Response(status_code=499)  # for the log alone
        except Exception as error:
            return problem_for(error) or _bug(request)

    async def _call(self, service: Service, request: Request, data: bytes) -> Response:
        if self._role is not Role.WRITE:
            return await unless_abandoned(self._read(service, request, data), request.receive)
        # A write takes its turn before it is parsed, or a shorter one could overtake it. It is made even if its
        # client has gone, as a page does that reports a click and closes.
        return await service.in_turn(lambda: self.endpoint(request=request, **self._parse(service, data)))

    async def _read(self, service: Service, request: Request, data: bytes) -> Response:
        if len(data) <= _BRIEF_BYTES:
            arguments = self._parse(service, data)
        else:
            cost = Cost(("parse", self.name), len(data) // _BYTES_AN_ITEM)
            arguments = await service.scheduler.run(cost, lambda: self._parse(service, data))
        return await self.endpoint(request=request, **arguments, **request.path_params)

    def _parse(self, service: Service, data: bytes) -> dict[str, Any]:
        if self._body:
            return {"body": parse_body(self._body, data, service.settings.max_pairs, vectors=self._role is Role.WRITE)}
        return {"query": parse_query(self._query, data)} if self._query else {}


def guarded_router(tag: str) -> APIRouter:
    return APIRouter(prefix="/v1", tags=[tag], route_class=GuardedRoute, generate_unique_id_function=operation_id)


def operation_id(route: APIRoute) -> str:
    """Generated clients name their methods by it, so an endpoint's name is part of the interface."""
    first, *rest = route.name.split("_")
    return first + "".join(map(str.capitalize, rest))


def _bug(request: Request) -> Response:
    request_id = request.scope["request_id"]
    logger.exception("A request failed.", extra={"fields": {"request_id": request_id}})
    return problem(500, f"This is a fault in linkcast. The server's log has it under the request id {request_id}.")
