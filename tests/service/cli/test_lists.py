import pytest
from tests.graphs import planted_edges

from linkcast.lists.query import Query
from linkcast.predictor import Predictor
from linkcast_service.cli.common import open_store

EDGES = planted_edges("bipartite")
USER, ITEMS = EDGES[0][0], sorted({target for _, target, _ in EDGES})


@pytest.fixture
def predictor(linkcast, write):
    events = [(*edge[:2], "view") for edge in EDGES] + [("ann", ITEMS[0], "buy"), ("ann", ITEMS[1], "view")]
    nodes = [(id, "target", ("Drama", "Horror", "=1+1")[at % 3]) for at, id in enumerate(ITEMS[:31])]
    files = write("events.csv", "user,item,event", events), "--nodes", write("nodes.csv", "id,side,categories", nodes)
    linkcast("import", *files, "--kind", "bipartite")
    with open_store(None) as store:
        return Predictor(store.snapshot().graph)


def test_each_list_is_the_librarys(linkcast, predictor):
    for command, expected in [
        (
            f"recommend --node {USER} --category drama --category HORROR --recent {ITEMS[-1]} --k 3",
            predictor.recommend(USER, Query(k=3, category=["drama", "horror"], recent=ITEMS[-1:])),
        ),
        (f"recommend --recent {ITEMS[2]} --recent {ITEMS[3]}", predictor.recommend(None, Query(recent=ITEMS[2:4]))),
        (
            "recommend --node ann --linked only --exclude-type buy",
            predictor.recommend("ann", Query(linked="only", exclude_type="buy")),
        ),
        (
            f"similar --node {ITEMS[0]} --side target --exclude-category drama --details",
            predictor.similar(ITEMS[0], Query("target", exclude_category="drama")),
        ),
        (f"trending --candidate {ITEMS[4]} --candidate {ITEMS[5]}", predictor.trending(Query(candidates=ITEMS[4:6]))),
    ]:
        rows = linkcast(*command.split()).rows
        assert rows
        assert [(row["candidate"], float(row["score"])) for row in rows] == [(i.candidate, i.score) for i in expected]


def test_ranks_reasons_and_categories(linkcast, predictor):
    (row,) = linkcast("recommend", "--node", "ann", "--offset", 2, "--k", 1, "--details").rows
    reasons = [reason.id for reason in predictor.recommend("ann")[2].because]
    assert reasons
    assert [row[name] for name in ("rank", "because_1", "because_2", "because_3")] == ["3", *reasons, "", ""][:4]
    assert [tuple(row.values()) for row in linkcast("categories").rows] == [
        ("Drama", "11"),
        ("'=1+1", "10"),
        ("Horror", "10"),
    ]


@pytest.mark.parametrize("command", ["similar", "trending", "categories"])
def test_an_empty_graph_gives_just_the_header(linkcast, command):
    linkcast("init", "--kind", "directed")
    assert linkcast(command).out.count("\n") == 1
