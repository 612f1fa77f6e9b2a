"""Training the network of `next`. Examples are read on CPU threads by the steps that serve a list."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from linkcast.learning.metrics import best_epoch
from linkcast.learning.model import Run
from linkcast.learning.networks import TORCH, rate_share, torch_device
from linkcast.lists.config import NextConfig
from linkcast.lists.context import Context, Filter
from linkcast.lists.examples import Example
from linkcast.lists.inputs import Inputs, Reading
from linkcast.lists.model import recent_walks
from linkcast.lists.network import Layers, Ranker, Scalings
from linkcast.lists.query import DEFAULT_QUERY
from linkcast.lists.retrieval import FIRST_TIER, Found
from linkcast.threads import prefetch

TOP = 10
CHUNK, BATCH, SAMPLED = 64, 128, 64  # examples read by one task; examples of one step; candidates of each in it
PASSES, STEP_RANGE, EPOCHS = 7, (300, 1000), 5
WEIGHT_DECAY, LEVEL_WEIGHT = 0.8, 0.02
SCALING_LISTS, NEW_ONE_IN = 256, 16
CONTEXT_NOISE = 0.5  # in deviations; without it the network knows each example by its context, and learns it by heart
_GAINS = 1 / np.log2(np.arange(TOP) + 2)


class Lists(NamedTuple):
    """The first tiers of some examples, padded to one length."""

    candidates: np.ndarray  # float32[lists, FIRST_TIER, inputs]
    context: np.ndarray  # float32[lists, inputs]
    worths: np.ndarray  # float32[lists, FIRST_TIER]: of the candidates that were linked to; -1 for padding
    ideals: np.ndarray  # float32[lists]: the gain of a perfect list, which may need targets that are not candidates
    baseline: np.ndarray  # float32[lists, FIRST_TIER]: the scores of `recent-walks`

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def gains(self, scores: np.ndarray) -> np.ndarray:
        """Each list's discounted gain in its top ten."""
        order = np.argsort(np.where(self.worths < 0, np.inf, -scores), axis=1, kind="stable")[:, :TOP]
        return np.take_along_axis(self.worths.clip(0), order, 1) @ _GAINS[: order.shape[1]]


def read_lists(
    examples: Iterable[Example], retrieve: Callable[[Context], Found], inputs: Inputs, *, validation: bool
) -> Iterator[Lists]:
    """A chunk at a time. A list that holds no target teaches nothing, so only validation keeps it."""

    def read_chunk(chunk: list[Example]) -> Lists | None:
        parts = [part for example in chunk if (part := _read(example, retrieve, inputs, validation))]
        return Lists.joined(parts) if parts else None

    remaining = iter(examples)
    return filter(None, prefetch(read_chunk, iter(lambda: list(islice(remaining, CHUNK)), [])))


def _read(example: Example, retrieve: Callable[[Context], Found], inputs: Inputs, validation: bool) -> Lists | None:
    found = retrieve(example.context)
    allowed = Filter.of(example.context, DEFAULT_QUERY)
    found.rate(allowed)
    tier = next(found.tiers(allowed), example.targets[:0])
    linked = (tier[:, None] == example.targets) @ example.worths
    if not (validation or linked.any()):
        return None
    reading = Reading(found, tier)
    candidates, context = inputs.read(reading, None if validation else _posing_as_new(example.context, tier))
    ideal = np.sort(example.worths)[::-1][:TOP] @ _GAINS[: len(example.worths)]
    baseline = recent_walks(reading) if validation else linked
    return Lists(_padded(candidates, 0), context[None], _padded(linked, -1), np.array([ideal]), _padded(baseline, 0))


def _posing_as_new(context: Context, tier: np.ndarray) -> np.ndarray:
    """A few candidates, picked by a hash, so that the network learns to place an item that has only features."""
    graph = context.graph
    return (graph.keys(tier) ^ graph.keys(np.array(context.node)) ^ graph.edge_count) % NEW_ONE_IN == 0


def _padded(values: np.ndarray, filler: float) -> np.ndarray:
    padded = np.full((1, FIRST_TIER, *values.shape[1:]), filler, np.float32)
    padded[0, : len(values)] = values
    return padded


