"""Reading the graph itself."""

import os
from pathlib import Path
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
    search: Text = Field("", description="Words of an id or a label, in any order, case or accent.", examples=["San"])
    side: Side | None = Field(None, description="In a bipartite graph, only this side.")
    category: Text | None = None


class CategoryQuery(Page):
    side: Side | None = Field(None, description="In a bipartite graph, count only this side.")


class NodeQuery(Page):
    id: Text = Field(examples=["SFO"])
    side: NodeSide = Side.SOURCE
    order: browse.Order = Field(browse.Order.HEAVIEST, description="Of the neighbors.")


class EmbeddingQuery(Prediction):
    node: Text = Field(examples=["SFO"])
    side: NodeSide = Side.SOURCE


@router.get("/graph", response_model=replies.GraphSummary)
async def get_graph(request: Request) -> Response:
    """The graph's kind, counts and revision, and where it is kept."""
    service = service_of(request)
    graph, revision, _ = service.runtime.graph.snapshot
    summary = {
        "kind": graph.kind,
        "nodes": graph.node_count,
        "edges": graph.edge_count,
        "ordered_edges": len(graph.timeline),
        "weighted": graph.weighted,
        "revision": revision,
        "home": None if service.settings.database_url else _printable(service.settings.home),
    }
    return reply(summary)


@router.get("/nodes", response_model=replies.NodePage)
async def find_nodes(query: Annotated[NodeSearch, Query()], request: Request) -> Response:
    """Nodes by id or label: the closest matches first, then the most linked. With no `search`, all nodes."""
    service = service_of(request)
    service.check_rank("limit", query.limit)
    service.check_lengths([query.search, query.category or ""])
    graph, revision, _ = service.runtime.graph.snapshot

    def search() -> Response:
        found, total = browse.search_nodes(graph, query.search, query.side, query.category, query.rows())
        return reply({"revision": revision, "total": total, "nodes": _describe(graph, found)})

    return await service.scheduler.run(Cost(("search", bool(query.search)), graph.size), search)


@router.get("/node", response_model=replies.NodeWithNeighbors)
async def get_node(query: Annotated[NodeQuery, Query()], request: Request) -> Response:
    """A node, with a page of its neighbors and of the nodes that it has dismissed."""
    service = service_of(request)
    service.check_rank("limit", query.limit)
    service.check_lengths([query.id])

    graph, revision, _ = service.runtime.graph.snapshot
    node = browse.find_node(graph, query.id, query.side)

    def look() -> Response:
        edges = browse.node_edges(graph, int(node[0]), query.order)
        shown = Edges(*(column[query.rows()] for column in edges))
        ways = ("both", "both") if graph.kind is Kind.UNDIRECTED else ("in", "out")
        columns = graph.nodes.get(shown.others), shown.outward.tolist(), browse.edge_values(graph, int(node[0]), shown)
        neighbors = [
            node_name(other) | {"direction": ways[out]} | values for other, out, values in zip(*columns, strict=True)
        ]
        dismissed = graph.dismissed_with(int(node[0]), entering=False)
        page = {
            "revision": revision,
            "total": len(edges.others),
            "neighbors": neighbors,
            "dismissed_total": len(dismissed),
            "dismissed": list(map(node_name, graph.nodes.get(dismissed[query.rows()]))),
        }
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


def _printable(folder: Path) -> str:
    """A path need not be UTF-8, and JSON must."""
    return os.fsencode(folder.expanduser().absolute()).decode(errors="replace")


def _describe(graph: Graph, nodes: np.ndarray) -> list[dict[str, Any]]:
    degrees = graph.degrees(nodes).tolist()
    return [
        node_name(node) | {"categories": node.categories, "hidden": node.hidden, "degree": degree}
        for node, degree in zip(graph.nodes.get(nodes), degrees, strict=True)
    ]
