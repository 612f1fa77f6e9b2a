"""Training the mLink network. Batches are built on CPU threads ahead of the device, and none is kept."""

from copy import deepcopy
from functools import partial

import numpy as np
import torch

from linkcast.graph.snapshot import Graph
from linkcast.learning.metrics import best_epoch, placements
from linkcast.learning.model import Run
from linkcast.learning.networks import rate_share, seeded, torch_device
from linkcast.links.config import MLinkConfig
from linkcast.links.course import plan_course
from linkcast.links.examples import Examples
from linkcast.links.inputs import Reader
from linkcast.links.layers import Batch
from linkcast.links.losses import Loss, read_examples
from linkcast.links.network import Network
from linkcast.links.replay import Replayed
from linkcast.links.validation import Validation, validation_metrics
from linkcast.threads import map_chunks, prefetch

EPOCHS = 5  # equal shares of the steps, after each of which the network is kept as a candidate
WEIGHT_DECAY = 0.05
EXAMPLES_A_ROOT_EDGE, MOST_EXAMPLES = 3600, 700_000  # the examples grow with the square root of the edges
SCALING_PAIRS = 2048
SORT_POOL_SHARE, FEWEST_KEPT = 0.6, 10


def default_steps(edge_count: int, batch: int) -> int:
    """The network's size is fixed, so a larger graph needs more examples only up to a point."""
    return int(min(EXAMPLES_A_ROOT_EDGE * np.sqrt(edge_count), MOST_EXAMPLES)) // batch + 1


def train_network(
    name: str, graph: Graph, config: MLinkConfig, run: Run
) -> tuple[Reader, Network, dict[str, float | str]]:
    """The inputs as fitted to the graph, the best epoch's network on the CPU, and its validation figures."""
    device, rng = torch_device(run.device), np.random.default_rng(run.seed)
    reader, batches, edge_count, validation = plan_course(graph, config, run.seed, rng)
    config = reader.config

    sample: Examples | Replayed = next(batches(1, SCALING_PAIRS, config.hard_negatives, rng))
    steps = config.steps or default_steps(edge_count, config.batch)
    examples = batches(steps, config.batch, config.hard_negatives, rng)
    epochs: list[Network] = []
    with seeded(run.seed, device):
        network = _new_network(reader, sample).to(device)
        optimizer = torch.optim.AdamW(network.parameters(), config.rate, weight_decay=WEIGHT_DECAY, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, partial(rate_share, steps=steps))
        prepared = prefetch(partial(_prepare, reader, device), examples)
        for step, (batch, loss) in enumerate(prepared, 1):
            optimizer.zero_grad()
            loss(network(batch)).backward()
            optimizer.step()
            schedule.step()
            run.progress(f"Training {name}", step, steps)
            ends_an_epoch = step * EPOCHS // steps > (step - 1) * EPOCHS // steps
            if ends_an_epoch:
                epochs.append(deepcopy(network).eval().requires_grad_(False).cpu())
    if validation is None:
        return reader, epochs[-1], {}
    return reader, *_best_epoch(epochs, reader, validation)


def _best_epoch(
    epochs: list[Network], reader: Reader, validation: Validation
) -> tuple[Network, dict[str, float | str]]:
    def logits(networks: list[Network], pairs: np.ndarray) -> np.ndarray:
        """[networks, pairs]. The networks share each chunk's inputs."""
        moments = validation.moments(pairs)

        def read(rows: np.ndarray) -> np.ndarray:
            batch = Batch.of(reader.read(validation.graph, pairs[rows], moments[rows]))
            return np.column_stack([each(batch).numpy() for each in networks])

        return map_chunks(read, np.arange(len(pairs)), reader.config.batch).T

    held_out = validation.held_out
    links, hard = logits(epochs, held_out.links), logits(epochs, held_out.hard)
    best = best_epoch(1 - np.array(list(map(placements, links, hard))))
    (uniform,) = logits([epochs[best]], held_out.uniform)
    matched = hard[best, : len(held_out.matched)]
    return epochs[best], validation_metrics(validation, [links[best], uniform, matched])


def _new_network(reader: Reader, sample: Examples | Replayed) -> Network:
    moments = sample.moments if isinstance(sample, Replayed) else None
    inputs = reader.read(sample.graph, sample.pairs, moments)
    scales = reader.recipe.scales
    finest_sizes = np.diff(inputs.subgraphs.starts)[::scales] if scales else [0]
    kept = max(int(np.quantile(finest_sizes, SORT_POOL_SHARE)), FEWEST_KEPT)
    network = Network(reader.config, sample.graph.kind, kept)
    network.fit_scaling(inputs)
    return network


def _prepare(reader: Reader, device: torch.device, examples: Examples | Replayed) -> tuple[Batch, Loss]:
    inputs, loss = read_examples(reader, device, examples)
    return Batch.of(inputs).to(device), loss
