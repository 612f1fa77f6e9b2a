"""Model R (Hou and Holder, 2017): node vectors trained end to end with a network that predicts weights from them."""

import numpy as np
import torch
from torch import Tensor, nn

from linkcast.graph.snapshot import Graph
from linkcast.learning.model import Run
from linkcast.learning.networks import seeded, torch_device
from linkcast.terms import Kind
from linkcast.weights.config import WeightConfig
from linkcast.weights.network import WeightNetwork, adam, optimize

NAME = "model-r"
RATE, VECTOR_RATE, VECTOR_DECAY = 0.01, 0.2, 0.02
BATCH_RANGE, MOST_VALIDATED = (64, 4096), 20_000


def train_model_r(
    graph: Graph,
    pairs: np.ndarray,
    targets: np.ndarray,
    hidden_from: np.ndarray,
    copies: int,
    config: WeightConfig,
    run: Run,
) -> tuple[WeightNetwork, np.ndarray]:
    """The network and float32[copies, nodes, dimensions], from shuffled edges and their scaled weights.

    Each copy of the vectors learns from every edge but those whose `hidden_from` is its number, and those edges choose
    the epoch. The copies share the network, so a coordinate means the same in all of them.
    """
    device = torch_device(run.device)
    held_out = np.flatnonzero(hidden_from >= 0)[:MOST_VALIDATED]
    ends, truth, hidden, validation = (
        torch.tensor(array, device=device) for array in (pairs, targets.astype(np.float32), hidden_from, held_out)
    )
    batch = int(np.clip(config.passes * len(pairs) * copies / config.steps, *BATCH_RANGE))
    with seeded(run.seed, device):
        network = WeightNetwork(config.dimensions + 1, config.width, config.depth, 1, graph.kind is Kind.UNDIRECTED)
        network.gain[:, -1] = 0  # whether a vector is stored, as here it always is
        start = 0.01 * torch.randn(graph.size, config.dimensions)
        table = nn.Embedding.from_pretrained(start.repeat(copies, 1), freeze=False, sparse=True)
        both = nn.ModuleList([network, table]).to(device)

        def vectors(edges: Tensor, copy: Tensor) -> Tensor:
            return nn.functional.pad(table(ends[edges] + graph.size * copy[:, None]), (0, 1))

        def batch_loss() -> Tensor:
            edges, copy = (torch.randint(high, (batch,), device=device) for high in (len(pairs), copies))
            visible = hidden[edges] != copy
            inputs = vectors(edges[visible], copy[visible])
            return network.loss(inputs, truth[edges[visible]]) + VECTOR_DECAY * inputs.square().sum(-1).mean()

        def validation_error() -> Tensor:
            predicted = network.answer(vectors(validation, hidden[validation]))[0, :, 0]
            return (predicted - truth[validation]).square().mean()

        # Adagrad's first step has the full rate however faint the gradient, unless it starts with a history.
        optimizers = [
            adam(network, RATE),
            torch.optim.Adagrad(table.parameters(), VECTOR_RATE, initial_accumulator_value=1 / batch**2),
        ]
        with torch.sparse.check_sparse_tensor_invariants(False):  # torch warns unless this is stated
            optimize(both, optimizers, batch_loss, validation_error, config.steps, "Training Model R embeddings", run)
    return network.cpu(), table.weight.detach().cpu().numpy().reshape(copies, graph.size, -1)
