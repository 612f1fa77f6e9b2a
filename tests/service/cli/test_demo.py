import re

import pytest

from linkcast.terms import Side
from linkcast_service import server
from linkcast_service.browse import search_nodes
from linkcast_service.cli import demo
from linkcast_service.store import Store
from linkcast_service.trainer.stored_graph import StoredGraph


@pytest.fixture
def served(monkeypatch):
    """The graphs that demos would have served. Training and serving are left to scripts/check_wheel.sh."""
    graphs = []

    def run_server(settings, on_ready, **_):
        with Store(settings) as store:
            graphs.append(StoredGraph(store).graph)
        on_ready()

    monkeypatch.setattr(demo, "_train_side_by_side", lambda *_: None)
    monkeypatch.setattr(server, "check_address", lambda *_: None)
    monkeypatch.setattr(server, "run_server", run_server)
    return graphs


def found(graph, text, category=None):
    return list(search_nodes(graph, text, None, category, slice(0, 10))[0])


def test_each_demo_keeps_to_its_own_home_and_asks_about_its_own_nodes(linkcast, served):
    linkcast("demo")
    invitation = linkcast("demo", "--graph", "films").err
    flights, films = served
    assert found(flights, "boston") == list(flights.find(["BOS"]))
    assert "100,000 ratings" in invitation
    user, _, film = re.findall(r"node=(\w+)", invitation)
    assert films.find([user])[0] >= 0
    assert films.find([film], Side.TARGET)[0] in found(films, "Toy Story (1995)", "Animation")
    assert films.find(["SFO"])[0] < 0

    assert "--home" in linkcast("demo", "--graph", "films", "--home", "linkcast-demo", fails=True).err
    assert "--home" in linkcast("demo", "--home", "linkcast-demo-films", fails=True).err
