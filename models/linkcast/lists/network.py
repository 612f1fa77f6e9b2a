"""The network of `next`: each candidate's inputs, shifted and gated by the context's."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from linkcast.learning.squash import Squash

CONTEXT_WIDTH = 32


class Ranker(nn.Module):
    """Gives the log of each candidate's chance of being the next link."""

    def __init__(self, candidate_inputs: int, context_inputs: int, width: int, members: int = 1) -> None:
        """With several members it has room for that many networks side by side, for `average` to fill."""
        super().__init__()
        first, second, context = members * width, members * (width // 3), members * CONTEXT_WIDTH
        self.squash_candidates, self.squash_context = Squash(candidate_inputs), Squash(context_inputs)
        self.context, self.modulation = nn.Linear(context_inputs, context), nn.Linear(context, 2 * first + 1)
        self.first = nn.Linear(candidate_inputs, first, bias=False)
        self.second, self.last = nn.Linear(first, second), nn.Linear(second, 1, bias=False)

    @torch.no_grad()
    def average(self, members: Sequence["Ranker"]) -> None:
        """Take the weights that give the mean of these networks' logits, so that serving calls just one."""
        states, width = [member.state_dict() for member in members], members[0].first.out_features
        for name in ("context.weight", "context.bias", "first.weight", "second.bias"):
            self.get_parameter(name).copy_(torch.cat([state[name] for state in states]))
        self.second.weight.copy_(torch.block_diag(*(state["second.weight"] for state in states)))
        self.last.weight.copy_(torch.cat([state["last.weight"] for state in states], 1) / len(states))
        shifts, gates, levels = zip(*(state["modulation.weight"].split(width) for state in states), strict=True)
        weights = torch.block_diag(*shifts), torch.block_diag(*gates), torch.cat(levels, 1) / len(states)
        self.modulation.weight.copy_(torch.cat(weights))
        shifts, gates, levels = zip(*(state["modulation.bias"].split(width) for state in states), strict=True)
        self.modulation.bias.copy_(torch.cat([*shifts, *gates, torch.stack(levels).mean(0)]))

    def forward(self, candidates: Tensor, context: Tensor) -> Tensor:
        """[lists, candidates] from [lists, candidates, inputs] and [lists, inputs]. NaN in a context is its mean."""
        return self.logits(self.squash_candidates(candidates), self.squash_context(context).nan_to_num_())

    def logits(self, candidates: Tensor, context: Tensor) -> Tensor:
        """From inputs that are already squashed."""
        width = self.first.out_features
        shift, gate, level = self.modulation(self.context(context).relu_())[:, None].split([width, width, 1], 2)
        hidden = torch.addcmul(shift, self.first(candidates), 1 + gate).relu_()
        return (self.last(functional.silu(self.second(hidden))) + level)[..., 0]
