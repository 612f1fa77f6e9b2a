"""Headless Chromium and its pages."""

import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright
from tests.service.console.server import serving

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


@pytest.fixture
def visit(browser):
    """Open a page of a server's address, or of a new server with these settings.

    A script's error, a breach of the policy or an outside load fails the test.
    """
    faults = []

    def open_page(server, path="/", width=1280, prefix="", **changes):
        is_address = isinstance(server, str)
        address = server if is_address else stack.enter_context(serving(server.model_copy(update=changes), prefix))
        context = browser.new_context(base_url=address, viewport={"width": width, "height": 800}, has_touch=width < 640)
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
