"""Bringing inputs that span many orders of magnitude to one scale."""

import numpy as np
import torch
from torch import Tensor, nn

from linkcast.learning.logarithms import small_values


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
