"""The examples in the README and the guides, run as they are written."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from tests.graphs import planted_edges
from tests.service.serving import as_command

from linkcast.links import trainer
from linkcast_service.cli.demo import DATA
from linkcast_service.settings import Settings

ROOT = Path(__file__).parents[3]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def commands(script):
    return [shlex.split(line, comments=True) for line in script.replace("\\\n", "").splitlines()]


def shape(value):
    if isinstance(value, dict):
        return {name: shape(field) for name, field in value.items()}
    return list(map(shape, value)) if isinstance(value, list) else type(value)


@pytest.fixture(autouse=True)
def _brief_training(monkeypatch):
    monkeypatch.setattr(trainer, "default_steps", lambda *_: 10)


def test_requests_are_answered_by_the_demo_graph_with_replies_like_those_shown(linkcast, tmp_path):
    linkcast("import", DATA / "routes.csv", "--kind", "directed", "--nodes", DATA / "airports.csv")
    linkcast("train", "--set", "steps=10")
    compared, reply = 0, None
    with as_command(Settings(home=tmp_path / "linkcast-data"), log=tmp_path / "log") as client:
        for language, text in blocks("README.md") + blocks("docs/api.md"):
            if language == "json" and reply is not None:
                assert shape(reply) == shape(json.loads(text))
                compared += 1
            reply = None
            for command in commands(text) if text.startswith("curl") else ():
                words = [word.replace("http://127.0.0.1:8000", str(client.base_url)) for word in command]
                reply = json.loads(subprocess.check_output([*words, "--silent", "--fail", "--noproxy", "*"]))
    assert compared >= 2


@pytest.mark.parametrize("page", ["README.md", "docs/data.md"])
def test_commands_lead_from_a_csv_file_to_recommendations(page, linkcast, write):
    rows = [(user.replace("n0-1", "ann"), *rest, "2024-03-05") for user, *rest in planted_edges("bipartite", size=10)]
    write("ratings.csv", "user,item,rating,date", rows)
    for program, *words in (c for language, text in blocks(page) if language == "sh" for c in commands(text)):
        if program == "python":
            subprocess.run([sys.executable, ROOT / words[0], *words[1:], "--set", "steps=10"], check=True)
        elif program == "linkcast" and words != ["serve"]:  # which the test above runs
            linkcast(*(path for word in words for path in (sorted(Path().glob(word)) if "*" in word else [word])))
    outcome = linkcast("recommend", "--node", "ann")
    assert "Using next" in outcome.err
    assert len(outcome.rows) == 10


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
