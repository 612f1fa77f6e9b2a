"""Weights on the scale that models work on. `learning.weight_scale.Scale` chooses it."""

import numpy as np

from linkcast.kernels.adjacency import Adjacency, weight_at
from linkcast.kernels.jit import inline, kernel

LINEAR, LOG, ASINH = range(3)
CURVE, UNIT, CENTER, SPREAD, LOWEST, HIGHEST = range(6)  # a scale is a float64 array of these


@inline
def scaled(scale: np.ndarray, weight: float) -> float:
    """A weight beyond those seen in training counts as the nearest that was seen."""
    value = min(max(weight, scale[LOWEST]), scale[HIGHEST])
    if scale[CURVE] == LOG:
        value = np.log(value)
    elif scale[CURVE] == ASINH:
        value = np.arcsinh(value / scale[UNIT])
    else:
        value /= scale[UNIT]
    return (value - scale[CENTER]) / scale[SPREAD]


@inline
def unscaled(scale: np.ndarray, value: float) -> float:
    """Back in the user's units, within the range of the usual weights."""
    weight = value * scale[SPREAD] + scale[CENTER]
    if scale[CURVE] == LOG:
        weight = np.exp(weight)
    elif scale[CURVE] == ASINH:
        weight = np.sinh(weight)
    return min(max(weight * scale[UNIT], scale[LOWEST]), scale[HIGHEST])


@inline
def entry_weight(graph: Adjacency, entry: int, direction: int) -> float:
    """The weight of the edge that leaves (OUT) or enters (IN) the entry's row, or NaN."""
    return weight_at(graph, entry) if graph.marks[entry] & direction else np.nan


@kernel
def scale_weights(scale: np.ndarray, weights: np.ndarray, values: np.ndarray) -> None:
    for index in range(len(weights)):
        values[index] = scaled(scale, weights[index])


@kernel
def unscale_weights(scale: np.ndarray, values: np.ndarray, weights: np.ndarray) -> None:
    for index in range(len(values)):
        weights[index] = unscaled(scale, values[index])
