"""linkcast beside other libraries, each on one core and in the same run."""

from functools import partial

import numpy as np
from scipy import sparse

import linkcast
from harness.deployment import SCORE, pairs_body, scratch
from harness.timing import seconds, show
from harness.workloads import BARELY, Workload
from linkcast.graph.edge_list import node_table

SUBGRAPH_MODELS = ("mlink", "walks", "mlink-paper")
SEAL_PAIRS, REQUEST_PAIRS = 320, 1000


def _matrix(workload: Workload) -> sparse.csr_matrix:
    ends, size = np.concatenate([workload.edges, workload.edges[:, ::-1]]), workload.edges.max() + 1
    return sparse.csr_matrix((np.ones(len(ends), np.float32), ends.T), (size, size))


def _graph(workload: Workload) -> "linkcast.Graph":
    nodes = node_table(list(map(str, range(workload.edges.max() + 1))))
    return linkcast.Graph.build(linkcast.EdgeList(linkcast.Kind.UNDIRECTED, nodes, workload.edges))


async def seal(workloads: list[Workload]) -> None:
    """Pairs a second: linkcast over HTTP, and SEAL in process. No pair is asked twice."""
    from harness.seal import Seal

    show("Graph", "SEAL", *SUBGRAPH_MODELS, header=True)
    ratios = []
    for workload in workloads:
        asked, rates = workload.asked, []
        with scratch() as deployment:
            deployment.run("import", deployment.write("edges.csv", workload.edges), "--kind", "undirected")
            deployment.run("train", *(f"--model={name}" for name in SUBGRAPH_MODELS), *BARELY)
            async with deployment.serve() as server:
                for name in SUBGRAPH_MODELS:
                    chunks = [workload.edges[:REQUEST_PAIRS], *np.array_split(asked, -(-len(asked) // REQUEST_PAIRS))]
                    times = [await server.time(SCORE, pairs_body(chunk, model=name)) for chunk in chunks]
                    rates.append(len(asked) / sum(times[1:]))
        theirs = len(asked[:SEAL_PAIRS]) / Seal(_matrix(workload), asked[::-1]).score_seconds(asked[:SEAL_PAIRS])
        ratios.append(np.array(rates) / theirs)
        show(workload.name, theirs, *(f"{rate:,.0f} ({rate / theirs:.1f}x)" for rate in rates))
    show("Geometric mean", "", *(f"{ratio:.1f}x" for ratio in np.exp(np.log(ratios).mean(0))))


async def training(workloads: list[Workload]) -> None:
    from harness.seal import Seal

    show("Graph", "SEAL, 50 epochs, s", "`linkcast train --model mlink`, s", "Ratio", header=True)
    for workload in workloads:
        rng = np.random.default_rng(0)
        with scratch() as deployment:
            deployment.run("import", deployment.write("edges.csv", workload.edges), "--kind", "undirected")
            ours = deployment.run("train", "--model=mlink", cores=1).seconds
        negatives = rng.integers(workload.edges.max() + 1, size=workload.edges.shape)
        pairs = rng.permutation(np.concatenate([workload.edges, negatives[negatives[:, 0] != negatives[:, 1]]]))
        theirs = Seal(_matrix(workload), pairs).training_seconds(pairs, 50)
        show(workload.name, theirs, ours, f"{theirs / ours:.0f}x")


async def heuristics(workloads: list[Workload]) -> None:
    """Thousands of pairs a second, in process. NetworKit is given indices, and linkcast ids."""
    import networkit
    from networkit import linkprediction

    networkit.setNumberOfThreads(1)
    peers = {
        "common-neighbors": linkprediction.CommonNeighborsIndex,
        "adamic-adar": linkprediction.AdamicAdarIndex,
        "preferential-attachment": linkprediction.PreferentialAttachmentIndex,
        "katz": lambda graph: linkprediction.KatzIndex(graph, 6, 0.001),
    }
    show("Graph", *(f"{name}: linkcast / NetworKit" for name in peers), header=True)
    for workload in workloads:
        graph, theirs, cells = _graph(workload), networkit.Graph(int(workload.edges.max()) + 1), []
        for pair in workload.edges.tolist():
            theirs.addEdge(*pair)
        for name, peer in peers.items():
            asked = workload.asked[: 100 if name == "katz" else None]
            predictor = linkcast.Predictor(graph, linkcast.train(graph, name))
            predictor.warm_up()
            calls = partial(predictor.score, *asked.T.astype(str).tolist()), partial(peer(theirs).runOn, asked.tolist())
            cells.append(" / ".join(f"{len(asked) / seconds(call) / 1000:,.1f}" for call in calls))
        show(workload.name, *cells)
