"""What anyone may ask, with no key and no place in the queue."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse

from linkcast_service.api.problems import problem
from linkcast_service.api.replies import Health
from linkcast_service.api.route import operation_id, reply
from linkcast_service.api.service import service_of

router = APIRouter(tags=["probes"], generate_unique_id_function=operation_id)


@router.get("/health/live", response_model=Health)
async def check_live() -> Response:
    """The process answers."""
    return reply({"status": "ok"})


@router.get("/health/ready", response_model=Health)
async def check_ready(request: Request) -> Response:
    """The graph and the active models are loaded and warm. It stays so while the database is down."""
    if service_of(request).runtime.ready.is_set():
        return reply({"status": "ok"})
    return problem(503, "The server is still loading its graph and models.")


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(request: Request) -> Response:
    """Prometheus metrics, of all workers together."""
    return Response(service_of(request).metrics.render(), media_type="text/plain; version=0.0.4")
