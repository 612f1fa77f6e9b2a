import re
from datetime import UTC, datetime
from itertools import pairwise

import pytest
from playwright.sync_api import expect
from tests.graphs import planted_edges
from tests.service.console.acting import (
    KEYS,
    button,
    candidates,
    confirm,
    copied_curl,
    enter,
    fits,
    link,
    recommended,
    run,
)
from tests.service.serving import fill, in_process, trained

from linkcast_service.store import Store, quality
from linkcast_service.store.quality import Measurement

ODD_ID = '<b>o\'hara</b> "$(echo x)" `y` a/b&c=#%'
ODD_LABEL = "<img src=x> & Søn " + "long" * 40


def test_it_opens_on_an_example_and_draws_what_the_api_explains(visit, settings):
    page = visit(fill(settings, "mlink", "mean"))
    expect(candidates(page)).to_have_count(10)
    node = page.get_by_role("heading", level=1).inner_text()
    assert f"node={node}" in page.url
    items = page.request.get("/v1/recommendations", params={"node": node}).json()["items"]
    expect(candidates(page)).to_have_text([item["candidate"] for item in items])
    for row, item in zip(page.locator(".list tbody tr").all_inner_texts(), items, strict=True):
        shown = [float(number) for number in re.findall(r"\d+(?:\.\d+)?", row)[-4:]]
        assert shown == pytest.approx([item[name] for name in ("score", "weight", "low", "high")], rel=6e-3, abs=1e-3)

    enter(page, "Pair it with", items[2]["candidate"])
    expect(page.locator("#pair h2")).to_have_text(f"{node} → {items[2]['candidate']}")
    explained = page.request.post("/v1/links/explain", data={"source": node, "target": items[2]["candidate"]}).json()
    shared = [neighbor["id"] for neighbor in explained["shared_neighbors"]]
    expect(page.locator("#pair h3 ~ * .chip")).to_have_text(shared)
    drawings = page.locator(".scales svg").all()
    assert len({drawing.bounding_box()["y"] for drawing in drawings}) == 1
    colors = set()
    different = {len(subgraph["nodes"]): subgraph for subgraph in explained["subgraphs"]}.values()
    for drawing, subgraph in zip(drawings, different, strict=True):
        labels = {", ".join(member["id"] for member in each["members"]): each["label"] for each in subgraph["nodes"]}
        drawn = drawing.locator(".node").evaluate_all(
            "all => all.map(g => [g.firstChild.textContent, getComputedStyle(g.children[1]).fill, g.getBBox().y,"
            " g.getBBox().height])"
        )
        assert sorted(title for title, *_ in drawn) == sorted(labels)
        colors |= {(labels[title], fill) for title, fill, *_ in drawn}
        assert all(top + height < below[2] for (*_, top, height), below in pairwise(drawn[1:-1]))
        paths = drawing.locator("> path").evaluate_all("all => all.map(path => path.getAttribute('d')).join()")
        assert paths.count("M") == len(subgraph["edges"])
    assert drawings[0].locator(".arrow").count() == len(explained["end_links"])
    inputs = page.get_by_role("table", name="Inputs")
    assert explained["inputs"][:2] == ["walks", "subgraphs"]
    expect(inputs).to_contain_text(f"{explained['ends'][1]['links']} other links")
    assert len(colors) == len(dict(colors)) == len({fill for _, fill in colors}) > 1

    page.get_by_role("link", name="Next").click()
    expect(candidates(page)).to_have_text(recommended(page, node=node, offset=10))
    expect(candidates(page).first).to_be_focused()
    page.go_back()
    page.reload()
    expect(page.locator(".list [aria-current]")).to_have_text(items[2]["candidate"])
    page.set_viewport_size({"width": 390, "height": 800})
    weight, interval = (part.bounding_box() for part in page.locator(".list .spread").first.locator("span").all())
    assert weight["y"] + weight["height"] <= interval["y"]
    page.locator(".chip").first.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_be_focused()


