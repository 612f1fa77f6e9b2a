import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from tests.graphs import edge_list
from tests.service.serving import EDGES, fill
from tests.service.stored import edges_of

from linkcast.errors import InputError, NotFoundError
from linkcast.terms import Kind
from linkcast_service.errors import UnavailableError
from linkcast_service.settings import Settings, load_settings, refuse_stray_keys
from linkcast_service.store import Store, edits, schema, tables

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
        context = MigrationContext.configure(connection, opts={"version_table": schema.VERSION_TABLE})
        assert context.get_current_revision() == tables.SCHEMA_VERSION
        assert compare_metadata(context, tables.metadata) == []


def test_a_database_from_a_newer_release_is_refused(any_store):
    with any_store.database.writing() as connection:
        connection.exec_driver_sql("UPDATE linkcast_version SET version_num = '9999'")
    with pytest.raises(InputError, match="newer linkcast"):
        Store(any_store.settings)


def run_sql(settings, *statements):
    """With no migration first."""
    settings.home.mkdir(exist_ok=True)
    url = settings.database_url
    with closing(psycopg.connect(url) if url else sqlite3.connect(settings.home / "linkcast.db")) as connection:
        rows = [list(cursor) for cursor in map(connection.execute, statements) if cursor.description]
        connection.commit()
    return rows


@pytest.mark.parametrize("version", ["0001", "ae1027a6acf"])
def test_another_applications_migrations_are_left_alone(store_settings, version):
    run_sql(store_settings, f"CREATE TABLE alembic_version AS SELECT '{version}' AS version_num")
    with Store(fill(store_settings)) as store:
        assert store.head().revision == 1
    assert run_sql(store_settings, "SELECT * FROM alembic_version") == [[(version,)]]


def test_another_applications_table_is_never_taken_for_ours(store_settings):
    run_sql(store_settings, "CREATE TABLE models (price integer)")
    with pytest.raises(InputError, match=r"another application's tables.*: models\."):
        Store(store_settings)


def test_a_database_of_the_first_release_is_upgraded_where_that_release_will_notice(store_settings, monkeypatch):
    upgrade = command.upgrade
    with monkeypatch.context() as patch:
        patch.setattr(schema, "VERSION_TABLE", "alembic_version")
        patch.setattr(command, "upgrade", lambda config, _: upgrade(config, "0001"))
        Store(store_settings, create=True).close()
    fill(store_settings)
    assert run_sql(store_settings, "SELECT * FROM alembic_version") == [[(tables.SCHEMA_VERSION,)]]


def test_a_writer_waits_its_turn_only_so_long_and_readers_never_wait(any_store):
    any_store.init(Kind.DIRECTED)
    with Store(any_store.settings.model_copy(update={"write_timeout": 0.05})) as other, any_store.database.writing():
        assert other.kind() is Kind.DIRECTED
        with pytest.raises(UnavailableError, match="lock"):
            other.write(edits.delete_edges, [])


def test_on_sqlite_a_writer_keeps_its_turn_until_its_commit_and_checkpoint_have_ended(tmp_path, monkeypatch):
    with Store(fill(Settings(home=tmp_path, write_timeout=0.05))) as store, Store(store.settings) as other:
        commit = store.database.engine.dialect.do_commit

        def commit_and_be_interrupted(driver):
            commit(driver)  # which frees SQLite's own lock, as it is during the checkpoint
            for write in (lambda: other.write(edits.delete_edges, []), other.database.vacuum):
                with pytest.raises(UnavailableError, match="locked by another write"):
                    write()

        monkeypatch.setattr(store.database.engine.dialect, "do_commit", commit_and_be_interrupted)
        assert store.write(edits.delete_edges, []).revision == 2
        with other.database.reading() as connection:
            assert connection.exec_driver_sql("PRAGMA fullfsync").scalar() == 1


