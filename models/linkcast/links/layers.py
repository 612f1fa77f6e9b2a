"""The pieces that both subgraph branches are made of."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor
from torch.nn import functional

from linkcast.links.inputs import LinkInputs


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
