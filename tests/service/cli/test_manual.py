"""The examples in the README and the guides, run as they are written."""

import argparse
import csv
import json
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest
from tests.graphs import planted_edges
from tests.service.serving import in_process

import linkcast as library
from linkcast_service.cli.demo import DATA
from linkcast_service.settings import Settings

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BRIEFLY = ["--set", "steps=10"]
LISTS = ("/v1/recommendations", "/v1/similar", "/v1/trending")

CURL = argparse.ArgumentParser()
CURL.add_argument("url")
CURL.add_argument("-X", dest="method")
CURL.add_argument("-H", dest="headers", action="append", default=[])
CURL.add_argument("-d", dest="body")


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def section(page, heading):
    return read(page).split(f"\n## {heading}\n")[1].split("\n## ")[0]


def blocks(text):
    """Each block's file name, if the line before it gives one, its language and its content."""
    return re.findall(r"(?:^`([\w.]+)`:\n\n)?^```(\w+)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def commands(script):
    return [shlex.split(line, comments=True) for line in script.replace("\\\n", "").splitlines()]


def assert_alike(reply, shown):
    if isinstance(shown, dict):
        assert reply.keys() == shown.keys()
        for name, field in shown.items():
            assert_alike(reply[name], field)
    elif isinstance(shown, list):
        for items in zip(reply, shown, strict=False):  # how many reasons an item has depends on the training
            assert_alike(*items)
    elif not (reply is None and isinstance(shown, str)):  # the added rows' nodes have no labels
        assert type(reply) is type(shown)


def curl(client, words):
    request = CURL.parse_args(words)
    reply = client.request(
        request.method or ("POST" if request.body else "GET"),
        request.url.removeprefix("http://127.0.0.1:8000"),
        headers=dict(header.split(": ") for header in request.headers),
        content=request.body,
    )
    assert reply.is_success, (words, reply.text)
    if reply.url.path in LISTS:
        assert reply.json()["items"], words
        assert reply.json()["items"][0]["score"] is not None, words
    return reply.json()


def lengthen(path, kind):
    """Add enough rows to train on. They are like those shown, and take in their nodes."""
    _, *shown = csv.reader(path.read_text().splitlines())
    ends = [[row[end] for row in shown] for end in (0, 1)]
    if kind != "bipartite":
        ends = [ends[0] + ends[1]] * 2
    names = [{f"n0-{at}": id for at, id in enumerate(dict.fromkeys(ids))} for ids in ends]
    with path.open("a", newline="") as file:
        for at, (source, target, _) in enumerate(planted_edges(kind, size=12)):
            if source not in names[0] or target not in names[1]:
                pair = names[0].get(source, source), names[1].get(target, target)
                csv.writer(file, lineterminator="\n").writerow([*pair, *shown[at % len(shown)][2:]])


@pytest.fixture
def follow(linkcast, tmp_path):
    """Do what a text says, in order. Gives the number of replies that were compared with those shown."""

    def run(text, kind=None):
        compared, client, reply = 0, None, None
        for name, language, content in blocks(text):
            if name:
                (tmp_path / name).write_text(content)
                if kind:
                    lengthen(tmp_path / name, kind)
                    kind = None
            if language == "json" and reply is not None:
                assert_alike(reply, json.loads(content))
                compared += 1
            reply = None
            for program, *words in commands(content) if language == "sh" else ():
                if program == "curl":
                    settings = Settings(home=tmp_path / "linkcast-data")
                    client = client or servers.enter_context(in_process(settings))
                    reply = curl(client, words)
                elif program == "python":
                    subprocess.run([sys.executable, ROOT / words[0], *words[1:], *BRIEFLY], check=True)
                elif program == "linkcast" and words != ["serve"]:
                    paths = [path for word in words for path in (sorted(Path().glob(word)) if "*" in word else [word])]
                    linkcast(*paths, *(BRIEFLY if words[0] in ("train", "evaluate") else ()))
        return compared

    with ExitStack() as servers:
        yield run


def test_requests_are_answered_by_the_demo_graph_with_replies_like_those_shown(linkcast, follow):
    linkcast("import", DATA / "routes.csv", "--kind", "directed", "--nodes", DATA / "airports.csv")
    linkcast("train", *BRIEFLY, "--activate")
    assert follow(read("README.md").split("\n## ")[0] + read("docs/api.md")) >= 3


@pytest.mark.parametrize(
    ("page", "heading", "kind", "user"),
    [
        ("README.md", "Your own data", "bipartite", "ann"),
        ("docs/guide.md", "A film site", "bipartite", "53"),
        ("docs/guide.md", "A shop", "bipartite", "ann"),
        ("docs/guide.md", "People you may know", "undirected", "ann"),
    ],
)
def test_a_job_leads_from_files_to_lists(page, heading, kind, user, follow, linkcast):
    follow(section(page, heading), kind)
    outcome = linkcast("recommend", "--node", user)
    assert "Using next" in outcome.err
    assert len(outcome.rows) == 10


def test_the_commands_of_the_reference_copy_a_graph_and_train_elsewhere(follow, linkcast, write):
    write("ratings.csv", "user,item,rating", planted_edges("bipartite", size=10))
    follow(read("docs/data.md"))
    assert "Using next" in linkcast("recommend", "--node", "n0-1").err
    assert linkcast("export", "--home", "copy").out == linkcast("export").out


def test_the_python_examples_and_the_calls_that_stand_for_implicits(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(library, "train", partial(library.train, settings={"steps": 10}), raising=False)
    names, implicit = {}, section("docs/switching.md", "implicit")
    for _, _, code in blocks(section("docs/data.md", "In a notebook") + implicit):
        exec(code, names)
    assert len(names["scores"].score) == 2
    calls = re.findall(r"^\|.*\| `(.+?)`[^|]*\|$", implicit, re.MULTILINE)
    assert len(calls) > 10
    for call in calls:
        if isinstance(answer := eval(call, names), library.Query):
            assert names["predictor"].recommend("7", answer)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", read(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
