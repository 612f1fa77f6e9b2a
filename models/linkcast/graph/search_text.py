"""Ids and labels as a person types them: in lower case, and with no accents or commas."""

import pyarrow as pa
import pyarrow.compute as pc

_TEXT = pa.large_string()
_ACCENTS = "[\u0300-\u036f]"
# These have no accent that Unicode could split off.
_SPELLINGS = {
    "ß": "ss",
    "æ": "ae",
    "œ": "oe",
    "ø": "o",
    "ł": "l",
    "đ": "d",
    "\u0131": "i",
    "ς": "\u03c3",
    "\u2019": "'",
}


def plain(texts: pa.Array) -> pa.Array:
    """Most texts are ASCII, and are spared the slow steps."""
    foreign = pc.invert(pc.string_is_ascii(texts))
    some = pc.utf8_lower(pc.utf8_normalize(texts.filter(foreign), "NFKD"))
    some = pc.replace_substring_regex(some, _ACCENTS, "")
    for letter, spelling in _SPELLINGS.items():
        some = pc.replace_substring(some, letter, spelling)
    return pc.replace_substring(pc.replace_with_mask(pc.ascii_lower(texts), foreign, some), ",", " ")


def search_texts(ids: pa.Array, labels: pa.Array) -> pa.Array:
    """For each node, one text that holds `as_field(id)` and `as_field(label)`, both plain."""
    end, space = pa.scalar("\n", _TEXT), pa.scalar(" ", _TEXT)
    return plain(pc.binary_join_element_wise(end, ids, end, labels.fill_null(""), end, space))


def as_field(text: str) -> str:
    """What a node's search text holds if this is its whole id or label."""
    return f"\n {text} \n"
