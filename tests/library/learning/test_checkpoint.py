import pytest
from tests import graphs

from linkcast.errors import CheckpointError
from linkcast.learning import checkpoint
from linkcast.learning.training import train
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
