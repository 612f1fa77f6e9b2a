"""Batch jobs on a real Ray cluster, which listens on loopback and contacts nothing else."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import pytest
from platformdirs import user_cache_dir

from linkcast.files.writer import TableWriter
from linkcast_service.batch import RecommendJob

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or find_spec("ray") is None, reason="needs Linux and the extra linkcast[ray]"
)

HEAD = """
import sys, ray
cluster = ray.init(
    "local", num_cpus=2, num_gpus=0, resources={"TPU": 0}, object_store_memory=200 << 20, include_dashboard=False,
    _temp_dir=sys.argv[1],
)
print(cluster.address_info["gcs_address"], flush=True)
sys.stdin.read()
"""


@pytest.fixture(scope="module")
def head():
    """The process that owns the cluster, and its address."""
    with tempfile.TemporaryDirectory() as home, pytest.MonkeyPatch.context() as patch:
        # Unless it finds this file, Ray asks the clouds' metadata services where it runs, even with statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
        patch.setenv("NUMBA_CACHE_DIR", os.environ.get("NUMBA_CACHE_DIR") or user_cache_dir("linkcast"))
        patch.setenv("HOME", home)
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # on any system: loopback, and no search for an address
        command = [sys.executable, "-c", HEAD, home]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
            address = process.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            yield process, address


def actors_under(pid):
    """The processes below this one that run a job's actor."""
    found = set()
    with suppress(FileNotFoundError, ProcessLookupError):
        if b"MapWorker" in Path(f"/proc/{pid}/cmdline").read_bytes():
            found.add(pid)
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                found |= actors_under(int(child))
    return found


def test_recommendations_equal_the_local_ones_although_workers_are_killed(imported, write, head, monkeypatch):
    process, address = head
    monkeypatch.setattr(RecommendJob, "chunk_rows", 50)
    nodes = write("nodes.csv", "id", [(f"n{at % 4}-{at % 27}",) for at in range(2000)])
    imported("train", "--model", "mean")
    command = ("recommend", "--for", nodes, "--details")
    local = imported(*command).out

    killed, seen, write_rows = set(), set(), TableWriter.write

    def kill_after_the_first_chunk(writer, rows):
        seen.update(actors_under(process.pid))
        if not writer.rows:
            killed.update(seen)
            for pid in killed:
                os.kill(pid, signal.SIGKILL)
        write_rows(writer, rows)

    monkeypatch.setattr(TableWriter, "write", kill_after_the_first_chunk)
    assert imported(*command, "--ray", address).out == local
    assert killed
    assert seen - killed, "the job had ended before its workers were killed"


def test_scores_of_a_trained_model_equal_the_local_ones(imported, planted, head):
    imported("train", "--model", "walks", "--set", "steps=5")
    assert imported("score", planted, "--ray", head[1]).out == imported("score", planted).out


def test_an_address_with_no_cluster_is_refused_and_nothing_is_written(imported, planted, head):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        assert address in imported("score", planted, "--output", "out.csv", "--ray", address, fails=True).err
    assert not Path("out.csv").exists()
