"""Training Model S's network on examples, and calibrating it on those held out."""

import numpy as np
import torch
from torch import Tensor

from linkcast.learning.model import Run
from linkcast.learning.networks import seeded, torch_device
from linkcast.learning.weight_scale import Scale
from linkcast.weights.examples import Examples
from linkcast.weights.metrics import validation_metrics
from linkcast.weights.network import WeightNetwork, adam, optimize
from linkcast.weights.newcomers import Calibrations, has_newcomer

BATCH_RANGE = (32, 384)


def calibrate(
    outputs: np.ndarray, held: Examples, scale: Scale, levels: np.ndarray, train_weights: np.ndarray
) -> tuple[Calibrations, dict[str, float | str]]:
    """The calibration from these held-out examples, and the model's figures on the real ones among them."""
    new, real = has_newcomer(held.inputs), ~held.made_up
    calibration = Calibrations.fit(scale, levels, outputs, held.weights, new)
    return calibration, validation_metrics(calibration.apply(outputs, new)[real], held.weights[real], train_weights)


def fit_network(
    network: WeightNetwork, examples: Examples, scale: Scale, passes: int, steps: int, rate: float, run: Run
) -> tuple[np.ndarray, Examples]:
    """Train in place. Returns raw outputs for the held-out examples, each from its holder, and those examples."""
    device = torch_device(run.device)
    inputs = torch.from_numpy(examples.inputs).to(device)
    targets = torch.tensor(scale.forward(examples.weights), dtype=torch.float32, device=device)
    holds = examples.holders == np.arange(network.members)[:, None]
    held, free = _equal_rows(holds).to(device), _equal_rows(~holds).to(device)
    batch = int(np.clip(passes * len(inputs) / steps, *BATCH_RANGE))
    steps = min(steps, passes * len(inputs) // batch + 1)
    network.to(device)

    def batch_loss() -> Tensor:
        rows = free.gather(1, torch.randint(free.shape[1], (network.members, batch), device=device))
        return network.loss(inputs[rows], targets[rows])

    def held_out_outputs() -> Tensor:
        return torch.cat([network.answer(inputs[rows]) for rows in held.split(1024, 1)], 1)

    def validation_error() -> Tensor:
        return (held_out_outputs()[..., 0] - targets[held]).square().mean()

    with seeded(run.seed, device):
        optimize(network, [adam(network, rate)], batch_loss, validation_error, steps, "Training Model S", run)
    with torch.no_grad():
        outputs = held_out_outputs().flatten(0, 1).double().cpu().numpy()
    network.cpu()
    return outputs, examples.take(held.flatten().cpu().numpy())


def _equal_rows(masks: np.ndarray) -> Tensor:
    """The members work in step, so each gets as many rows as the one that has fewest."""
    return torch.from_numpy(np.stack([np.flatnonzero(mask)[: masks.sum(1).min()] for mask in masks]))
