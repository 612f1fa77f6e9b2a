"""The batch jobs on a Ray cluster. Each actor builds the predictor once, then answers whole chunks."""

import logging
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import Any
from urllib.parse import urlsplit

import pyarrow as pa

from linkcast.errors import InputError
from linkcast.graph.snapshot import Graph
from linkcast.learning import checkpoint
from linkcast.predictor import Predictor
from linkcast_service.batch import Job, Rows, chunks
from linkcast_service.errors import UnavailableError


class _Actor:
    def __init__(self, job: Job, shared: Any) -> None:
        import ray

        edges, checkpoints = ray.get(shared)
        self.job = job
        self.predictor = Predictor(Graph.build(edges), *(checkpoint.parse(data).model() for data in checkpoints))

    def __call__(self, chunk: pa.Table) -> pa.Table:
        """One row for all of a chunk's answers, so that Ray neither splits them nor drops an empty set."""
        answers, sink = self.job.answer(self.predictor, chunk.drop_columns("chunk")), pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, answers.schema) as writer:
            writer.write(answers)
        return pa.table(
            {"chunk": chunk["chunk"][:1], "answers": pa.array([sink.getvalue().to_pybytes()], pa.large_binary())}
        )


def run_on_ray(job: Job, predictor: Predictor, rows: Rows, address: str) -> Iterator[pa.Table]:
    """As `run_here`. The workers need linkcast installed, but no database: the graph and models are sent to them."""
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address == "local":  # a cluster for this job alone, which has no cause to listen beyond loopback
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    try:
        import ray
        import ray.data
    except ImportError:
        raise InputError("--ray needs the extra: in linkcast's folder, run `pip install '.[ray]'`.") from None
    if not len(rows):
        return
    try:
        if (url := urlsplit(address if "://" in address else f"//{address}")).port:
            socket.create_connection((url.hostname, url.port), timeout=10).close()  # Ray would retry for minutes
        ray.init(address, include_dashboard=False, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise UnavailableError(f"There is no Ray cluster to use at {address}: {error}") from None
    with redirect_stdout(sys.stderr):  # until it shuts down, Ray prints workers' deaths where the results may be going
        try:
            yield from _answers(job, predictor, rows)
        except ray.exceptions.RayError as error:
            raise UnavailableError(f"The job failed on Ray: {str(error).strip().splitlines()[-1]}") from None
        finally:
            ray.shutdown()


def _answers(job: Job, predictor: Predictor, rows: Rows) -> Iterator[pa.Table]:
    import ray.data

    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    context.execution_options.preserve_order = True
    logging.getLogger("ray.data").setLevel(logging.ERROR)

    models = predictor.models
    shared = ray.put((predictor.graph.edge_list(dismissals=True), list(map(checkpoint.dumps, models))))
    parts = [part.append_column("chunk", pa.repeat(at, len(part))) for at, part in enumerate(chunks(job, rows))]
    cores = max(1, int(ray.cluster_resources().get("CPU", 1)))
    dataset = ray.data.from_arrow(parts).map_batches(
        _Actor,
        fn_constructor_args=(job, shared),
        batch_size=None,
        batch_format="pyarrow",
        compute=ray.data.ActorPoolStrategy(min_size=1, max_size=min(len(parts), cores)),
        num_cpus=1,
        runtime_env={"env_vars": {"LINKCAST_THREADS": "1"}},
    )
    for at, row in zip(range(len(parts)), dataset.iter_rows(), strict=True):
        assert row["chunk"] == at, "Ray gave the chunks out of order"
        yield pa.ipc.open_stream(row["answers"]).read_all()
