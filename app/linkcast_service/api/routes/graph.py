"""Reading the graph itself."""

from typing import Annotated, Any

import numpy as np
from fastapi import Query, Request, Response
from pydantic import BaseModel, Field

from linkcast.errors import NotFoundError
from linkcast.graph.categories import count_categories
from linkcast.graph.snapshot import Edges, Graph
from linkcast.terms import Kind, Side, Task
from linkcast_service import browse
from linkcast_service.api import replies
from linkcast_service.api.requests import NodeSide, Prediction, Text, bounded
from linkcast_service.api.route import guarded_router, reply
from linkcast_service.api.routes.predictions import model_used, node_name, require_model
from linkcast_service.api.scheduler import Cost
from linkcast_service.api.service import service_of

router = guarded_router("graph")


class Page(BaseModel):
    limit: Annotated[int, bounded("maximum", "max_rank", ge=1, description="How many to return.")] = 50
    offset: int = Field(0, ge=0, lt=2**31, description="How many to skip.")

    def rows(self) -> slice:
        return slice(self.offset, self.offset + self.limit)


class NodeSearch(Page):
    search: Text = Field("", description="Part of an id or a label, in any case.", examples=["San"])
    side: Side | None = Field(None, description="In a bipartite graph, only this side.")
    category: Text | None = None


class CategoryQuery(Page):
    side: Side | None = Field(None, description="In a bipartite graph, count only this side.")


class NodeQuery(Page):
    id: Text = Field(examples=["SFO"])
    side: NodeSide = Side.SOURCE


class EmbeddingQuery(Prediction):
    node: Text = Field(examples=["SFO"])
    side: NodeSide = Side.SOURCE


@router.get("/graph", response_model=replies.GraphSummary)
async def get_graph(request: Request) -> Response:
    """The graph's kind, counts and revision."""
    graph, revision, _ = service_of(request).runtime.graph.snapshot
    counts = {"nodes": graph.node_count, "edges": graph.edge_count}
    return reply({"kind": graph.kind, **counts, "weighted": graph.weighted, "revision": revision})


@router.get("/nodes", response_model=replies.NodePage)
async def find_nodes(query: Annotated[NodeSearch, Query()], request: Request) -> Response:
    """Nodes by id or label: exact matches first, then the most linked. With no `search`, all nodes."""
    service = service_of(request)
    service.check_rank("limit", query.limit)
    service.check_lengths([query.search, query.category or ""])
    graph, revision, _ = service.runtime.graph.snapshot

    def search() -> Response:
        found = browse.search_nodes(graph, query.search, query.side, query.category)
        return reply({"revision": revision, "total": len(found), "nodes": _describe(graph, found[query.rows()])})

    return await service.scheduler.run(Cost(("search", bool(query.search)), graph.size), search)


@router.get("/node", response_model=replies.NodeWithNeighbors)
async def get_node(query: Annotated[NodeQuery, Query()], request: Request) -> Response:
    """A node, with a page of its neighbors."""
    service = service_of(request)
    service.check_rank("limit", query.limit)
    service.check_lengths([query.id])

    graph, revision, _ = service.runtime.graph.snapshot
    node = browse.find_node(graph, query.id, query.side)

    def look() -> Response:
        edges = browse.node_edges(graph, int(node[0]))
        shown = Edges(*(column[query.rows()] for column in edges))
        ways = ("both", "both") if graph.kind is Kind.UNDIRECTED else ("in", "out")
        events = browse.edge_events(graph, int(node[0]), shown)
        columns = graph.nodes.get(shown.others), shown.outward.tolist(), shown.weights.tolist(), events
        neighbors = [
            node_name(other) | {"direction": ways[out], "weight": weight} | event
            for other, out, weight, event in zip(*columns, strict=True)
        ]
        page = {"revision": revision, "total": len(edges.others), "neighbors": neighbors}
        return reply(_describe(graph, node)[0] | page)

    return await service.scheduler.run(Cost(("node", query.limit.bit_length()), int(graph.degrees(node)[0])), look)


@router.get("/categories", response_model=replies.Categories)
async def list_categories(query: Annotated[CategoryQuery, Query()], request: Request) -> Response:
    """The categories, with how many nodes have each."""
    service = service_of(request)
    service.check_rank("limit", query.limit)
    graph, revision, _ = service.runtime.graph.snapshot

    def count() -> Response:
        found = count_categories(graph, query.side)
        page = found.slice(query.offset, query.limit).to_pylist()
        return reply({"revision": revision, "total": len(found), "categories": page})

    return await service.scheduler.run(Cost("categories", graph.size), count)


@router.get("/embedding", response_model=replies.Embedding)
async def get_embedding(query: Annotated[EmbeddingQuery, Query()], request: Request) -> Response:
    """The vectors that a weight model has stored for a node."""
    service = service_of(request)
    service.check_lengths([query.node])
    await service.reach(query.min_revision)
    loaded = require_model(service, Task.WEIGHT, query.model)
    graph, revision, _ = service.runtime.graph.snapshot
    (node,) = graph.nodes.get(browse.find_node(graph, query.node, query.side))
    if (embeddings := getattr(loaded.model, "embeddings", None)) is None:
        raise NotFoundError(f"{loaded.model.name} stores no vectors.")
    if (vectors := embeddings.stored(node.id, node.side)) is None:
        raise NotFoundError(f"{loaded.model.name} has no vectors for {node.id!r} yet. Run `linkcast train`.")
    return reply({"model": model_used(loaded), "revision": revision, "node": node.id, "vectors": vectors})


def _describe(graph: Graph, nodes: np.ndarray) -> list[dict[str, Any]]:
    degrees = graph.degrees(nodes).tolist()
    return [
        node_name(node) | {"categories": node.categories, "hidden": node.hidden, "degree": degree}
        for node, degree in zip(graph.nodes.get(nodes), degrees, strict=True)
    ]
