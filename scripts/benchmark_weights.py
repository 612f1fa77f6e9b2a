"""Rerun the Model S paper's experiments, and replay a graph in time order, on a folder of edge lists.

    python scripts/benchmark_weights.py compare FOLDER airport.csv.gz:undirected:14.6282 forum.csv.gz:directed
    python scripts/benchmark_weights.py depth FOLDER authors.csv.gz:undirected
    python scripts/benchmark_weights.py stream FOLDER bitcoin-otc.csv.gz:directed

Tables go to standard output as Markdown. Times are CPU seconds.
"""

import argparse
import itertools
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from linkcast.errors import InputError, LinkcastError
from linkcast.evaluation.weights import evaluate_weights
from linkcast.files.reader import read_edges
from linkcast.graph.edge_list import EdgeList
from linkcast.graph.snapshot import Graph
from linkcast.learning.model import Run
from linkcast.learning.splits import split_edges
from linkcast.learning.training import train
from linkcast.terms import Kind
from linkcast.weights.incremental import continue_training
from linkcast.weights.metrics import weight_metrics

TRAIN_SHARE = 0.8
PAPER_EMBEDDINGS = ("lle", "node2vec", "model-r")
DEPTHS, DEPTH_WIDTH = (1, 2, 4, 8), 20
FIRST_SHARE, BATCHES = 0.5, 10


@dataclass(frozen=True)
class Dataset:
    name: str
    edges: EdgeList
    rescale: float  # from linkcast's MSE to that with the given LOG_UNIT


def load(folder: Path, argument: str) -> Dataset:
    file, kind, unit, *_ = [*argument.split(":"), "", ""]
    if kind not in tuple(Kind):
        raise InputError(f"Write a graph as FILE:KIND[:LOG_UNIT], where KIND is {'|'.join(Kind)}, not {argument!r}.")
    edges = read_edges(folder / file, kind)[0].without_loops()
    if edges.weights is None:
        raise InputError(f"{file} has no weights.")
    rescale = (np.nanmax(np.abs(np.log(edges.weights))) / float(unit)) ** 2 if unit else 1.0
    return Dataset(file.partition(".")[0], edges, rescale)


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def measure(data: Dataset, name: str, settings: dict[str, Any], splits: int) -> tuple[float, float, float]:
    """MSE, coverage and training time, as means over the splits."""
    figures = []
    for seed in range(splits):
        known, test = split_edges(data.edges, TRAIN_SHARE, np.random.default_rng(seed))
        graph = Graph.build(known)
        model, seconds = timed(partial(train, graph, name, settings, seed=seed))
        metrics = evaluate_weights(model, known, graph, test).metrics
        figures.append((metrics["mse"] * data.rescale, metrics["coverage"], seconds))
    return tuple(np.mean(figures, 0))


def show(cells: Iterable[str], header: bool = False) -> None:
    cells = list(cells)
    print("|", " | ".join(cells), "|" + ("\n|" + "---|" * len(cells) if header else ""), flush=True)


def compare(datasets: list[Dataset], splits: int) -> None:
    show(["Model", *(data.name for data in datasets)], header=True)
    rows: list[tuple[str, dict[str, Any]]] = [(name, {}) for name in ("mean", "sbm", "pwsbm", "model-r")]
    rows += [("model-s-paper", {"embedding": embedding}) for embedding in PAPER_EMBEDDINGS]
    for name, settings in [*rows, ("model-s", {})]:
        errors, coverages, times = zip(*(measure(data, name, settings, splits) for data in datasets), strict=True)
        show([", ".join([f"`{name}`", *settings.values()]), *(f"{error:.4f}" for error in errors)])
    show(["`model-s`: coverage", *(f"{coverage:.0%}" for coverage in coverages)])
    show(["`model-s`: training, CPU s", *(f"{seconds:.1f}" for seconds in times)])


def depth(datasets: list[Dataset], splits: int) -> None:
    show(["Graph", "Embedding", *(f"Depth {layers}" for layers in DEPTHS)], header=True)
    for data in datasets:
        for embedding in PAPER_EMBEDDINGS:
            variants = [{"embedding": embedding, "depth": layers, "width": DEPTH_WIDTH} for layers in DEPTHS]
            show([data.name, embedding, *(f"{measure(data, 'model-s-paper', v, splits)[0]:.4f}" for v in variants)])


def stream(datasets: list[Dataset], splits: int) -> None:
    """Train on the older half. Then each batch is first predicted, from the edges before it, and then learned."""
    show(["Graph", "Strategy", "MSE", "MAE", "Coverage", "CPU s an update"], header=True)
    for data in datasets:
        if data.edges.times is None:
            raise InputError(f"{data.name} has no times to replay it by.")
        edges = data.edges.take(np.argsort(data.edges.times, kind="stable"))
        assert edges.weights is not None
        edges = edges.take(~np.isnan(edges.weights))
        for strategy in ("mean", "frozen", "incremental", "retrained"):
            mse, mae, coverage, seconds = np.mean([replay(edges, strategy, seed) for seed in range(splits)], 0)
            show([data.name, strategy, f"{mse * data.rescale:.4f}", f"{mae:.3f}", f"{coverage:.0%}", f"{seconds:.2f}"])


def replay(edges: EdgeList, strategy: str, seed: int) -> tuple[float, float, float, float]:
    assert edges.weights is not None
    name = "mean" if strategy == "mean" else "model-s"
    first, *batches = np.split(
        np.arange(len(edges)), (np.linspace(FIRST_SHARE, 1, BATCHES + 1)[:-1] * len(edges)).astype(int)
    )
    graph = Graph.build(edges.take(first))
    model: Any = train(graph, name, seed=seed)
    predicted, times = [model.predict(graph, edges.pairs[batches[0]])], []
    for learned, coming in itertools.pairwise(batches):
        graph, seconds = Graph.build(edges.take(np.arange(coming[0]))), 0.0
        if strategy == "incremental":
            model, seconds = timed(partial(continue_training, model, graph, edges.pairs[learned], Run(seed)))
        elif strategy != "frozen":
            model, seconds = timed(partial(train, graph, name, seed=seed))
        predicted.append(model.predict(graph, edges.pairs[coming]))
        times.append(seconds)
    metrics = weight_metrics(np.concatenate(predicted), edges.weights[len(first) :], edges.weights[first])
    return metrics["mse"], metrics["mae"], metrics["coverage"], float(np.mean(times))


def main() -> None:
    experiments = {"compare": compare, "depth": depth, "stream": stream}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("experiment", choices=experiments)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "graphs",
        nargs="+",
        metavar="FILE:KIND[:LOG_UNIT]",
        help="LOG_UNIT is what log weights are divided by, where a published figure did not use the largest in FILE",
    )
    parser.add_argument("--splits", type=int, default=1, help="random splits to average over; for stream, seeds")
    options = parser.parse_args()
    try:
        experiments[options.experiment]([load(options.folder, graph) for graph in options.graphs], options.splits)
    except LinkcastError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
