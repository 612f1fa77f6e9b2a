"""The words that every layer shares. Importing them loads no numerical library."""

import unicodedata
from enum import StrEnum

DISMISS = "dismiss"  # the one reserved type of edge: "not interested", or a block. It is no link.
MOST_TYPES = 32  # different ones in a graph
MOST_CATEGORIES = 1_000  # of a node
LONGEST_VECTOR = 4_096
MOST_RECENT = 100  # ids in a list's `recent`


class Kind(StrEnum):
    UNDIRECTED = "undirected"
    DIRECTED = "directed"
    BIPARTITE = "bipartite"


class Side(StrEnum):
    """The two namespaces of a bipartite graph. In the other kinds every node is on the source side."""

    SOURCE = "source"
    TARGET = "target"


class Task(StrEnum):
    LINK = "link"
    WEIGHT = "weight"
    RECOMMEND = "recommend"  # a link model can do this too


class Split(StrEnum):
    RANDOM = "random"
    TIME = "time"


class Device(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


class RankBy(StrEnum):
    SCORE = "score"
    WEIGHT = "weight"


class Linked(StrEnum):
    """Whether a list holds the nodes that its node already links to."""

    EXCLUDE = "exclude"
    INCLUDE = "include"
    ONLY = "only"


def target_side(kind: Kind) -> Side:
    """The side on which the second node of a pair is found."""
    return Side.TARGET if kind is Kind.BIPARTITE else Side.SOURCE


def normalize_id(value: str | int) -> str:
    return unicodedata.normalize("NFC", str(value).strip())


def normalize_ids(ids: list[str]) -> list[str]:
    """The same for many, several times as fast where they are ASCII, which has one form."""
    return list(map(str.strip if "".join(ids).isascii() else normalize_id, ids))
