"""One client must not stall the rest."""

import asyncio
import json
import threading
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.service.api.holding import held_scores
from tests.service.serving import ask, assert_problem, eventually, fill, in_process, pairs

from linkcast import threads
from linkcast_service.api import parsing, scheduler
from linkcast_service.api.scheduler import Cost, Lane, Scheduler
from linkcast_service.metrics import Metrics

PAIR = pairs(("n0-1", "n0-2"))


class Call:
    """A POST that the test sends piece by piece, and may abandon."""

    def __init__(self, client, path, body, *, whole=True):
        self._client, self._coming, self.status = client, asyncio.Queue(), None
        headers = [(b"host", b"localhost")]
        scope = {"type": "http", "method": "POST", "path": path, "query_string": b"", "headers": headers}
        self._coming.put_nowait({"type": "http.request", "body": json.dumps(body).encode(), "more_body": not whole})
        self._running = client.portal.start_task_soon(client.app, scope, self._coming.get, self._sent)

    async def _sent(self, message):
        self.status = self.status or message["status"]

    def leave(self):
        self._client.portal.call(self._coming.put, {"type": "http.disconnect"})
        return self

    def outcome(self):
        self._running.result(60)
        return self.status


def large(client, source, count=2000):
    return Call(client, "/v1/links/score", {"pairs": pairs((source, "n0-2")) * count})


def queued(client, lane, count):
    eventually(lambda: f'linkcast_queue{{lane="{lane}"}} {count}.0' in client.get("/metrics").text)


def small_requests_are_answered(client):
    assert len(client.get("/v1/recommendations?node=n0-1").json()["items"]) == 10
    assert ask(client, "/v1/links/score", pairs=PAIR)["results"]
    return ask(client, "/v1/edges", "PUT", edges=PAIR)["revision"]


@pytest.fixture(autouse=True)
def _one_bulk_thread(monkeypatch):
    monkeypatch.setattr(scheduler, "thread_count", lambda: 1)


@pytest.fixture
def _nothing_is_slow(monkeypatch):
    """So that a busy machine changes no lane. Work that has not been timed yet still goes by its size."""
    monkeypatch.setattr(scheduler, "SHORT_SECONDS", 3600)
    monkeypatch.setattr(scheduler, "LARGE", 10**6)


def test_work_that_has_started_stops_at_its_next_chunk_once_its_caller_has_gone(monkeypatch):
    monkeypatch.setattr(threads, "thread_count", lambda: 1)
    lane, started, may_end, chunks = Lane("bulk", 1, 4, Metrics()), threading.Event(), threading.Event(), []

    def work_on(chunk):
        chunks.append(chunk)
        started.set()
        may_end.wait(60)
        return chunk

    async def leave():
        call = asyncio.create_task(lane.run(lambda: threads.map_chunks(work_on, np.arange(100), 10)))
        await asyncio.to_thread(started.wait, 60)
        call.cancel()
        await asyncio.wait([call])
        may_end.set()
        return await lane.run(lambda: threads.map_chunks(np.negative, np.arange(100), 10))

    assert len(asyncio.run(leave())) == 100
    assert len(chunks) == 1
    lane.close()


