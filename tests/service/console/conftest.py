"""Headless Chromium against servers on loopback, which run in this process so that none imports torch again."""

import os
import shutil
import socket
import threading
from contextlib import ExitStack, contextmanager

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from linkcast_service.api.app import create_app
from linkcast_service.settings import Settings

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


# Playwright keeps an event loop running in this thread, which must end before other tests start theirs.
@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if program is None:
        required = os.environ.get("LINKCAST_REQUIRE_BROWSER") == "1"
        (pytest.fail if required else pytest.skip)("Chromium is not on the PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def settings(tmp_path):
    return Settings(home=tmp_path)


def below(prefix, app):
    """As a proxy that strips its prefix, and tells the server nothing of it."""

    async def proxy(scope, receive, send):
        await app(scope | {"path": scope.get("path", "").removeprefix(prefix)}, receive, send)

    return proxy


@contextmanager
def serving(settings, prefix):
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


@pytest.fixture
def visit(browser):
    """Serve a graph and open a page. A script's error, a breach of the policy or an outside load fails the test."""
    faults = []

    def open_page(settings, path="/", width=1280, prefix="", **changes):
        address = stack.enter_context(serving(settings.model_copy(update=changes), prefix))
        context = browser.new_context(base_url=address, viewport={"width": width, "height": 800})
        stack.callback(context.close)
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith((f"{address}/", "data:")) or faults.append(sent.url))
        page.goto(prefix + path)
        return page

    with ExitStack() as stack:
        yield open_page
    assert not faults
