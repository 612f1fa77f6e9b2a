import pytest
from tests.service.serving import trained

from linkcast.errors import CheckpointError, NotTrainedError
from linkcast.terms import Kind, Task
from linkcast_service.store import registry


def test_a_checkpoint_comes_back_whole_from_its_parts(any_store, monkeypatch):
    monkeypatch.setattr(registry, "_PART_BYTES", 100)
    any_store.init(Kind.DIRECTED)
    assert any_store.registry.default(Task.WEIGHT) is None
    added = any_store.registry.add(trained("mean"))
    assert any_store.registry.checkpoint("mean") == (trained("mean"), added)
    model, version = any_store.registry.default(Task.WEIGHT)
    assert (model.name, version, model.metrics) == ("mean", 1, added.metrics)
    assert any_store.registry.default(Task.LINK).model.name == "pagerank"
    with pytest.raises(NotTrainedError, match="train --model mlink"):
        any_store.registry.load("mlink")


def test_a_rollback_is_pinned_until_it_is_unpinned(any_store):
    any_store.init(Kind.DIRECTED)
    models, data = any_store.registry, trained("mean")
    assert [models.add(data).active, models.add(data).active, models.add(data, activate=False).active] == [1, 1, 0]
    assert models.activate("mean", 1).pinned
    assert not models.add(data).active
    assert [version.version for version in models.prune(keep=1)] == [2, 3]
    assert models.unpin("mean").version == 1
    assert (models.add(data).version, models.version("mean").version) == (5, 5)
    assert not models.activate("mean", 5).pinned


def test_a_checkpoint_for_another_kind_or_a_damaged_one_is_refused(any_store):
    any_store.init(Kind.BIPARTITE)
    for data, fault in ((trained("mean"), "kind directed"), (trained("mean")[:-1], "damaged")):
        with pytest.raises(CheckpointError, match=f"my-file.*{fault}"):
            any_store.registry.add(data, origin="my-file")
    assert any_store.registry.versions() == []
