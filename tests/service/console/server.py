"""Servers on loopback, which run in this process so that none imports torch again."""

import socket
import threading
from contextlib import contextmanager

import uvicorn

from linkcast_service.api.app import create_app


def below(prefix, app):
    """As a proxy that strips its prefix, and tells the server nothing of it."""

    async def proxy(scope, receive, send):
        await app(scope | {"path": scope.get("path", "").removeprefix(prefix)}, receive, send)

    return proxy


@contextmanager
def serving(settings, prefix=""):
    app = create_app(settings)
    server = uvicorn.Server(uvicorn.Config(below(prefix, app), log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            assert app.state.service.runtime.ready.wait(120)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}{prefix}"
        finally:
            server.should_exit = True
            thread.join()
