"""Asking for memory before it is read, so that the waits for many rows overlap instead of adding up."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from linkcast.kernels.adjacency import Adjacency, row, slot
from linkcast.kernels.jit import inline

CACHE_LINE = 64  # bytes
_FOR_READING, _KEEP_CLOSE, _AS_DATA = 0, 3, 1  # the arguments of llvm.prefetch


@intrinsic
def _fetch(_: Any, array: Any, index: Any, lines: Any) -> Any:
    """Start loading the cache line that is so many past `array[index]`. It is a hint, so that need not exist."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        fields = context.make_array(array)(context, builder, arguments[0])
        at, past = (context.cast(builder, arguments[n], signature.args[n], types.intp) for n in (1, 2))
        offset = builder.mul(at, builder.extract_value(fields.strides, 0))
        offset = builder.add(offset, builder.mul(past, cgutils.intp_t(CACHE_LINE)))
        address = cgutils.pointer_add(builder, fields.data, offset, cgutils.voidptr_t)
        hints = [cgutils.int32_t(hint) for hint in (_FOR_READING, _KEEP_CLOSE, _AS_DATA)]
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * len(hints)])
        builder.call(cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0"), [address, *hints])

    return types.void(array, index, lines), generate


@inline
def fetch(values: np.ndarray, index: int) -> None:
    _fetch(values, index, 0)


@inline
def fetch_run(values: np.ndarray, start: int, stop: int) -> None:
    for line in range(((stop - start) * values.itemsize + CACHE_LINE - 1) // CACHE_LINE):
        _fetch(values, start, line)
    fetch(values, stop - 1)


@inline
def fetch_span(graph: Adjacency, node: int) -> None:
    fetch(graph.spans, slot(graph, node))


@inline
def fetch_entries(graph: Adjacency, start: int, stop: int) -> None:
    fetch_run(graph.neighbors, start, stop)
    fetch_run(graph.marks, start, stop)
    fetch_run(graph.moments, start, stop)
    if len(graph.weights):
        fetch_run(graph.weights, start, stop)


@inline
def fetch_newest(graph: Adjacency, node: int, most: int) -> None:
    start, stop = row(graph, node)
    fetch_entries(graph, max(start, stop - most), stop)
