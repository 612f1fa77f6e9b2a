"""What happens to every request, whatever its route."""

import logging
import random
import re
import time

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from linkcast_service.api.access import Access
from linkcast_service.api.problems import problem
from linkcast_service.metrics import Metrics

_REQUEST_ID = re.compile(r"[\w.:/+=-]{1,128}", re.ASCII)
_METHODS = {"GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"}
_UNLOGGED = {"/health/live", "/health/ready", "/metrics"}

logger = logging.getLogger(__name__)


class Observe:
    """Gives a request its id, its line in the log and its metrics. Both name the route's pattern, never an id."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, status = time.perf_counter(), 500
        given = Headers(scope=scope).get("x-request-id", "")
        request_id = scope["request_id"] = given if _REQUEST_ID.fullmatch(given) else random.randbytes(8).hex()

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                added = (b"x-request-id", request_id.encode()), (b"x-content-type-options", b"nosniff")
                message["headers"] = [*message["headers"], *added]
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        finally:
            seconds, route = time.perf_counter() - start, getattr(scope.get("route"), "path", "other")
            method = scope["method"] if scope["method"] in _METHODS else "other"
            self._metrics.count_request(method, route, status, seconds)
            if route not in _UNLOGGED:
                fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 2)}
                logger.info("request", extra={"fields": {"request_id": request_id, **fields}})


class Gate:
    """With no keys, turns away the requests of other sites."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not (header := self._access.foreign(Headers(scope=scope))):
            return await self._app(scope, receive, send)
        remedy = "Set keys (LINKCAST_ADMIN_KEYS), or list a page's origin in LINKCAST_CORS_ORIGINS."
        refusal = problem(403, f"With no keys set, a request with a foreign {header} header is refused. {remedy}")
        await refusal(scope, receive, send)
