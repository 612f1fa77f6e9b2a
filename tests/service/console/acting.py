"""What the console's tests do and look at."""

import json
import os
import subprocess

from playwright.sync_api import expect

KEYS = {"read_keys": ("read-secret",), "write_keys": ("write-secret",), "admin_keys": ("admin-secret",)}


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def candidates(page, table="Recommendations"):
    return page.get_by_role("table", name=table).locator("th a")


def recommended(page, **query):
    return [item["candidate"] for item in page.request.get("/v1/recommendations", params=query).json()["items"]]


def confirm(page, action, scope=None):
    button(scope or page, action).click()
    button(page.get_by_role("dialog"), action).click()


def enter(page, name, text):
    page.get_by_label(name).fill(text)
    page.keyboard.press("Enter")


def copied_curl(page, panel):
    button(page.get_by_role("region", name=panel), "Copy as curl").click()
    button(page, "Copy").first.click()
    expect(button(page, "Copied")).to_be_visible()
    page.keyboard.press("Escape")
    return page.evaluate("navigator.clipboard.readText()")


def run(command, **variables):
    environment = os.environ | {"no_proxy": "127.0.0.1", **variables}
    return json.loads(subprocess.run(command, shell=True, env=environment, capture_output=True, check=True).stdout)


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def change_link(page, action, source, target):
    """Fill in the form of the edit view, and open its dialog."""
    page.get_by_label("Source id").fill(source)
    page.get_by_label("Target id").fill(target)
    button(page, action).click()


def hold(page, pattern):
    """Keep the next such request from the server. Returns the function that lets it go on."""
    held = []
    page.route(pattern, lambda route: held.append(route), times=1)

    def release():
        while not held:
            page.wait_for_timeout(20)
        held[0].continue_()

    return release