def test_work_runs_where_its_own_kind_and_size_have_earned(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(scheduler.time, "perf_counter", lambda: clock.now)
    chooser = Scheduler(4, Metrics())

    def place(cost, seconds):
        def work():
            clock.now += seconds
            return threading.current_thread().name.partition("_")[0]

        return asyncio.run(chooser.run(cost, work))

    assert [place(Cost("list", 10), 0.001) for _ in range(2)] == ["read", "MainThread"]
    assert [place(Cost("list", 10_000), 1) for _ in range(2)] == ["bulk", "bulk"]
    assert [place(Cost("slow model", 10), 1) for _ in range(2)] == ["read", "bulk"]
    assert [place(Cost("middling", 10), 0.01) for _ in range(2)] == ["read", "read"]
    assert [place(Cost("list", 10), seconds) for seconds in (1, 0.001)] == ["MainThread"] * 2
    assert [place(Cost("middling", 10_000), 0.01) for _ in range(2)] == ["bulk", "bulk"]
    assert [place(Cost("quick", 10_000), 0.001) for _ in range(2)] == ["bulk", "MainThread"]
    chooser.close()


@pytest.mark.usefixtures("_nothing_is_slow")
def test_large_requests_fill_only_their_own_lane_and_end_when_their_clients_leave(settings):
    with in_process(fill(settings), max_queue=2) as client, held_scores() as (started, may_end):
        running = large(client, "running")
        eventually(lambda: started)
        waiting = large(client, "waiting")
        queued(client, "bulk", 2)
        crowded = client.post("/v1/recommendations", json={"node": "n0-1", "candidates": list(range(5000))})
        assert_problem(crowded, 503, "overloaded")
        small_requests_are_answered(client)

        assert [call.leave().outcome() for call in (waiting, running)] == [499, 499]
        may_end.release(100)
        assert large(client, "next").outcome() == 200
    assert started == ["running"] + ["next"] * 4


def test_a_smaller_request_overtakes_between_the_parts_of_a_large_one():
    lane, done, may_end = Lane("bulk", 1, 9, Metrics()), [], threading.Event()

    async def both():
        large = asyncio.create_task(lane.run_parts([may_end.wait, lambda: done.append("large")], 10_000))
        others = [asyncio.create_task(lane.run(partial(done.append, size), size)) for size in (20_000, 300)]
        await asyncio.sleep(0)
        may_end.set()
        await asyncio.gather(large, *others)

    asyncio.run(both())
    lane.close()
    assert done[0] == 300


def test_requests_that_wait_for_a_revision_take_no_place(settings):
    with in_process(fill(settings), max_queue=2, revision_timeout=60) as client:
        near, *far = (
            Call(client, "/v1/recommendations", {"node": "n0-1", "min_revision": revision}) for revision in (2, 9, 9, 9)
        )
        assert small_requests_are_answered(client) == 2
        assert near.outcome() == 200
        assert [call.leave().outcome() for call in far] == [499] * 3


def test_a_write_that_arrived_whole_is_made_though_its_client_has_gone(client):
    with client.service.runtime.store.database.writing():
        writes = [Call(client, "/v1/edges/delete", {"edges": PAIR}).leave() for _ in range(2)]
        queued(client, "write", 2)
    assert [write.outcome() for write in writes] == [200, 200]


def test_unfinished_bodies_are_bounded_and_hold_up_no_small_request_and_no_write(settings):
    body = {"pairs": PAIR * 1000}
    size = len(json.dumps(body))
    with in_process(fill(settings), max_body_bytes=size, max_held_bytes=2 * size, max_queue=2) as client:
        held = client.service.bodies.held
        stalled = [Call(client, "/v1/links/score", body, whole=False) for _ in range(2)]
        eventually(lambda: held["read"] == 2 * size)
        assert Call(client, "/v1/links/score", body).outcome() == 503
        assert_problem(client.post("/v1/links/score", json=body), 503, "large requests")
        small_requests_are_answered(client)
        ask(client, "/v1/edges/delete", edges=PAIR * 900)
        assert [call.leave().outcome() for call in stalled] == [499, 499]
        ask(client, "/v1/links/score", **body)
        assert not any(held.values())


def test_a_body_of_millions_of_values_is_refused_before_it_is_parsed(client):
    """These are not even JSON, which a parser would answer with 400."""
    for start in (b'{"exclude": [', b'{"exclude": [[', b"{"):
        assert_problem(client.post("/v1/recommendations", content=start + b"1," * 10**6), 422, "MAX_PAIRS")
    awkward = ['\\",[{' * 20 + str(at) for at in range(10_000)]
    assert ask(client, "/v1/recommendations", node="n0-1", exclude=awkward, candidates=awkward)["items"] == []
    assert ask(client, "/v1/nodes", "PUT", nodes=[{"id": at, "vector": [1] * 4096} for at in range(8)])["nodes_added"]


@given(st.lists(st.text('\\",[]{}a', max_size=6) | st.lists(st.integers(), max_size=3), min_size=2), st.integers(1, 9))
def test_items_are_counted_exactly_whatever_their_text(items, block):
    data = json.dumps({"list": items}).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parsing, "_BLOCK", block)
        assert [parsing._too_many_values(data, len(items) - fewer, True) for fewer in (1, 2)] == [False, True]
