"""A low-rank fit of the weights by alternating least squares.

A node has two blocks of BLOCK numbers, one for the edges that leave it and one for those that enter it. A block is a
bias followed by factors, and an edge's scaled weight is fitted by both biases plus the product of the factors.
"""

import numpy as np

from linkcast.kernels.adjacency import ECHO, IN, OUT, Adjacency, key, row
from linkcast.kernels.jit import inline, kernel
from linkcast.kernels.vectors import Lookup, table_row
from linkcast.kernels.weight_scale import entry_weight, scaled

BLOCK = 16
DIRECTIONS = (OUT, IN)  # in the order of the blocks
MOST_FITTED = 512  # neighbors of a node
BIAS_RIDGE, SWEEPS = 1.5, 3


@inline
def block(direction: int) -> int:
    """The first column of a node's block for OUT or IN."""
    return 0 if direction == OUT else BLOCK


@kernel
def list_weights(
    graph: Adjacency,
    table: Lookup,
    scale: np.ndarray,
    nodes: np.ndarray,
    direction: int,
    bounds: np.ndarray,
    others: np.ndarray,
    values: np.ndarray,
) -> None:
    """A CSR of each node's edges in one direction: the other end's row in `table`, and the scaled weight."""
    count = bounds[0] = 0
    for index in range(len(nodes)):
        start, entry = row(graph, nodes[index])
        left = MOST_FITTED
        while left > 0 and entry > start:
            entry -= 1
            left -= graph.marks[entry] & ECHO == 0
            weight = entry_weight(graph, entry, direction)
            other = -1 if np.isnan(weight) else table_row(table, key(graph, graph.neighbors[entry]))
            if other >= 0:
                others[count], values[count] = other, scaled(scale, weight)
                count += 1
        bounds[index + 1] = count


@inline
def _add_row(target: np.ndarray, to: int, factor: float, source: np.ndarray, at: int) -> None:
    # A length that is not a constant: the compiler would unroll that loop, and then use no vector instructions.
    for column in range(np.uint64(target.shape[1])):
        target[to, column] += factor * source[at, column]


@kernel
def solve_blocks(
    indices: np.ndarray,
    rows: np.ndarray,
    bounds: np.ndarray,
    others: np.ndarray,
    values: np.ndarray,
    fixed: np.ndarray,
    ridge: float,
    gathered: np.ndarray,
    gram: np.ndarray,
    right: np.ndarray,
    solved: np.ndarray,
) -> None:
    """Move `solved[rows[indices]]` toward their ridge regressions on `fixed`, by coordinate descent.

    The scratch arrays are float32 with BLOCK columns: MOST_FITTED rows of regressors, and the normal equations' BLOCK
    rows and one right side.
    """
    for index in indices:
        start, count, own = bounds[index], bounds[index + 1] - bounds[index], rows[index]
        # Both ends of each row are fetched first, in a loop short enough for their cache misses to overlap.
        for at in range(count):
            gathered[at, 0] = fixed[others[start + at], 0]
            gathered[at, BLOCK - 1] = fixed[others[start + at], BLOCK - 1]
        for first in range(BLOCK):
            right[0, first] = 0
            for second in range(BLOCK):
                gram[first, second] = 0
        for at in range(count):
            for column in range(1, BLOCK - 1):
                gathered[at, column] = fixed[np.uint32(others[start + at]), column]
            target, gathered[at, 0] = values[start + at] - gathered[at, 0], 1
            _add_row(right, 0, target, gathered, at)
            for first in range(BLOCK):
                _add_row(gram, first, gathered[at, first], gathered, at)
        for first in range(BLOCK):
            gram[first, first] += np.float32(ridge if first else BIAS_RIDGE)
            _add_row(right, 0, -solved[own, first], gram, first)
        for _ in range(SWEEPS):
            for first in range(BLOCK):
                change = right[0, first] / gram[first, first]
                solved[own, first] += change
                _add_row(right, 0, -change, gram, first)
