"""Rerun the tables of the mLink paper on a folder of undirected edge lists, and print AUC as Markdown."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from linkcast import terminal
from linkcast.errors import InputError
from linkcast.evaluation.compare import Contender, Plan, compare
from linkcast.files.reader import read_edges
from linkcast.learning.catalog import HEURISTICS
from linkcast.terms import Kind


class Table(StrEnum):
    HEURISTICS = "heuristics"
    BASELINES = "baselines"
    PAPER = "paper"
    SCALES = "scales"
    MERGING = "merging"
    DEFAULT = "default"
    BRANCHES = "branches"


TABLES: dict[Table, list[str | Contender]] = {
    Table.HEURISTICS: [*HEURISTICS],
    Table.BASELINES: ["ensemble", "node2vec", "role2vec", "harp"],
    Table.PAPER: ["seal", "mlink-paper"],
    Table.SCALES: [*(Contender(f"scale {n}", "mlink-paper", {"scales": (n,)}) for n in (1, 2, 3)), "mlink-paper"],
    Table.MERGING: [Contender(f"merge={merge}", "mlink-paper", {"merge": merge}) for merge in ("pairs", "groups")],
    Table.DEFAULT: ["mlink"],
    Table.BRANCHES: ["walks", Contender("one scale", "mlink", {"scales": (1,)}), "mlink"],
}

app = terminal.make_app()


@app.command(help=__doc__)
def benchmark(
    table: Table,
    folder: Path,
    names: Annotated[list[str], Argument(help="File names without their extensions.")],
    train_share: Annotated[float, Option(help="0.8 for the paper's first table, 0.5 for the others.")] = 0.8,
    splits: int = 2,
    seed: terminal.Seed = 0,
) -> None:
    labels = [model if isinstance(model, str) else model.label for model in TABLES[table]]
    print("| Graph |", " | ".join(labels), "|\n|---|" + "---|" * len(labels))
    for name in names:
        path = next(folder.glob(f"{name}.*"), None)
        if path is None:
            raise InputError(f"{folder} holds no graph named {name}.")
        plan = Plan(splits=splits, train_share=train_share, seed=seed, ranked=0, all_nodes=True)
        summary = compare(read_edges(path, Kind.UNDIRECTED)[0], TABLES[table], plan).summary()
        print(
            f"| {name} |", " | ".join(f"{100 * summary[label]['auc']['mean']:.2f}" for label in labels), "|", flush=True
        )


if __name__ == "__main__":
    terminal.run(app)
