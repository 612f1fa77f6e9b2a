"""Two ways to turn each subgraph of a batch into a vector: the default's, and the paper's DGCNN."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from linkcast.kernels.scales import LABELS
from linkcast.kernels.subgraphs import DIRECTIONS, input_count
from linkcast.learning.squash import Squash
from linkcast.links.layers import Batch, neighbor_sum, subgraph_sum

CHANNELS = 32


class EndsBranch(nn.Module):
    """A graph convolution over labels and the nodes' inputs, read out at the two ends and as a sum over all nodes."""

    width = 3 * CHANNELS

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.squash, self.inputs = Squash(inputs), nn.Linear(inputs, CHANNELS)
        self.labels = nn.Parameter(torch.zeros(LABELS, CHANNELS))  # so that a label never trained on adds nothing
        self.own, self.neighbors = nn.Linear(CHANNELS, CHANNELS), nn.Linear(CHANNELS, CHANNELS, bias=False)

    def forward(self, batch: Batch) -> Tensor:
        states = self.inputs(self.squash(batch.inputs)).add_(self.labels.index_select(0, batch.labels)).relu_()
        around = neighbor_sum(states, batch) * batch.offsets.diff().float().rsqrt_()[:, None]
        states = self.own(states).addmm_(around, self.neighbors.weight.T).relu_()
        first, pooled = batch.starts[:-1], subgraph_sum(states, batch) * 0.2
        return torch.cat([states.index_select(0, first), states.index_select(0, first + 1), pooled], 1)


class SortBranch(nn.Module):
    """Convolutions of 32, 32, 32 and 1 channels, sort pooling to `kept` nodes, and two 1-D convolutions.

    It reads labels alone and, in a directed graph, which way each node is linked with the ends.
    """

    def __init__(self, directed: bool, kept: int) -> None:
        from torch_geometric.nn import SortAggregation  # over a second to import, which the default is spared

        super().__init__()
        self.labels = nn.Parameter(nn.init.xavier_uniform_(torch.empty(LABELS, CHANNELS), gain=2))
        self.directions = nn.Linear(input_count(directed) - DIRECTIONS, CHANNELS, bias=False) if directed else None
        self.convolutions = nn.ModuleList(nn.Linear(CHANNELS, width) for width in (CHANNELS, CHANNELS, 1))
        self.mix, self.pool, self.sweep = nn.Linear(3 * CHANNELS + 1, 16), SortAggregation(kept), nn.Conv1d(16, 32, 5)
        self.width = 32 * (kept // 2 - 4)

    def forward(self, batch: Batch) -> Tensor:
        states, norm = self.labels.index_select(0, batch.labels), 1 / batch.offsets.diff()[:, None]
        if self.directions:
            states = states + self.directions(batch.inputs[:, DIRECTIONS : input_count(True)].sign())
        layers = [_tanh(neighbor_sum(states, batch) * norm)]
        for convolution in self.convolutions:
            layers.append(_tanh(convolution(neighbor_sum(layers[-1], batch) * norm)))
        # The first 1-D convolution reads one node at a time, so it can come before the sort, which then moves less.
        mixed = torch.cat([self.mix(torch.cat(layers, 1)).relu_(), layers[-1]], 1)
        rows = self.pool(mixed, batch.owners().long(), dim_size=len(batch.starts) - 1).unflatten(1, (-1, 17))
        return self.sweep(functional.max_pool1d(rows[:, :, :16].transpose(1, 2), 2)).relu_().flatten(1)


def _tanh(values: Tensor) -> Tensor:
    return 2 * torch.sigmoid(2 * values) - 1  # several times faster than torch.tanh on a CPU
