import os

import pytest
from scripts.harness.postgres import Postgres, find_binaries

from linkcast_service.settings import Settings
from linkcast_service.store import Store

REQUIRE_POSTGRES = os.environ.get("LINKCAST_REQUIRE_POSTGRES") == "1"


@pytest.fixture(autouse=True, scope="session")
def _no_deployment_from_the_environment():
    """A developer's own LINKCAST_DATABASE_URL must never be what a test writes to."""
    with pytest.MonkeyPatch.context() as patch:
        for name in Settings.model_fields:
            patch.delenv(f"LINKCAST_{name.upper()}", raising=False)
        yield


@pytest.fixture(scope="session")
def postgres():
    if (binaries := find_binaries()) is None:
        (pytest.fail if REQUIRE_POSTGRES else pytest.skip)("PostgreSQL's initdb is not installed")
    server = Postgres(binaries)
    yield server
    server.remove()


@pytest.fixture(params=["sqlite", "postgresql"])
def store_settings(request, tmp_path):
    url = request.getfixturevalue("postgres").empty_database() if request.param == "postgresql" else None
    return Settings(home=tmp_path / "home", database_url=url)


@pytest.fixture
def any_store(store_settings):
    """An empty store on each database in turn."""
    with Store(store_settings, create=True) as store:
        yield store
