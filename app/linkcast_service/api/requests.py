"""What callers send. Pairs and edges are TypedDicts, so that checking one makes no object but its dict.

The examples work on the demo's graph. A limit that is a setting is checked by the route, and marked here so that the
OpenAPI document can state its value.
"""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, NotRequired

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field, GetPydanticSchema, with_config
from pydantic_core import core_schema
from typing_extensions import TypedDict

from linkcast.terms import RankBy, Side, normalize_id

LIMIT = "x-limit"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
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
Time = Annotated[AwareDatetime, AfterValidator(_microseconds)]
Many = bounded("maxItems", "max_pairs", fail_fast=True)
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
    time: NotRequired[Time | None]


@with_config(_EXACT)
class Increment(StoredPair):
    weight: NotRequired[Annotated[Weight, Field(description="What to add; 1 if omitted.")]]
    time: NotRequired[Time | None]


@with_config(_EXACT)
class NodeDetails(TypedDict):
    """An omitted field keeps its value, and null clears it."""

    id: StoredId
    side: NotRequired[NodeSide]
    label: NotRequired[StoredText | None]
    categories: NotRequired[Annotated[list[StoredText], Field(fail_fast=True)] | None]
    hidden: NotRequired[Annotated[bool | None, Field(description="Keeps the node out of all recommendations.")]]


class Prediction(BaseModel):
    model: str | None = Field(None, max_length=100, description="By default, the task's default model.")
    min_revision: int | None = Field(
        None, ge=0, le=2**53, description="Wait briefly until this revision is served, and otherwise answer 503."
    )


class PairsRequest(Prediction):
    model_config = example(pairs=[{"source": "SFO", "target": "JFK"}, {"source": "OAK", "target": "MIA"}])

    pairs: Annotated[list[Pair], Many]


class ExplainRequest(Prediction):
    model_config = example(source="OAK", target="MIA")

    source: Id
    target: Id


class RecommendationOptions(Prediction):
    side: NodeSide = Side.SOURCE
    k: Annotated[int, bounded("maximum", "max_rank", ge=1, description="How many to return.")] = 10
    offset: Annotated[int, bounded("maximum", "max_rank", ge=0, description="How many to skip.")] = 0
    category: Text | None = Field(None, description="Recommend only nodes that have this category.")
    rank_by: RankBy = RankBy.SCORE
    weight_model: str | None = Field(None, max_length=100, description="By default, the default one, if trained.")


class RecommendationsRequest(RecommendationOptions):
    model_config = example(node="SFO", k=5, exclude=["LGA"])

    node: Id
    exclude: Annotated[list[Id], Many] = Field([], description="Leave these out.")
    candidates: Annotated[list[Id], Many] | None = Field(None, description="Rank only these.")


class RecommendationsQuery(RecommendationOptions):
    model_config = _EXACT_QUERY

    node: Text = Field(examples=["SFO"])
    exclude: list[Text] = Field([], description="Leave these out. Repeat the parameter for each.")
    candidates: list[Text] | None = Field(None, description="Rank only these. Repeat the parameter for each.")


class EdgesRequest(BaseModel):
    model_config = example(edges=[{"source": "OAK", "target": "MIA", "weight": 120, "time": "2026-01-05T09:30:00Z"}])

    edges: Annotated[list[Edge], Many]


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
    side: NodeSide = Side.SOURCE


class ActivateRequest(BaseModel):
    model_config = example(version=1)

    version: int = Field(ge=1, lt=2**31)
