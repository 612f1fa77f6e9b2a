"""What callers get. These classes describe replies in the OpenAPI document; the routes build plain values."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from linkcast.terms import Kind, Side, Task

_ADMIN_ONLY = "Null unless the caller has an admin key."


class Revision(BaseModel):
    revision: int = Field(description="A counter that each write raises by one.", examples=[1])


class Written(Revision):
    """What a write did. An edge or node that it left as it was is not counted."""

    edges_added: int
    edges_changed: int
    edges_removed: int
    nodes_added: int
    nodes_changed: int
    nodes_removed: int


class ModelUsed(BaseModel):
    name: str = Field(examples=["mlink"])
    version: int | None = Field(description="Null for a heuristic.", examples=[1])


class Answer(Revision):
    model: ModelUsed


class PairResult(BaseModel):
    source: str = Field(examples=["SFO"])
    target: str = Field(examples=["JFK"])
    error: Literal["unknown_node", "same_node"] | None = Field(None, description="If present, the numbers are null.")


class Score(PairResult):
    score: float | None = Field(description="In 0..1 for a trained model; a heuristic's raw value.", examples=[0.98])
    linked: bool | None = Field(description=f"Whether the edge exists. {_ADMIN_ONLY}")


class Interval(BaseModel):
    weight: float | None = Field(description="Supposing that the link exists, in the graph's units.", examples=[950])
    low: float | None = Field(description="With `high`, bounds an 80% interval.", examples=[400])
    high: float | None = Field(examples=[2100])


class PredictedWeight(Interval, PairResult):
    observed: float | None = Field(description=f"The stored weight, if there is one. {_ADMIN_ONLY}")


class Scores(Answer):
    results: list[Score] = Field(description="In the order of `pairs`.")


class Weights(Answer):
    results: list[PredictedWeight] = Field(description="In the order of `pairs`.")


class Reason(BaseModel):
    id: str = Field(examples=["LAX"])
    label: str | None


class Recommendation(Interval):
    candidate: str = Field(examples=["MCO"])
    label: str | None
    score: float | None = Field(description="Null if nothing is known of who is asking.", examples=[0.97])
    shared_neighbors: int
    strategy: Literal["model", "popular"] = Field(description="`popular` where the graph offers no more candidates.")
    because: list[Reason] = Field(description="Up to three own links or `recent` ids that did most for this item.")


class Recommendations(Answer):
    weight_model: ModelUsed | None
    items: list[Recommendation]


class NewToken(BaseModel):
    token: str = Field(description="It goes where a key goes.")
    expires: datetime
    may_write: bool = Field(description="Whether it may write its node's own edges.")


class Category(BaseModel):
    name: str = Field(examples=["CA"])
    nodes: int = Field(description="How many have it, in any letter case.")


class Categories(Revision):
    total: int = Field(description="In all pages.")
    categories: list[Category] = Field(description="The most common first.")


class NodeName(BaseModel):
    id: str = Field(examples=["SFO"])
    side: Side
    label: str | None = Field(examples=["San Francisco International"])


class SubgraphNode(BaseModel):
    label: int = Field(description="The structural label, from the distances to the pair's two ends.")
    members: list[NodeName] = Field(description="The graph's nodes that were merged into this one.")


class Subgraph(BaseModel):
    scale: int
    nodes: list[SubgraphNode] = Field(description="The first two are the source and the target.")
    edges: list[list[int]] = Field(description="Pairs of positions in `nodes`, without direction.")


class EdgeDetails(BaseModel):
    weight: float | None
    time: datetime | None = Field(description="Of the edge's latest event.")
    since: datetime | None = Field(description="Of its first event.")
    types: list[str]


class EndLink(EdgeDetails):
    source: int = Field(description="A position in the first subgraph's `nodes`, as `target` is.")
    target: int


class End(BaseModel):
    """What an end's links say of it, without those between the two ends."""

    links: int
    latest: datetime | None = Field(description="The time of the newest.")
    mean_weight: float | None


class CategoryMatch(BaseModel):
    name: str = Field(description="A category of the target.", examples=["FL"])
    shared: bool = Field(description="Whether the source has it too.")
    neighbors: int = Field(description="How many of the source's `compared_neighbors` have it.")


