"""Who may call what."""

import hashlib
import hmac
import ipaddress
import re
from enum import StrEnum
from functools import lru_cache

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException

from linkcast_service.settings import Settings

_HOST = re.compile(r"(?:\[([0-9a-f:.]+)\]|([^:]+))(?::\d+)?")


class Role(StrEnum):
    READ = "read"
    WRITE = "write"
    ADMIN = "admin"


_EVERY_ROLE = frozenset(Role)


@lru_cache(maxsize=16)
def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


class Access:
    def __init__(self, settings: Settings) -> None:
        self.open, self._origins = not settings.has_keys, settings.cors_origins
        grants = (
            (settings.read_keys, {Role.READ}),
            (settings.write_keys, {Role.WRITE}),
            (settings.admin_keys, set(Role)),
        )
        self._keys = [(_digest(key.encode()), roles) for keys, roles in grants for key in keys]

    def require(self, role: Role, headers: Headers) -> frozenset[Role]:
        """All the caller's roles, which include this one."""
        if self.open:
            return _EVERY_ROLE
        scheme, _, key = headers.get("authorization", "").partition(" ")
        given = _digest(key.strip().encode("latin-1"))
        roles = frozenset().union(*(roles for digest, roles in self._keys if hmac.compare_digest(digest, given)))
        if scheme.lower() != "bearer" or not roles:
            detail = "Send one of this server's keys, in the header `Authorization: Bearer KEY`."
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        if role not in roles:
            wanted = dict.fromkeys(f"LINKCAST_{name.upper()}_KEYS" for name in (role, Role.ADMIN))
            raise HTTPException(403, f"This route needs a key from {' or '.join(wanted)}.")
        return roles

    def foreign(self, headers: Headers) -> str | None:
        """With no keys, the header that shows a request to come from another site, by a form or by DNS rebinding."""
        if not self.open:
            return None
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        if not (parts := _HOST.fullmatch(host)) or not is_loopback(parts[1] or parts[2]):
            return "Host"
        return None if origin in (None, f"http://{host}", *self._origins) else "Origin"


def _digest(key: bytes) -> bytes:
    """Digests are of one length, so that not even a key's length shows in the time taken."""
    return hashlib.sha256(key).digest()
