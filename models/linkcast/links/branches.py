"""Two ways to turn each subgraph of a batch into a vector: the default's, and the paper's DGCNN."""

from collections.abc import Iterable
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from linkcast.kernels.scales import LABELS
from linkcast.kernels.subgraphs import DIRECTIONS, input_count
from linkcast.learning.squash import Squash
from linkcast.links.layers import Batch, highest_nodes, neighbor_sum, subgraph_sum

CHANNELS = 32
SUM_SCALE = 0.2  # brings the sum over a subgraph's nodes near the size of one node's state
MIXED_CHANNELS, SWEPT_NODES = 16, 5  # DGCNN's: what the first 1-D convolution gives, and how far the second reads
_MINUS_ONE = torch.tensor(-1.0)


class EndsBranch(nn.Module):
    """A graph convolution over labels and the nodes' inputs, read out at the two ends and as a sum over all nodes."""

    width = 3 * CHANNELS

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.squash, self.inputs = Squash(inputs), nn.Linear(inputs, CHANNELS)
        self.labels = nn.Parameter(torch.zeros(LABELS, CHANNELS))  # so that a label never trained on adds nothing
        self.own, self.neighbors = nn.Linear(CHANNELS, CHANNELS), nn.Linear(CHANNELS, CHANNELS, bias=False)

    def forward(self, batch: Batch) -> Tensor:
        # A product that adds to what is there spares a pass over the nodes, so the bias goes in with the labels.
        states = (self.labels + self.inputs.bias).index_select(0, batch.labels)
        states = states.addmm_(self.squash(batch.inputs), self.inputs.weight.T).relu_()
        around = neighbor_sum(states, batch).mul_(batch.row_sizes().rsqrt_())
        states = self.own(states).addmm_(around, self.neighbors.weight.T).relu_()
        first = batch.starts[:-1]
        ends = states.index_select(0, first), states.index_select(0, first + 1)
        return torch.cat([*ends, subgraph_sum(states, batch) * SUM_SCALE], 1)


class SortBranch(nn.Module):
    """Convolutions of 32, 32, 32 and 1 channels, sort pooling to `kept` nodes, and two 1-D convolutions.

    It reads labels alone and, in a directed graph, which way each node is linked with the ends.
    """

    def __init__(self, directed: bool, kept: int) -> None:
        super().__init__()
        self.labels = nn.Parameter(nn.init.xavier_uniform_(torch.empty(LABELS, CHANNELS), gain=2))
        self.directions = nn.Linear(input_count(directed) - DIRECTIONS, CHANNELS, bias=False) if directed else None
        self.convolutions = nn.ModuleList(nn.Linear(CHANNELS, width) for width in (CHANNELS, CHANNELS, 1))
        self.mix = nn.Linear(3 * CHANNELS + 1, MIXED_CHANNELS)
        self.sweep = nn.Conv1d(MIXED_CHANNELS, CHANNELS, SWEPT_NODES)
        self.twos = kept // 2  # max pooling takes the sorted nodes two at a time
        self.width = CHANNELS * (self.twos - SWEPT_NODES + 1)

    def forward(self, batch: Batch) -> Tensor:
        *layers, keys = self._convolve(batch)
        # The first 1-D convolution reads one node at a time, so it can come before the sort, which then moves less.
        *of_layers, of_keys = self.mix.weight.T.contiguous().split(CHANNELS)
        mixed = torch.addcmul(self.mix.bias, keys, of_keys)
        for layer, weights in zip(layers, of_layers, strict=True):
            mixed.addmm_(layer, weights)
        padded = functional.pad(mixed, (0, 0, 0, 1))  # a row of zeros fills out the small subgraphs
        nodes = highest_nodes(keys[:, 0], batch, 2 * self.twos)
        pooled = torch.maximum(*(padded.index_select(0, nodes[:, first::2].flatten()) for first in range(2))).relu_()
        # As images of one row, since only a 2-D convolution reads channels that come last without a copy.
        images = pooled.view(-1, 1, self.twos, MIXED_CHANNELS).permute(0, 3, 1, 2)
        return functional.conv2d(images, self.sweep.weight[:, :, None], self.sweep.bias).relu_().flatten(1)

    def _convolve(self, batch: Batch) -> list[Tensor]:
        """Each layer is the tanh of a linear map of the mean over a node and its neighbors."""
        states = self.labels.index_select(0, batch.labels)
        if self.directions:
            states = states + self.directions(batch.inputs[:, DIRECTIONS : input_count(True)].sign())
        twice_mean = 2 / batch.row_sizes()
        layers = [_tanh_of_half(neighbor_sum(states, batch).mul_(twice_mean))]
        for convolution in cast(Iterable[nn.Linear], self.convolutions):
            summed = neighbor_sum(functional.linear(layers[-1], convolution.weight), batch)
            layers.append(_tanh_of_half(torch.addcmul(2 * convolution.bias, summed, twice_mean)))
        return layers


def _tanh_of_half(values: Tensor) -> Tensor:
    """It overwrites `values`. On a CPU, 2 sigmoid(x) - 1 is several times faster than torch.tanh(x / 2)."""
    return torch.add(_MINUS_ONE, values.sigmoid_(), alpha=2)
