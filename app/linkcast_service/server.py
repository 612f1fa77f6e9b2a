"""Running the application under uvicorn, in this process or in several workers."""

import gc
import logging.config
import os
import socket
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import uvicorn
from fastapi import FastAPI

from linkcast.errors import InputError
from linkcast.threads import thread_count
from linkcast_service.api.access import is_loopback
from linkcast_service.api.app import create_app
from linkcast_service.logs import log_config
from linkcast_service.metrics import SHARED_FOLDER
from linkcast_service.settings import Settings
from linkcast_service.store import Store
from linkcast_service.workers import supervise

SHORTEST_KEY = 16  # characters, on any address but loopback
_NEW_KEY = '$(python -c "import secrets; print(secrets.token_urlsafe())")'

logger = logging.getLogger(__name__)


def run_server(
    settings: Settings,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: int = 1,
    on_ready: Callable[[], None] | None = None,
) -> None:
    """Serve until SIGTERM or Ctrl-C, then finish the requests in flight. Only a lone worker calls `on_ready`."""
    if not is_loopback(host):
        _require_strong_keys(settings, host or "this machine")
    with Store(settings) as store:  # mistakes are reported here, plainly and once
        store.head()
    check_address(host, port)
    options: dict[str, Any] = {
        "host": host,
        "port": port,
        "log_config": log_config(settings.log_level),
        "access_log": False,
        "proxy_headers": False,
        "server_header": False,
        "ws": "none",
        "timeout_keep_alive": 75,  # longer than a load balancer's usual minute, so that it closes first
        "timeout_graceful_shutdown": settings.drain_timeout,
    }
    logging.config.dictConfig(options["log_config"])
    logger.info("Starting on http://%s:%d.", f"[{host}]" if ":" in host else host, port)
    if settings.has_keys:
        logger.info("Keys are on: %s.", ", ".join(f"{len(keys)} {role}" for role, keys in _keys(settings).items()))
    else:
        logger.info("Keys are off: any program on this machine may read and change the graph.")
    if workers == 1:
        uvicorn.run(_application(settings, on_ready), workers=1, **options)
        return
    with tempfile.TemporaryDirectory(prefix="linkcast-metrics-") as folder:
        os.environ.setdefault("LINKCAST_THREADS", str(max(1, thread_count() // workers)))
        os.environ[SHARED_FOLDER] = folder
        supervise(partial(_application, settings), workers, options)


def check_address(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise InputError(f"Cannot listen on {host} port {port}: {reason}. Choose another --host or --port.") from None


def _require_strong_keys(settings: Settings, place: str) -> None:
    if not settings.has_keys:
        raise InputError(
            f"With no keys, anyone who can reach {place} could read and change the graph. Make a key first:\n"
            f"  export LINKCAST_ADMIN_KEYS={_NEW_KEY}"
        )
    for role, keys in _keys(settings).items():
        if any(len(key) < SHORTEST_KEY for key in keys):
            name = f"LINKCAST_{role.upper()}_KEYS"
            raise InputError(
                f"{name} has a key of under {SHORTEST_KEY} characters, which anyone who can reach {place} could guess. "
                f"Make a longer one:\n  export {name}={_NEW_KEY}"
            )


def _keys(settings: Settings) -> dict[str, tuple[str, ...]]:
    return {"read": settings.read_keys, "write": settings.write_keys, "admin": settings.admin_keys}


def _application(settings: Settings, on_ready: Callable[[], None] | None) -> FastAPI:
    sys.setswitchinterval(0.0005)  # a request waits this long for the GIL each time background work holds it

    # No line of the log shows these, and each costs every request some microseconds.
    logging.logThreads = logging.logMultiprocessing = False
    logging._srcfile = None

    def ready() -> None:
        gc.freeze()  # or each full collection walks all of torch, and stalls requests for a tenth of a second
        if on_ready:
            on_ready()

    return create_app(settings, ready)
