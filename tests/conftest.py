import pytest
from hypothesis import HealthCheck, settings

from linkcast.terms import Kind

# Seeded, and with no deadline: a test's first example may wait for numba's compiler.
settings.register_profile(
    "linkcast", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("linkcast")


@pytest.fixture(params=list(Kind), scope="session")
def kind(request):
    return request.param
