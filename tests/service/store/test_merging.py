"""Times, order, types and vectors: in the tables, in the log and in an import's snapshot alike."""

import random
from dataclasses import replace

import numpy as np
import pytest
from alembic import command
from tests.graphs import edge_list
from tests.service.stored import assert_snapshot_is_stored_graph, changes_of

from linkcast.errors import InputError
from linkcast.graph.changes import Node, SetEdge
from linkcast.graph.edge_list import NO_ARRIVAL, node_table
from linkcast.graph.snapshot import Graph
from linkcast.terms import MOST_TYPES, Kind
from linkcast_service.errors import AlreadyAddedError
from linkcast_service.store import Store, edits, importing, log

NAMES = ("buy", "dismiss", "view")
SANE, FAR = (int(np.datetime64(year, "us").astype(int)) for year in ("2020", "2999"))


def file_of(patches, columns, names=NAMES):
    edges = edge_list("directed", [(patch["source"], patch["target"]) for patch in patches])
    masks = [sum(1 << names.index(name) for name in patch.get("types") or ()) for patch in patches]
    given = {
        "weight": {"weights": np.array([patch.get("weight") for patch in patches], float)},
        "time": {"times": np.array([patch.get("time") for patch in patches], "datetime64[us]")},
        "since": {"since": np.array([patch.get("since") for patch in patches], "datetime64[us]")},
        "types": {"types": np.array(masks, np.uint32), "type_names": names},
    }
    return replace(edges, **{field: column for name in columns for field, column in given[name].items()})


def naive_merge(old, patch, add):
    weight, time, since, types = old or (None, None, None, ())
    moments = [since, time]
    if add:
        weight = (weight or 0) + patch["weight"] if "weight" in patch else weight
        types = {*types, *patch.get("types", ())}
        time = max((at for at in (time, patch.get("time")) if at is not None), default=None)
    else:
        weight, types = patch.get("weight", weight), patch.get("types", types)
        if time is not None and (time := patch.get("time", time)) is None:
            moments = []
        time = patch.get("time", time)
    first = min((at for at in (*moments, patch.get("since"), patch.get("time")) if at is not None), default=None)
    return weight, time, None if first == time else first, tuple(sorted(types or ()))


@pytest.fixture(params=["few", "many"])
def store(request, any_store, monkeypatch):
    if request.param == "many":
        monkeypatch.setattr(importing, "MOST_LOGGED", -1)
    return any_store


def test_every_way_of_writing_follows_one_rule_and_the_log_tells_all(store, monkeypatch):
    built, build = [], Graph.build
    monkeypatch.setattr(Graph, "build", lambda edges: built.append(edges) or build(edges))
    store.init(Kind.DIRECTED)
    rng, expected, replica = random.Random(0), {}, {}
    cells = {
        "weight": [None, 0.0, 2.0],
        "time": [None, None, -5, 0, 10**6, 10**9],
        "since": [None, None, None, -9],
        "types": [None, ["view"], ["dismiss", "buy"]],
    }
    for _ in range(60):
        way = rng.choice(["put", "put", "increment", "import", "add", "replace"])
        add, columns = way in ("increment", "add"), rng.sample(list(cells), rng.randrange(5))
        pairs = (rng.choices if way in ("put", "increment") else rng.sample)([(a, b) for a in "ab" for b in "cde"], k=4)
        patches = [{"source": a, "target": b} | {name: rng.choice(cells[name]) for name in columns} for a, b in pairs]
        if add:
            patches = [{k: v for k, v in {"weight": 1.0, **patch}.items() if v is not None} for patch in patches]
        head, before = store.head(), changes_of(store.export())
        if way in ("put", "increment"):
            store.write(edits.increment_edges if add else edits.set_edges, patches)
        else:
            file, mode = file_of(patches, columns), {"add": add, "replace": way == "replace", "force": True}
            assert store.preview_import(file, **mode) == store.import_edges(file, **mode)
        if way == "replace":
            expected = {pair: expected[pair] for pair in pairs if pair in expected}
            patches = [dict.fromkeys(cells) | patch for patch in patches]
        for pair, patch in zip(pairs, patches, strict=True):
            if way == "import" and "types" in patch and pair in expected and "dismiss" in expected[pair][3]:
                patch["types"] = {"dismiss", *(patch["types"] or ())}
            expected[pair] = naive_merge(expected.get(pair), patch, add)

        stored = changes_of(store.export())
        assert {pair: (*edge[2:5], edge.types) for pair, edge in stored.items()} == expected
        with store.database.reading() as connection:
            tail = log.since(connection, head.revision, head.token)
        logged = {change[:2]: change for change in tail.changes if isinstance(change, SetEdge)} if tail else {}
        replica = replica | logged if tail else changes_of(built[-1])
        assert replica == stored
        assert_snapshot_is_stored_graph(store)
        if way in ("put", "increment"):
            fresh = [edge for pair, edge in stored.items() if edge.time is None and edge != before.get(pair)]
            others = [edge.arrival if edge.time is None else edge.time for edge in stored.values() if edge not in fresh]
            assert all(edge.arrival > at for edge in fresh for at in others)


