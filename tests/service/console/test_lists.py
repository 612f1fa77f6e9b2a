"""The lists of a small film site, which all these tests share and leave as it was."""

import httpx
import pytest
from playwright.sync_api import expect
from tests.service.console.acting import button, candidates, confirm, enter, fits, hold, link
from tests.service.console.server import serving

from linkcast.terms import Kind
from linkcast_service.settings import Settings
from linkcast_service.store import Store

TITLES = ["Amélie", "The Life of John F. Kennedy", *(f"The Long Goodbye, Part {part}" for part in range(2, 24))]
FILMS = [
    {"id": str(at), "side": "target", "label": title, "categories": ["Drama" if at % 2 else "Comedy"]}
    for at, title in enumerate(TITLES)
]
RATINGS = [
    {
        "source": f"u{user}",
        "target": str((user + step * step) % len(FILMS)),
        "weight": 10 - step,
        "time": f"2026-03-0{1 + step}T12:{user:02}:00Z",
        "types": ["rate"],
    }
    for user in range(30)
    for step in range(5)
]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    settings = Settings(home=tmp_path_factory.mktemp("home"))
    with Store(settings, create=True) as store:
        store.init(Kind.BIPARTITE)
    with serving(settings) as address, httpx.Client(base_url=address, trust_env=False) as client:
        client.put("/v1/nodes", json={"nodes": FILMS}).raise_for_status()
        client.put("/v1/edges", json={"edges": RATINGS}).raise_for_status()
        yield address


def items(page, query):
    return page.request.get(f"/v1/{query}").json()["items"]


def labels(page, query):
    return [item["label"] for item in items(page, query)]


def test_a_user_has_a_history_reasons_and_dismissals(visit, site):
    page = visit(site, "/#/explore?node=u0")
    before = items(page, "recommendations?node=u0")
    reasons = [[reason["label"] for reason in item["because"]] for item in before]
    expect(page.locator(".because")).to_have_text([f"because of {', '.join(names)}" for names in reasons])
    expect(page.get_by_role("group", name="Reasons").get_by_role("link")).to_have_text(reasons[0])
    history = [TITLES[at] for at in (16, 9, 4, 1, 0)]
    expect(page.get_by_role("group", name="Latest links").locator("bdi")).to_have_text(history)
    expect(page.locator(".legend")).to_contain_text("merged from neighbors of each")
    assert "linked with both" not in page.locator("#pair").inner_text()

    confirm(page, "Not interested")
    expect(link(page, "Not interested (1)")).to_be_visible()
    assert before[0]["label"] not in candidates(page).all_inner_texts()
    link(page, "Not interested (1)").click()
    expect(candidates(page, "Not interested")).to_have_text([before[0]["label"]])
    expect(button(page, "Add link")).to_have_count(0)
    button(page, "Undo “not interested”").click()
    button(page, "Undo").click()
    expect(link(page, "Not interested (0)")).to_be_visible()
    assert items(page, "recommendations?node=u0") == before

    link(page, "Links (5)").click()
    expect(candidates(page, "Links")).to_have_text(history)
    expect(page.locator(".list tbody tr").first).to_contain_text("rate6Mar 5, 2026")
    page.get_by_label("Order").select_option("heaviest")
    expect(candidates(page, "Links")).to_have_text(history[::-1])


def test_a_sample_of_each_input_is_shown_for_both_ends(visit, site):
    def as_if_trained(route):
        route.fulfill(json=route.fetch().json() | {"inputs": ["time", "weights", "features"]})

    page = visit(site, "/#/edit")
    page.route("**/v1/links/explain", as_if_trained)
    page.goto("/#/explore?node=u0&other=0")
    latest, features = "latest link Mar 5, 2026", ["among 4 neighbors: 2 Comedy", "Comedy"]
    cells = page.get_by_role("table", name="Inputs").locator("tbody td")
    expect(cells).to_have_text([latest, latest, "7.5 on average", "8 on average", *features])


