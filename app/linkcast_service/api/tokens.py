"""Tokens for browsers. Each is signed with a secret that comes from its key, so no server stores anything."""

import base64
import hashlib
import time
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import jwt

from linkcast.terms import Side

_ALGORITHM, _AUDIENCE = "HS256", "linkcast"


class Token(NamedTuple):
    """The node that a token is for."""

    node: str
    side: Side


@cache
def secret_of(key: str) -> bytes:
    """Slow on purpose, since whoever holds a token can try guesses at its key without asking the server."""
    return hashlib.scrypt(key.encode(), salt=b"linkcast token", n=2**14, r=8, p=1, dklen=32)


def sign(token: Token, secret: bytes, seconds: int) -> tuple[str, int]:
    """Its text, and when it expires, in seconds since 1970."""
    expires = int(time.time()) + seconds
    claims = {"aud": _AUDIENCE, "sub": token.node, "side": token.side, "exp": expires}
    return jwt.encode(claims, _key(secret), _ALGORITHM), expires


def verify(text: str, secrets: Iterable[bytes]) -> tuple[Token, bytes] | None:
    """The token and the secret that signed it, if one did. Raises jwt.ExpiredSignatureError."""
    for secret in secrets:
        try:
            claims = jwt.decode(text, _key(secret), [_ALGORITHM], audience=_AUDIENCE)
        except jwt.ExpiredSignatureError:
            raise
        except jwt.InvalidTokenError:
            continue
        return Token(claims["sub"], Side(claims["side"])), secret
    return None


@cache
def _key(secret: bytes) -> jwt.PyJWK:
    return jwt.PyJWK({"kty": "oct", "k": base64.urlsafe_b64encode(secret).rstrip(b"=").decode()}, _ALGORITHM)
