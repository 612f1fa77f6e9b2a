import pytest
from tests.graphs import shuffled
from tests.service.serving import EDGES, fill, trained
from tests.service.stored import edges_of

from linkcast.errors import InputError, TrainingError
from linkcast.learning import checkpoint
from linkcast.learning.model import Run
from linkcast.terms import Kind
from linkcast_service import trainer
from linkcast_service.settings import Settings
from linkcast_service.store import Store, edits
from linkcast_service.trainer import trial, versions

OLD, RECENT = shuffled(EDGES)[:700], shuffled(EDGES)[700:]


@pytest.fixture
def store(tmp_path):
    with Store(fill(Settings(home=tmp_path), edges=OLD)) as store:
        yield store


def write(store, rows):
    store.write(edits.set_edges, [dict(zip(("source", "target", "weight"), row, strict=True)) for row in rows])


def watcher(store, name, **settings):
    return trainer.Watcher(store, [name], settings, Run(), keep=1)


def test_a_link_model_is_judged_on_edges_that_it_never_saw_and_then_learns_them(store, monkeypatch):
    list(trainer.train(store, ["walks"], {"steps": 1, "rate": 1e-6}, Run()))
    watching, graphs = watcher(store, "walks", steps=30, rate=0.01), []
    write(store, RECENT[:10])
    assert list(watching.look()) == []

    fit = versions.fit
    monkeypatch.setattr(versions, "fit", lambda graph, *rest: graphs.append(graph) or fit(graph, *rest))
    write(store, RECENT[10:])
    (event,) = watching.look()
    assert "walks version 2 is active" in event
    tried, registered = (set(edges_of(graph.edge_list())) for graph in graphs)
    assert registered == {row[:2] for row in EDGES}
    assert len(registered - tried) == pytest.approx(len(RECENT) / 2, abs=1)
    assert registered - tried == {row[:2] for row in RECENT[-len(registered - tried) :]}  # the latest
    (version,) = store.registry.versions()
    assert version.metrics["recent_matched_auc"] >= version.metrics["previous_recent_matched_auc"]
    assert list(watching.look()) == []


def test_links_between_strangers_promote_nothing(store):
    list(trainer.train(store, ["walks"], {"steps": 1}, Run()))
    write(store, [(f"p{n}", f"q{n}", 1.0) for n in range(100)])
    assert ["cannot be judged" in event for event in watcher(store, "walks").look()] == [True]


def test_an_update_on_watch_takes_in_the_edges_that_judged_it(store, monkeypatch):
    store.registry.add(trained("model-s"))
    monkeypatch.setattr(trial, "weight_metrics", lambda *_: {"mse": 0.0})  # a tie, which the new version wins
    write(store, [(f"new{n}", "n0-1", 1.0) for n in range(50)])
    assert ["version 2 is active" in event for event in watcher(store, "model-s").look()] == [True]
    embeddings = store.registry.load("model-s").model.embeddings
    assert all(embeddings.stored(f"new{n}") for n in range(50))


def test_a_worse_model_is_discarded_and_not_tried_again_at_once(store, monkeypatch):
    store.registry.add(trained("model-s"))
    monkeypatch.setattr(versions, "continued", lambda *_: checkpoint.parse(trained("mean")).model())
    write(store, RECENT[:100])
    watching = watcher(store, "model-s")
    assert ["discarded" in event for event in watching.look()] == [True]
    write(store, RECENT[100:105])
    assert list(watching.look()) == []
    assert len(store.registry.versions()) == 1


def test_the_trainer_outlives_a_file_of_vectors_that_has_gone(store, tmp_path):
    vectors = tmp_path / "vectors.csv"
    vectors.write_text("id,x\n" + "".join(f"{id},{at}\n" for at, id in enumerate(sorted({row[0] for row in OLD}))))
    list(trainer.train(store, ["model-s-paper"], {"embedding": str(vectors), "steps": 10}, Run()))
    vectors.unlink()
    write(store, [(source, target, weight + 1) for source, target, weight in OLD])
    (event,) = watcher(store, "model-s-paper").look()
    assert "stays as it is" in event
    assert "vectors.csv" in event


