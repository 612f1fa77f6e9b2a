"""The learning rate, and faulty GPUs, acted out as torch's source describes them."""

from unittest.mock import Mock

import pytest
import torch

from linkcast.errors import TrainingError
from linkcast.learning import networks
from linkcast.terms import Device


@pytest.fixture(params=["old driver", "no kernels"])
def faulty_gpu(request, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: request.param == "no kernels")
    failure = Mock(side_effect=RuntimeError(f"CUDA error: {request.param}\nAdvice on debugging"))
    for module, name in ((torch, "ones"), (torch.cuda, "get_rng_state"), (torch.cuda, "current_device")):
        monkeypatch.setattr(module, name, failure)
    networks._best_device.cache_clear()
    yield failure
    networks._best_device.cache_clear()


def test_the_cpu_is_seeded_without_touching_a_gpu(faulty_gpu):
    before, draws = torch.get_rng_state(), []
    for _ in range(2):
        with networks.seeded(3, networks.torch_device(Device.CPU)):
            draws.append(torch.rand(1))
    assert draws[0] == draws[1]
    assert torch.equal(before, torch.get_rng_state())
    assert not faulty_gpu.called


def test_auto_falls_back_to_the_cpu_and_says_so_once(faulty_gpu, caplog):
    assert [networks.torch_device(Device.AUTO) for _ in range(2)] == [networks.CPU] * 2
    assert [message.endswith("Training runs on the CPU.") for message in caplog.messages] == [True]


def test_a_faulty_gpu_that_is_asked_for_is_an_error(faulty_gpu):
    with pytest.raises(TrainingError, match="--device cpu"):
        networks.torch_device(Device.CUDA)


def test_the_rate_rises_to_its_peak_and_falls_to_nothing():
    assert [networks.rate_share(step, 100) for step in (0, 4, 5, 62, 100)] == pytest.approx([0.2, 1, 1, 0.4, 0])
    assert [networks.rate_share(step, 10, warm_up=8) for step in (0, 3, 7)] == pytest.approx([1 / 8, 0.5, 0.3])
