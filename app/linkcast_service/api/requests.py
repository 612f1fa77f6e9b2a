"""What callers send. Pairs and edges are TypedDicts, so that checking one makes no object but its dict.

The examples work on the demo's graph. A limit that is a setting is checked by the route, and marked here so that the
OpenAPI document can state its value.
"""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, NotRequired, TypedDict

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetPydanticSchema,
    Strict,
    with_config,
)
from pydantic_core import core_schema

from linkcast.terms import LONGEST_VECTOR, MOST_CATEGORIES, MOST_RECENT, MOST_TYPES, Linked, RankBy, Side, normalize_id

LIMIT = "x-limit"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_FLOAT32 = 3.4e38
_LONGEST_TOKEN_LIFE = 24 * 60 * 60
_EXACT = ConfigDict(strict=True, extra="forbid")  # a misspelt field must not pass for an omitted one
_EXACT_QUERY = ConfigDict(extra="forbid")  # the same in a URL, where every value is text
_ENDS_ALONE = ConfigDict(strict=True, extra="ignore")  # so that an edge can be sent as it stands


def bounded(keyword: str, setting: str, **options: Any) -> Any:
    return Field(json_schema_extra={LIMIT: {keyword: setting}}, **options)


def example(**body: Any) -> ConfigDict:
    return _EXACT | ConfigDict(json_schema_extra={"examples": [body]})


def _text_or_integer(*_: Any) -> core_schema.CoreSchema:
    number = core_schema.no_info_after_validator_function(str, core_schema.int_schema(strict=True))
    text = core_schema.str_schema(strict=True, metadata={"pydantic_js_extra": {LIMIT: {"maxLength": "max_id_length"}}})
    message = "An id must be text or an integer"
    return core_schema.union_schema(
        [text, number], mode="left_to_right", custom_error_type="id", custom_error_message=message
    )


def _storable(text: str) -> str:
    if "\0" in text:
        raise ValueError("A NUL character cannot be stored")
    return text


def _stored_id(id: str) -> str:
    if not (id := normalize_id(id)):
        raise ValueError("An id must not be blank")
    return _storable(id)


def _label(text: str) -> str | None:
    """As a file's cell is read."""
    return normalize_id(text) or None


def _categories(names: list[str]) -> list[str]:
    return [name for name in map(normalize_id, names) if name]


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _type(name: str) -> str:
    if not (name := normalize_id(name)):
        raise ValueError("A type must not be blank")
    return name


def _dated(value: Any) -> Any:
    """pydantic would take any digits, such as 20240305, for seconds since 1970."""
    if not (isinstance(value, str) and _DATE.match(value)):
        raise ValueError("A time must be text with a date, a time and a zone, such as 2024-03-05T09:30:00Z")
    return value


def _in_order(edge: Any) -> Any:
    if edge.get("since") is not None and edge.get("time") is not None and edge["since"] > edge["time"]:
        raise ValueError("`since` must not be later than `time`")
    return edge


def _microseconds(time: datetime) -> int:
    try:
        return (time.astimezone(UTC) - _EPOCH) // timedelta(microseconds=1)
    except OverflowError:
        raise ValueError("A time must lie in the years 1 to 9999") from None


Id = Annotated[str, GetPydanticSchema(_text_or_integer)]
StoredId = Annotated[Id, AfterValidator(_stored_id)]
Text = Annotated[str, bounded("maxLength", "max_id_length")]
StoredText = Annotated[Text, AfterValidator(_storable)]
QueryId = Annotated[Text, AfterValidator(_stored_id)]
Weight = Annotated[float, Field(allow_inf_nan=False)]
Time = Annotated[AwareDatetime, Strict(False), BeforeValidator(_dated), AfterValidator(_microseconds)]
Label = Annotated[StoredText, AfterValidator(_label)]
Categories = Annotated[list[StoredText], Field(max_length=MOST_CATEGORIES, fail_fast=True), AfterValidator(_categories)]
EdgeType = Annotated[StoredText, AfterValidator(_type)]
EdgeTypes = Annotated[list[EdgeType], Field(max_length=MOST_TYPES, fail_fast=True)]
Vector = Annotated[
    list[Annotated[Weight, Field(ge=-_FLOAT32, le=_FLOAT32)]],
    Field(min_length=1, max_length=LONGEST_VECTOR, fail_fast=True),
]
Many = bounded("maxItems", "max_pairs", fail_fast=True)
_SomeNames = Annotated[list[Text], Field(max_length=MOST_CATEGORIES, fail_fast=True)]
Names = Annotated[_SomeNames | None, BeforeValidator(_listed, json_schema_input_type=_SomeNames | Text | None)]
NodeSide = Annotated[Side, Field(description="In a bipartite graph, the side that the node is on.")]


@with_config(_ENDS_ALONE)
class Pair(TypedDict):
    source: Id
    target: Id


@with_config(_ENDS_ALONE)
class StoredPair(TypedDict):
    source: StoredId
    target: StoredId


@with_config(_EXACT)
class Edge(StoredPair):
    """An omitted field keeps its value, and null clears it."""

    weight: NotRequired[Weight | None]
    time: NotRequired[Annotated[Time | None, Field(description="Of the latest event.")]]
    since: NotRequired[Annotated[Time | None, Field(description="Of the first event. It can only be lowered.")]]
    types: NotRequired[Annotated[EdgeTypes | None, Field(description="The kinds of event seen. `dismiss` blocks.")]]


