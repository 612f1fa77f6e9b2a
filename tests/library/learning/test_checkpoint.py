from dataclasses import dataclass, replace

import pytest
from tests import graphs

from linkcast.errors import CheckpointError
from linkcast.learning import checkpoint
from linkcast.learning.settings import make_config, setting
from linkcast.learning.training import train
from linkcast.links.config import MLinkConfig
from linkcast.links.mlink import MLink
from linkcast.predictor import Predictor
from linkcast.terms import Kind


@pytest.fixture(scope="module")
def model():
    return train(graphs.graph("undirected", graphs.planted_edges("undirected")), "walks", {"steps": 5})


def test_a_file_keeps_the_settings_and_the_metrics(model, tmp_path):
    checkpoint.save(model, tmp_path / "walks.safetensors")
    loaded = checkpoint.load(tmp_path / "walks.safetensors")
    assert (loaded.name, loaded.kind, loaded.config, loaded.metrics) == (
        "walks",
        model.kind,
        model.config,
        model.metrics,
    )


def test_a_setting_newer_than_the_checkpoint_takes_the_value_that_it_had_then(model, monkeypatch):
    @dataclass(frozen=True)
    class Later(MLinkConfig):
        decay: float = setting(0.5, formerly=0.0)

    stored = checkpoint.parse(checkpoint.dumps(model))
    monkeypatch.setattr(MLink, "config_class", Later)
    assert (stored.model().config.decay, make_config("walks", {}).decay) == (0.0, 0.5)
    assert replace(stored, settings=stored.settings | {"decay": 0.25}).model().config.decay == 0.25
    del stored.settings["hops"]
    with pytest.raises(CheckpointError, match="lacks the setting hops"):
        stored.model()


def test_any_damage_is_refused_by_name(model):
    data = checkpoint.dumps(model)
    flipped = [data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :] for at in (0, 12, len(data) // 2, len(data) - 1)]
    for damaged in (b"", b"source,target\n", data[:-1], *flipped):
        with pytest.raises(CheckpointError, match=r"^my\.safetensors is damaged"):
            checkpoint.parse(damaged, "my.safetensors")


def test_a_newer_format_is_refused(model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(checkpoint, "FORMAT_VERSION", checkpoint.FORMAT_VERSION + 1)
        data = checkpoint.dumps(model)
    with pytest.raises(CheckpointError, match=r"^mine is too new.*Upgrade"):
        checkpoint.parse(data, "mine")


def test_another_kind_of_graph_is_refused(model):
    with pytest.raises(CheckpointError, match="kind undirected, and this one is directed"):
        checkpoint.parse(checkpoint.dumps(model), kind=Kind.DIRECTED)
    with pytest.raises(CheckpointError, match="kind undirected, not directed"):
        Predictor(graphs.graph("directed", ["ab"]), model)


def test_a_missing_array_is_named(model):
    with pytest.raises(CheckpointError, match="lacks the array"):
        replace(checkpoint.parse(checkpoint.dumps(model)), arrays={}).model()
