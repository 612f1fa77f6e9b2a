import json


def test_the_table_shows_each_model_and_nothing_is_registered(imported):
    before = imported("models", "list").out
    outcome = imported("evaluate", "--splits", 2, "--set", "steps=10")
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
    out = imported("evaluate", "--task", "recommend", "--model", "jaccard", "--splits", 2, "--json").out
    recall = json.loads(out)["tasks"]["recommend"]["models"]["jaccard"]["recall"]
    assert recall["mean"] == sum(recall["splits"]) / 2 > 0.2


def test_mistakes_are_named(imported):
    assert "no setting 'color'" in imported("evaluate", "--set", "color=red", fails=True).err
    assert "time on every edge" in imported("evaluate", "--split", "time", fails=True).err


def test_a_named_model_chooses_the_task(imported):
    assert list(json.loads(imported("evaluate", "--model", "mean", "--splits", 1, "--json").out)["tasks"]) == ["weight"]
