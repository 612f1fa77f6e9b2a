"""The network of `next`: each candidate's inputs, shifted and gated by the context's."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from linkcast.learning.operators import NUMPY, Array, Operators
from linkcast.learning.scaling import Scaling

CONTEXT_WIDTH, NARROWING = 32, 3  # the second layer is this many times narrower than the first
RARE_SHARE = 0.002


class Layers(NamedTuple):
    """Matrices of [inputs, outputs], and biases of [1, outputs]. Several networks stack along a first dimension."""

    context: Array
    context_bias: Array
    modulation: Array
    modulation_bias: Array
    first: Array
    second: Array
    second_bias: Array
    last: Array

    @classmethod
    def random(cls, candidate_inputs: int, context_inputs: int, width: int, rng: np.random.Generator) -> Self:
        def uniform(inputs: int, outputs: int, *, bias: bool = False) -> np.ndarray:
            return (rng.uniform(-1, 1, (1 if bias else inputs, outputs)) / inputs**0.5).astype(np.float32)

        narrow, modulations = width // NARROWING, 2 * width + 1
        return cls(
            context=uniform(context_inputs, CONTEXT_WIDTH),
            context_bias=uniform(context_inputs, CONTEXT_WIDTH, bias=True),
            modulation=uniform(CONTEXT_WIDTH, modulations),
            modulation_bias=uniform(CONTEXT_WIDTH, modulations, bias=True),
            first=uniform(candidate_inputs, width),
            second=uniform(width, narrow),
            second_bias=uniform(width, narrow, bias=True),
            last=uniform(narrow, 1),
        )

    @classmethod
    def stacked(cls, members: Sequence["Layers"]) -> Self:
        return cls(*map(np.stack, zip(*members, strict=True)))

    def logits(self, candidates: Array, context: Array, operators: Operators) -> Array:
        """[..., candidates] from scaled [..., candidates, inputs] and [..., 1, inputs]."""
        width = self.first.shape[-1]
        summary = operators.relu(context @ self.context + self.context_bias)
        modulation = summary @ self.modulation + self.modulation_bias
        shift, gate, level = modulation[..., :width], modulation[..., width:-1], modulation[..., -1:]
        hidden = candidates @ self.first
        hidden *= gate + 1
        hidden += shift
        hidden = operators.relu(hidden) @ self.second
        hidden += self.second_bias
        return (operators.silu(hidden) @ self.last + level)[..., 0]


class Scalings(NamedTuple):
    candidates: Scaling
    context: Scaling
    lowest: np.ndarray  # of the examples' contexts, scaled
    highest: np.ndarray

    @classmethod
    def fit(cls, candidates: np.ndarray, contexts: np.ndarray) -> Self:
        unbounded = np.full(contexts.shape[1], np.inf, np.float32)
        return cls(Scaling.fit(candidates), Scaling.fit(contexts), -unbounded, unbounded)

    def bounded(self, contexts: np.ndarray) -> Self:
        """By the range of these scaled contexts, without the rarest."""
        lowest, highest = np.quantile(contexts, [RARE_SHARE, 1 - RARE_SHARE], axis=0).astype(np.float32)
        return self._replace(lowest=lowest, highest=highest)

    def apply(self, candidates: np.ndarray, context: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """NaN in a context is its mean. The rest is held to the range of the examples, which a live graph may leave:
        in a log of whole days, no link was ever seconds old.
        """
        context = np.minimum(np.maximum(self.context.apply(context), self.lowest), self.highest)
        context[np.isnan(context)] = 0
        return self.candidates.apply(candidates), context


class Ranker(NamedTuple):
    """Some networks that were trained apart, and the scalings that they share."""

    scalings: Scalings
    members: Layers

    def logits(self, candidates: np.ndarray, context: np.ndarray) -> np.ndarray:
        """The log of each candidate's chance of being the next link, from float32[candidates, inputs] and [inputs]."""
        logits = self.members.logits(*self.scalings.apply(candidates, context[None]), NUMPY)
        return np.add.reduce(logits, dtype=np.float64) / len(logits)

    def arrays(self) -> dict[str, np.ndarray]:
        candidates, context, lowest, highest = self.scalings
        parts = {"candidates": candidates._asdict(), "context": context._asdict(), "layers": self.members._asdict()}
        arrays = {f"{part}.{name}": array for part, named in parts.items() for name, array in named.items()}
        return arrays | {"context.lowest": lowest, "context.highest": highest}

    @classmethod
    def restore(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        def read(part: str, names: Sequence[str]) -> list[np.ndarray]:
            return [np.array(arrays[f"{part}.{name}"]) for name in names]

        candidates, context = (Scaling(*read(part, Scaling._fields)) for part in ("candidates", "context"))
        scalings = Scalings(candidates, context, *read("context", ("lowest", "highest")))
        return cls(scalings, Layers(*read("layers", Layers._fields)))
