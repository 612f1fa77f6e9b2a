"""Rows that cannot be read: refused at the first, or with `--skip-bad-rows` left out and counted."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice

from linkcast.errors import InputError

_SHOWN = 3  # of each cause


class BadRowError(InputError):
    """`fix` names options that only an import has, so `offering_options` adds it."""

    def __init__(self, message: str, fix: str = "", row: int = 0) -> None:
        super().__init__(message)
        self.fix, self.row = fix, row


@contextmanager
def offering_options() -> Iterator[None]:
    try:
        yield
    except BadRowError as error:
        sentences = (str(error), error.fix, "To import the other rows, give --skip-bad-rows.")
        raise InputError(" ".join(filter(None, sentences))) from None


@dataclass
class BadRows:
    """Those that were skipped, by cause."""

    counts: Counter[str] = field(default_factory=Counter)
    examples: dict[str, list[str]] = field(default_factory=dict)

    def add(self, cause: str, count: int, examples: Iterable[str]) -> None:
        self.counts[cause] += count
        shown = self.examples.setdefault(cause, [])
        shown += islice(examples, _SHOWN - len(shown))
