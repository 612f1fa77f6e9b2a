"""What each release stored must open whole, and give the answers that it gave then."""

import gzip
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from linkcast.graph.snapshot import Graph
from linkcast.learning.model import LinkModel
from linkcast.predictor import Predictor
from linkcast_service.settings import Settings
from linkcast_service.store import Store

RELEASES = sorted((Path(__file__).parents[2] / "stored_formats").iterdir())


def contents(store, sources, targets, ordered):
    edges, answers = store.export(), {}
    graph = store.snapshot().graph if ordered else Graph.build(replace(edges, times=None, since=None, arrivals=None))
    for name in store.registry.active():
        model = store.registry.load(name).model
        predictor = Predictor(graph, model)
        columns = (
            predictor.score(sources, targets)[:1]
            if isinstance(model, LinkModel)
            else predictor.weigh(sources, targets)[:3]
        )
        answers[name] = np.concatenate(columns).tolist()
    nodes = edges.nodes.drop_columns("vector").to_pylist()
    rows = zip(edges.pairs.tolist(), edges.weights.tolist(), edges.times.tolist(), strict=True)
    lines = sorted(
        f"{nodes[source]['id']} {nodes[target]['id']} {weight} {time}" for (source, target), weight, time in rows
    )
    return {"revision": store.head().revision, "nodes": sorted(map(str, nodes)), "edges": lines, "answers": answers}


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
@pytest.mark.parametrize(("ordered", "tolerance"), [(False, 1e-4), (True, 2e-3)])
def test_a_released_database_and_its_checkpoints_open_whole(release, ordered, tolerance, tmp_path):
    """0.1.0 read no order. With one, a bounded walk reads the newest links first, which moves an answer a little."""
    (tmp_path / "linkcast.db").write_bytes(gzip.decompress((release / "linkcast.db.gz").read_bytes()))
    expected = json.loads((release / "contents.json").read_text(encoding="utf-8"))
    with Store(Settings(home=tmp_path)) as store:
        found = contents(store, expected.pop("sources"), expected.pop("targets"), ordered)
    answers = {name: pytest.approx(values, rel=1e-3, abs=tolerance) for name, values in expected["answers"].items()}
    assert found == expected | {"answers": answers}
