import json

import pytest
from tests.histories import visits

QUICK = ("--set", "steps=10", "--set", "examples=100", "--lists", 110)


@pytest.fixture
def dated(linkcast, write):
    rows = [(*row, 1_700_000_000 + 3600 * at) for at, row in enumerate(visits(700))]
    linkcast("import", write("visits.csv", "user,item,time", rows), "--kind", "bipartite")
    return linkcast


def test_by_default_the_latest_links_are_replayed_and_a_verdict_comes_last(dated):
    out = dated("evaluate", *QUICK).out
    lines = out.splitlines()
    assert [line.split()[0] for line in lines[2:7]] == ["next", "recent-walks", "item-to-item", "trending", "popular"]
    assert "Replayed the latest 20% of 700 edges, from 2023-12-08 06:13 UTC to 2023-12-14" in out
    assert "Tested 110 links" in out
    assert "New sources" in out
    assert lines[-1].startswith("next is ")


def test_json_and_the_report_lead_with_lists_and_keep_the_links(dated, tmp_path):
    options = ("--model", "recent-walks", "--model", "jaccard", "--cutoff", "2023-12-05", "--report", "report.html")
    tasks = json.loads(dated("evaluate", *options, "--lists", 110, "--json").out)["tasks"]
    assert list(tasks) == ["recommend", "link"]
    lists, page = tasks["recommend"], (tmp_path / "report.html").read_text(encoding="utf-8")
    assert lists["held_out"]["from"] == tasks["link"]["held_out"]["from"] == "2023-12-05T00:13:20Z"
    assert lists["held_out"]["edges"] == lists["tested"]["links"] + sum(lists["held_out"]["left_out"].values())
    ndcg = lists["models"]["recent-walks"]["ndcg"]
    assert ndcg["low"] < ndcg["mean"] < ndcg["high"]
    assert lists["verdict"] in page
    assert "Quality over time" in page


def test_json_with_no_options_still_holds_the_link_figures(dated):
    tasks = json.loads(dated("evaluate", *QUICK[:4], "--lists", 5, "--json").out)["tasks"]
    assert 0 <= tasks["link"]["models"]["mlink"]["auc"]["mean"] <= 1
    assert "too little data" in tasks["recommend"]["verdict"]


def test_the_table_shows_each_model_and_nothing_is_registered(imported):
    before = imported("models", "list").out
    outcome = imported("evaluate", "--task", "link", "--splits", 2, "--set", "steps=10")
    header, _, *rows = outcome.out.splitlines()
    assert [cell.strip() for cell in header.split("|")] == [
        "Model",
        "AUC",
        "AP",
        "AUC, degrees matched",
        "Hits@10",
        "MRR",
    ]
    assert [row.split()[0] for row in rows] == ["mlink", "adamic-adar", "preferential-attachment", "pagerank"]
    assert all("±" in row for row in rows)
    assert imported("models", "list").out == before


def test_weights_are_shown_beside_the_mean(imported):
    out = imported("evaluate", "--task", "weight", "--model", "sbm", "--splits", 1).out
    assert [row.split()[0] for row in out.splitlines()[2:]] == ["sbm", "mean"]


def test_json_holds_each_split(imported):
    out = imported("evaluate", "--task", "recommend", "--model", "jaccard", "--splits", 2, "--lists", 15, "--json").out
    recall = json.loads(out)["tasks"]["recommend"]["models"]["jaccard"]["recall"]
    assert recall["mean"] == sum(recall["splits"]) / 2 > 0.2


def test_mistakes_are_named(imported):
    assert "no setting 'color'" in imported("evaluate", "--set", "color=red", fails=True).err
    assert "needs times on the edges" in imported("evaluate", "--split", "time", fails=True).err
    assert "needs times on the edges" in imported("evaluate", "--cutoff", "0.9", fails=True).err
    assert "takes a date such as" in imported("evaluate", "--cutoff", "March", fails=True).err


def test_a_named_model_chooses_the_task(imported):
    assert list(json.loads(imported("evaluate", "--model", "mean", "--splits", 1, "--json").out)["tasks"]) == ["weight"]
