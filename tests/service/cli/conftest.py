import csv
import signal
from typing import NamedTuple

import pytest
from tests.graphs import planted_edges

from linkcast_service.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(self.out.splitlines()))


@pytest.fixture
def linkcast(tmp_path, monkeypatch, capfd):
    """Run a command in this process and in an empty folder. It must succeed, unless `fails` is given."""
    monkeypatch.chdir(tmp_path)
    for name in ("LINKCAST_HOME", "LINKCAST_DATABASE_URL"):
        monkeypatch.delenv(name, raising=False)

    def run(*arguments, fails=False):
        monkeypatch.setattr("sys.argv", ["linkcast", *map(str, arguments)])
        with pytest.raises(SystemExit) as caught:
            main()
        out, err = capfd.readouterr()
        code = caught.value.code
        outcome = Outcome(1, out, err + code) if isinstance(code, str) else Outcome(code or 0, out, err)
        assert bool(outcome.status) == fails, outcome.err
        return outcome

    handler = signal.getsignal(signal.SIGTERM)
    yield run
    signal.signal(signal.SIGTERM, handler)


@pytest.fixture
def write(tmp_path):
    def table(name, header, rows):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([header.split(","), *rows])
        return tmp_path / name

    return table


@pytest.fixture
def planted(write):
    return write("planted.csv", "source,target,weight", planted_edges("undirected"))


@pytest.fixture
def imported(linkcast, planted):
    linkcast("import", planted, "--kind", "undirected")
    return linkcast
