"""What all the PyTorch models share: the device, seeding, the learning rate, and parameters as arrays."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache

import numpy as np
import torch
from torch import nn

from linkcast.errors import TrainingError
from linkcast.learning.operators import Operators
from linkcast.terms import Device

# The networks are small, so cores are better spent on whole chunks (see threads.py) than inside one operator.
# One thread also makes results the same on any number of cores.
torch.set_num_threads(1)

CPU, CUDA = torch.device("cpu"), torch.device("cuda")
TORCH = Operators(torch.log_, torch.relu_, nn.functional.silu, nn.functional.softplus, torch.cat)
WARM_UP_SHARE = 0.05  # of a training's steps


def torch_device(device: Device) -> torch.device:
    """Where to train. `auto` takes a GPU only if it works, and says so when it passes one over."""
    if device is Device.CPU:
        return CPU
    if device is Device.AUTO:
        return _best_device()
    if fault := _cuda_fault():
        raise TrainingError(f"{fault} Use --device cpu, or install a build of torch that suits the GPU and its driver.")
    return CUDA


@cache  # so that it is said once
def _best_device() -> torch.device:
    fault = _cuda_fault()
    if fault and torch.cuda.device_count():  # this counts the cards even if their driver is too old to use
        logging.getLogger(__name__).warning("%s Training runs on the CPU.", fault)
    return CPU if fault else CUDA


def _cuda_fault() -> str | None:
    if not torch.cuda.is_available():
        return "PyTorch finds no CUDA device that it can use here."
    try:
        # A card counts as available even if this build of torch has no kernels for it. Only running one tells.
        torch.ones(1, device=CUDA).add(1).item()
    except (RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        cause = str(error).strip().partition("\n")[0]
        return f"PyTorch cannot run on this GPU ({cause})."
    return None


@contextmanager
def seeded(seed: int, device: torch.device = CPU) -> Iterator[None]:
    """Seed torch for one training, and give the caller its own random state back afterwards.

    Reading a GPU's random state starts CUDA, which may fail, so only the device that trains is touched.
    """
    gpus = [torch.cuda.current_device()] if device.type == "cuda" else []
    with torch.random.fork_rng(gpus, device_type="cuda"):
        torch.default_generator.manual_seed(seed)
        if gpus:
            torch.cuda.manual_seed(seed)
        yield


def rate_share(step: int, steps: int, warm_up: int | None = None) -> float:
    """The share of the peak learning rate at a step, counted from 0. It rises, and then falls straight to nothing.

    By default the fall starts at the peak. With a `warm_up` of so many steps, which may be most of a short training,
    the fall spans all the steps, and the rise ends where it meets it.
    """
    rise, fall = (warm_up, 1.0) if warm_up else (WARM_UP_SHARE * steps, 1 - WARM_UP_SHARE)
    return min((step + 1) / rise, (1 - step / steps) / fall)


def to_arrays(network: nn.Module, prefix: str = "") -> dict[str, np.ndarray]:
    return {prefix + name: tensor.detach().cpu().numpy().copy() for name, tensor in network.state_dict().items()}


def load_arrays(network: nn.Module, arrays: Mapping[str, np.ndarray], prefix: str = "") -> None:
    network.load_state_dict({name: torch.tensor(arrays[prefix + name]) for name in network.state_dict()})
