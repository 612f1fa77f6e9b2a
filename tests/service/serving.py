"""Servers for tests: in this process, or as the real command on a free loopback port."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from functools import cache

import httpx
from fastapi.testclient import TestClient
from tests.graphs import edge_list, graph, planted_edges

from linkcast.learning import checkpoint, training
from linkcast_service.api.app import create_app
from linkcast_service.store import Store

EDGES = planted_edges("directed")


@cache
def trained(name, seed=0):
    """A checkpoint for the graph of EDGES."""
    settings = {"steps": 20} if name in ("walks", "mlink") else {}
    return checkpoint.dumps(training.train(graph("directed", EDGES), name, settings, seed=seed))


def fill(settings, *models, edges=EDGES, kind="directed"):
    with Store(settings, create=True) as store:
        store.import_edges(edge_list(kind, edges))
        for name in models:
            store.registry.add(trained(name))
    return settings


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return outcome


def pairs(*ends):
    return [{"source": source, "target": target} for source, target in ends]


def ask(client, path, method="POST", headers=None, **body):
    reply = client.request(method, path, json=body, headers=headers)
    assert reply.status_code == 200, reply.text
    return reply.json()


def assert_problem(reply, status, mention=""):
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json"), reply.text
    assert reply.json()["status"] == status
    assert mention in reply.json()["detail"]


@contextmanager
def in_process(settings, **changes):
    app = create_app(settings.model_copy(update={"poll_interval": 0.05, **changes}))
    with TestClient(app, base_url="http://localhost") as client:
        assert app.state.service.runtime.ready.wait(120)
        client.service = app.state.service
        yield client


@contextmanager
def as_command(settings, *options, log, until="ready", **variables):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    variables |= {"home": settings.home, "database_url": settings.database_url or ""}
    environment = os.environ | {f"LINKCAST_{name.upper()}": str(value) for name, value in variables.items()}
    environment["TMPDIR"] = str(log.parent)  # a server that is killed cannot clear up
    command = [sys.executable, "-c", "from linkcast_service.cli import main; main()", "serve", f"--port={port}"]
    with (
        log.open("w") as sink,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client,
    ):
        client.process = subprocess.Popen([*command, *options], env=environment, stderr=sink, start_new_session=True)

        def ready():
            assert client.process.poll() is None, log.read_text()
            with suppress(httpx.TransportError):
                return client.get(f"/health/{until}").is_success

        try:
            eventually(ready, 120)
            yield client
        finally:
            with suppress(ProcessLookupError):
                os.killpg(client.process.pid, signal.SIGKILL)
            client.process.wait()