def order_of(store):
    edges = sorted(changes_of(store.export()).values(), key=lambda edge: edge.arrival)
    return [edge.target for edge in edges if edge.arrival != NO_ARRIVAL]


def test_edges_with_no_time_stand_in_the_order_of_their_arrival(store):
    store.import_edges(edge_list("directed", [("a", "first"), ("a", "second")]))
    assert store.export().arrivals is None
    store.write(edits.set_edges, [{"source": "a", "target": target} for target in ("z", "y", "first", "x")])
    store.write(edits.set_edges, [{"source": "a", "target": "z"}, {"source": "a", "target": "y", "weight": 2.0}])
    assert order_of(store) == ["z", "x", "y"]

    later = [f"{at:02}" for at in range(20)]
    store.import_edges(edge_list("directed", [("a", target, 1) for target in ("z", *later)]))
    assert order_of(store)[:3] == ["z", "x", "y"]
    assert later == sorted(order_of(store)[3:]) != order_of(store)[3:]
    store.import_edges(edge_list("directed", [("a", "first")]), add=True)
    assert order_of(store)[-1] == "first"


def test_only_a_replacement_or_a_request_takes_back_a_dismissal(store):
    edge = {"source": "a", "target": "b"}
    daily = file_of([edge | {"types": ["view"]}], ["types"])
    store.import_edges(daily)
    store.write(edits.set_edges, [edge | {"types": ["buy", "dismiss"]}])
    store.import_edges(daily)
    assert changes_of(store.export())["a", "b"].types == ("dismiss", "view")
    assert store.import_edges(daily).written.edges_changed == 0
    store.import_edges(daily, replace=True)
    assert changes_of(store.export())["a", "b"].types == ("view",)


@pytest.mark.parametrize("times", [[[SANE, FAR]], [[SANE], [FAR]], [[FAR], [SANE]], [[-SANE], [FAR]], [[FAR]]], ids=str)
def test_a_time_far_ahead_moves_the_clock_only_where_there_is_no_other(store, times):
    for batch in times:
        store.import_edges(file_of([{"source": "a", "target": str(at), "time": at} for at in batch], ["time"]))
    store.write(edits.set_edges, [{"source": "a", "target": "untimed"}])
    arrival = changes_of(store.export())["a", "untimed"].arrival
    assert 0 < arrival - (FAR if times == [[FAR]] else max(0, min(map(min, times)))) < 10**6


def test_a_file_is_added_once(store):
    day = edge_list("directed", [("a", "b", 2)])
    store.import_edges(day, digest="monday")
    store.import_edges(day, digest="tuesday", add=True)
    for run in (store.preview_import, store.import_edges):
        for digest in ("monday", "tuesday"):
            with pytest.raises(AlreadyAddedError):
                run(day, digest=digest, add=True)
    assert store.export().weights.tolist() == [4]
    store.import_edges(day, digest="monday", replace=True)
    store.import_edges(day, digest="tuesday", add=True)
    store.import_edges(day, digest="tuesday", add=True, force=True)
    assert store.export().weights.tolist() == [6]
    store.import_edges(edge_list("directed", [("a", "b", 1e308)]), add=True)
    with pytest.raises(InputError, match="'a' to 'b' would be too large"):
        store.import_edges(edge_list("directed", [("a", "b", 1e308)]), add=True)