class Explanation(Answer):
    source: NodeName
    target: NodeName
    score: float | None
    linked: bool
    edge: EdgeDetails | None = Field(description="The pair's own, which the score does not read.")
    reverse: EdgeDetails | None = Field(description="In a directed graph, the edge from the target to the source.")
    dismissed: bool = Field(description="Whether the pair's edge is a dismissal.")
    reverse_dismissed: bool = Field(description="In a directed graph, whether the target has dismissed the source.")
    inputs: list[str] = Field(
        description="Which of `walks`, `subgraphs`, `time`, `weights` and `features` an mLink model reads."
    )
    ends: list[End] = Field(description="The source and the target.")
    categories: list[CategoryMatch] = Field(description="At most 20, the best matched first.")
    compared_neighbors: int = Field(description="The source's newest, at most 16.")
    shared_neighbor_count: int
    shared_neighbors: list[NodeName] = Field(description="At most 100, the least linked first.")
    heuristics: dict[str, float]
    subgraphs: list[Subgraph]
    end_links: list[EndLink] = Field(description="The edges between an end and the other nodes of the first subgraph.")
    seen_by_model: bool = Field(description="False if the model reads no subgraphs; these are then mlink's.")


class Node(NodeName):
    categories: list[str]
    hidden: bool
    degree: int = Field(description="The number of nodes that it is linked with, in either direction.")


class NodePage(Revision):
    total: int = Field(description="In all pages.")
    nodes: list[Node]


class Neighbor(EdgeDetails, NodeName):
    direction: Literal["out", "in", "both"] = Field(description="`both` in an undirected graph.")


class NodeWithNeighbors(Node, Revision):
    total: int = Field(description="Neighbors in all pages. One that is linked in both directions comes twice.")
    neighbors: list[Neighbor] = Field(description="In the `order` asked for.")
    dismissed_total: int
    dismissed: list[NodeName] = Field(
        description="The nodes that it has dismissed, newest first. Paged as `neighbors`."
    )


class Embedding(Answer):
    node: str
    vectors: dict[str, list[float]]


class GraphSummary(Revision):
    kind: Kind
    nodes: int
    edges: int = Field(description="Without self-loops.")
    ordered_edges: int = Field(description="Those that have a time, or were written one after another.")
    weighted: bool
    home: str | None = Field(description="For a command's `--home`. Null if LINKCAST_DATABASE_URL names the database.")


class ModelVersion(BaseModel):
    name: str = Field(examples=["mlink"])
    task: Task
    version: int = Field(examples=[1])
    active: bool
    pinned: bool = Field(description="No training replaces a pinned version.")
    serving: bool = Field(description="Whether this process answers with it now.")
    error: str | None = Field(description="Why this process could not load it.")
    created: datetime
    revision: int = Field(description="The revision of the graph that it was trained on, or added at.")
    size: int = Field(description="Of its checkpoint, in bytes.")
    metrics: dict[str, float | str | None] = Field(description="Validation figures, beside a baseline's.")
    settings: dict[str, Any]


class Defaults(BaseModel):
    link: ModelUsed
    recommend: ModelUsed
    weight: ModelUsed | None


class ListQuality(BaseModel):
    hit_rate: float = Field(description="The share of the links that were in the top ten.", examples=[0.21])
    ndcg: float = Field(description="NDCG@10: the same, with more credit for the top.", examples=[0.12])


class Measurement(ModelUsed):
    created: datetime
    revision: int = Field(description="The links were made up to this revision, and after the measurement before.")
    links: int = Field(description="How many were tested.", examples=[300])
    model: ListQuality
    trending: ListQuality


class Models(BaseModel):
    models: list[ModelVersion] = Field(description="By name, then by version.")
    defaults: Defaults = Field(description="What answers a request that names no model.")
    heuristics: list[str] = Field(description="The link models that need no training.")
    fewest_edges: int = Field(description="A graph with fewer cannot be trained on.")
    quality: list[Measurement] = Field(
        description="How well the default lists foresaw the links that arrived, oldest first. From `train --watch`."
    )


class Health(BaseModel):
    status: Literal["ok"]
