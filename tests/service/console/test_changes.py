"""Starting from nothing, and what the console says when a change or the server does not go as planned."""

import shlex

from playwright.sync_api import expect
from tests.service.console.acting import KEYS, button, candidates, change_link, enter, hold, link
from tests.service.serving import fill

from linkcast.terms import Kind
from linkcast_service.settings import Settings
from linkcast_service.store import Store


def agree(page):
    page.get_by_role("dialog").locator("footer button").last.click()


def test_an_empty_graph_is_filled_by_hand_and_then_by_an_import(visit, tmp_path):
    settings = Settings(home=tmp_path / "ann's graph")
    with Store(settings, create=True) as store:
        store.init(Kind.DIRECTED)
    page = visit(settings, "/#/models")
    expect(page.locator("main")).to_contain_text("Training needs 20 links")
    link(page, "Explore").click()
    expect(page.locator("main h2")).to_have_text("The graph is empty")
    assert shlex.split(page.locator("main pre").inner_text())[-2:] == ["--home", str(settings.home)]
    change_link(page, "Add link", "a", " ")
    agree(page)
    expect(page.get_by_role("dialog").get_by_role("alert")).to_have_text(
        "The target is not valid. An id must not be blank."
    )
    button(page, "Cancel").click()
    for source, target, summary in (("a", "b", "2 nodes · 1 link"), ("c", "d", "4 nodes · 2 links")):
        change_link(page, "Add link", source, target)
        agree(page)
        expect(page.locator("#summary")).to_contain_text(summary)
    assert "linkcast train" not in page.locator("main").inner_text()

    for query, words in {
        "node=a&category=none": "No node of that category is left",
        "node=a&other=b": "Neither node has another link",
        "node=nobody": "no such node",
        "node=a&other=a": "two different nodes",
        "node=a&model=nothing": "no list model named 'nothing'",
        "node=b&other=a": "The reverse link exists: a → b",
    }.items():
        page.goto(f"/#/explore?{query}")
        expect(page.locator("main")).to_contain_text(words)
    expect(page.locator("#pair")).to_contain_text("Neither node has another link")
    expect(page.locator(".scales .reverse")).to_be_visible()

    page.context.set_offline(True)
    link(page, "Edit").click()
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
    page.context.set_offline(False)
    expect(page.locator("main h2")).to_have_text("Add to the graph")
    fill(settings)
    expect(page.locator("main pre").last).to_contain_text("linkcast train --home")


def test_a_write_key_is_told_what_its_change_did(visit, settings):
    page = visit(fill(settings, edges=[("a", "b", 1)]), **KEYS)
    enter(page, "Key", "write-secret")
    announcement = page.locator("#announcement")
    change_link(page, "Remove link", "b", "a")
    agree(page)
    expect(announcement).to_have_text("Nothing was removed: there is no link from b to a.")

    change_link(page, "Add link", "a", "b")
    expect(page.get_by_role("dialog")).to_contain_text("this replaces its weight")
    enter(page, "Weight (optional)", "3")
    expect(announcement).to_have_text("An edge from a to b was there already. Its weight is now 3.")

    release = hold(page, "**/v1/edges/delete")
    change_link(page, "Remove link", "a", "b")
    agree(page)
    expect(button(page, "Cancel")).to_be_disabled()
    page.keyboard.press("Escape")
    expect(button(page, "Saving…")).to_be_visible()
    release()
    expect(announcement).to_have_text("Removed the link from a to b.")


def test_a_server_that_is_starting_or_was_restored_is_waited_out(visit, settings):
    page = visit(fill(settings), "/#/explore?node=n0-1", revision_timeout=0.01, **KEYS)
    page.clock.install()
    starting = {"status": 503, "json": {"detail": "The server is still loading."}}
    page.route("**/v1/links/score", lambda route: route.fulfill(**starting), times=1)
    enter(page, "Key", "read-secret")
    expect(page.get_by_role("alert")).to_contain_text("still loading")
    page.clock.fast_forward(2000)
    expect(candidates(page)).to_have_count(10)
    expect(link(page, "Edit")).to_be_hidden()

    # The write is acknowledged with a revision that the database does not have, as after a restore.
    button(page, "Forget key").click()
    enter(page, "Key", "admin-secret")
    page.route("**/v1/edges", lambda route: route.fulfill(json={"revision": 99, "edges_added": 1}))
    button(page, "Add link").click()
    agree(page)
    expect(page.get_by_role("alert").first).to_contain_text("has not yet seen")
    page.clock.fast_forward(5000)
    button(page, "Try again").first.click()
    expect(candidates(page)).to_have_count(10)
