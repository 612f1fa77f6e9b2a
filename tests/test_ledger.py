"""The kill script's check of writes must be able to fail."""

import httpx
import pytest
from scripts.harness.ledger import Ledger


def client_of(status):
    transport = httpx.MockTransport(lambda _: httpx.Response(status, json={"revision": 1}))
    return httpx.Client(base_url="http://localhost", transport=transport)


def test_a_ledger_notices_writes_that_are_lost_repeated_made_up_or_stored_in_part():
    ledger = Ledger("a", list("wxyz"), seed=0)
    for _ in range(10):
        ledger.write(client_of(200))
    with pytest.raises(httpx.HTTPStatusError):
        ledger.write(client_of(503))
    stored, doubtful = ledger.expected, ledger.unanswered
    assert ledger.wrong_sources(stored) == ledger.wrong_sources(stored | {doubtful.source: doubtful.outcome}) == []
    for source, edges in (
        (list(stored)[-1], {}),
        ("a-counts", {target: count + 2 for target, count in stored["a-counts"].items()}),
        ("a-never", {"x": 1}),
        (doubtful.source, dict(list(doubtful.outcome.items())[:1])),
    ):
        assert ledger.wrong_sources(stored | {source: edges}) == [source]
