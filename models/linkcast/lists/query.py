"""What is asked of a list, and what its items say."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from linkcast.errors import InputError
from linkcast.terms import MOST_RECENT, Linked, RankBy, Side

_CHOICES = {"side": [*Side, None], "rank_by": [*RankBy], "linked": [*Linked]}


@dataclass(frozen=True)
class Query:
    side: Side | None = None  # in a bipartite graph: of the node asked about (a source), or of those trending (targets)
    k: int = 10
    offset: int = 0
    exclude: Sequence[str] = ()
    candidates: Sequence[str] | None = None  # rank just these, as one tier
    category: str | Sequence[str] | None = None  # only nodes that have any of these
    rank_by: RankBy = RankBy.SCORE
    exclude_category: str | Sequence[str] | None = None
    # For recommendations alone.
    recent: Sequence[str] = ()  # oldest first; they count as the node's newest links
    linked: Linked = Linked.EXCLUDE
    exclude_type: str | Sequence[str] | None = None  # with `linked`, leave out the links that have any of these

    def __post_init__(self) -> None:
        if self.k < 1 or self.offset < 0:
            raise InputError(f"k must be at least 1 and offset at least 0, not {self.k} and {self.offset}.")
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise InputError(f"{name} is {' or '.join(filter(None, choices))}, not {getattr(self, name)!r}.")
        if len(self.recent) > MOST_RECENT:
            raise InputError(f"recent may hold {MOST_RECENT} ids, and this has {len(self.recent):,}.")


DEFAULT_QUERY = Query()


def names(given: str | Sequence[str] | None) -> Sequence[str]:
    """A field that takes one name or several."""
    return () if given is None else (given,) if isinstance(given, str) else given


class Reason(NamedTuple):
    id: str
    label: str | None


class Recommendation(NamedTuple):
    """The score is None where nothing is known of who is asking, and the weights where there is no pair to weigh."""

    candidate: str
    label: str | None
    score: float | None
    weight: float | None
    low: float | None
    high: float | None
    shared_neighbors: int
    strategy: Literal["model", "popular"]
    because: tuple[Reason, ...]  # the context's own links that did most for this item
