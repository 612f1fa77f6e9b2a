"""The mLink network: a walks branch and a subgraph branch, which meet before the classifier."""

from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from linkcast.kernels.scales import LABELS
from linkcast.kernels.subgraphs import input_count
from linkcast.kernels.walks import feature_count
from linkcast.links.config import MLinkConfig
from linkcast.links.inputs import LinkInputs
from linkcast.terms import Kind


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


def _sum_rows(states: Tensor, columns: Tensor, offsets: Tensor) -> Tensor:
    # A product with a CSR matrix of ones. This operator is several times faster on a CPU than the sparse products.
    return functional.embedding_bag(columns, states, offsets, mode="sum", include_last_offset=True)


class _NeighborSum(torch.autograd.Function):
    """Each node's state plus its neighbours'. The adjacency is symmetric, so the gradient is the same sum."""

    @staticmethod
    def forward(context: Any, states: Tensor, batch: Batch) -> Tensor:
        context.batch = batch
        return _sum_rows(states.detach(), batch.columns, batch.offsets)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return _sum_rows(gradient.contiguous(), context.batch.columns, context.batch.offsets), None


class _SubgraphSum(torch.autograd.Function):
    """The sum of each subgraph's states."""

    @staticmethod
    def forward(context: Any, states: Tensor, batch: Batch) -> Tensor:
        context.batch = batch
        return _sum_rows(
            states.detach(), torch.arange(len(states), dtype=torch.int32, device=states.device), batch.starts
        )

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient.index_select(0, context.batch.owners()), None


class Squash(nn.Module):
    """log(x + unit), standardised. Each column's unit is a small value of its own, so no scale need be known."""

    unit: Tensor
    gain: Tensor
    shift: Tensor

    def __init__(self, columns: int) -> None:
        super().__init__()
        for name in ("unit", "gain", "shift"):
            self.register_buffer(name, torch.ones(columns))

    def fit(self, sample: np.ndarray) -> None:
        unit = np.array([np.quantile(column[column > 0], 0.1) if column.any() else 1 for column in sample.T])
        logs = np.log(sample + unit)
        gain = (logs.std(0) > 1e-3) / np.maximum(logs.std(0), 0.25)  # a column that never varied is ignored
        for buffer, values in ((self.unit, unit), (self.gain, gain), (self.shift, -gain * logs.mean(0))):
            buffer.copy_(torch.from_numpy(values))

    def forward(self, values: Tensor) -> Tensor:
        return torch.addcmul(self.shift, (values + self.unit).log_(), self.gain)


class EndsBranch(nn.Module):
    """Graph convolutions over labels and walk masses, read out at the two ends and as a sum over all nodes."""

    def __init__(self, columns: int, width: int = 32, layers: int = 1) -> None:
        super().__init__()
        self.squash, self.labels, self.inputs = Squash(columns), nn.Embedding(LABELS, width), nn.Linear(columns, width)
        nn.init.zeros_(self.labels.weight)
        self.own = nn.ModuleList(nn.Linear(width, width) for _ in range(layers))
        self.neighbors = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in range(layers))
        self.width = 3 * width

    def forward(self, batch: Batch) -> Tensor:
        states = self.inputs(self.squash(batch.inputs)).add_(self.labels.weight.index_select(0, batch.labels)).relu_()
        norm = batch.offsets.diff().float().rsqrt_()[:, None]
        for own, neighbors in zip(self.own, self.neighbors):
            states = own(states).addmm_(_NeighborSum.apply(states, batch) * norm, neighbors.weight.T).relu_()
        first = batch.starts[:-1]
        pooled = _SubgraphSum.apply(states, batch) * 0.2
        return torch.cat([states.index_select(0, first), states.index_select(0, first + 1), pooled], 1)


class SortBranch(nn.Module):
    """DGCNN as the paper sets it: convolutions of 32, 32, 32 and 1 channels, sort pooling, and two 1-D convolutions."""

    def __init__(self, kept: int) -> None:
        from torch_geometric.nn import SortAggregation  # a second to import, which the other presets are spared

        super().__init__()
        self.labels, self.pool = nn.Embedding(LABELS, 32), SortAggregation(kept)
        nn.init.xavier_uniform_(self.labels.weight)
        self.convolutions = nn.ModuleList(nn.Linear(32, width) for width in (32, 32, 1))
        self.mix, self.sweep = nn.Linear(97, 16), nn.Conv1d(16, 32, 5)
        self.kept, self.width = kept, 32 * (kept // 2 - 4)

    def forward(self, batch: Batch) -> Tensor:
        norm = batch.offsets.diff().float().reciprocal_()[:, None]
        layers = [_tanh(_NeighborSum.apply(self.labels.weight.index_select(0, batch.labels), batch) * norm)]
        for convolution in self.convolutions:
            layers.append(_tanh(convolution(_NeighborSum.apply(layers[-1], batch) * norm)))
        # The first 1-D convolution reads one node at a time, so it can come before the sort, which then moves less.
        mixed = torch.cat([self.mix(torch.cat(layers, 1)).relu_(), layers[-1]], 1)
        rows = self.pool(mixed, batch.owners().long(), dim_size=len(batch.starts) - 1).view(-1, self.kept, 17)
        return self.sweep(functional.max_pool1d(rows[:, :, :16].transpose(1, 2), 2)).relu_().flatten(1)


def _tanh(values: Tensor) -> Tensor:
    return 2 * torch.sigmoid(2 * values) - 1  # several times faster than torch.tanh on a CPU


import os

X = lambda n, d: type(d)(os.environ.get(n, d))


class Network(nn.Module):
    """Gives the log odds that each pair is a link rather than a random unlinked pair."""

    def __init__(self, config: MLinkConfig, kind: Kind, kept: int) -> None:
        super().__init__()
        directed, width = kind is Kind.DIRECTED, X("WIDTH", 128)
        self.kept = kept
        self.scales = sorted({scale - 1 for scale in config.scales})
        self.squash = Squash(feature_count(directed)) if config.walks else None
        self.walks = nn.Linear(feature_count(directed), width) if config.walks else None
        self.branch = None
        if config.scales:
            self.branch = (
                SortBranch(kept)
                if config.readout == "sort"
                else EndsBranch(input_count(directed), X("GW", 32), X("GL", 1))
            )
            self.subgraphs = nn.Linear(self.branch.width, width)
        self.dropout = X("DROP", 0.1) if config.readout == "ends" else 0.5
        hidden = [nn.Linear(width, 64), nn.SiLU()] if config.readout == "ends" else []
        self.classifier = nn.Sequential(*hidden, nn.Linear(64 if hidden else width, 1))

    def fit_scaling(self, sample: LinkInputs) -> None:
        if self.squash:
            self.squash.fit(sample.features)
        if isinstance(self.branch, EndsBranch):
            self.branch.squash.fit(sample.subgraphs.inputs)

    def forward(self, batch: Batch) -> Tensor:
        parts = []
        if self.walks and self.squash:
            parts.append(self.walks(self.squash(batch.features)))
        if self.branch:
            scales = self.branch(batch).view(len(batch.features), -1, self.branch.width)
            read = scales if len(self.scales) == scales.shape[1] else scales[:, self.scales]
            parts.append(self.subgraphs(read.mean(1)))
        hidden = functional.silu(sum(parts[1:], parts[0]))
        return self.classifier(functional.dropout(hidden, self.dropout) if self.training else hidden)[:, 0]
