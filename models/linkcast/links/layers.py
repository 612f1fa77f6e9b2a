"""The pieces that both subgraph branches are made of."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from linkcast.links.inputs import LinkInputs

KEY_STEPS = 1 << 24  # from 0 to 1: as many as a float32 can tell apart near 1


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

    def row_sizes(self) -> Tensor:
        """float32[nodes, 1]: how many states `neighbor_sum` adds for each node."""
        return self.offsets.diff().float()[:, None]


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


def highest_nodes(keys: Tensor, batch: Batch, count: int) -> Tensor:
    """[subgraphs, count]: each one's nodes by falling key in -1..1, and then len(keys) for the nodes that it lacks.

    Of equal keys the earlier node comes first. PyTorch Geometric's SortAggregation leaves that to chance, and takes
    several times as long, since it pads every subgraph to the largest.
    """
    starts, nodes = batch.starts.cpu().numpy(), len(keys)
    falling = KEY_STEPS - (keys.detach() * KEY_STEPS).long().cpu().numpy()
    owners = np.arange(len(starts) - 1).repeat(np.diff(starts))
    # One whole number holds the subgraph, the key and the node, so a plain sort orders by all three.
    node_bits = nodes.bit_length()
    codes = (owners * (2 * KEY_STEPS + 1) + falling) << node_bits | np.arange(nodes)
    order = np.append(np.sort(codes) & ((1 << node_bits) - 1), nodes)
    places = starts[:-1, None] + np.arange(count)
    return torch.from_numpy(order[np.where(places < starts[1:, None], places, nodes)]).to(keys.device)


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
