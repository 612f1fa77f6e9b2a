"""From a request's bytes to checked values. pydantic does it in one step, several times faster than FastAPI would."""

import json
from collections import Counter
from functools import cache
from typing import Any, get_args, get_origin
from urllib.parse import parse_qsl

import numpy as np
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError

from linkcast.errors import InputError

_SHORT_LISTS = 4096  # room for all a request's fields, and for its lists that have a fixed limit
_VALUES_AN_ITEM = 24  # on average, in a prediction request; a pair may come with all the fields of an edge
_BLOCK = 2**18
_NESTING = np.zeros(256, np.int8)
_NESTING[list(b"[{")], _NESTING[list(b"]}")] = 1, -1


def parse_query(model: type[BaseModel], query: bytes) -> BaseModel:
    lists, fields = _list_fields(model), dict[str, Any]()
    for name, value in parse_qsl(query.decode(errors="replace"), keep_blank_values=True):
        if name in lists:
            fields.setdefault(name, []).append(value)
        elif name in fields and name in model.model_fields:
            raise _given_twice("query", name)
        else:
            fields[name] = value
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise _invalid(error, "query") from None


def parse_body(model: type[BaseModel], data: bytes, most_items: int, *, vectors: bool) -> BaseModel:
    """A request has at most two lists of `most_items`. Only with `vectors` may an item hold thousands of values."""
    data = data.removeprefix(b"\xef\xbb\xbf")
    if _too_many_values(data, 2 * most_items + _SHORT_LISTS, vectors):
        raise InputError(f"A list may hold {most_items:,} items (LINKCAST_MAX_PAIRS), and this body has far more.")
    try:
        body = model.model_validate_json(data)
    except ValidationError as error:
        raise _invalid(error) from None
    # pydantic would keep the last. A name's second mention is nearly always inside an item or an id.
    if any(data.count(b'"%s"' % name.encode()) != 1 for name in body.model_fields_set):
        names = json.loads(data, object_pairs_hook=lambda fields: [name for name, _ in fields], parse_int=str)
        if len(names) > len(set(names)):
            raise _given_twice(Counter(names).most_common(1)[0][0])
    return body


def _too_many_values(data: bytes, most: int, vectors: bool) -> bool:
    """Counts the commas outside strings, since a parser builds millions of values before anything can refuse them."""
    if len(data) <= most or data.count(b",") <= most:
        return False
    text = np.frombuffer(data.replace(b"\\\\", b"").replace(b'\\"', b""), np.uint8)
    in_string, depth, items, values = False, 0, 0, 0
    for start in range(0, len(text), _BLOCK):
        block = text[start : start + _BLOCK]
        quoted = np.logical_xor.accumulate(block == ord('"')) ^ in_string
        depths = depth + np.cumsum(_NESTING[block] * ~quoted, dtype=np.int32)
        commas = depths[(block == ord(",")) & ~quoted]
        in_string, depth = quoted[-1], depths[-1]
        items, values = items + int((commas <= 2).sum()), values + len(commas)
        if items > most or (values > most * _VALUES_AN_ITEM and not vectors):
            return True
    return False


@cache
def _list_fields(model: type[BaseModel]) -> frozenset[str]:
    def is_list(annotation: Any) -> bool:
        return get_origin(annotation) is list or any(map(is_list, get_args(annotation)))

    return frozenset(name for name, field in model.model_fields.items() if is_list(field.annotation))


def _given_twice(*location: str) -> RequestValidationError:
    return RequestValidationError([{"type": "", "loc": location, "msg": "It may be given only once"}])


def _invalid(error: ValidationError, *place: str) -> RequestValidationError:
    if error.error_count() > 1000:  # listing them would cost more than the request did
        return RequestValidationError([{"type": "", "loc": place, "msg": f"It has {error.error_count():,} faults"}])
    faults = error.errors(include_url=False, include_input=False, include_context=False)
    return RequestValidationError([{**fault, "loc": (*place, *fault["loc"])} for fault in faults])
