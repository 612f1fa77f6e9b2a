from datetime import UTC, datetime

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families
from tests.histories import timed, visits
from tests.service.serving import in_process

from linkcast.learning.model import Run
from linkcast_service import trainer
from linkcast_service.api.replies import Models
from linkcast_service.settings import Settings
from linkcast_service.store import Store, edits, quality
from linkcast_service.trainer.monitor import Monitor
from linkcast_service.trainer.stored_graph import StoredGraph

SMALL = {"examples": 300, "steps": 30, "width": 32, "learned": False}


@pytest.fixture
def store(tmp_path):
    with Store(Settings(home=tmp_path), create=True) as store:
        yield store


def write(store, rows, **fields):
    store.write(edits.set_edges, [{"source": source, "target": target, **fields} for source, target in rows])


def measurement(revision, links=400, hits=100):
    return quality.Measurement(datetime(2024, 1, 1, tzinfo=UTC), "next", 1, revision, links, hits, hits / 2, 40, 20.0)


def test_a_change_of_taste_shows_in_the_series_and_is_followed_by_a_promotion(store):
    """People link within their own circle, and then turn to answering the strangers who write to them."""
    rng = np.random.default_rng(0)
    drawn = zip(rng.integers(20, size=2000), rng.integers(15, size=2000), rng.integers(15, size=2000), strict=True)
    circles = {frozenset(row): row for g, a, b in drawn if a != b for row in [(f"{g}-{a}", f"{g}-{b}")]}
    rows = [tuple(row) for row in rng.permutation(list(circles.values())).tolist()]
    store.import_edges(timed("directed", rows[:-100]))
    list(trainer.train(store, ["next"], SMALL, Run()))
    monitor = Monitor(store, 0)
    write(store, rows[-100:])
    monitor.measure(StoredGraph(store))

    strangers = [
        (f"{g}-{a}", f"{(g + rng.integers(1, 10)) % 20}-{rng.integers(15)}") for g in range(20) for a in range(9)
    ]
    write(store, [row for pair in rng.permutation(strangers).tolist() for row in (pair, pair[::-1])])
    (event,) = trainer.Watcher(store, ["next"], {}, Run(), keep=2).look()
    before, after = (each.figures() for each in quality.latest(store.database))
    assert before["model"]["ndcg"] > 3 * before["trending"]["ndcg"]
    assert after["model"]["ndcg"] < before["model"]["ndcg"] / 2
    assert "next version 2 is active: its ndcg" in event
    metrics = store.registry.version("next").metrics
    assert metrics["recent_ndcg"] > 2 * metrics["previous_recent_ndcg"]


def test_each_arrival_is_measured_once_and_a_backfill_never(store):
    rows, monitor = visits(700), Monitor(store, 0)
    store.import_edges(timed("bipartite", rows[:600]))

    def links_after(rows, **fields):
        write(store, rows, **fields)
        monitor.measure(StoredGraph(store))
        return [(each.name, each.links) for each in quality.latest(store.database)]

    assert links_after(rows[:1]) == links_after(rows[600:610]) == []  # too few, so they wait
    assert links_after(rows[610:630]) == links_after(rows[:50]) == [("recent-walks", 30)]
    assert links_after(rows[630:], time=1_704_500_000 * 10**6) == [("recent-walks", 30)]


def test_the_series_is_bounded_and_is_shown_by_the_server(store, monkeypatch):
    store.import_edges(timed("bipartite", visits(30)))
    monkeypatch.setattr(quality, "MOST_KEPT", 4)
    for revision, hits in enumerate([0, 0, 0, 100, 200, 300]):
        quality.add(store.database, measurement(revision, hits=hits))
    with in_process(store.settings) as client:
        series = Models.model_validate(client.get("/v1/models").json()).quality
        families = text_string_to_metric_families(client.get("/metrics").text)
    assert [(each.revision, each.model.hit_rate) for each in series] == [(2, 0), (3, 0.25), (4, 0.5), (5, 0.75)]
    shown = {(each.name, each.labels.get("list")): each.value for family in families for each in family.samples}
    assert shown["linkcast_quality_links", None] == 1200
    assert shown["linkcast_quality_ndcg", "model"] == 0.25
    assert shown["linkcast_quality_hit_rate", "trending"] == 0.1
