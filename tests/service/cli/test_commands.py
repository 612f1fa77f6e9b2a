import subprocess
import sys
from pathlib import Path

import pyarrow.parquet
import pytest

from linkcast.predictor import Predictor
from linkcast_service.batch import RecommendJob, ScoreJob
from linkcast_service.cli.common import open_store

ROOT = Path(__file__).parents[3]


def imports_of(*command):
    """Run Python on this command, and return the top-level packages that it imported."""
    done = subprocess.run([sys.executable, "-X", "importtime", *command], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]
    return {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}


def test_help_imports_nothing_heavy():
    imported = imports_of("-c", "from linkcast_service.cli import main; main()", "--help")
    assert "typer" in imported
    assert not imported & {"torch", "numba", "numpy", "pyarrow", "sqlalchemy", "fastapi", "pydantic"}


def test_the_training_script_needs_no_database_or_web_package_and_its_checkpoint_serves(imported, planted):
    options = ["--kind", "undirected", "--output", "out", "--model", "walks", "--set", "steps=5"]
    packages = imports_of(ROOT / "scripts" / "train.py", planted, *options)
    assert "torch" in packages
    assert not packages & {"linkcast_service", "sqlalchemy", "alembic", "psycopg", "fastapi", "starlette", "uvicorn"}
    imported("models", "add", "out/walks.safetensors")
    assert "Using walks version 1" in imported("recommend", "--node", "n0-1").err


def test_export_then_import_gives_the_same_graph(linkcast, write):
    edges = write("in.csv", "user,item,rating,time", [("=1", "=1", 0.1, 1700000000), ("ann", "pen", "", "")])
    nodes = write("listed.csv", "id,label,categories,hidden,side", [("new", "[b]New", "a|b", "true", "target")])
    assert "5 nodes added" in linkcast("import", edges, "--kind", "bipartite", "--nodes", nodes).out
    assert "Escaped 1 value" in linkcast("export", "--output", "edges.csv", "--nodes", "nodes.csv").err
    linkcast("import", "edges.csv", "--nodes", "nodes.csv", "--kind", "bipartite", "--home", "copy")
    rows = linkcast("export", "--home", "copy", "--raw", "--nodes", "again.csv").rows
    assert sorted(tuple(row.values()) for row in rows) == [
        ("=1", "=1", "0.1", "2023-11-14T22:13:20Z"),
        ("ann", "pen", "", ""),
    ]
    assert '"new","[b]New","a|b",true,"target"' in Path("again.csv").read_text()


def test_a_dry_run_or_a_refusal_stores_nothing(linkcast, write):
    good, bad = write("good.csv", "from,to", ["ab", "bc"]), write("bad.csv", "from,to", ["xy", "z"])
    assert "2 directed edges" in linkcast("import", good, "--kind", "directed", "--dry-run").out
    linkcast("import", bad, "--kind", "directed", fails=True)
    assert not Path("linkcast-data").exists()
    linkcast("init", "--kind", "directed")
    linkcast("import", good)
    before = linkcast("export").out
    linkcast("import", bad, fails=True)
    assert "--force" in linkcast("import", write("few.csv", "from,to", ["ab"]), "--replace", fails=True).err
    assert linkcast("export").out == before
    linkcast("import", "few.csv", "--replace", "--force")
    assert len(linkcast("export").rows) == 1


def test_daily_logs_add_up_once_and_details_come_alone(linkcast, write):
    header = "user,item,event,time"
    monday = write("monday.csv", header, [("ann", "pen", "view", "2024-03-04")] * 2)
    tuesday = write("tuesday.csv", header, [("ann", "pen", "buy", "2024-03-05"), ("raj", "pen", "view", "2024-03-05")])
    linkcast("import", monday, "--kind", "bipartite", "--add")
    assert "Would store: 1 edge added, 1 changed" in linkcast("import", tuesday, "--add", "--dry-run").out
    assert "Stored:" in linkcast("import", tuesday, "--add").out
    assert "Skipped:" in linkcast("import", monday, "--add").out
    assert "0 nodes added, 1 changed" in linkcast("import", "--nodes", write("n.csv", "id,label", [("pen", "Pen")])).out
    ann, _ = rows = linkcast("export", "--nodes", "nodes.csv").rows
    assert list(ann.values())[2:] == ["3", "2024-03-05T00:00:00Z", "2024-03-04T00:00:00Z", "buy|view"]
    assert "Pen" in Path("nodes.csv").read_text()

    bare = write("bare.csv", "user,item", [("ann", "pen"), ("raj", "pen")])
    assert "clear 2 of the graph's 2 weights" in linkcast("import", bare, "--replace", "--dry-run", fails=True).err
    assert "weights cleared: 2" in linkcast("import", bare, "--replace", "--force", "--dry-run").out
    assert "Name a file" in linkcast("import", "--nodes", "n.csv", "--replace", fails=True).err
    assert linkcast("export").rows == rows


