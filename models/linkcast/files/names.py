"""The usual names of columns."""

import re
from collections.abc import Sequence

from linkcast.files.options import NO_COLUMN, ReadOptions
from linkcast.terms import Side

# What a table is about: the roles of its id columns.
Shape = tuple[str, ...]
PAIR: Shape = ("source", "target")
NODE: Shape = ("id",)
_CHOICES = {PAIR: (*PAIR, "weight", "time", "since", "type"), NODE: (*NODE, "label", "categories")}

_ITEM_NAMES = (
    "item movie product article book song track game business asin parentasin sku stockcode isbn artist anime video "
    "recipe venue"
)
_USER_NAMES = "user customer member reviewer visitor client buyer shopper listener"

# Best first. The two ends are matched a row at a time, so that in `user,item,source` the source is the user.
_END_NAMES = (
    ("source", "target"),
    (_USER_NAMES, _ITEM_NAMES),
    ("source src from origin", "target dst dest destination to tgt trg"),
    (f"{_USER_NAMES} uid session", f"{_ITEM_NAMES} iid friend"),
    ("start sender follower citing head subject", "end receiver recipient followee followed cited tail object"),
    ("node1 nodea id1 user1 vertex1 protein1", "node2 nodeb id2 user2 vertex2 protein2"),
)
_TITLES = " ".join(item + word for item in _ITEM_NAMES.split() for word in ("title", "name"))
_NAMES = {
    "source": " ".join(sources for sources, _ in _END_NAMES),
    "target": " ".join(targets for _, targets in _END_NAMES),
    "id": f"id node vertex {_USER_NAMES} {_ITEM_NAMES} source name",
    "weight": (
        "weight rating count value score strength amount quantity frequency overall stars bookrating playcount plays "
        "qty eventvalue"
    ),
    "time": (
        "time timestamp datetime date ts unixtime createdat created updatedat eventtime eventtimestamp eventdate "
        "unixreviewtime invoicedate orderdate purchasedate transactiondate since"
    ),
    "since": "since",
    "type": "types eventtype event eventname behaviortype behavior actiontype action feedbacktype interactiontype type",
    "label": f"label name title displayname {_TITLES} primarytitle username",
    "categories": "categories category genres genre tags class categoryl1",
    "hidden": "hidden ishidden",
    "vector": "vector embedding",
    "side": "side",
    "row number": "id edge row index key",
    "not a weight": "id edge row index key type label year start end price unitprice",
}
_SUFFIXES = ("", "id", "node", "nodeid", "key", "code", "no", "number", "name")


def _plain(name: str) -> str:
    """`From Node`, `from_node` and Neo4j's `:START_ID(User)`, `r.weight` and `weight:float`, without the dressing."""
    name = re.sub(r"\(.*\)|(?<=\w):\w+$|^\w\.(?=\w{2})", "", name.strip())
    return re.sub(r"[\W_]+", "", name.casefold())


def _best(names: Sequence[str], wanted: str, suffixes: Sequence[str] = _SUFFIXES) -> list[int]:
    plain = [_plain(name) for name in names]
    spellings = (word + suffix for word in wanted.split() for suffix in suffixes)
    best = next((spelling for spelling in spellings if spelling in plain), None)
    return [at for at, name in enumerate(plain) if name == best]


def named(names: Sequence[str], role: str) -> list[int]:
    """The columns that have the best of this role's usual names: none, one, or several that are spelled alike."""
    return _best(names, _NAMES[role], ("",) if role in ("weight", "time", "since", "type", "vector") else _SUFFIXES)


def is_named_as_id(name: str) -> bool:
    """Such as `order_id`, `sessionId` or `InvoiceNo`, but not `paid`."""
    return bool(re.search(r"[\W_](?i:id|no|code)$|[a-z](?:I[Dd]|No|Code)$", name.strip()))


def named_side(name: str) -> Side | None:
    """The side of a bipartite graph that a column such as `userId` or `movieId` is about."""
    return Side.TARGET if _best([name], _ITEM_NAMES) else Side.SOURCE if _best([name], _USER_NAMES) else None


def spelled(names: Sequence[str], name: str) -> list[int]:
    """The columns with the name that a user gave, in any case if none has it exactly."""
    exact = [at for at, other in enumerate(names) if other == name]
    return exact or [at for at, other in enumerate(names) if other.strip().casefold() == name.strip().casefold()]


def named_keys(names: Sequence[str], shape: Shape) -> list[list[int]]:
    """As `named`, for each id column of a shape."""
    if shape == PAIR:
        for sources, targets in _END_NAMES:
            if all(ends := [_best(names, sources), _best(names, targets)]):
                return ends
    elif not _best(names, "id node vertex") and all(both := [_best(names, _USER_NAMES), _best(names, _ITEM_NAMES)]):
        return [min(both)]  # a list of items may go on to name each one's owner
    return [named(names, role) for role in shape]


def chosen(options: ReadOptions, shape: Shape) -> dict[str, str]:
    """The columns that the user has chosen for this shape of table, by role."""
    return {role: str(choice) for role in _CHOICES[shape] if (choice := getattr(options, role)) is not None}


def is_known_header(fields: Sequence[str], shape: Shape, options: ReadOptions) -> bool:
    """Whether these fields name every id column, or every column that the user has named."""
    words = [name for name in chosen(options, shape).values() if name and not name.isdecimal() and name != NO_COLUMN]
    if words:
        return all(spelled(fields, word) for word in words)
    return all(named_keys(fields, shape))


def has_known_name(fields: Sequence[str], shape: Shape) -> bool:
    words = [field for field in fields if not _numbered(field)]
    return any(named(words, role) for role in (*shape, "weight", "time"))


def are_like_ids(fields: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """`user1,user2` is a usual header, but not above `user3,user4`."""
    return any(
        _numbered(field) and any(map(_numbered, row[at : at + 1]))
        for at, field in enumerate(fields[:2])
        for row in below
    )


def _numbered(field: str) -> bool:
    return bool(re.fullmatch(r"(?:node|id|user|vertex|protein)(?:\d+|[a-z])", _plain(field)))
