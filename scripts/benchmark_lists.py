"""Measure lists on a folder of graphs, beside their rivals, and print percentages as Markdown.

future: NDCG@10 of the latest fifth of the links, replayed. hidden: Recall@10 of a fifth hidden at random.
next-item: Hit@10 of each source's last link, with its rows in order. features: Hits@100 with the nodes' categories.
"""

from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import numpy as np
from pyarrow.csv import read_csv
from scipy.sparse import csr_array, csr_matrix
from typer import Argument, Option

from linkcast import terminal
from linkcast.errors import InputError
from linkcast.evaluation.history import History, only_linked_nodes
from linkcast.evaluation.listers import RIVALS, MatrixRival, Method
from linkcast.evaluation.lists import ListTest
from linkcast.files.options import ReadOptions
from linkcast.files.reader import read_edges
from linkcast.graph.edge_list import EdgeList
from linkcast.graph.snapshot import Graph, as_pairs
from linkcast.learning.model import LinkModel, Model
from linkcast.learning.settings import share_settings
from linkcast.learning.splits import sample_non_edges, split_edges
from linkcast.learning.training import train
from linkcast.lists.query import Query
from linkcast.predictor import Predictor
from linkcast.terms import Kind, Side

TOP, TRAIN_SHARE, EASE_ITEMS = 10, 0.8, 4000
DAY = 86_400 * 10**6


class Table(StrEnum):
    FUTURE = "future"
    HIDDEN = "hidden"
    NEXT_ITEM = "next-item"
    FEATURES = "features"


class Ease(MatrixRival):
    """Steck's linear item-to-item model, over the most linked nodes."""

    penalty = 300

    def fit(self, links: csr_array) -> None:
        counts = links.sum(0)
        self._nodes = np.argsort(-counts, kind="stable")[: min(EASE_ITEMS, np.count_nonzero(counts))]
        kept = links[:, self._nodes].astype(np.float32)
        gram = (kept.T @ kept).toarray()
        gram[np.diag_indices_from(gram)] += self.penalty
        inverse = np.linalg.inv(gram)
        self._weights = -inverse / inverse.diagonal()  # the diagonal only scores the source's own links

    def score(self, own: csr_array) -> tuple[np.ndarray, np.ndarray]:
        return self._nodes, (own[:, self._nodes].astype(np.float32) @ self._weights)[0]


class Als(MatrixRival):
    def fit(self, links: csr_array) -> None:
        from implicit.cpu.als import AlternatingLeastSquares
        from threadpoolctl import threadpool_limits

        with threadpool_limits(1, "blas"):  # as implicit asks
            self._model = AlternatingLeastSquares(factors=64, regularization=10, alpha=5, iterations=10, random_state=0)
            self._model.fit(csr_matrix(links, dtype=np.float32), show_progress=False)
        self._nodes = np.flatnonzero(links.sum(0))

    def score(self, own: csr_array) -> tuple[np.ndarray, np.ndarray]:
        row = csr_matrix((own.data, own.indices, own.indptr), own.shape, np.float32)
        return self._nodes, (self._model.item_factors @ self._model.recalculate_user(0, row))[self._nodes]


MODELS = {
    Table.FUTURE: ["next", "recent-walks", "trending"],
    Table.HIDDEN: ["next", "recent-walks"],
    Table.NEXT_ITEM: ["next", "recent-walks", "trending"],
    Table.FEATURES: ["mlink", "resource-allocation"],
}
LIST_RIVALS: dict[str, Method] = {"ease": Ease, "als": Als, **RIVALS}

app = terminal.make_app()


@app.command(help=__doc__)
def benchmark(
    table: Table,
    folder: Path,
    graphs: Annotated[
        list[str],
        Argument(metavar="NAME:KIND[:LIKED_FROM]...", help="From NAME.csv and any NAME.nodes.csv, plain or gzipped."),
    ],
    model: Annotated[str | None, Option(help="In place of the table's first model.")] = None,
    lists: Annotated[int, Option(min=1, help="How many lists to test, at most.")] = 2400,
    assignments: terminal.Settings = None,
    seed: terminal.Seed = 0,
) -> None:
    names = list(dict.fromkeys([model or MODELS[table][0], *MODELS[table][1:]]))
    settings = share_settings(names, terminal.model_settings(assignments, None))

    def trained(edges: EdgeList) -> dict[str, Model]:
        graph = Graph.build(edges)
        return {name: train(graph, name, own, seed=seed) for name, own in settings.items()}

    for row, graph in enumerate(graphs):
        name, kind, liked_from = [*graph.split(":"), "", ""][:3]
        measure = {
            Table.FUTURE: partial(future, most=lists, liked_from=float(liked_from) if liked_from else None),
            Table.HIDDEN: partial(hidden, most=lists),
            Table.NEXT_ITEM: partial(next_item, most=lists),
            Table.FEATURES: partial(features),
        }[table]
        figures = measure(_read(folder, name, kind, table is Table.NEXT_ITEM), trained, np.random.default_rng(seed))
        if not row:
            print("| Graph |", " | ".join(figures), "| Ratio to the best other |\n|---|---|" + "---|" * len(figures))
        first, *others = figures.values()
        cells = [*(f"{100 * figure:.2f}" for figure in figures.values()), f"{first / (max(others) or np.nan):.2f}"]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


