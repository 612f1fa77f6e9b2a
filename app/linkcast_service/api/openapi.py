"""Completing the OpenAPI document: problem documents, keys, and the limits that this server was given."""

from typing import Any

from linkcast_service.api.problems import MEDIA_TYPE, Problem
from linkcast_service.api.requests import LIMIT
from linkcast_service.api.route import ROLE, TOKEN
from linkcast_service.settings import Settings

_PUBLIC_ERRORS = {
    403: "The key or token does not allow this request; or no keys are set, and the request is from another site."
}
_NOT_NOW = {503: "Not ready, overloaded, behind `min_revision`, or without its database. Retry."}
_ERRORS = {
    401: "The key is missing or unknown, or the token has expired.",
    404: "A named node, model or version does not exist.",
    409: "The model is not trained or cannot be loaded, or the Idempotency-Key was used with another body.",
    422: "A value is not valid, or is past a limit.",
}
_BODY_ERRORS = {400: "The body is not JSON.", 408: "The body came too slowly.", 413: "The body is too large."}
# uvicorn refuses it before the application sees it.
_LONG_URL = {"description": "The URL has over 64 KB.", "content": {"text/plain": {"schema": {"type": "string"}}}}
_RETRY_AFTER = {"Retry-After": {"description": "Seconds to wait.", "schema": {"type": "integer"}}}
_KEYS = {
    "type": "http",
    "scheme": "bearer",
    "description": (
        f"A read, write or admin key; `{ROLE}` says which an operation needs. An admin key may do anything. "
        f"A token from `/v1/tokens` will do where an operation has `{TOKEN}`."
    ),
}


def complete(document: dict[str, Any], settings: Settings) -> dict[str, Any]:
    schemas = document["components"]["schemas"]
    problem = Problem.model_json_schema(ref_template="#/components/schemas/{model}")
    schemas.update(problem.pop("$defs"), Problem=problem)
    del schemas["HTTPValidationError"], schemas["ValidationError"]
    document["components"]["securitySchemes"] = {"key": _KEYS}

    for path, operations in document["paths"].items():
        for operation in operations.values():
            errors = _PUBLIC_ERRORS | (_NOT_NOW if ROLE in operation or path == "/health/ready" else {})
            if ROLE in operation:
                errors |= _ERRORS | (_BODY_ERRORS if "requestBody" in operation else {})
                or_token = " or token" if TOKEN in operation else ""
                operation["summary"] += f" ({operation[ROLE]} key{or_token})"
                operation["security"] = [{"key": []}, *([] if settings.has_keys else [{}])]
            operation["responses"].update({str(status): _problem(status, errors[status]) for status in sorted(errors)})
            if any(parameter["in"] == "query" for parameter in operation.get("parameters", ())):
                operation["responses"]["400"] = _LONG_URL
    _state_limits(document, settings)
    return document


def _problem(status: int, description: str) -> dict[str, Any]:
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {"description": description, "content": content} | ({"headers": _RETRY_AFTER} if status == 503 else {})


def _state_limits(part: Any, settings: Settings) -> None:
    if isinstance(part, dict):
        part.update({keyword: getattr(settings, name) for keyword, name in part.pop(LIMIT, {}).items()})
    if isinstance(part, dict | list):
        for inner in part.values() if isinstance(part, dict) else part:
            _state_limits(inner, settings)
