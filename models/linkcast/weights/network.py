"""The network of Model S and Model R, and the loop that trains it."""

import copy
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from linkcast.learning.model import Run
from linkcast.learning.networks import TORCH, rate_share
from linkcast.learning.operators import NUMPY, Array, Operators

EPOCHS = 10  # times that training stops to validate
QUANTILES = (0.1, 0.9)
INTERVAL_LOSS = 0.5  # what the interval's ends count for, beside the squared error
WEIGHT_DECAY = 0.1
FARTHEST = 6.0  # deviations; a live graph can drift to inputs that training never saw


class Layers(NamedTuple):
    """Several MLPs side by side, from a pair's two ends to its scaled weight and the gaps to its interval's ends."""

    center: Array  # [2, inputs], like the next
    gain: Array
    matrices: list[Array]  # each [members, inputs, outputs]
    biases: list[Array]
    symmetric: bool
    operators: Operators

    def outputs(self, inputs: Array) -> Array:
        """[members, n, 3] from [members, n, 2, inputs], or from [n, 2, inputs] that all members read."""
        hidden = ((inputs - self.center) * self.gain).clip(-FARTHEST, FARTHEST)
        hidden = hidden.reshape(*hidden.shape[:-2], 2 * hidden.shape[-1])
        for layer, (matrix, bias) in enumerate(zip(self.matrices, self.biases, strict=True)):
            hidden = (self.operators.relu(hidden) if layer else hidden) @ matrix
            hidden += bias
        return self.operators.concatenate([hidden[..., :1], self.operators.softplus(hidden[..., 1:])], -1)

    def answer(self, inputs: Array) -> Array:
        """The same, but an undirected pair gets the mean of its two orders."""
        if not self.symmetric:
            return self.outputs(inputs)
        count = inputs.shape[-3]
        both = self.outputs(self.operators.concatenate([inputs, inputs[..., [1, 0], :]], -3))
        return (both[:, :count] + both[:, count:]) / 2


class WeightNetwork(nn.Module):
    """The layers as torch trains and stores them."""

    center: Tensor
    gain: Tensor

    def __init__(self, inputs: int, width: int, depth: int, members: int, symmetric: bool) -> None:
        super().__init__()
        self.members, self.symmetric = members, symmetric
        self.register_buffer("center", torch.zeros(2, inputs))
        self.register_buffer("gain", torch.ones(2, inputs))
        shapes = list(pairwise([2 * inputs, *[width] * depth, 3]))
        self.matrices = nn.ParameterList(torch.randn(members, a, b) / a**0.5 for a, b in shapes)
        self.biases = nn.ParameterList(torch.zeros(members, 1, b) for _, b in shapes)

    def standardize(self, inputs: Tensor) -> None:
        """Fit the first step to float32[n, 2, inputs]. An input that never varied is ignored from then on."""
        spread, center = torch.std_mean(inputs, (0, 1) if self.symmetric else 0)
        self.center[:], self.gain[:] = center, torch.where(spread > 1e-5 * center.abs() + 1e-20, 1 / spread, 0)

    @property
    def layers(self) -> Layers:
        return Layers(self.center, self.gain, list(self.matrices), list(self.biases), self.symmetric, TORCH)

    def frozen(self) -> Layers:
        """For NumPy, in float64: in a weight of millions, rounding that varies with the batch would show."""

        def copied(tensor: Tensor) -> np.ndarray:
            return tensor.detach().cpu().numpy().astype(np.float64)

        matrices, biases = (list(map(copied, part)) for part in (self.matrices, self.biases))
        return Layers(copied(self.center), copied(self.gain), matrices, biases, self.symmetric, NUMPY)

    def answer(self, inputs: Tensor) -> Tensor:
        return self.layers.answer(inputs)

    def loss(self, inputs: Tensor, targets: Tensor) -> Tensor:
        """Squared error for the weight, and the pinball loss that draws each end of the interval to its quantile."""
        if self.symmetric:
            half = inputs.shape[-3] // 2
            inputs = torch.cat([inputs[..., :half, :, :], inputs[..., half:, :, :].flip(-2)], -3)
        weight, below, above = self.layers.outputs(inputs).unbind(-1)
        error = targets - weight
        misses = torch.stack([error.detach() + below, error.detach() - above], -1)
        pinball = misses * (misses.new_tensor(QUANTILES) - (misses < 0).to(misses.dtype))
        return error.square().mean() + 2 * INTERVAL_LOSS * pinball.mean()


def optimize(
    model: nn.Module,
    optimizers: Sequence[torch.optim.Optimizer],
    batch_loss: Callable[[], Tensor],
    validation_error: Callable[[], Tensor],
    steps: int,
    stage: str,
    run: Run,
) -> None:
    """Train `model` at a rate that rises and then falls to zero, and leave it as it was at its best epoch."""
    per_epoch = -(-steps // EPOCHS)
    steps = per_epoch * EPOCHS
    rates = [(group, group["lr"]) for optimizer in optimizers for group in optimizer.param_groups]
    with torch.no_grad():
        best, best_state = float(validation_error()), copy.deepcopy(model.state_dict())
    for step in range(steps):
        for group, peak in rates:
            group["lr"] = peak * rate_share(step, steps, per_epoch)
        batch_loss().backward()
        for optimizer in optimizers:
            optimizer.step()
            optimizer.zero_grad()
        if (step + 1) % per_epoch == 0:
            with torch.no_grad():
                error = float(validation_error())
            if error < best:
                best, best_state = error, copy.deepcopy(model.state_dict())
            run.progress(stage, step + 1, steps)
    model.load_state_dict(best_state)


def adam(network: WeightNetwork, rate: float) -> torch.optim.Optimizer:
    return torch.optim.AdamW(network.parameters(), rate, weight_decay=WEIGHT_DECAY, fused=True)
