"""Prometheus metrics. No label holds a node's id. With several workers, each scrape adds up all of them."""

import os
from collections.abc import Mapping
from functools import cached_property

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest, multiprocess

from linkcast_service.store import Loaded, Snapshot
from linkcast_service.store.quality import Measurement

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"  # which prometheus_client reads when it is imported
_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()

        def gauge(name: str, text: str, across_workers: str, *labels: str) -> Gauge:
            mode = f"live{across_workers}"
            return Gauge(f"linkcast_{name}", text, labels, registry=registry, multiprocess_mode=mode)  # type: ignore[arg-type]

        self._gauge = gauge
        self._requests = Counter(
            "linkcast_requests", "Requests answered.", ["method", "route", "status"], registry=registry
        )
        self._seconds = Histogram(
            "linkcast_request_seconds", "Time to answer.", ["method", "route"], registry=registry, buckets=_SECONDS
        )
        lookups = Counter(
            "linkcast_lookups", "Pairs and nodes asked about, by whether they are known.", ["known"], registry=registry
        )
        self._known, self._unknown = lookups.labels("true"), lookups.labels("false")
        self.queue = gauge("queue", "Requests waiting or being answered.", "sum", "lane")
        self.revision_lag = gauge("revision_lag", "Revisions seen in the database and not yet served.", "max")
        self._nodes = gauge("nodes", "Nodes in the graph.", "max")
        self._edges = gauge("edges", "Edges in the graph, without self-loops.", "max")
        self._versions = gauge("model_version", "The version being served, or 0.", "min", "model")
        self._failed = gauge("model_failed", "1 if the active version could not be loaded.", "max", "model")
        self._quality = {
            "ndcg": gauge("quality_ndcg", "NDCG@10 on the links that arrived lately.", "mostrecent", "list"),
            "hit_rate": gauge("quality_hit_rate", "The share of them in the top ten.", "mostrecent", "list"),
        }
        self._quality_links = gauge("quality_links", "How many links those figures rest on.", "mostrecent")
        self._quality_time = gauge("quality_timestamp_seconds", "When they were last measured, or 0.", "mostrecent")
        self._series: dict[tuple[str, str, int], tuple[Counter, Histogram]] = {}  # `labels` is slow
        self._models: set[str] = set()

    # These two are made when they are first set, or a worker that is loading would bring the minimum down to 0.

    @cached_property
    def database_up(self) -> Gauge:
        return self._gauge("database_up", "1 if the last poll of the database succeeded.", "min")

    @cached_property
    def _revision(self) -> Gauge:
        return self._gauge("revision", "The revision being served.", "min")

    def count_request(self, method: str, route: str, status: int, seconds: float) -> None:
        if (series := self._series.get(key := (method, route, status))) is None:
            series = self._series[key] = self._requests.labels(*key), self._seconds.labels(method, route)
        series[0].inc()
        series[1].observe(seconds)

    def count_lookups(self, asked: int, unknown: int) -> None:
        self._known.inc(asked - unknown)
        self._unknown.inc(unknown)

    def show_graph(self, snapshot: Snapshot) -> None:
        self._revision.set(snapshot.revision)
        self._nodes.set(snapshot.graph.node_count)
        self._edges.set(snapshot.graph.edge_count)

    def show_models(self, serving: Mapping[str, Loaded], failed: Mapping[str, object]) -> None:
        self._models.update(serving, failed)
        for name in self._models:
            self._versions.labels(name).set(serving[name].version or 0 if name in serving else 0)
            self._failed.labels(name).set(name in failed)

    def show_quality(self, pooled: Measurement | None) -> None:
        self._quality_links.set(pooled.links if pooled else 0)
        self._quality_time.set(pooled.created.timestamp() if pooled else 0)
        for name, figures in pooled.figures().items() if pooled else ():
            for figure, value in figures.items():
                self._quality[figure].labels(name).set(value)

    def render(self) -> bytes:
        if SHARED_FOLDER not in os.environ:
            return generate_latest(self._registry)
        registry = CollectorRegistry()
        multiprocess.MultiProcessCollector(registry)
        return generate_latest(registry)


def forget_worker(pid: int | None) -> None:
    """Or its gauges would count for ever."""
    multiprocess.mark_process_dead(pid)
