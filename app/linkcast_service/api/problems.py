"""Every error as an RFC 9457 problem document."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

import orjson
from fastapi import Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from linkcast.errors import InputError, LinkcastError, NotFoundError
from linkcast_service.errors import UnavailableError

MEDIA_TYPE = "application/problem+json"
_STATUSES = {NotFoundError: 404, InputError: 422, UnavailableError: 503, LinkcastError: 409}
_MOST_FAULTS = 10


class Fault(BaseModel):
    location: str = Field(examples=["edges.0.weight"])
    message: str = Field(examples=["Input should be a finite number"])


class Problem(BaseModel):
    """An error, as RFC 9457 describes it."""

    type: str = Field(examples=["about:blank"])
    title: str = Field(examples=["Not Found"])
    status: int = Field(examples=[404])
    detail: str = Field(description="What is wrong, and what to do.", examples=["There is no node 'XYZ'."])
    errors: list[Fault] = Field(default_factory=list, description="The first faults of a request that is not valid.")


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None, **extra: Any) -> Response:
    document = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail, **extra}
    retry = {"Retry-After": "1"} if status == 503 else {}
    return Response(orjson.dumps(document), status, {**retry, **(headers or {})}, MEDIA_TYPE)


def problem_for(error: Exception) -> Response | None:
    """None if the error is a bug."""
    match error:
        case LinkcastError():
            return problem(next(status for kind, status in _STATUSES.items() if isinstance(error, kind)), str(error))
        case HTTPException():
            return problem(error.status_code, error.detail, error.headers)
        case RequestValidationError():
            return _invalid(error.errors())
    return None


def _invalid(errors: Sequence[Mapping[str, Any]]) -> Response:
    """The rejected values are not quoted: they may be huge, or NaN."""
    faults = [
        {
            "location": ".".join(map(str, error["loc"]))[:200] or "body",
            "message": error["msg"].removeprefix("Value error, "),
        }
        for error in errors[:_MOST_FAULTS]
    ]
    status = 400 if errors[0]["type"] == "json_invalid" else 422
    return problem(status, f"{faults[0]['location']}: {faults[0]['message']}.", errors=faults)
