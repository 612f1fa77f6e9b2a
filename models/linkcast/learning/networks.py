"""What all the PyTorch models share: the device, seeding, and parameters as arrays."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np
import torch
from torch import nn

from linkcast.errors import TrainingError
from linkcast.terms import Device

# The networks are small, so cores are better spent on whole chunks (see threads.py) than inside one operator.
# One thread also makes results the same on any number of cores.
torch.set_num_threads(1)


def torch_device(device: Device) -> torch.device:
    if device is Device.CUDA and not torch.cuda.is_available():
        raise TrainingError("PyTorch finds no CUDA device here. Use --device cpu, or install a CUDA build of torch.")
    return torch.device("cuda" if device is not Device.CPU and torch.cuda.is_available() else "cpu")


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch for one training, and give the caller its own random state back afterwards."""
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        torch.manual_seed(seed)
        yield


def to_arrays(network: nn.Module, prefix: str = "") -> dict[str, np.ndarray]:
    return {prefix + name: tensor.detach().cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def load_arrays(network: nn.Module, arrays: Mapping[str, np.ndarray], prefix: str = "") -> None:
    network.load_state_dict({name: torch.tensor(arrays[prefix + name]) for name in network.state_dict()})
