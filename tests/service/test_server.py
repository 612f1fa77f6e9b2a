"""The real command, in processes of its own."""

import json
import re
import signal
import socket
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import psutil
import pytest
from tests.service.serving import as_command, ask, assert_problem, eventually, fill, in_process, pairs
from tests.service.stored import edges_of

from linkcast.errors import InputError
from linkcast_service.server import check_address, run_server
from linkcast_service.settings import Settings
from linkcast_service.store import Store

BODY = json.dumps({"pairs": pairs(("n0-1", "n0-2"))}).encode()
WAITING = json.dumps({"pairs": [], "min_revision": 9}).encode()


def begin_request(client, length=None, body=BODY, headers=""):
    """A request of which only the first bytes of the body have been sent."""
    connection = socket.create_connection(("127.0.0.1", client.base_url.port), timeout=30)
    head = f"POST /v1/links/score HTTP/1.1\r\nHost: localhost\r\n{headers}Content-Length: {length or len(body)}\r\n\r\n"
    connection.sendall(head.encode() + body[:5])
    return connection


def metric(client, name):
    return float(re.search(rf"^linkcast_{re.escape(name)} (.*)$", client.get("/metrics").text, re.MULTILINE)[1])


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def test_one_process_through_slow_clients_and_sigterm(tmp_path):
    log = tmp_path / "log"
    with as_command(fill(Settings(home=tmp_path)), log=log, max_queue=2, body_timeout=2, revision_timeout=60) as client:
        with begin_request(client, length=10**9) as huge:
            assert huge.recv(100).startswith(b"HTTP/1.1 413")
        with begin_request(client) as stalled:
            with begin_request(client):
                assert client.post("/v1/links/score", content=BODY).is_success
            assert stalled.recv(100).startswith(b"HTTP/1.1 408")
        with begin_request(client, body=WAITING) as abandoned:
            abandoned.sendall(WAITING[5:])
        eventually(lambda: len(re.findall(r'"status": ?499', log.read_text())) == 2)
        assert client.post("/v1/links/score", content=BODY, headers={"X-Request-ID": "mine"}).is_success
        if (maps := Path(f"/proc/{client.process.pid}/maps")).exists():
            assert "libtorch" not in maps.read_text()

        with begin_request(client) as in_flight:
            assert client.get("/health/live").is_success  # so the server has accepted the earlier connection
            client.process.send_signal(signal.SIGTERM)
            with pytest.raises(httpx.TransportError):
                eventually(lambda: not client.get("/health/live").is_success)
            in_flight.sendall(BODY[5:])
            assert in_flight.recv(100).startswith(b"HTTP/1.1 200")
        client.process.wait(30)
    lines = [json.loads(line) for line in log.read_text().splitlines()]
    assert {line["level"] for line in lines} == {"info"}
    assert sorted(line["status"] for line in lines if "status" in line) == [200, 200, 200, 408, 413, 499, 499]
    assert [line["route"] for line in lines if line.get("request_id") == "mine"] == ["/v1/links/score"]


def test_workers_share_a_snapshot_and_metrics_are_replaced_unnoticed_and_end_with_their_supervisor(tmp_path):
    log = tmp_path / "log"
    with as_command(fill(Settings(home=tmp_path)), "--workers=2", log=log) as client:
        eventually(lambda: log.read_text().count("Ready") == 2)
        workers = [json.loads(line)["process"] for line in log.read_text().splitlines() if "Ready" in line]
        for maps in filter(Path.exists, (Path(f"/proc/{worker}/maps") for worker in workers)):
            assert str(next(tmp_path.glob("snapshots/*/neighbors.npy"))) in maps.read_text()

        revision, asked = ask(client, "/v1/edges", "PUT", edges=pairs(("x", "y")))["revision"], 0

        def both_have_answered():
            nonlocal asked
            asked += 1
            body = {"pairs": pairs(("x", "y")), "min_revision": revision}
            assert ask(client, "/v1/links/score", headers={"Connection": "close"}, **body)["results"][0]["linked"]
            return len({json.loads(line)["process"] for line in log.read_text().splitlines() if "score" in line}) == 2

        eventually(both_have_answered)
        series = 'requests_total{method="POST",route="/v1/links/score",status="200"}'
        eventually(lambda: metric(client, series) == asked and metric(client, "revision") == revision)

        client.headers["Connection"] = "close"
        psutil.Process(workers[0]).kill()
        eventually(lambda: f"Worker {workers[0]} was killed by signal 9" in log.read_text())

        def replaced():
            assert client.post("/v1/links/score", content=BODY).is_success
            assert (metric(client, "database_up"), metric(client, "revision")) == (1, revision)
            return len({json.loads(line)["process"] for line in log.read_text().splitlines() if "score" in line}) == 3

        eventually(replaced)
        assert not list(tmp_path.glob(f"linkcast-metrics-*/gauge_live*_{workers[0]}.db"))

        orphans = psutil.Process(client.process.pid).children()
        client.process.kill()
        eventually(lambda: not any(map(is_running, orphans)))
        check_address("127.0.0.1", client.base_url.port)


