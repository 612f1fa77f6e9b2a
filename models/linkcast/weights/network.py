"""The network of Model S and Model R, and the loop that trains it."""

import copy
from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from linkcast.learning.model import Run
from linkcast.learning.networks import rate_share

EPOCHS = 10  # times that training stops to validate
QUANTILES = (0.1, 0.9)
INTERVAL_LOSS = 0.5  # what the interval's ends count for, beside the squared error
WEIGHT_DECAY = 0.1
FARTHEST = 6.0  # deviations; a live graph can drift to inputs that training never saw


class WeightNetwork(nn.Module):
    """Several MLPs side by side, from a pair's two ends to its scaled weight and the gaps to its interval's ends."""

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

    def forward(self, inputs: Tensor) -> Tensor:
        """[members, n, 3] from [members, n, 2, inputs], or from [n, 2, inputs] that all members read."""
        hidden = ((inputs - self.center) * self.gain).clamp(-FARTHEST, FARTHEST).flatten(-2)
        hidden = hidden.expand(self.members, -1, -1)
        for layer, (matrix, bias) in enumerate(zip(self.matrices.parameters(), self.biases.parameters(), strict=True)):
            hidden = torch.baddbmm(bias, hidden.relu_() if layer else hidden, matrix)
        return torch.cat([hidden[..., :1], nn.functional.softplus(hidden[..., 1:])], -1)

    def answer(self, inputs: Tensor) -> Tensor:
        """As `forward`, but an undirected pair gets the mean of its two orders."""
        if not self.symmetric:
            return self(inputs)
        first, second = self(torch.cat([inputs, inputs.flip(-2)], -3)).chunk(2, 1)
        return (first + second) / 2

    def loss(self, inputs: Tensor, targets: Tensor) -> Tensor:
        """Squared error for the weight, and the pinball loss that draws each end of the interval to its quantile."""
        if self.symmetric:
            half = inputs.shape[-3] // 2
            inputs = torch.cat([inputs[..., :half, :, :], inputs[..., half:, :, :].flip(-2)], -3)
        weight, below, above = self(inputs).unbind(-1)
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