def fit_ranker(
    name: str, chunks: Iterator[Lists], held_out: Lists, config: NextConfig, run: Run
) -> tuple[Ranker, np.ndarray]:
    """The ranker of the best epoch, and its gain on each held-out list."""
    device, rng = torch_device(run.device), np.random.default_rng(run.seed)
    scalings, tensors = _scaled(chunks, held_out)
    lists = Scaled(*(tensor.to(device) for tensor in tensors))
    steps = config.steps or int(np.clip(PASSES * len(lists.worths) / BATCH, *STEP_RANGE))
    sizes = held_out.candidates.shape[2], held_out.context.shape[1], config.width
    members = [
        _Member(Layers.random(*sizes, rng), lists, config.rate, steps, run.seed + at) for at in range(config.members)
    ]
    epochs = []
    for epoch in range(1, EPOCHS + 1):
        done = steps * epoch // EPOCHS
        ranker = Ranker(scalings, Layers.stacked(list(prefetch(partial(_Member.train, until=done), members))))
        scores = np.array(list(map(ranker.logits, held_out.candidates, held_out.context)))
        epochs.append((held_out.gains(scores), ranker))
        run.progress(f"Training {name}", done, steps)
    gains, ranker = epochs[best_epoch(-np.array([gains for gains, _ in epochs]))]
    return ranker, gains


class Scaled(NamedTuple):
    """The lists to train on, with their inputs scaled."""

    candidates: Tensor
    context: Tensor
    worths: Tensor


class _Member:
    """One network's training. It draws its own random numbers, so that threads do not change the result."""

    def __init__(self, layers: Layers, lists: Scaled, rate: float, steps: int, seed: int) -> None:
        self._layers = Layers(*(torch.tensor(part, device=lists.worths.device, requires_grad=True) for part in layers))
        self._lists, self._rate, self._steps, self._done = lists, rate, steps, 0
        self._optimizer = torch.optim.AdamW(list(self._layers), rate, weight_decay=WEIGHT_DECAY, fused=True)
        self._random = torch.Generator(lists.worths.device).manual_seed(seed)

    def train(self, until: int) -> Layers:
        for step in range(self._done, until if len(self._lists.worths) else 0):
            self._optimizer.param_groups[0]["lr"] = self._rate * rate_share(step, self._steps)
            self._optimizer.zero_grad()
            _loss(self._layers, *self._lists, self._random).backward()
            self._optimizer.step()
        self._done = until
        return Layers(*(part.detach().cpu().numpy() for part in self._layers))


def _scaled(chunks: Iterator[Lists], like: Lists) -> tuple[Scalings, Scaled]:
    """Fit the scaling to the first lists, and keep all of them scaled, at half the precision and half the memory."""
    first: list[Lists] = []
    while sum(len(part.worths) for part in first) < SCALING_LISTS and (part := next(chunks, None)):
        first.append(part)
    sample = Lists.joined(first or [Lists(*(column[:0] for column in like))])
    scalings, parts = Scalings.fit(sample.candidates[sample.worths >= 0], sample.context), []
    for part in chain([sample], chunks):
        scaled = *scalings.apply(part.candidates, part.context), part.worths
        candidates, context, worths = map(torch.from_numpy, scaled)
        parts.append((candidates.half(), context, worths))
    lists = Scaled(*map(torch.cat, zip(*parts, strict=True)))
    return scalings.bounded(lists.context.numpy()) if first else scalings, lists


def _loss(layers: Layers, candidates: Tensor, context: Tensor, all_worths: Tensor, random: torch.Generator) -> Tensor:
    """A softmax over each list's targets and a sample of its other candidates, which stands for all of them."""
    lists = torch.randint(len(all_worths), (BATCH,), generator=random, device=random.device)
    worths, context = all_worths[lists], context[lists]
    picks = (torch.empty_like(worths).uniform_(generator=random) + worths.sign()).topk(SAMPLED, sorted=False).indices
    others, worths = (worths == 0).sum(1, keepdim=True), worths.gather(1, picks)
    rows = (lists[:, None] * candidates.shape[1] + picks).flatten()
    logits = layers.logits(
        candidates.flatten(0, 1).index_select(0, rows).float().unflatten(0, picks.shape),
        (context + torch.empty_like(context).normal_(0, CONTEXT_NOISE, generator=random))[:, None],
        TORCH,
    )
    stands_for = (others.clamp(1) / (worths == 0).sum(1, keepdim=True).clamp(1)).log()
    logits = (logits + stands_for * (worths == 0)).masked_fill(worths < 0, -1e4)
    level = logits.logsumexp(1, keepdim=True)  # kept near 0, so that a score reads as a share of the list
    return (worths.clamp(0) * (level - logits)).sum() / worths.clamp(0).sum() + LEVEL_WEIGHT * level.square().mean()
