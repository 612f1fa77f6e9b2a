"""What every /v1 route does before its own work: check the key, take a place in the queue, and read the body."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Mapping
from typing import Any, get_type_hints

import orjson
from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from linkcast_service.api.access import Role
from linkcast_service.api.problems import invalid_body, problem, problem_for
from linkcast_service.api.service import service_of
from linkcast_service.errors import UnavailableError

Handler = Callable[[Request], Coroutine[Any, Any, Response]]

ROLE = "x-role"  # the operation's field, in the OpenAPI document, that says which key it needs
_INLINE_BYTES = 16 * 1024

logger = logging.getLogger(__name__)


def needs(role: Role, **openapi: Any) -> dict[str, Any]:
    """For a route's `openapi_extra`. A route that does not say needs an admin key."""
    return {ROLE: role, **openapi}


def reply(content: Mapping[str, Any]) -> Response:
    """Routes build plain values, which are written at once; their `response_model` describes them. NaN is null."""
    return Response(orjson.dumps(content), media_type="application/json")


class GuardedRoute(APIRoute):
    """An endpoint with a `body` takes that, `request`, and its path's parameters; FastAPI's injection is left out.

    pydantic then goes from bytes to checked values in one step, which is several times faster. Such an endpoint
    that needs a write key is a plain function, which runs on the writer's thread.
    """

    answer: Handler
    body_model: Any  # a pydantic model, or None

    def get_route_handler(self) -> Handler:
        self.openapi_extra = {ROLE: Role.ADMIN, **(self.openapi_extra or {})}
        role, self.body_model = self.openapi_extra[ROLE], get_type_hints(self.endpoint).get("body")
        self._writes = role is Role.WRITE
        handle = self._call_with_body if self.body_model else super().get_route_handler()

        async def answer(request: Request) -> Response:
            service = service_of(request)
            try:
                request.scope["roles"] = service.access.require(role, request.headers)
                if not service.runtime.ready.is_set():
                    raise UnavailableError("The server is still loading its graph and models.")
                with service.lanes[role]:
                    return await handle(request)
            except ClientDisconnect:
                return Response(status_code=499)  # for the log alone
            except Exception as error:
                return problem_for(error) or _bug(request)

        self.answer = answer
        return answer

    async def _call_with_body(self, request: Request) -> Response:
        service = service_of(request)
        data = await _read(request, service.settings.max_body_bytes, service.settings.body_timeout)
        if self._writes:  # it takes its turn before it is parsed, or a shorter write could overtake it
            return await service.in_turn(lambda: self.endpoint(body=self._parse(data), request=request))
        body = self._parse(data) if len(data) <= _INLINE_BYTES else await service.bulk.run(self._parse, data)
        return await self.endpoint(body=body, request=request, **request.path_params)

    def _parse(self, data: bytes) -> BaseModel:
        try:
            return self.body_model.model_validate_json(data)
        except ValidationError as error:
            raise invalid_body(error) from None


def guarded_router(tag: str) -> APIRouter:
    return APIRouter(prefix="/v1", tags=[tag], route_class=GuardedRoute, generate_unique_id_function=operation_id)


def operation_id(route: APIRoute) -> str:
    """Generated clients name their methods by it, so an endpoint's name is part of the interface."""
    first, *rest = route.name.split("_")
    return first + "".join(map(str.capitalize, rest))


async def _read(request: Request, most: int, seconds: float) -> bytes:
    chunks, size = [], int(request.headers.get("content-length", 0))
    if size <= most:
        size = 0
        try:
            async with asyncio.timeout(seconds):
                async for chunk in request.stream():
                    if (size := size + len(chunk)) > most:
                        break
                    chunks.append(chunk)
        except TimeoutError:
            raise HTTPException(408, f"The body did not arrive within {seconds:g} seconds.") from None
    if size > most:
        raise HTTPException(413, f"A body may have {most:,} bytes (LINKCAST_MAX_BODY_BYTES). Send smaller batches.")
    return b"".join(chunks).removeprefix(b"\xef\xbb\xbf")


def _bug(request: Request) -> Response:
    request_id = request.scope["request_id"]
    logger.exception("A request failed.", extra={"fields": {"request_id": request_id}})
    return problem(500, f"This is a fault in linkcast. The server's log has it under the request id {request_id}.")
