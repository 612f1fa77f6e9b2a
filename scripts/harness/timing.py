"""Timing several things in turns, and printing the figures as Markdown."""

import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

ROUNDS = 11  # the first only warms up
CALLS = 30 * ROUNDS

Cell = tuple[str, str]  # a row's title and a column's
Figures = Mapping[Cell, object]


class Case(NamedTuple):
    """`ask` takes each request once, and returns the seconds that it took."""

    ask: Callable[[Any], Awaitable[float]]
    requests: Sequence[Any]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


async def alternate(cases: Mapping[Cell, Case]) -> dict[Cell, float]:
    """Each case's median in milliseconds. They take short turns, so that a machine's drift moves them all alike."""
    times: dict[Cell, list[float]] = defaultdict(list)
    for turn in range(ROUNDS):
        for cell, (ask, requests) in cases.items():
            taken = [await ask(request) for request in requests[turn::ROUNDS]]
            if turn:
                times[cell] += taken
    return {cell: 1000 * float(np.median(taken)) for cell, taken in times.items()}


def with_ratio(value: float, base: float) -> str:
    return f"{_text(value)} ({value / base:.2f}x)"


def against_first_column(figures: Mapping[Cell, float]) -> Figures:
    first: dict[str, float] = {}
    cells: dict[Cell, object] = {}
    for (row, column), value in figures.items():
        cells[row, column] = with_ratio(value, first[row]) if row in first else value
        first.setdefault(row, value)
    return cells


def show(*cells: object, header: bool = False) -> None:
    """Print one row of a table."""
    row = f"| {' | '.join(map(_text, cells))} |"
    print(f"\n{row}\n|{'---|' * len(cells)}" if header else row, flush=True)


def show_table(title: str, figures: Figures) -> None:
    columns = dict.fromkeys(column for _, column in figures)
    show(title, *columns, header=True)
    for row in dict.fromkeys(row for row, _ in figures):
        show(row, *(figures.get((row, column), "") for column in columns))


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:,.{0 if cell >= 100 else 1 if cell >= 10 else 2 if cell >= 0.1 else 3}f}"
    return f"{cell:,}" if isinstance(cell, int) else str(cell)