Trained = Callable[[EdgeList], dict[str, Model]]
Figures = dict[str, float]


def future(edges: EdgeList, trained: Trained, rng: np.random.Generator, most: int, liked_from: float | None) -> Figures:
    history = History(edges)
    if (cutoff := history.cutoff(TRAIN_SHARE)) is None:
        raise InputError("This table needs graphs whose edges have times.")
    test = ListTest.replay(history, cutoff, most, rng, liked_from)
    return _list_figures(test, trained(only_linked_nodes(history.before(cutoff))), "ndcg")


def hidden(edges: EdgeList, trained: Trained, rng: np.random.Generator, most: int) -> Figures:
    known, test = split_edges(replace(edges, times=None, since=None, weights=None), TRAIN_SHARE, rng)
    return _list_figures(ListTest.hidden(known, test, most, rng), trained(known), "recall")


def _list_figures(test: ListTest, models: dict[str, Model], metric: str) -> Figures:
    methods = models | LIST_RIVALS
    outcomes = test.outcomes(list(methods.values()), TOP)
    return {name: outcome.metrics[metric] for name, outcome in zip(methods, outcomes, strict=True)}


def next_item(edges: EdgeList, trained: Trained, rng: np.random.Generator, most: int) -> Figures:
    """As in papers on sequences, no model trains on a source's last two links, and the first of them is an input."""
    edges = edges.without_loops()
    edges = edges.take(np.lexsort((History(edges).first, edges.pairs[:, 0])))
    sources = edges.pairs[:, 0]
    to_come = sources.searchsorted(sources, "right") - 1 - np.arange(len(edges))  # of the same source
    if edges.times is None:  # a link a day, each source at its own hour
        moments = (20_000 - to_come) * DAY + rng.integers(DAY, size=len(edges.nodes))[sources]
        edges = replace(edges, times=moments.view("datetime64[us]"), arrivals=None)
    known, ids = edges.take(to_come >= 2), edges.nodes["id"].to_pylist()
    graph, figures = Graph.build(known), {}
    cases = [
        (*edges.pairs[row], edges.pairs[row + 1, 1]) for row in rng.permutation(np.flatnonzero(to_come == 1))[:most]
    ]
    for name, model in trained(known).items():
        recommend = partial(Predictor(graph, model).recommend, reasons=False)
        hits = [
            ids[last] in [item.candidate for item in recommend(ids[source], Query(k=TOP, recent=[ids[before]]))]
            for source, before, last in cases
        ]
        figures[name] = float(np.mean(hits))
    return figures


def features(edges: EdgeList, trained: Trained, rng: np.random.Generator) -> Figures:
    """As in papers on citation graphs: 70% of the links train, and 20% are ranked against as many unlinked pairs."""
    known, rest = split_edges(edges, 0.7, rng)
    links = split_edges(rest, 2 / 3, rng)[0].pairs
    graph, others, figures = Graph.build(known), sample_non_edges(Graph.build(edges), len(links), rng), {}
    for name, model in trained(known).items():
        if not isinstance(model, LinkModel):
            raise InputError(f"This table needs a link model, and {name} is none.")
        bar = np.sort(model.score(graph, others))[-100:][0]
        figures[name] = float(np.mean(model.score(graph, as_pairs(links)) > bar))
    return figures


def _read(folder: Path, name: str, kind: str, ordered: bool) -> EdgeList:
    if kind not in list(Kind):
        raise InputError(f"Name the graph as {name}:KIND, where KIND is one of {', '.join(Kind)}.")
    nodes = next(folder.glob(f"{name}.nodes.*"), None)
    path = next((path for path in sorted(folder.glob(f"{name}.*")) if path != nodes and ".csv" in path.suffixes), None)
    if path is None:
        raise InputError(f"{folder} holds no CSV file named {name}.")
    options = ReadOptions(nodes_side=Side.TARGET if nodes and kind == Kind.BIPARTITE else None)
    edges = read_edges(path, kind, options, nodes)[0]
    return _in_row_order(edges, path) if ordered and edges.times is None else edges


def _in_row_order(edges: EdgeList, path: Path) -> EdgeList:
    """The reader gives a file's rows no order, since most files are sorted by something other than time."""
    graph, columns = Graph.build(edges), read_csv(path).columns
    pairs = np.column_stack([graph.find(ends.to_pylist(), side) for ends, side in zip(columns, Side, strict=False)])
    pairs, rows = np.unique(as_pairs(pairs), axis=0, return_index=True)
    return EdgeList(edges.kind, edges.nodes, pairs, arrivals=rows)


if __name__ == "__main__":
    terminal.run(app)