def test_by_keyboard_a_link_is_added_and_removed_only_after_confirming(visit, settings):
    page = visit(fill(settings, "mlink"), "/#/explore?node=n1-1")
    page.get_by_label("Search nodes").fill("n2-1")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_count(8)
    node = page.locator("#search-1 .name").inner_text()
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    before = recommended(page, node=node)
    expect(candidates(page)).to_have_text(before)
    expect(page.get_by_label("Search nodes")).to_be_focused()

    page.locator(".scales .end").first.focus()
    page.keyboard.press("ArrowDown")
    expect(page.locator(".pointed")).to_contain_text(f"{page.locator('.node:focus title').text_content()} · label")

    button(page, "Add link").press("Enter")
    page.keyboard.press("Enter")  # the focus starts on Cancel
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert recommended(page, node=node) == before
    page.keyboard.press("Enter")
    enter(page, "Weight (optional)", "-2.5")
    expect(button(page, "Remove link")).to_be_focused()
    after = recommended(page, node=node)
    assert before[0] not in after
    expect(candidates(page)).to_have_text(after)
    expect(page.locator(".list .badge", has_text="new")).to_have_count(len(set(after) - set(before)))

    page.get_by_role("link", name="Links (").click()
    expect(page.get_by_role("table", name="Links")).to_be_visible()
    page.goto(f"/#/explore?node={node}&other={before[0]}")
    neighbors = page.request.get("/v1/node", params={"id": node}).json()["neighbors"]
    assert (neighbors[-1]["id"], neighbors[-1]["weight"]) == (before[0], -2.5)
    expect(candidates(page)).to_have_text(after)
    confirm(page, "Remove link")
    expect(candidates(page)).to_have_text(before)


def test_odd_ids_stay_text_on_a_phone_and_in_curl(visit, settings):
    edges = [(ODD_ID, "a"), ("a", "b"), ("b", "c"), ("a", "0")]
    page = visit(fill(settings, edges=edges, kind="undirected"), width=390)
    page.request.put("/v1/nodes", data={"nodes": [{"id": ODD_ID, "label": ODD_LABEL, "categories": ["<i>x</i>"]}]})
    enter(page, "Search nodes", "søn")
    expect(page.get_by_role("heading", level=1)).to_have_text(f"{ODD_LABEL} {ODD_ID}")
    expect(page.locator("main")).to_contain_text("No model is trained yet")
    assert "Weight" not in page.locator("main").inner_text()
    assert [item["candidate"] for item in run(copied_curl(page, "Node"))["items"]] == candidates(page).all_inner_texts()

    candidates(page).get_by_text("0", exact=True).click()
    expect(page.locator("#pair h2")).to_have_text(f"{ODD_LABEL} and 0")
    expect(page.locator("#pair h2")).to_be_in_viewport()
    assert run(copied_curl(page, "Pair"))["source"]["id"] == ODD_ID
    assert page.locator("main :is(b, i, img)").count() == 0
    assert fits(page)


def test_a_bipartite_graph_keeps_its_sides_apart(visit, settings):
    edges = planted_edges("bipartite")  # the same ids are on both sides
    page = visit(fill(settings, edges=edges, kind="bipartite"))
    page.get_by_label("Search nodes").fill("n3-24")
    page.get_by_role("option", name="n3-24 target").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("n3-24")  # until then, the tabs are the last node's
    link(page, "Recommended").click()
    users = recommended(page, node="n3-24", side="target")
    assert users != recommended(page, node="n3-24")
    expect(candidates(page)).to_have_text(users)
    expect(page.locator("#pair h2")).to_have_text(f"{users[0]} → n3-24")
    confirm(page, "Add link")
    expect(button(page, "Remove link")).to_be_visible()
    scored = page.request.post("/v1/links/score", data={"pairs": [{"source": users[0], "target": "n3-24"}]}).json()
    assert scored["results"][0]["linked"]


