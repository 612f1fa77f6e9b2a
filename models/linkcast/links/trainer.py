"""Training the mLink network. Batches are built on CPU threads ahead of the device, and none is kept."""

from copy import deepcopy
from functools import partial

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from linkcast.evaluation.links import validation_metrics
from linkcast.evaluation.splits import NonEdges, split_edges
from linkcast.graph.snapshot import Graph
from linkcast.kernels.link_inputs import Recipe
from linkcast.links.config import MLinkConfig
from linkcast.links.examples import Examples, draw_examples
from linkcast.links.inputs import link_inputs, make_recipe
from linkcast.links.network import Batch, Network, X
from linkcast.model import Run
from linkcast.networks import seeded, torch_device
from linkcast.threads import prefetch

VALIDATION_SHARE, VALIDATION_LINKS = 0.05, (4, 1500)
EPOCHS = 5  # points at which the network is validated
SORT_POOL_SHARE = 0.6  # sort pooling keeps as many nodes as this share of the subgraphs have at most


def default_steps(edge_count: int, batch: int) -> int:
    return int(np.clip(X("SM", 1.0) * 1200 * np.sqrt(edge_count), 10_000, 400_000)) // batch


def train_network(name: str, graph: Graph, config: MLinkConfig, run: Run) -> tuple[Network, dict[str, float | str]]:
    """The network of the best epoch, on the CPU, and its figures on the validation edges."""
    device, rng, recipe = torch_device(run.device), np.random.default_rng(run.seed), make_recipe(config, graph.kind)
    held_out = np.clip(VALIDATION_SHARE * graph.edge_count, *VALIDATION_LINKS)
    edges, validation = split_edges(graph.edge_list(), 1 - held_out / graph.edge_count, rng)
    negatives = NonEdges(graph).uniform(len(validation), rng)
    graph = Graph.build(edges)
    validation_pairs = np.concatenate([validation.pairs, negatives])
    validation_batches = [
        Batch.of(link_inputs(graph, chunk, recipe)).to(device)
        for chunk in np.array_split(validation_pairs, -(-len(validation_pairs) // config.batch))
    ]
    signs = np.repeat([1, -1], len(validation))

    sample = next(draw_examples(edges, graph, 1, 2048, config.hard_negatives, rng))
    inputs = link_inputs(graph, sample.pairs, recipe)
    sizes = np.diff(inputs.subgraphs.starts)[:: recipe.scales] if recipe.scales else [0]
    steps = config.steps or default_steps(len(edges), config.batch)
    examples = draw_examples(edges, graph, steps, config.batch, config.hard_negatives, rng)
    with seeded(run.seed):
        network = Network(config, graph.kind, max(int(np.quantile(sizes, SORT_POOL_SHARE)), 10))
        network.fit_scaling(inputs)
        network.to(device)
        if X("MUON", 0):
            mats = [p for n, p in network.named_parameters() if p.ndim == 2 and min(p.shape) > 1 and "labels" not in n]
            rest = [p for p in network.parameters() if all(p is not m for m in mats)]
            opts = [
                torch.optim.Muon(
                    mats, config.rate, weight_decay=X("WD", 0.05), adjust_lr_fn="match_rms_adamw", momentum=0.9
                ),
                torch.optim.AdamW(rest, config.rate, weight_decay=0, fused=True),
            ]
        else:
            opts = [torch.optim.AdamW(network.parameters(), config.rate, weight_decay=X("WD", 0.05), fused=True)]
        scheds = [
            torch.optim.lr_scheduler.LambdaLR(
                o, lambda step: min((step + 1) / (0.05 * steps), 1, 1.05 * (1 - step / steps))
            )
            for o in opts
        ]
        epochs = []
        for step, (batch, offsets, truth) in enumerate(prefetch(partial(_prepare, recipe, device), examples), 1):
            loss = binary_cross_entropy_with_logits(network(batch) - offsets, truth)
            network.zero_grad()
            loss.backward()
            for o, s in zip(opts, scheds):
                o.step()
                s.step()
            run.progress(f"Training {name}", step, steps)
            if step * EPOCHS // steps > len(epochs):
                with torch.no_grad():
                    logits = torch.cat(list(map(network.eval(), validation_batches))).cpu().numpy()
                epochs.append((deepcopy(network).cpu(), logits))
                network.train()

    network, logits = epochs[_best_epoch(np.array([np.logaddexp(0, -signs * logits) for _, logits in epochs]))]
    return network, validation_metrics(graph, validation.pairs, negatives, *np.split(logits, 2))


def _prepare(recipe: Recipe, device: torch.device, examples: Examples) -> tuple[Batch, torch.Tensor, torch.Tensor]:
    inputs = link_inputs(examples.graph, examples.pairs, recipe)
    offsets, truth = (
        torch.from_numpy(examples.offsets(inputs.features)),
        torch.arange(len(examples.pairs)) < examples.links,
    )
    return Batch.of(inputs).to(device), offsets.to(device), truth.float().to(device)


def _best_epoch(losses: np.ndarray) -> int:
    """The latest epoch that is within two standard errors of the best, from the losses of shape [epochs, pairs].

    A small graph has few validation edges, and taking the plain minimum would mostly follow their noise.
    """
    gaps = losses - losses[losses.mean(1).argmin()]
    return int(np.flatnonzero(gaps.mean(1) <= 2 * gaps.std(1) / np.sqrt(gaps.shape[1]))[-1])
