import json
import os
import re

import pytest
from tests.graphs import planted_edges

LINKS = ("--splits", 1, "--lists", 10, "--model", "jaccard", "--report", "report.html")
QUICK = (*LINKS, "--model", "trending")


def chart_titles(page):
    return re.findall(r'<svg [^>]*aria-label="([^"]*)"', page)


def test_one_command_gives_links_and_weights_on_a_page_that_needs_nothing_else(imported, tmp_path):
    options = ("--model", "walks", "--model", "sbm", "--set", "steps=5", "--json")
    tasks = json.loads(imported("evaluate", *QUICK, *options).out)["tasks"]
    assert {task: list(found["models"]) for task, found in tasks.items()} == {
        "recommend": ["trending", "recent-walks", "item-to-item", "popular"],
        "link": ["jaccard", "walks"],
        "weight": ["sbm", "mean"],
    }
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert chart_titles(page) == [
        "Accuracy by node degree",
        "ROC curve",
        "Precision and recall",
        "Accuracy by node degree",
        "sbm: predicted against true",
        "mean: predicted against true",
    ]
    for task, metric, best in (("link", "auc", max), ("weight", "mse", min)):
        means = [figures[metric]["mean"] for figures in tasks[task]["models"].values()]
        assert all(f">{mean:.4f}</td>" in page for mean in means)
        assert f'class="best">{best(means):.4f}<' in page
    assert not re.search(r"<script|<link|src=|href=|url\(|@import|\bnan\b|\binf\b", page)


@pytest.mark.parametrize("weighted", [0, 5])
def test_with_no_weights_or_too_few_the_links_are_still_reported(linkcast, write, tmp_path, weighted):
    rows = [(*ends, weight if at < weighted else "") for at, (*ends, weight) in enumerate(planted_edges("bipartite"))]
    linkcast("import", write("edges.csv", "source,target,weight", rows), "--kind", "bipartite")
    assert ("The weights are left out" in linkcast("evaluate", *QUICK).err) == bool(weighted)
    assert len(chart_titles((tmp_path / "report.html").read_text(encoding="utf-8"))) == 4


def test_a_named_task_is_reported_alone(imported, tmp_path):
    imported("evaluate", "--task", "recommend", *LINKS)
    assert chart_titles((tmp_path / "report.html").read_text(encoding="utf-8")) == ["Accuracy by node degree"]


def test_a_bad_path_is_refused_before_training_and_a_failure_keeps_the_old_report(imported, tmp_path, monkeypatch):
    (tmp_path / "report.html").write_text("old")
    imported("evaluate", *QUICK, "--split", "time", fails=True)
    assert (tmp_path / "report.html").read_text() == "old"

    monkeypatch.setattr("linkcast.evaluation.compare.train", None)
    (tmp_path / "folder.html").mkdir()
    for path, words in {"missing/a.html": "no folder", "folder.html": "a folder", "planted.csv": ".html"}.items():
        assert words in imported("evaluate", "--report", path, fails=True).err
    monkeypatch.setattr("os.access", lambda path, mode: mode != os.W_OK)  # since the tests may run as root
    assert "permission" in imported("evaluate", "--report", "report.html", fails=True).err
