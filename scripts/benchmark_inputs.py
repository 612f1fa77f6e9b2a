"""Train mlink on the older links of a file, without each of its inputs in turn, and test it on the later ones.

With --speed, time the same pairs with and without the file's times, weights and features instead.
"""

import os
import time
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typer import Option

from linkcast import terminal
from linkcast.errors import InputError
from linkcast.evaluation.history import History, only_linked_nodes
from linkcast.files.options import ReadOptions
from linkcast.files.reader import read_edges
from linkcast.graph.edge_list import EdgeList, node_table
from linkcast.graph.snapshot import Graph
from linkcast.learning.metrics import placements
from linkcast.learning.model import LinkModel
from linkcast.learning.present import present
from linkcast.learning.splits import sample_non_edges, split_edges
from linkcast.learning.taste import likings
from linkcast.learning.training import train
from linkcast.links.config import BLOCKS
from linkcast.predictor import Predictor
from linkcast.terms import Kind, Side

TRAIN_SHARE, LINKS, RIVALS = 0.8, 1000, 15
TIMED_PAIRS, REQUEST_PAIRS, ROUNDS = 4000, 1000, 7
FEW_STEPS = 5  # what a network has learned changes no cost

app = terminal.make_app()


@app.command(help=__doc__)
def benchmark(
    file: Path,
    kind: Kind,
    nodes: Annotated[Path | None, Option(help="Their features; in a bipartite graph, the targets'.")] = None,
    steps: Annotated[int, Option(help="0 is the model's default.")] = 0,
    speed: bool = False,
    seed: terminal.Seed = 0,
) -> None:
    options = ReadOptions(nodes_side=Side.TARGET if nodes and kind is Kind.BIPARTITE else None)
    edges = read_edges(file, kind, options, nodes)[0]
    if speed:
        _compare_speed(edges, seed)
        return
    history = History(edges)
    if (cutoff := history.cutoff(TRAIN_SHARE)) is None:
        raise InputError(f"{file} needs times on its edges.")
    known = Graph.build(only_linked_nodes(history.before(cutoff)))
    cases = _cases(Graph.build(history.edges), cutoff, np.random.default_rng(seed))

    def measure(label: str, settings: dict[str, Any]) -> list[str]:
        model = train(known, "mlink", settings | {"steps": steps}, seed=seed)
        assert isinstance(model, LinkModel)
        scores = (model.score(graph, pairs) for graph, pairs in cases)
        print(f"| {label} | {100 * np.mean([placements(each[:1], each[1:]) for each in scores]):.1f} |", flush=True)
        return model.config.blocks

    print("| Inputs | AUC |\n|---|---|")
    blocks = measure("All", {})
    measure("No subgraphs", {"scales": ()})
    for block in blocks:
        measure(f"No {block}", {block: False})
    if "features" in blocks:  # otherwise the row without time is this one
        measure("None of the blocks", dict.fromkeys(BLOCKS, False))


def _compare_speed(edges: EdgeList, seed: int) -> None:
    """By CPU time on one thread. Half of the pairs are hidden links, and half are unlinked."""
    os.environ["LINKCAST_THREADS"] = "1"
    rng = np.random.default_rng(seed)
    known, hidden = split_edges(edges, TRAIN_SHARE, rng)
    links = rng.permutation(hidden.pairs)[: TIMED_PAIRS // 2]
    pairs = rng.permutation(np.concatenate([links, sample_non_edges(Graph.build(edges), len(links), rng)]))
    ids = np.array(edges.nodes["id"].to_pylist())[pairs]
    requests = [ids[at : at + REQUEST_PAIRS].T.tolist() for at in range(0, len(ids), REQUEST_PAIRS)]

    bare = EdgeList(known.kind, node_table(known.nodes["id"], known.nodes["is_target"].to_numpy()), known.pairs)
    graphs = Graph.build(bare), Graph.build(known)
    predictors = [Predictor(graph, train(graph, "mlink", {"steps": FEW_STEPS}, seed=seed)) for graph in graphs]

    def microseconds(predictor: Predictor) -> float:
        start = time.thread_time()
        for sources, targets in requests:
            predictor.score(sources, targets)
        return (time.thread_time() - start) * 1e6 / len(pairs)

    plain, rich = np.median([[microseconds(each) for each in predictors] for _ in range(ROUNDS)], axis=0)
    blocks = ", ".join(predictors[1].link_model.config.blocks) or "none"
    print("| Blocks | Without, µs a pair | With, µs a pair | Ratio |\n|---|---|---|---|")
    print(f"| {blocks} | {plain:.1f} | {rich:.1f} | {rich / plain:.2f} |")


def _cases(whole: Graph, cutoff: int, rng: np.random.Generator) -> list[tuple[Graph, np.ndarray]]:
    """The graph just before a later, liked link, and that pair followed by its source with other targets."""
    moments, pairs = whole.timeline.take(np.arange(len(whole.before(cutoff).timeline), len(whole.timeline)))
    liked = likings(present(whole).taste, whole.edges_between(pairs)[1]) >= 0
    cases = []
    for at in rng.permutation(np.flatnonzero(liked))[:LINKS]:
        graph, (source, target) = whole.before(moments[at]), pairs[at]
        others = rng.choice(pairs[liked, 1], 8 * RIVALS)
        rivals = np.column_stack([np.full_like(others, source), others])
        free = (others != source) & (others != target) & (graph.degrees(others) > 0) & ~graph.edges_between(rivals)[0]
        if free.any() and graph.degrees(pairs[at]).all():
            cases.append((graph, np.concatenate([pairs[[at]], rivals[free][:RIVALS]])))
    return cases


if __name__ == "__main__":
    terminal.run(app)
