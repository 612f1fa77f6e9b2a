"""How kernels are compiled and cached."""

import ast
import hashlib
import os
from collections.abc import Callable
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

import numba
from platformdirs import user_cache_path

Kernel = Callable[..., Any]


def _imported_kernels(source: str) -> set[str]:
    """The modules of this package that a source imports, in any form."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), __package__)
            names += [f"{origin}.{alias.name}" for alias in node.names]
    return {name.split(".")[2] for name in names if name.startswith(f"{__package__}.")}


@cache
def _fingerprint(module: str) -> str:
    """A hash of a kernel module and of those it imports: numba's own cache misses edits to callees in other files."""
    source = Path(__file__).with_name(f"{module}.py").read_text(encoding="utf-8")
    imported = sorted(_imported_kernels(source))
    return hashlib.sha256("".join([source, *map(_fingerprint, imported)]).encode()).hexdigest()[:16]


def _compile(function: Kernel, **options: Any) -> Any:
    # Kernels allocate nothing, so reference counting is off: its atomic updates cost more than the loops they wrap.
    return numba.njit(nogil=True, error_model="numpy", _nrt=False, no_cfunc_wrapper=True, **options)(function)


def kernel(function: Kernel) -> Kernel:
    """A function that Python calls. It writes into arrays that the caller provides."""
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("linkcast"))
    usual = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(root / _fingerprint(function.__module__.rpartition(".")[2]))
    try:
        return _compile(function, cache=True)
    finally:
        numba.config.CACHE_DIR = usual


def step(function: Kernel) -> Kernel:
    """A function that only other kernels call."""
    return _compile(function, no_cpython_wrapper=True)


def inline(function: Kernel) -> Kernel:
    """A step that is copied into its callers. A call that passes a graph copies hundreds of words, so loops need it."""
    return _compile(function, no_cpython_wrapper=True, forceinline=True)


def vectorized(function: Kernel) -> Kernel:
    """A step whose sums may be taken in any order, so that vector instructions can take them."""
    return _compile(function, no_cpython_wrapper=True, fastmath={"reassoc", "contract"})


def view(function: Kernel) -> Kernel:
    """A step that returns part of an array. With no reference counting, numba allows that only once it is inlined."""
    return _compile(function, no_cpython_wrapper=True, inline="always")
