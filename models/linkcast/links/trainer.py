"""Training the mLink network. Batches are built on CPU threads ahead of the device, and none is kept."""

from copy import deepcopy
from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from linkcast.graph.snapshot import Graph
from linkcast.kernels.link_inputs import Recipe
from linkcast.learning.metrics import best_epoch, placements
from linkcast.learning.model import Run
from linkcast.learning.networks import seeded, torch_device
from linkcast.links.config import MLinkConfig
from linkcast.links.examples import Examples, draw_examples
from linkcast.links.inputs import LinkInputs, link_inputs, make_recipe
from linkcast.links.layers import Batch
from linkcast.links.network import Network
from linkcast.links.validation import hold_out, validation_metrics
from linkcast.threads import map_chunks, prefetch

EPOCHS = 5  # equal shares of the steps, after each of which the network is kept as a candidate
WARM_UP, WEIGHT_DECAY = 0.05, 0.05
SCALING_PAIRS = 2048
WIDEST_BUDGET, HUB_DEGREE = 3072, 512  # a few huge rows do not make a graph dense
SORT_POOL_SHARE, FEWEST_KEPT = 0.6, 10


def default_steps(edge_count: int, batch: int) -> int:
    """The network's size is fixed, so a larger graph needs more examples only up to a point."""
    return int(min(3600 * np.sqrt(edge_count), 700_000)) // batch + 1


def widened(config: MLinkConfig, graph: Graph) -> MLinkConfig:
    """On a dense graph, let the second step read an eighth of what it typically could, within a bound."""
    nodes = graph.members()
    bounds = np.cumsum(graph.degrees(nodes))
    ends = nodes[bounds.searchsorted(np.linspace(0, bounds[-1] - 1, 256), "right")]  # of evenly spaced edges
    first, second, *later = config.budgets
    rows = (graph.neighbors(end)[:first] for end in ends)
    reach = np.median([np.minimum(graph.degrees(row), HUB_DEGREE).sum() for row in rows])
    return replace(config, budgets=(first, max(second, min(int(reach) // 8, WIDEST_BUDGET)), *later))


def train_network(
    name: str, graph: Graph, config: MLinkConfig, run: Run
) -> tuple[MLinkConfig, Network, dict[str, float | str]]:
    """The settings as fitted to the graph, the best epoch's network on the CPU, and its validation figures."""
    device, rng = torch_device(run.device), np.random.default_rng(run.seed)
    edges, graph, held_out = hold_out(graph, rng)
    config = widened(config, graph) if config.widen else config
    recipe = make_recipe(config, graph.kind)

    sample = next(draw_examples(edges, graph, 1, SCALING_PAIRS, config.hard_negatives, rng))
    steps = config.steps or default_steps(len(edges), config.batch)
    examples = draw_examples(edges, graph, steps, config.batch, config.hard_negatives, rng)
    epochs: list[Network] = []
    with seeded(run.seed, device):
        network = _new_network(config, graph, link_inputs(graph, sample.pairs, recipe), recipe).to(device)
        optimizer = torch.optim.AdamW(network.parameters(), config.rate, weight_decay=WEIGHT_DECAY, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / (WARM_UP * steps), (1 - step / steps) / (1 - WARM_UP))
        )
        prepared = prefetch(partial(_prepare, recipe, device), examples)
        for step, (batch, offsets, truth, weights) in enumerate(prepared, 1):
            optimizer.zero_grad()
            binary_cross_entropy_with_logits(network(batch) - offsets, truth, weights).backward()
            optimizer.step()
            schedule.step()
            run.progress(f"Training {name}", step, steps)
            if step * EPOCHS // steps > (step - 1) * EPOCHS // steps:
                epochs.append(deepcopy(network).eval().requires_grad_(False).cpu())
    if held_out is None:
        return config, epochs[-1], {}

    def logits(networks: list[Network], pairs: np.ndarray) -> np.ndarray:
        """[networks, pairs]. The networks share each chunk's inputs."""

        def read(chunk: np.ndarray) -> np.ndarray:
            batch = Batch.of(link_inputs(graph, chunk, recipe))
            return np.column_stack([each(batch).numpy() for each in networks])

        return map_chunks(read, pairs, config.batch).T

    links, hard = logits(epochs, held_out.links), logits(epochs, held_out.hard)
    best = best_epoch(1 - np.array(list(map(placements, links, hard))))
    (uniform,) = logits([epochs[best]], held_out.uniform)
    matched = hard[best, : len(held_out.matched)]
    return config, epochs[best], validation_metrics(graph, held_out, [links[best], uniform, matched])


def _new_network(config: MLinkConfig, graph: Graph, sample: LinkInputs, recipe: Recipe) -> Network:
    sizes = np.diff(sample.subgraphs.starts)[:: recipe.scales] if recipe.scales else [0]
    network = Network(config, graph.kind, max(int(np.quantile(sizes, SORT_POOL_SHARE)), FEWEST_KEPT))
    network.fit_scaling(sample)
    return network


def _prepare(recipe: Recipe, device: torch.device, examples: Examples) -> tuple[Batch, Tensor, Tensor, Tensor]:
    inputs = link_inputs(examples.graph, examples.pairs, recipe)
    if recipe.directed:
        examples.hide_reverses(inputs.features)
    offsets = torch.from_numpy(examples.offsets(inputs.features))
    truth = (torch.arange(len(offsets)) < examples.links).float()
    weights = torch.from_numpy(examples.weights())
    return Batch.of(inputs).to(device), offsets.to(device), truth.to(device), weights.to(device)