def test_a_search_and_a_category_lead_to_similar_items(visit, site):
    page = visit(site, "/#/explore?node=u0&category=drama")
    expect(page.get_by_label("Category").locator("option")).to_have_text(["any", "Comedy (12)", "Drama (12)"])
    expect(page.get_by_label("Category")).to_have_value("Drama")
    expect(candidates(page)).to_have_text(labels(page, "recommendations?node=u0&category=Drama"))

    page.get_by_label("Search nodes").fill("goodbye long")
    expect(page.get_by_role("listbox")).to_contain_text("And 14 others")
    enter(page, "Search nodes", "amelie")
    similar = labels(page, "similar?node=0&side=target")
    expect(candidates(page, "Similar")).to_have_text(similar)
    expect(page.get_by_label("Category")).to_have_value("")
    candidates(page, "Similar").first.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(similar[0])


def test_trending_and_a_basket_on_a_phone(visit, site):
    page = visit(site, "/#/trending", width=390)
    trending = items(page, "trending")
    expect(candidates(page, "Trending")).to_have_text([item["label"] for item in trending])
    page.get_by_label("Category").select_option("Comedy")
    expect(candidates(page, "Trending")).to_have_text(labels(page, "trending?category=Comedy"))

    link(page, "Basket").click()
    link(page, f"Add {trending[0]['label']}").click()
    expect(page.locator(".entries li")).to_have_count(1)
    enter(page, "Add an item", "kennedy john")
    basket = candidates(page, "Goes with this basket")
    expect(page.locator(".entries li")).to_contain_text([trending[0]["label"], TITLES[1]])
    expect(basket).to_have_text(labels(page, f"recommendations?recent={trending[0]['candidate']}&recent=1"))
    assert fits(page)
    link(page, f"Take out {trending[0]['label']}").click()
    expect(basket).to_have_text(labels(page, "recommendations?recent=1"))


def test_on_a_phone_names_are_whole_and_a_tap_is_answered_in_sight(visit, site):
    page = visit(site, "/#/explore?node=u0&other=2", width=390)
    box = page.locator(".scales svg").first.locator(".node", has_text=TITLES[1])
    expect(box.locator("text")).to_have_text(TITLES[1])
    box.evaluate("box => box.scrollIntoView({block: 'end'}) ?? scrollBy(0, 200)")
    box.tap()
    expect(page.locator(".pointed")).to_contain_text(f"u0 → {TITLES[1]}: weight 9, rate, Mar 2, 2026")
    expect(page.locator(".pointed")).to_be_in_viewport(ratio=0.9)
    assert fits(page)


def test_typing_outlasts_a_load_and_a_dialog_does_not_outlast_its_view(visit, site):
    page = visit(site, "/#/explore?node=u0")
    expect(candidates(page)).to_have_count(10)
    release = hold(page, "**/v1/node?*")
    link(page, "Links (5)").click()
    page.get_by_label("Search nodes").fill("kenn")
    release()
    expect(page.get_by_role("table", name="Links")).to_be_visible()
    page.keyboard.type("edy")
    expect(page.get_by_label("Search nodes")).to_have_value("kennedy")
    expect(page.get_by_role("listbox").get_by_role("option")).to_contain_text([TITLES[1]])

    button(page, "Remove link").click()
    page.go_back()
    expect(candidates(page)).to_have_count(10)
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_an_address_with_an_untrained_model_can_be_cleared(visit, site):
    page = visit(site, "/#/explore?node=u0&model=mlink")
    expect(page.get_by_role("alert").locator("code")).to_contain_text("--home /")
    expect(page.get_by_label("Model")).to_have_value("mlink")
    link(page, "Use the default options").click()
    expect(candidates(page)).to_have_count(10)
    page.get_by_label("Model").select_option("trending")  # which scores no pairs
    expect(page.locator("footer")).to_contain_text("By links gained")
    expect(page.locator("#pair")).to_contain_text("pagerank's raw value")
