"""Assembling the application."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from starlette.exceptions import HTTPException
from starlette.routing import Route

from linkcast_service.api import openapi
from linkcast_service.api.middleware import Gate, Observe
from linkcast_service.api.problems import problem
from linkcast_service.api.routes import graph, lists, models, pages, predictions, probes, tokens, writes
from linkcast_service.api.service import Service
from linkcast_service.settings import Settings

# A router from `guarded_router` asks for a key. Any other, such as one of static files, is public.
# A request tries them in order, so the busiest come first.
ROUTERS = [module.router for module in (lists, predictions, writes, tokens, graph, models, probes, pages)]
_ALL_ROUTES = [route for router in ROUTERS for route in router.routes]
_ROUTES = [route for route in _ALL_ROUTES if isinstance(route, Route)]


def create_app(settings: Settings, on_ready: Callable[[], None] = lambda: None) -> FastAPI:
    service = Service(settings)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        service.runtime.start(on_ready)
        yield
        service.close()

    app = FastAPI(
        title="linkcast",
        summary="Link scores, link weights and recommendations over a live graph.",
        version=version("linkcast"),
        lifespan=lifespan,
        docs_url=None,  # FastAPI's own pages load their scripts from the internet
        redoc_url=None,
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # its traces would hold the ids in a URL
        exception_handlers={HTTPException: _no_such_route},
    )
    app.state.service = service
    app.router.routes += _ALL_ROUTES  # an included router would cost each request a second dispatch
    describe = app.openapi
    app.openapi = cache(lambda: openapi.complete(describe(), settings))  # type: ignore[method-assign]

    # The last one added is the outermost, so that refusals and errors carry CORS headers too.
    app.add_middleware(Gate, access=service.access)
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "POST", "PUT", "DELETE"],
            allow_headers=["Authorization", "Idempotency-Key", "X-Request-ID"],
            expose_headers=["Retry-After", "X-Request-ID"],
        )
    app.add_middleware(Observe, metrics=service.metrics)
    return app


async def _no_such_route(request: Request, error: HTTPException) -> Response:
    # The router's own Allow header names the methods of only one of the routes that share a path.
    allowed = {method for route in _ROUTES if route.path == request.scope["path"] for method in route.methods or ()}
    if methods := ", ".join(sorted(allowed)):
        return problem(error.status_code, f"This path takes {methods}, not {request.method}.", {"Allow": methods})
    detail = f"No route answers {request.method} at this path. /docs lists them."
    return problem(error.status_code, detail, error.headers)
