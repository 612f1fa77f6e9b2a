"""Ages and likings: an edge's moment and weight, read against the graph's own."""

from typing import NamedTuple

import numpy as np

from linkcast.kernels.adjacency import HAS_WEIGHT, Adjacency
from linkcast.kernels.jit import inline

OCTAVES = 32
OCTAVE_AGES = 1 << np.arange(OCTAVES, dtype=np.int64)
PRESENT_OCTAVE = 2  # the present is the fourth newest edge, so that a wrong clock is not believed
NEUTRAL = 0.5  # the liking of a link that has no weight


class Clock(NamedTuple):
    """Ages are counted in edges, so that neither a quiet night nor a wrong clock matters."""

    cutoffs: np.ndarray  # int64[OCTAVES]: the moment of the edge that is 2 ** i old; the oldest, once there is none
    present: float  # the moment of one of the latest edges
    quick: float  # two spans of time, over which an edge loses half its freshness
    slow: float


class Taste(NamedTuple):
    """How a weight becomes a liking in -1..1: on a straight line for ratings, and on a curve through 0 for amounts."""

    center: float
    unit: float
    curved: bool


@inline
def age(clock: Clock, moment: int) -> float:
    """About how many edges are at least as new as this moment."""
    octave = 0
    while octave < OCTAVES and clock.cutoffs[octave] > moment:
        octave += 1
    if octave == 0 or octave == OCTAVES:
        return 2.0**octave
    newer, older = np.float64(clock.cutoffs[octave - 1]), np.float64(clock.cutoffs[octave])
    return (1 << (octave - 1)) * (1 + (newer - moment) / max(newer - older, 1.0))


@inline
def seconds(clock: Clock, moment: int) -> float:
    return min(max(clock.present - moment, 0.0) / 1e6, 1e9)


@inline
def freshness(clock: Clock, moment: int, span: float) -> float:
    return np.float32(span / (span + max(clock.present - moment, 0.0)))


@inline
def liking(graph: Adjacency, taste: Taste, entry: int) -> float:
    if not graph.marks[np.uint32(entry)] & HAS_WEIGHT or taste.unit == 0:
        return np.float32(NEUTRAL)
    weight = graph.weights[np.uint32(entry)]
    value = weight / (abs(weight) + taste.unit) if taste.curved else (weight - taste.center) / taste.unit
    return np.float32(min(max(value, -1.0), 1.0))
