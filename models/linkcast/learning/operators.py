"""What a network needs beside arithmetic, so that one definition trains on torch and answers on NumPy.

A list's networks are so small that torch's fixed cost for each call would be most of their time.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from linkcast.threads import limit_blas

Array = Any  # NumPy's or torch's

limit_blas()


class Operators(NamedTuple):
    """`log` and `relu` may overwrite their argument. `learning.networks.TORCH` holds torch's."""

    log: Callable[[Array], Array]
    relu: Callable[[Array], Array]
    silu: Callable[[Array], Array]
    softplus: Callable[[Array], Array]
    concatenate: Callable[[list[Array], int], Array]


def _relu(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, np.zeros(values.shape, values.dtype), out=values)  # against a scalar is not vectorized


def _silu(values: np.ndarray) -> np.ndarray:
    halves = 0.5 * values
    gated = np.tanh(halves)  # where exp would overflow
    gated *= halves
    gated += halves
    return gated


NUMPY = Operators(
    log=lambda values: np.log(values, out=values),
    relu=_relu,
    silu=_silu,
    softplus=lambda values: np.logaddexp(0, values),
    concatenate=np.concatenate,
)
