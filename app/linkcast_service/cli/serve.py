"""`linkcast serve`"""

from typing import Annotated

from typer import Option

from linkcast_service.cli.common import Home


def serve(
    host: Annotated[str, Option(help="Any address but loopback needs keys (LINKCAST_ADMIN_KEYS).")] = "127.0.0.1",
    port: Annotated[int, Option(min=1, max=65535)] = 8000,
    workers: Annotated[int, Option(min=1, help="Processes, which share the graph's memory.")] = 1,
    home: Home = None,
) -> None:
    """Serve scores, weights and recommendations over HTTP, and take writes."""
    from linkcast_service.server import run_server
    from linkcast_service.settings import load_settings, refuse_stray_keys

    settings = load_settings(home)
    refuse_stray_keys(settings)
    run_server(settings, host=host, port=port, workers=workers)