def test_a_backup_restores_the_graph_and_models_whatever_the_cache_holds(store_settings, tmp_path, request):
    """By the steps of the operations page."""
    backup, url, file = tmp_path / "backup", store_settings.database_url, store_settings.home / "linkcast.db"
    with Store(fill(store_settings, "mean")) as store:
        if url:
            postgres = request.getfixturevalue("postgres")
            subprocess.run([postgres.binaries / "pg_dump", "--format=custom", "--file", backup, url], check=True)
        else:
            with closing(sqlite3.connect(file)) as connection:
                connection.execute(f"VACUUM INTO '{backup}'")
        store.import_edges(edge_list("directed", [("after", "the backup")]), replace=True, force=True)
    if url:
        url = postgres.empty_database()
        subprocess.run([postgres.binaries / "pg_restore", "--no-owner", "--dbname", url, backup], check=True)
    else:
        for path in file.parent.glob("linkcast.db*"):
            path.unlink()
        shutil.copy(backup, file)
    with Store(store_settings.model_copy(update={"database_url": url})) as store:
        assert store.write(edits.delete_edges, []).revision == store.cache.load().revision
        assert edges_of(store.snapshot().graph.edge_list()) == edges_of(edge_list("directed", EDGES))
        assert store.registry.load("mean").version == 1


def test_a_missing_home_is_named_and_not_made(tmp_path):
    with pytest.raises(NotFoundError, match="linkcast import"):
        Store(Settings(home=tmp_path / "typo"))
    assert not (tmp_path / "typo").exists()


@pytest.mark.parametrize("url", ["mysql://u:secret@/d", "secret", "sqlite://", "postgresql://u:secret@/d?host={}"])
def test_a_bad_address_is_refused_without_its_password(url, tmp_path):
    with pytest.raises((InputError, UnavailableError)) as caught:
        Store(Settings(database_url=url.format(tmp_path)))
    assert "secret" not in str(caught.value)


def test_the_operations_page_gives_every_setting_with_its_default():
    page = (Path(__file__).parents[3] / "docs" / "operations.md").read_text(encoding="utf-8")
    for name, field in Settings.model_fields.items():
        assert f"| `LINKCAST_{name.upper()}` |{f' {field.default} |' * isinstance(field.default, int | float)}" in page


def test_settings_come_from_the_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("LINKCAST_READ_KEYS", "one, two,")
    monkeypatch.setenv("LINKCAST_HOME", "elsewhere")
    settings = load_settings(tmp_path)
    assert (settings.read_keys, settings.home) == (("one", "two"), tmp_path)
    assert "two" not in repr(settings.model_copy(update={"home": "."}))
    monkeypatch.setenv("LINKCAST_MAX_PAIRS", "lots")
    with pytest.raises(InputError, match="LINKCAST_MAX_PAIRS"):
        load_settings()


@pytest.mark.parametrize(
    ("name", "value", "mention"),
    [
        ("LINKCAST_ADMIN_KEYS", "correct horse battery staple", "LINKCAST_ADMIN_KEYS is not valid"),
        ("LINKCAST_READ_KEYS", " , ", "LINKCAST_READ_KEYS is not valid"),
        ("LINKCAST_ADMIN_KEY", "horse", "LINKCAST_ADMIN_KEY is no setting. Rename it to LINKCAST_ADMIN_KEYS"),
        ("LINKCAT_WRITE_KEYS", "horse", "LINKCAST_WRITE_KEYS"),
        ("LINKCAST_DATABASE_URI", "horse", "LINKCAST_DATABASE_URL"),
        ("LINKCAST_API_KEY", "horse", "would be open"),
    ],
)
def test_a_variable_that_would_not_do_what_it_seems_to_is_refused_by_name(monkeypatch, name, value, mention):
    for harmless in ("KEY", "URL", "KIND", "WORKERS", "PUBLISH", "PORT", "DATABASE_PORT", "SERVICE_HOST"):
        monkeypatch.setenv(f"LINKCAST_{harmless}", "1")
    refuse_stray_keys(load_settings())
    monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=mention) as caught:
        refuse_stray_keys(load_settings())
    assert "horse" not in str(caught.value)
