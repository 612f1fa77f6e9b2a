"""Changing the graph. Each write is all or nothing, and durable before it is acknowledged."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import orjson
from fastapi import Query, Request, Response

from linkcast.errors import InputError
from linkcast_service.api import confinement
from linkcast_service.api.access import Role, caller_of
from linkcast_service.api.replies import Written
from linkcast_service.api.requests import (
    DeleteNodeQuery,
    DeletionsRequest,
    EdgesRequest,
    IncrementsRequest,
    NodesRequest,
)
from linkcast_service.api.route import guarded_router, needs, reply
from linkcast_service.api.service import Service, service_of
from linkcast_service.store import edits
from linkcast_service.store.idempotency import Once
from linkcast_service.store.revision import Edit

router = guarded_router("writes")

_OWN_EDGES = needs(Role.WRITE, or_token=True)
_LONGEST_KEY = 255
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "required": True,
    "description": "Unique to this write, such as a UUID. For a day, a retry with it changes nothing.",
    "schema": {"type": "string", "minLength": 1, "maxLength": _LONGEST_KEY, "examples": ["booking-20260105-0001"]},
}


@router.put("/edges", response_model=Written, openapi_extra=_OWN_EDGES)
def set_edges(body: EdgesRequest, request: Request) -> Response:
    """Create or update edges, and create the nodes that they name."""
    return _write_edges(request, edits.set_edges, body.edges)


@router.post("/edges/increment", response_model=Written, openapi_extra=_OWN_EDGES | {"parameters": [_IDEMPOTENCY_KEY]})
def increment_edges(body: IncrementsRequest, request: Request) -> Response:
    """Add to the weights of edges, which start from 0. The later of the stored and the given time stays."""
    key = request.headers.get("idempotency-key", "")
    if not 0 < len(key) <= _LONGEST_KEY:
        raise InputError(
            f"Send an Idempotency-Key header of up to {_LONGEST_KEY} characters, so that retries are safe."
        )
    if token := caller_of(request).token:
        key = confinement.own_idempotency_key(token, key)
    edges: list[dict[str, Any]] = [{"weight": 1.0, **edge} for edge in body.edges]
    once = Once(key, hashlib.sha256(orjson.dumps(edges, option=orjson.OPT_SORT_KEYS)).hexdigest())
    for edge in edges:
        if name := edge.pop("type", None):
            edge["types"] = [name]
    return _write_edges(request, edits.increment_edges, edges, once)


@router.post("/edges/delete", response_model=Written, openapi_extra=_OWN_EDGES)
def delete_edges(body: DeletionsRequest, request: Request) -> Response:
    """Delete edges, and keep their nodes. Deleting an absent edge succeeds."""
    return _write_edges(request, edits.delete_edges, body.edges)


@router.put("/nodes", response_model=Written, openapi_extra=needs(Role.WRITE))
def set_nodes(body: NodesRequest, request: Request) -> Response:
    """Create nodes, or set their labels, categories, vectors and whether they are hidden."""
    service = service_of(request)
    service.check_count("nodes", body.nodes)
    service.check_lengths(
        text for node in body.nodes for text in (node["id"], node.get("label") or "", *(node.get("categories") or ()))
    )
    return _write(service, edits.set_nodes, body.nodes)


@router.delete("/node", response_model=Written, openapi_extra=needs(Role.WRITE))
def delete_node(query: Annotated[DeleteNodeQuery, Query()], request: Request) -> Response:
    """Delete a node with its edges. Deleting an absent node succeeds."""
    service = service_of(request)
    service.check_lengths([query.id])
    return _write(service, edits.delete_node, (query.id, query.side))


def _write(service: Service, *arguments: Any) -> Response:
    return reply(service.runtime.write(*arguments)._asdict())


def _write_edges(
    request: Request, change: Callable[[Edit, Any], None], edges: Sequence[Any], once: Once | None = None
) -> Response:
    service = service_of(request)
    service.check_count("edges", edges)
    service.check_lengths(edge[end] for edge in edges for end in ("source", "target"))
    service.check_lengths(name for edge in edges for name in edge.get("types") or ())
    if (token := caller_of(request).token) is None:
        return _write(service, change, edges, once)

    def confined(edit: Edit, edges: Sequence[Any]) -> None:
        """Checked under the database's lock, so that it cannot undo a block that another replica has just made."""
        live = service.runtime.graph
        if live.snapshot.revision < edit.revision - 1:
            live.follow()
        confinement.check_edges(token, edges, live.snapshot.graph, deleting=change is edits.delete_edges)
        change(edit, edges)

    return _write(service, confined, edges, once)
