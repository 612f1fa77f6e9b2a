from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings

from linkcast.errors import TrainingError
from linkcast.terms import Kind

# Seeded, and with no deadline: a test's first example may wait for numba's compiler.
settings.register_profile(
    "linkcast", derandomize=True, deadline=None, database=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("linkcast")


@pytest.fixture(params=list(Kind), scope="session")
def kind(request):
    return request.param


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call():
    """On a Python for which gensim has no build, whatever trains with it is skipped."""
    try:
        return (yield)
    except TrainingError as error:
        if "gensim" in str(error) and find_spec("gensim") is None:
            pytest.skip("gensim is not installed")
        raise


pytest_runtest_setup = pytest_runtest_call