def test_score_answers_each_row_in_order_at_full_precision(imported, write, monkeypatch):
    monkeypatch.setattr(ScoreJob, "chunk_rows", 2)
    pairs = [("n0-1", "n0-2"), ("n0-1", "nobody"), ("n1-1", "n1-1"), ("n0-1", "n0-2"), ("n2-3", "n2-4")]
    outcome = imported("score", write("pairs.csv", "source,target", pairs))
    assert [(row["source"], row["target"]) for row in outcome.rows] == pairs
    assert [row["error"] for row in outcome.rows] == ["", "unknown_node", "same_node", "", ""]
    with open_store(None) as store:
        assert float(outcome.rows[4]["score"]) == Predictor(store.snapshot().graph).score(["n2-3"], ["n2-4"]).score[0]
    assert "pagerank" in outcome.err
    assert "2 pairs could not" in outcome.err


def test_a_weight_model_scores_weights(imported, write):
    imported("train", "--model", "mean")
    imported("score", write("pairs.csv", "n0-1,n0-2", []), "--model", "mean", "--output", "out.parquet")
    (row,) = pyarrow.parquet.read_table("out.parquet").to_pylist()
    assert list(row) == ["source", "target", "weight", "low", "high", "error"]
    assert row["low"] <= row["weight"] <= row["high"]


def test_recommend(imported, write, monkeypatch):
    monkeypatch.setattr(RecommendJob, "chunk_rows", 2)
    asked = ["n3-1", "nobody", "n0-1", "n3-1"]
    rows = imported("recommend", "--for", write("nodes.csv", "id", zip(asked)), "--k", 2).rows
    assert list(rows[0]) == ["node", "rank", "candidate", "score"]
    assert [(row["node"], row["rank"]) for row in rows] == [(node, rank) for node in asked for rank in "12"]
    assert rows[0]["candidate"].startswith("n3-")
    assert [bool(row["score"]) for row in rows[:4]] == [True, True, False, False]
    assert len(imported("recommend", "--k", 1).rows) == 100


def test_nothing_to_answer_gives_just_the_header(linkcast, write):
    linkcast("init", "--kind", "directed")
    assert linkcast("export").out == "source,target\n"
    assert linkcast("recommend").out == "node,rank,candidate,score\n"
    assert linkcast("score", write("pairs.csv", "source,target", [])).out == "source,target,score,error\n"


def test_recommend_by_side_and_category(linkcast, write):
    edges = write("edges.csv", "user,item", [("ann", "pen"), ("bo", "pen"), ("bo", "ink"), ("bo", "tea")])
    linkcast("import", edges, "--kind", "bipartite", "--nodes", write("items.csv", "item,category", [("tea", "food")]))
    assert [row["candidate"] for row in linkcast("recommend", "--node", "ann", "--category", "food").rows] == ["tea"]
    (row,) = linkcast("recommend", "--node", "ink", "--side", "target", "--details").rows
    assert (row["candidate"], row["strategy"]) == ("ann", "model")


def test_a_rollback_holds_until_it_is_unpinned(imported):
    def states():
        return [line.split()[1:3] for line in imported("models", "list").out.splitlines()[1:]]

    for _ in range(2):
        imported("train", "--model", "mean")
    assert "pinned" in imported("models", "activate", "mean", 1).err
    assert "pinned" in imported("train", "--model", "mean").err
    assert states()[0] == ["1", "active,"]
    imported("models", "unpin", "mean")
    assert "waits" in imported("train", "--model", "mean", "--no-activate").err
    imported("train", "--model", "mean")
    imported("models", "prune", "--keep", 1)
    assert states() == [["5", "active"]]


@pytest.mark.parametrize(
    ("command", "mention"),
    [
        ("import [bold]x[/x].csv", "[bold]x[/x].csv"),
        ("import planted.csv --kind directed", "undirected"),
        ("import planted.csv --home elsewhere", "--kind"),
        ("import planted.csv --kind undirected --home planted.csv", "planted.csv"),
        ("export --home elsewhere", "linkcast import"),
        ("export --output out.xlsx", ".parquet"),
        ("export --output missing/out.csv", "missing/out.csv"),
        ("score planted.csv --model mlink", "linkcast train"),
        ("score planted.csv --model [/x]", "pagerank"),
        ("recommend --model mean", "Choose from: next"),
        ("recommend --node \udcff", "UTF-8"),
        ("recommend --k 0", "--k"),
        ("recommend --side target", "bipartite"),
        ("recommend --rank-by weight", "weight model"),
        ("train --model jaccard", "no training"),
        ("train --set steps", "NAME=VALUE"),
        ("models add planted.csv", "planted.csv"),
        ("models add missing", "missing"),
        ("models activate mlink 3", "no version 3"),
        ("models embeddings --output out.csv", "model-s"),
        ("demo --home linkcast-data", "--home"),
    ],
)
def test_a_mistake_gets_a_message(imported, command, mention):
    assert mention in imported(*command.split(), fails=True).err