def test_a_pin_is_respected(store):
    for _ in range(2):
        store.registry.add(trained("mean"))
    store.registry.activate("mean", 1)
    write(store, RECENT)
    assert ["is pinned" in event for event in watcher(store, "mean").look()] == [True]
    assert [version.active for version in trainer.train(store, ["mean"], {}, Run())] == [False]


def test_watching_an_empty_graph_waits_for_edges_and_trains_the_first_version(tmp_path):
    with Store(Settings(home=tmp_path), create=True) as store:
        store.init(Kind.DIRECTED)
        events = trainer.watch(store, ["mean"], {}, Run(), interval=0)
        assert "Watching" in next(events)
        assert "training needs at least" in next(events)
        write(store, OLD)
        assert "mean version 1 is active" in next(events)


def test_an_update_takes_in_the_new_edges_and_nodes(store):
    store.registry.add(trained("model-s"))
    with pytest.raises(TrainingError, match="No edge"):
        list(trainer.update(store, [], Run()))
    write(store, [*RECENT[:20], ("newcomer", "n0-1", 1.0)])
    (version,) = trainer.update(store, [], Run())
    assert (version.version, version.active, version.revision, version.metrics["updated_edges"]) == (2, True, 2, 21)
    assert store.registry.load("model-s").model.embeddings.stored("newcomer")
    with pytest.raises(InputError, match="Only a weight model"):
        list(trainer.update(store, ["mlink"], Run()))


def answer_with(monkeypatch, name, source, **metrics):
    """Training now gives a copy of the model `source`, under this name and with these figures."""

    def fit(*_):
        model = checkpoint.parse(trained(source)).model()
        model.name, model.metrics = name, dict(metrics)
        return model

    monkeypatch.setattr(versions, "fit", fit)


def figures(value, baseline=0.8, links=1000):
    return {"matched_auc": value, "baseline": "jaccard", "baseline_matched_auc": baseline, "validation_links": links}


@pytest.mark.parametrize(
    ("name", "metrics", "activate", "active"),
    [
        ("mlink", figures(0.6), None, False),
        ("mlink", figures(0.6), True, True),
        ("mlink", figures(0.78), None, True),
        ("mlink", figures(0.6, links=6), None, True),
        ("mlink", {}, None, True),
        ("walks", figures(0.6), None, True),
    ],
)
def test_a_default_model_clearly_under_its_baseline_waits(store, monkeypatch, name, metrics, activate, active):
    answer_with(monkeypatch, name, name, **metrics)
    (version,) = trainer.train(store, [name], {}, Run(), activate=activate)
    assert version.active == active
    assert ("0.8 for jaccard" in version.metrics.get("held_back", "")) != active


def test_validation_figures_are_compared_with_the_active_ones_only_on_the_same_edges(store, monkeypatch):
    states = []
    for metrics in (figures(0.95), figures(0.82), figures(0.82, baseline=0.7)):
        answer_with(monkeypatch, "walks", "walks", **metrics)
        states += [version.active for version in trainer.train(store, ["walks"], {}, Run())]
    assert states == [True, False, True]


def test_a_version_that_clearly_loses_on_the_recent_edges_waits(store, monkeypatch):
    store.registry.add(trained("model-s"))
    write(store, RECENT)
    answer_with(monkeypatch, "model-s", "model-s")
    fit = versions.fit

    def blind(*given):
        model = fit(*given)
        model.predict = checkpoint.parse(trained("mean")).model().predict
        return model

    monkeypatch.setattr(versions, "fit", blind)
    (version,) = trainer.train(store, ["model-s"], {}, Run())
    assert not version.active
    assert "for version 1" in version.metrics["held_back"]


def test_watch_does_not_train_a_first_version_again_at_once(store, monkeypatch):
    answer_with(monkeypatch, "mlink", "mlink", **figures(0.6))
    watching = watcher(store, "mlink")
    assert ["but not activated" in event for event in watching.look()] == [True]
    write(store, RECENT[:5])
    assert list(watching.look()) == []


def test_a_successor_may_use_what_the_graph_lacked_but_not_what_was_turned_off(store):
    (version,) = trainer.train(store, ["next"], {"steps": 1, "examples": 20, "weights": False}, Run())
    asked = versions.asked_settings(version)
    assert (version.settings["time"], asked["time"], asked["weights"], asked["steps"]) == (False, True, False, 1)
