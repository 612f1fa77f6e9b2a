"""A scaling as a layer of a torch network."""

import numpy as np
import torch
from torch import Tensor, nn

from linkcast.learning.networks import TORCH
from linkcast.learning.scaling import Scaling


class Squash(nn.Module):
    unit: Tensor
    gain: Tensor
    shift: Tensor

    def __init__(self, columns: int) -> None:
        super().__init__()
        for name in Scaling._fields:
            self.register_buffer(name, torch.ones(columns))

    def fit(self, sample: np.ndarray) -> None:
        for name, values in Scaling.fit(sample)._asdict().items():
            self.get_buffer(name).copy_(torch.from_numpy(values))

    def forward(self, values: Tensor) -> Tensor:
        return Scaling(self.unit, self.gain, self.shift).apply(values, TORCH)
