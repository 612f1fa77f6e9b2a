import pytest
from tests.service.serving import fill, in_process

from linkcast_service.settings import Settings


@pytest.fixture
def settings(tmp_path):
    return Settings(home=tmp_path)


@pytest.fixture
def client(settings):
    """A server with no trained model, whose graph a test may change."""
    with in_process(fill(settings)) as client:
        yield client
