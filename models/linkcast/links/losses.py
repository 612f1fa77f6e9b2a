"""Reading a batch of examples, and what the network's logits for it cost."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from linkcast.links.examples import Examples
from linkcast.links.inputs import LinkInputs, Reader
from linkcast.links.replay import UNIFORM_PAIRS, Replayed

Loss = Callable[[Tensor], Tensor]
UNIFORM_WEIGHT = 0.5  # of a replayed link's contest with uniform pairs, beside that with its rivals


def read_examples(reader: Reader, device: torch.device, examples: Examples | Replayed) -> tuple[LinkInputs, Loss]:
    def tensors(*arrays: np.ndarray) -> list[Tensor]:
        return [torch.from_numpy(array).to(device) for array in arrays]

    if isinstance(examples, Replayed):
        inputs = reader.read(examples.graph, examples.pairs, examples.moments)
        return inputs, partial(_replayed_loss, *tensors(examples.offsets, examples.weights))
    inputs = reader.read(examples.graph, examples.pairs, without_reverse=examples.without_reverse)
    truth = (np.arange(len(examples.pairs)) < examples.links).astype(np.float32)
    return inputs, partial(_hidden_loss, *tensors(examples.offsets(inputs.features), truth, examples.weights()))


def _hidden_loss(offsets: Tensor, truth: Tensor, weights: Tensor, logits: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits - offsets, truth, weights)


def _replayed_loss(offsets: Tensor, weights: Tensor, logits: Tensor) -> Tensor:
    logits = logits.view(offsets.shape)
    rivals, uniform = (logits - offsets).tensor_split([-UNIFORM_PAIRS], 1)
    chosen = weights * (rivals.logsumexp(1) - rivals[:, 0])
    linked = weights * softplus(np.log(UNIFORM_PAIRS) - logits[:, 0]) + softplus(uniform).sum(1)
    return (chosen + UNIFORM_WEIGHT * linked).mean()
