"""Making tokens for browsers."""

from datetime import UTC, datetime

from fastapi import Request, Response

from linkcast.terms import Kind, Side
from linkcast_service.api import replies, tokens
from linkcast_service.api.access import Role, caller_of
from linkcast_service.api.requests import TokenRequest
from linkcast_service.api.route import guarded_router, needs, reply
from linkcast_service.api.service import service_of

router = guarded_router("tokens")


@router.post("/tokens", response_model=replies.NewToken, openapi_extra=needs(Role.READ))
async def create_token(body: TokenRequest, request: Request) -> Response:
    """A credential for one node's browser: for its lists and, if this key may write, its own edges."""
    service, caller = service_of(request), caller_of(request)
    service.check_lengths([body.node])
    side = body.side if service.runtime.graph.snapshot.graph.kind is Kind.BIPARTITE else Side.SOURCE
    text, expires = tokens.sign(tokens.Token(body.node, side), caller.secret, body.expires_in)
    may_write = Role.WRITE in caller.roles and side is Side.SOURCE
    response = reply({"token": text, "expires": datetime.fromtimestamp(expires, UTC), "may_write": may_write})
    response.headers["Cache-Control"] = "no-store"
    return response
