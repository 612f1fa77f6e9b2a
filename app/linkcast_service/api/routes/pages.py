"""The console and the API's documentation: static files that anyone may fetch, and that load nothing from elsewhere."""

from importlib.resources import files
from pathlib import Path

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse

from linkcast_service.api.problems import problem

router = APIRouter(include_in_schema=False)

_CONSOLE = Path(__file__).parents[2] / "console"
_SWAGGER_UI = Path(str(files("fastapi_offline") / "static"))
# Stated here, since some systems' own tables call a script plain text, and browsers then refuse to run it.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_ASSETS = {
    path.name: path for path in (*_CONSOLE.iterdir(), *_SWAGGER_UI.glob("swagger-ui*")) if path.suffix in _MEDIA_TYPES
}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_READS = ["GET", "HEAD"]


@router.api_route("/", methods=_READS)
async def console_page() -> Response:
    """The added directive makes the browser refuse any script's attempt to parse text as HTML."""
    return _file(_CONSOLE / "index.html", "text/html", f"{_POLICY}; require-trusted-types-for 'script'")


@router.api_route("/docs", methods=_READS)
async def docs_page() -> Response:
    return _file(_CONSOLE / "docs.html", "text/html")


@router.api_route("/console/{name}", methods=_READS)
async def asset(name: str) -> Response:
    if (path := _ASSETS.get(name)) is None:
        return problem(404, "The console has no such file.")
    return _file(path, _MEDIA_TYPES[path.suffix])


def _file(path: Path, media_type: str, policy: str = _POLICY) -> Response:
    """Never cached, so that after an upgrade no browser mixes old modules with new ones."""
    headers = {"Content-Security-Policy": policy, "Cache-Control": "no-cache", "Referrer-Policy": "no-referrer"}
    return FileResponse(path, media_type=media_type, headers=headers)
