"""Who may call what."""

import hashlib
import hmac
import ipaddress
import re
from collections import defaultdict
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from fastapi import Request
from jwt import ExpiredSignatureError
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

from linkcast_service.api import tokens
from linkcast_service.api.tokens import Token
from linkcast_service.settings import Settings

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([^:]+))(?::\d+)?")


class Role(StrEnum):
    READ = "read"
    WRITE = "write"
    ADMIN = "admin"


@lru_cache(maxsize=16)
def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Caller(NamedTuple):
    roles: frozenset[Role]
    secret: bytes  # which signs its key's tokens
    token: Token | None = None


# With no keys, tokens guard nothing. They are still made and confined, so that a page behaves as it will with keys.
_ANYONE = Caller(frozenset(Role), bytes(32))


class Access:
    def __init__(self, settings: Settings) -> None:
        self.open, self._origins = not settings.has_keys, settings.cors_origins
        grants = (
            (settings.read_keys, {Role.READ}),
            (settings.write_keys, {Role.WRITE}),
            (settings.admin_keys, set(Role)),
        )
        roles: dict[str, frozenset[Role]] = defaultdict(frozenset)
        for keys, granted in grants:
            for key in keys:
                roles[key] |= granted
        self._keys = [(_digest(key.encode()), Caller(roles[key], tokens.secret_of(key))) for key in roles]
        callers = [_ANYONE] if self.open else [caller for _, caller in self._keys]
        self._signers = {caller.secret: caller.roles for caller in callers if Role.READ in caller.roles}

    def require(self, role: Role, headers: Headers, *, by_token: bool) -> Caller:
        """The caller, who has this role. `by_token` says whether the route confines a token to its own node."""
        caller = self._identify(headers.get("authorization", ""))
        if caller.token and not by_token:
            raise HTTPException(403, "A token allows only lists and its own node's edges. This route needs a key.")
        if role not in caller.roles:
            wanted = " or ".join(dict.fromkeys(f"LINKCAST_{name.upper()}_KEYS" for name in (role, Role.ADMIN)))
            needed = "a token made by a key" if caller.token else "a key"
            raise HTTPException(403, f"This route needs {needed} from {wanted}.")
        return caller

    def _identify(self, authorization: str) -> Caller:
        scheme, _, text = authorization.partition(" ")
        if scheme.lower() == "bearer":
            text = text.strip()
            given = _digest(text.encode("latin-1"))
            if callers := [caller for digest, caller in self._keys if hmac.compare_digest(digest, given)]:
                return callers[0]
            try:
                if verified := tokens.verify(text, self._signers):
                    token, secret = verified
                    return Caller(self._signers[secret] - {Role.ADMIN}, b"", token)
            except ExpiredSignatureError:
                raise _unauthorized("This token has expired. Ask your back end for a new one.") from None
        if self.open:
            return _ANYONE
        raise _unauthorized("Send one of this server's keys or tokens, in the header `Authorization: Bearer KEY`.")

    def foreign(self, headers: Headers) -> str | None:
        """With no keys, the header that shows a request to come from another site, by a form or by DNS rebinding."""
        if not self.open:
            return None
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not (parts := _HOST.fullmatch(host)) or not is_loopback(parts[1] or parts[2]):
            return "Host"
        return None if origin in (None, f"http://{host}", *self._origins) else "Origin"


def caller_of(request: Request) -> Caller:
    return request.scope["caller"]


def _unauthorized(detail: str) -> HTTPException:
    return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


def _digest(key: bytes) -> bytes:
    """Digests are of one length, so that not even a key's length shows in the time taken."""
    return hashlib.sha256(key).digest()