def test_versions_are_shown_beside_the_baseline_and_rolled_back(visit, settings):
    with Store(fill(settings, "mlink")) as store:
        first = store.registry.versions()[0].metrics
        page = visit(settings, "/#/models", width=390)
        row = page.locator("tr", has_text="Version 1")
        expect(row).to_contain_text("active")
        expect(page.get_by_role("region", name="Quality")).to_contain_text("linkcast train --watch --home")
        for links, hits in ((100, 30), (300, 50)):
            quality.add(store.database, Measurement(datetime.now(UTC), "mlink", 1, 1, links, hits, 9, hits - 20, 4))
        store.registry.add(trained("mlink"))
    expect(page.locator("tr", has_text="Version 2")).to_contain_text("active")  # with no reload
    expect(page.locator(".quality li")).to_have_text(["20% for the served lists", "10% for trending", "of 400 links"])
    heights = page.locator(".quality circle").evaluate_all("all => all.map(dot => dot.cy.baseVal.value)")
    assert heights[0] == heights[1] > heights[3] > heights[2]  # trending's two, then the model's
    expect(row).to_contain_text(f"{first['auc']:.4f}")
    expect(row).to_contain_text(f"baseline {first['baseline_auc']:.4f} ({first['baseline']})")
    assert fits(page)
    confirm(page, "Roll back", row)
    expect(row).to_contain_text("pinned")
    assert page.request.get("/v1/models").json()["defaults"]["link"]["version"] == 1
    confirm(page, "Unpin", row)
    expect(row).not_to_contain_text("pinned")


def test_each_key_gets_what_it_allows(visit, settings):
    page = visit(fill(settings), "/#/explore?node=n0-1", **KEYS)
    enter(page, "Key", "wrong")
    expect(page.get_by_role("alert")).to_contain_text("does not know that key")

    enter(page, "Key", "read-secret")
    expect(page.locator("#pair")).to_contain_text("need an admin key")
    expect(candidates(page)).to_have_count(10)
    expect(button(page, "Add link")).to_have_count(0)
    command = copied_curl(page, "Node")
    assert "secret" not in command + page.url + page.content()
    assert len(run(command, LINKCAST_KEY="read-secret")["items"]) == 10
    link(page, "Trending").click()
    top = candidates(page, "Trending").first.inner_text()
    candidates(page, "Trending").first.click()
    expect(page.locator("#pair h2")).to_contain_text(f"{top} → ")  # it is no bipartite graph's target

    button(page, "Forget key").click()
    enter(page, "Key", "write-secret")
    page.get_by_label("Source id").fill("n0-1")
    page.get_by_label("Target id").fill("newcomer")
    confirm(page, "Add link")
    expect(page.locator("#announcement")).to_have_text("Added the link from n0-1 to newcomer. That made 1 new node.")

    button(page, "Forget key").click()
    enter(page, "Key", "admin-secret")
    expect(page.locator("#summary")).to_contain_text("101 nodes")
    expect(page.locator("#summary")).to_contain_text("revision 2")  # finding out what a key allows wrote nothing


@pytest.mark.parametrize("prefix", ["", "/shop/linkcast"])
def test_the_console_leads_to_the_docs_page_which_sends_a_request(visit, settings, prefix):
    page = visit(fill(settings), "/#/explore?node=n0-1", prefix=prefix)
    expect(page.locator("#summary")).to_contain_text("100")
    page.get_by_role("link", name="API", exact=True).click()
    page.get_by_text("Get Graph (admin key)", exact=True).click()
    button(page, "Try it out").click()
    button(page, "Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"nodes": 100')


def test_the_pages_need_no_key_and_serve_only_their_own_files(settings):
    with in_process(fill(settings), **KEYS) as client:
        for path in ("/", "/docs", "/console/main.js", "/console/swagger-ui-bundle.js"):
            policy = client.head(path).raise_for_status().headers["content-security-policy"]
            assert policy.startswith("default-src 'none'")
            assert "unsafe" not in policy
        for path in ("/console/missing.js", "/console/..%2Fsettings.py", "/console/"):
            assert client.get(path).status_code == 404