def test_types_are_limited_and_unused_ones_are_freed(store):
    old, new = (tuple(f"{prefix}{at:02}" for at in range(MOST_TYPES)) for prefix in ("old", "new"))
    edge = {"source": "a", "target": "b"}
    store.import_edges(file_of([edge | {"types": old}], ["types"], old))
    with pytest.raises(InputError, match="32 types"):
        store.write(edits.set_edges, [edge | {"types": ["one more"]}])
    with pytest.raises(InputError, match="32 types"):
        store.import_edges(file_of([edge | {"types": new[:1]}], ["types"], new))
    assert store.import_edges(file_of([edge | {"types": new}], ["types"], new), replace=True).written.edges_changed == 1
    assert changes_of(store.export())["a", "b"].types == new
    store.write(edits.set_edges, [edge | {"types": new[5:]}])
    store.purge()
    store.write(edits.increment_edges, [edge | {"weight": 1.0, "types": ["one more"]}])
    assert changes_of(store.export())["a", "b"].types == (*new[5:], "one more")


def test_vectors_come_back_whole_and_have_one_length_a_side(store):
    def with_details(**columns):
        edges = edge_list("bipartite", [("a", "x"), ("b", "x")])
        return replace(edges, nodes=node_table(edges.nodes["id"], edges.nodes["is_target"].to_numpy(), **columns))

    def stored():
        return {row["id"]: row["vector"] for row in store.nodes().to_pylist()}

    store.import_edges(with_details(vector=[[0, 0], [0.25, -1, 3], None]))
    assert stored() == {"a": [0, 0], "x": [0.25, -1, 3], "b": None}
    for columns, fault in (
        ({"vector": [None, None, [1]]}, "mix 1 with 2"),
        ({"vector": [[1, 2], [1, 2, 3], [np.inf, 1]]}, "'b' has a vector with a missing"),
        ({"vector": [None, [None, 1, 2], None]}, "'x' has a vector with a missing"),
        ({"vector": [None, [1] * 4097, None]}, "4,096"),
        ({"categories": [None, ["c"] * 1001, None]}, "1,000 categories"),
    ):
        for run in (store.preview_import, store.import_edges):
            with pytest.raises(InputError, match=fault):
                run(with_details(**columns))
    assert store.import_edges(with_details(vector=[[1], [0.25, -1, 3], [2]])).written.nodes_changed == 2

    head = store.head()
    store.write(edits.set_nodes, [{"id": "a", "vector": [0.1]}, {"id": "b", "vector": None}])
    with store.database.reading() as connection:
        changes = log.since(connection, head.revision, head.token).changes
    assert sorted(changes) == [Node("a", vector=tuple(stored()["a"])), Node("b")]


def test_the_migration_orders_untimed_edges_by_the_revision_that_made_them(store_settings, monkeypatch):
    upgrade = command.upgrade
    with monkeypatch.context() as patch:
        patch.setattr(command, "upgrade", lambda config, _: upgrade(config, "0001"))
        with Store(store_settings, create=True) as old, old.database.writing() as connection:
            for statement in (
                "graph VALUES ('directed')",
                "revisions VALUES (2, 'aa', 2, NULL), (3, 'bb', 3, NULL)",
                "nodes (key, id, is_target, hidden) VALUES "
                + ", ".join(f"({n}, '{n}', false, false)" for n in range(5)),
                "edges VALUES (0, 1, 1, NULL, 1, 3), (0, 2, 1, NULL, 3, 3), (0, 3, 1, NULL, 2, 2), (0, 4, 1, 50, 2, 2)",
                f"edges VALUES (1, 4, 1, {FAR}, 2, 2)",
            ):
                connection.exec_driver_sql(f"INSERT INTO {statement}")
    with Store(store_settings) as store:
        assert store.head().revision == 3
        assert store.head().token != "bb"
        store.write(edits.set_edges, [{"source": "0", "target": "5"}])
        arrivals = {edge.target: edge.arrival for edge in changes_of(store.export()).values()}
    assert arrivals == {"1": NO_ARRIVAL, "2": 1052, "3": 1051, "4": None, "5": 1053}