def test_a_supervisor_is_live_before_its_workers_are_ready_and_drains_them(tmp_path):
    log, settings = tmp_path / "log", fill(Settings(home=tmp_path))
    with Store(settings) as store, ExitStack() as loading:
        store.cache.clear()
        loading.enter_context(store.cache.filling())  # for which the workers wait
        with as_command(settings, "--workers=2", log=log, until="live") as client:
            assert_problem(client.get("/health/ready"), 503, "loading")
            loading.close()
            eventually(lambda: client.get("/health/ready").is_success)
            with begin_request(client, headers="Expect: 100-continue\r\n") as in_flight:
                assert in_flight.recv(100).startswith(b"HTTP/1.1 100")  # so a worker is reading its body
                client.process.send_signal(signal.SIGTERM)
                with pytest.raises(httpx.TransportError):
                    eventually(lambda: not client.get("/health/live").is_success)
                in_flight.sendall(BODY[5:])
                assert in_flight.recv(100).startswith(b"HTTP/1.1 200")
            assert client.process.wait(60) == 0
    assert {json.loads(line)["level"] for line in log.read_text().splitlines()} == {"info"}


def test_replicas_converge_and_lose_no_acknowledged_write_when_one_or_the_database_is_killed(postgres, tmp_path):
    settings = fill(Settings(home=tmp_path / "first", database_url=postgres.empty_database()))
    acknowledged, stopping = [], threading.Event()

    def keep_writing(client, name):
        for at in range(10**6):
            if stopping.wait(0.005):
                return
            edges = pairs((f"{name}{at}", "n0-1"), (f"{name}{at}", "n0-2"))
            with suppress(httpx.TransportError):
                if client.put("/v1/edges", json={"edges": edges}).is_success:
                    acknowledged.append(f"{name}{at}")

    def both_write(count=10):
        before = len(acknowledged)
        eventually(lambda: min(sum(node[0] == name for node in acknowledged[before:]) for name in "pq") >= count)

    with as_command(settings, log=tmp_path / "log") as first, in_process(settings, home=tmp_path / "second") as second:
        writers = [threading.Thread(target=keep_writing, args=pair) for pair in ((first, "p"), (second, "q"))]
        for writer in writers:
            writer.start()
        try:
            both_write()
            postgres.crash()
            try:
                for client in (first, second):
                    assert_problem(client.put("/v1/edges", json={"edges": []}), 503, "database")
                    assert client.post("/v1/links/score", content=BODY).is_success
                    assert client.get("/health/ready").is_success
                eventually(lambda: metric(first, "database_up") == 0)
            finally:
                postgres.start()
            both_write()

            def agree():
                answers = [ask(client, "/v1/recommendations", node="p1", k=50) for client in (first, second)]
                return answers[0] == answers[1]

            stopping.set()
            eventually(agree)
        finally:
            stopping.set()
            for writer in writers:
                writer.join()
        stopping.clear()
        threading.Timer(0.2, lambda: (first.process.kill(), stopping.set())).start()
        keep_writing(first, "r")

    with Store(settings) as store:
        written = [source for source, _ in edges_of(store.export()) if source[0] in "pqr"]
    assert set(acknowledged) <= set(written)
    assert len(written) == 2 * len(set(written))


def test_a_port_in_use_gets_a_plain_message(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match=r"in use.*--port"):
        run_server(fill(Settings(home=tmp_path)), port=taken.getsockname()[1])
