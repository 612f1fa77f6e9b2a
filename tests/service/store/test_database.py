import subprocess
import sys

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from linkcast.errors import InputError, NotFoundError
from linkcast.terms import Kind
from linkcast_service.errors import UnavailableError
from linkcast_service.settings import Settings, load_settings
from linkcast_service.store import Store, tables

OPEN = """
import sys
from linkcast_service.settings import Settings
from linkcast_service.store import Store
print("ready", flush=True)
input()
Store(Settings(home=sys.argv[1], database_url=sys.argv[2] or None), create=True).kind()
print(sorted({"alembic", "numba", "torch"} & set(sys.modules)))
"""


def open_together(settings, count):
    command = [sys.executable, "-c", OPEN, settings.home, settings.database_url or ""]
    runs = [subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) for _ in range(count)]
    for run in runs:
        run.stdout.readline()
    for run in runs:
        print(file=run.stdin, flush=True)
    return [(run.communicate()[0].strip(), run.returncode) for run in runs]


def test_processes_that_start_together_migrate_once_and_later_ones_skip_alembic(store_settings):
    assert [code for _, code in open_together(store_settings, 2)] == [0, 0]
    assert open_together(store_settings, 1) == [("[]", 0)]


def test_the_migrations_make_the_tables_that_the_code_uses(any_store):
    with any_store.database.reading() as connection:
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == tables.SCHEMA_VERSION
        assert compare_metadata(context, tables.metadata) == []


def test_a_database_from_a_newer_release_is_refused(any_store):
    with any_store.database.writing() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(InputError, match="newer linkcast"):
        Store(any_store.settings)


def test_a_writer_waits_its_turn_only_so_long_and_readers_never_wait(any_store):
    any_store.init(Kind.DIRECTED)
    with Store(any_store.settings.model_copy(update={"write_timeout": 0.05})) as other, any_store.database.writing():
        assert other.kind() is Kind.DIRECTED
        with pytest.raises(UnavailableError, match="lock"):
            other.init(Kind.DIRECTED)


def test_a_missing_home_is_named_and_not_made(tmp_path):
    with pytest.raises(NotFoundError, match="linkcast import"):
        Store(Settings(home=tmp_path / "typo"))
    assert not (tmp_path / "typo").exists()


@pytest.mark.parametrize("url", ["mysql://u:secret@/d", "secret", "sqlite://", "postgresql://u:secret@/d?host={}"])
def test_a_bad_address_is_refused_without_its_password(url, tmp_path):
    with pytest.raises((InputError, UnavailableError)) as caught:
        Store(Settings(database_url=url.format(tmp_path)))
    assert "secret" not in str(caught.value)


def test_settings_come_from_the_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("LINKCAST_READ_KEYS", "one, two,")
    monkeypatch.setenv("LINKCAST_HOME", "elsewhere")
    settings = load_settings(tmp_path)
    assert (settings.read_keys, settings.home) == (("one", "two"), tmp_path)
    assert "two" not in repr(settings.model_copy(update={"home": "."}))
    monkeypatch.setenv("LINKCAST_MAX_PAIRS", "lots")
    with pytest.raises(InputError, match="LINKCAST_MAX_PAIRS"):
        load_settings()
