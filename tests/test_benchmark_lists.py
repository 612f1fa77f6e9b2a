import runpy
from pathlib import Path

import pytest
from tests.histories import visits
from typer.testing import CliRunner

SCRIPT = Path(__file__).parents[1] / "scripts/benchmark_lists.py"


def table(tmp_path, name, header, rows, *options):
    (tmp_path / "shop.csv").write_text("\n".join(",".join(map(str, row)) for row in [header, *rows]))
    arguments = [name, str(tmp_path), "shop:bipartite", "--lists", "60", *options]
    result = CliRunner().invoke(runpy.run_path(SCRIPT)["app"], arguments, catch_exceptions=False)
    headings, _, cells = (line.strip("| ").split(" | ") for line in result.stdout.splitlines())
    return dict(zip(headings[1:], map(float, cells[1:]), strict=True))


@pytest.mark.parametrize("name", ["future", "hidden"])
def test_every_personal_rival_finds_a_planted_taste(tmp_path, name):
    pytest.importorskip("implicit")
    rows = [(*row, 1_700_000_000 + at) for at, row in enumerate(visits(1000))]
    figures = table(tmp_path, name, ("user", "item", "time"), rows, "--model", "recent-walks")
    assert min(figures[rival] for rival in ("recent-walks", "ease", "als", "item-to-item")) > 3 * figures["popular"]


def test_the_next_item_is_the_last_row_of_each_source(tmp_path):
    rows = [(f"v{n}", item) for n in range(5) for item in ("hit", "p", "q")]
    rows += [(f"u{n}", item) for n in range(15) for item in (f"a{n}", f"b{n}", f"c{n}", "hit")]
    assert table(tmp_path, "next-item", ("user", "item"), rows, "--model", "recent-walks")["trending"] == 75
