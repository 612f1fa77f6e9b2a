"""A low-rank fit of the weights by alternating least squares.

A node has two blocks of BLOCK numbers, one for the edges that leave it and one for those that enter it. A block is a
bias followed by factors, and an edge's scaled weight is fitted by both biases plus the product of the factors.
"""

import numpy as np

from linkcast.kernels.adjacency import OUT, Adjacency, key, row
from linkcast.kernels.jit import inline, kernel
from linkcast.kernels.vectors import Lookup, table_row
from linkcast.kernels.weight_scale import entry_weight, scaled

BLOCK = 16
MOST_FITTED = 512  # entries of a row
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
        start, stop = row(graph, nodes[index])
        for entry in range(start, min(stop, start + MOST_FITTED)):
            weight = entry_weight(graph, entry, direction)
            other = -1 if np.isnan(weight) else table_row(table, key(graph, graph.neighbors[entry]))
            if other >= 0:
                others[count], values[count] = other, scaled(scale, weight)
                count += 1
        bounds[index + 1] = count


@kernel
def solve_blocks(
    rows: np.ndarray,
    bounds: np.ndarray,
    others: np.ndarray,
    values: np.ndarray,
    fixed: np.ndarray,
    ridge: float,
    gram: np.ndarray,
    solved: np.ndarray,
) -> None:
    """Move each of these rows of `solved` toward its ridge regression on `fixed`, by coordinate descent.

    `gram` is float32[BLOCK + 2, BLOCK] of scratch: the normal equations, their right side, and one regressor.
    """
    right, regressor = BLOCK, BLOCK + 1
    for index in range(len(rows)):
        for first in range(BLOCK + 1):
            for second in range(BLOCK):
                gram[first, second] = 0
        for at in range(bounds[index], bounds[index + 1]):
            other = np.uint32(others[at])
            for column in range(BLOCK):
                gram[regressor, column] = fixed[other, column]
            gram[regressor, 0] = 1
            for first in range(BLOCK + 1):
                factor = values[at] - fixed[other, 0] if first == right else gram[regressor, first]
                for second in range(BLOCK):
                    gram[first, second] += factor * gram[regressor, second]
        own = np.uint32(rows[index])
        for first in range(BLOCK):
            gram[first, first] += np.float32(ridge if first else BIAS_RIDGE)
            factor = solved[own, first]
            for second in range(BLOCK):
                gram[right, second] -= factor * gram[first, second]
        for _ in range(SWEEPS):
            for first in range(BLOCK):
                change = gram[right, first] / gram[first, first]
                solved[own, first] += change
                for second in range(BLOCK):
                    gram[right, second] -= change * gram[first, second]
