"""The network of `next`: each candidate's inputs, shifted and gated by the context's."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from linkcast.learning.squash import Squash


class Ranker(nn.Module):
    """Gives the log of each candidate's chance of being the next link."""

    def __init__(self, candidate_inputs: int, context_inputs: int, width: int) -> None:
        super().__init__()
        self.squash_candidates, self.squash_context = Squash(candidate_inputs), Squash(context_inputs)
        self.context = nn.Sequential(nn.Linear(context_inputs, 32), nn.ReLU(), nn.Linear(32, 2 * width + 1))
        self.first = nn.Linear(candidate_inputs, width, bias=False)
        self.second, self.last = nn.Linear(width, width // 3), nn.Linear(width // 3, 1, bias=False)

    def forward(self, candidates: Tensor, context: Tensor) -> Tensor:
        """[lists, candidates] from [lists, candidates, inputs] and [lists, inputs]."""
        return self.logits(self.squash_candidates(candidates), self.squash_context(context))

    def logits(self, candidates: Tensor, context: Tensor) -> Tensor:
        """From inputs that are already squashed."""
        width = self.first.out_features
        shift, gate, level = self.context(context)[:, None].split([width, width, 1], 2)
        hidden = torch.addcmul(shift, self.first(candidates), 1 + gate).relu_()
        return (self.last(functional.silu(self.second(hidden))) + level)[..., 0]
