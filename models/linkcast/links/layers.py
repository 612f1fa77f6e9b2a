"""The pieces that both subgraph branches are made of."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from linkcast.links.inputs import LinkInputs, small_values


class Batch(NamedTuple):
    """LinkInputs as tensors."""

    features: Tensor
    starts: Tensor
    offsets: Tensor
    columns: Tensor
    labels: Tensor
    inputs: Tensor

    @classmethod
    def of(cls, inputs: LinkInputs) -> Self:
        return cls(*map(torch.from_numpy, (inputs.features, *inputs.subgraphs[:5])))

    def to(self, device: torch.device) -> Self:
        return type(self)(*(tensor.to(device, non_blocking=True) for tensor in self))

    def owners(self) -> Tensor:
        """The subgraph of each node."""
        return torch.repeat_interleave(self.starts.diff(), output_size=len(self.labels))


def neighbor_sum(states: Tensor, batch: Batch) -> Tensor:
    """Each node's state plus its neighbors'. The adjacency is symmetric, so the gradient is the same sum."""
    rows = partial(_sum_rows, batch.columns, batch.offsets)
    return _Linear.apply(states, rows, rows) if states.requires_grad else rows(states)


def subgraph_sum(states: Tensor, batch: Batch) -> Tensor:
    """The sum of each subgraph's states."""
    rows = partial(_sum_rows, torch.arange(states.shape[0], dtype=torch.int32, device=states.device), batch.starts)
    if states.requires_grad:
        return _Linear.apply(states, rows, lambda gradient: gradient.index_select(0, batch.owners()))
    return rows(states)


def _sum_rows(columns: Tensor, offsets: Tensor, states: Tensor) -> Tensor:
    # A product with a CSR matrix of ones. On a CPU this operator is five times as fast as the sparse product.
    return functional.embedding_bag(columns, states, offsets, mode="sum", include_last_offset=True)


class _Linear(torch.autograd.Function):
    """A linear map given with its transpose, which torch would otherwise find by sorting at every step."""

    @staticmethod
    def forward(context: Any, states: Tensor, forward: Callable, transposed: Callable) -> Tensor:
        context.transposed = transposed
        return forward(states.detach())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.transposed(gradient.contiguous()), None, None


class Squash(nn.Module):
    """log(x + unit), standardized. Each column's unit is a small value of its own, so no scale need be known."""

    unit: Tensor
    gain: Tensor
    shift: Tensor

    def __init__(self, columns: int) -> None:
        super().__init__()
        for name in ("unit", "gain", "shift"):
            self.register_buffer(name, torch.ones(columns))

    def fit(self, sample: np.ndarray) -> None:
        unit = small_values(sample)
        logs = np.log(sample + unit)
        gain = (logs.std(0) > 1e-3) / np.maximum(logs.std(0), 0.25)  # a column that never varied is ignored
        for buffer, values in ((self.unit, unit), (self.gain, gain), (self.shift, -gain * logs.mean(0))):
            buffer.copy_(torch.from_numpy(values))

    def forward(self, values: Tensor) -> Tensor:
        return torch.addcmul(self.shift, (values + self.unit).log_(), self.gain)