@with_config(_EXACT)
class Increment(StoredPair):
    weight: NotRequired[Annotated[Weight, Field(description="What to add; 1 if omitted.")]]
    time: NotRequired[Time | None]
    type: NotRequired[Annotated[EdgeType | None, Field(description="The kind of event, added to the edge's types.")]]


@with_config(_EXACT)
class NodeDetails(TypedDict):
    """An omitted field keeps its value, and null clears it."""

    id: StoredId
    side: NotRequired[NodeSide]
    label: NotRequired[Label | None]
    categories: NotRequired[Categories | None]
    hidden: NotRequired[Annotated[bool | None, Field(description="Keeps the node out of all recommendations.")]]
    vector: NotRequired[Annotated[Vector | None, Field(description="Your own embedding, of one length for each side.")]]


class Fresh(BaseModel):
    min_revision: int | None = Field(
        None, ge=0, le=2**53, description="Wait briefly until this revision is served, and otherwise answer 503."
    )


class Prediction(Fresh):
    model: str | None = Field(None, max_length=100, description="By default, the task's default model.")


class PairsRequest(Prediction):
    model_config = example(pairs=[{"source": "SFO", "target": "JFK"}, {"source": "OAK", "target": "MIA"}])

    pairs: Annotated[list[Pair], Many]


class ExplainRequest(Prediction):
    model_config = example(source="OAK", target="MIA")

    source: Id
    target: Id


class ListOptions(Fresh):
    """What every list takes. In a URL, a parameter that takes several values is repeated for each."""

    side: NodeSide = Side.SOURCE
    k: Annotated[int, bounded("maximum", "max_rank", ge=1, description="How many to return.")] = 10
    offset: Annotated[int, bounded("maximum", "max_rank", ge=0, description="How many to skip.")] = 0
    exclude: Annotated[list[Id], Many] = Field(default_factory=list, description="Leave these out.")
    candidates: Annotated[list[Id], Many] | None = Field(None, description="Rank only these.")
    category: Names = Field(None, description="Only nodes that have any of these categories, in any letter case.")
    exclude_category: Names = Field(None, description="Leave out the nodes that have any of these.")


class RecommendationsOptions(ListOptions, Prediction):
    node: Id | None = Field(None, description="Whom to recommend for. A visitor has `recent` alone.", examples=["SFO"])
    recent: list[Id] = Field(
        default_factory=list,
        max_length=MOST_RECENT,
        fail_fast=True,
        description="Oldest first. They count as the node's newest links, and are not stored.",
    )
    linked: Linked = Field(Linked.EXCLUDE, description="Whether the nodes that it already links to are listed.")
    exclude_type: Names = Field(None, description="With `linked`, leave out the links that have any of these types.")
    rank_by: RankBy = RankBy.SCORE
    weight_model: str | None = Field(None, max_length=100, description="By default, the default one, if trained.")


class SimilarOptions(ListOptions):
    side: NodeSide = Field(Side.SOURCE, description="If omitted: the source of that id, or else the target.")
    node: Id = Field(examples=["SFO"])


class TrendingOptions(ListOptions):
    side: Side = Field(Side.TARGET, description="In a bipartite graph, the side to list.")


class RecommendationsRequest(RecommendationsOptions):
    model_config = example(node="SFO", k=5, exclude=["LGA"])


class RecommendationsQuery(RecommendationsOptions):
    model_config = _EXACT_QUERY


class SimilarRequest(SimilarOptions):
    model_config = example(node="SFO", k=5)


class SimilarQuery(SimilarOptions):
    model_config = _EXACT_QUERY


class TrendingRequest(TrendingOptions):
    model_config = example(k=5, category=["CA", "OR"])


class TrendingQuery(TrendingOptions):
    model_config = _EXACT_QUERY


class TokenRequest(BaseModel):
    model_config = example(node="SFO", expires_in=900)

    node: StoredId = Field(description="It need not be in the graph yet.")
    side: NodeSide = Side.SOURCE
    expires_in: int = Field(3600, ge=1, le=_LONGEST_TOKEN_LIFE, description="In seconds.")


class EdgesRequest(BaseModel):
    model_config = example(edges=[{"source": "OAK", "target": "MIA", "weight": 120, "time": "2026-01-05T09:30:00Z"}])

    edges: Annotated[list[Annotated[Edge, AfterValidator(_in_order)]], Many]


class IncrementsRequest(BaseModel):
    model_config = example(edges=[{"source": "OAK", "target": "MIA", "weight": 1}])

    edges: Annotated[list[Increment], Many]


class DeletionsRequest(BaseModel):
    model_config = example(edges=[{"source": "OAK", "target": "MIA"}])

    edges: Annotated[list[StoredPair], Many]


class NodesRequest(BaseModel):
    model_config = example(nodes=[{"id": "NEW", "label": "A new airport", "categories": ["CA"], "hidden": False}])

    nodes: Annotated[list[NodeDetails], Many]


class DeleteNodeQuery(BaseModel):
    model_config = _EXACT_QUERY

    id: QueryId = Field(examples=["NEW"])
    side: Side | None = Field(None, description="In a bipartite graph, needed if a target has this id.")


class ActivateRequest(BaseModel):
    model_config = example(version=1)

    version: int = Field(ge=1, lt=2**31)
