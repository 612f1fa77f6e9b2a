"""The rows of a table whose products with a vector are largest."""

import numpy as np

from linkcast.kernels.features import dot
from linkcast.kernels.jit import kernel
from linkcast.kernels.list_walk import keep_largest


@kernel
def largest_products(table: np.ndarray, query: np.ndarray, rows: np.ndarray, products: np.ndarray) -> int:
    """Fill `rows` and `products`, largest first, and return how many there are. BLAS would start threads of its own."""
    count = 0
    for row in range(len(table)):
        count = keep_largest(products, rows, count, len(rows), dot(table[row], query), row)
    return count
