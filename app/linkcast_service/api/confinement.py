"""What a token may ask and see. Its holder is anyone with a browser, so whatever is not allowed here is refused."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from starlette.exceptions import HTTPException

from linkcast.errors import NotFoundError
from linkcast.graph.snapshot import Graph
from linkcast.lists.query import Recommendation
from linkcast.terms import DISMISS, Kind, Side, normalize_id, target_side
from linkcast_service.api.requests import ListOptions, RecommendationsOptions, SimilarOptions
from linkcast_service.api.tokens import Token


def check_list(token: Token, asked: ListOptions, kind: Kind) -> None:
    bipartite = kind is Kind.BIPARTITE
    if asked.model_fields_set & {"model", "weight_model"}:
        raise _refusal("gets the default models, since a heuristic's score can count another node's links")
    if isinstance(asked, RecommendationsOptions):
        if (bipartite and asked.side is not token.side) or not (asked.node is None or _is_own(token, asked.node)):
            raise _refusal("gets recommendations for its own `node` and `side` alone")
        if asked.recent and not (bipartite and token.side is Side.SOURCE):
            raise _refusal("takes `recent` only for a bipartite graph's source, or it would list others' links")
    elif bipartite and asked.side is not Side.TARGET:
        raise _refusal("lists similar and trending targets alone: send side=target")
    elif isinstance(asked, SimilarOptions) and not (bipartite or _is_own(token, asked.node)):
        raise _refusal("gets the nodes like its own alone, unless the graph is bipartite")


def shown(item: Recommendation, asked: ListOptions, kind: Kind) -> Recommendation:
    """Only in a bipartite graph does a reason name no link but the node's own: elsewhere it is a mutual friend."""
    if kind is Kind.BIPARTITE and isinstance(asked, RecommendationsOptions):
        return item
    return item._replace(because=(), shared_neighbors=0)


def check_edges(token: Token, edges: Sequence[Mapping[str, Any]], graph: Graph, *, deleting: bool) -> None:
    if token.side is not Side.SOURCE or any(edge["source"] != token.node for edge in edges):
        raise _refusal("writes only the edges whose `source` is its own node")
    ids = [edge["target"] for edge in edges]
    targets = graph.find(ids, target_side(graph.kind))
    node = graph.find([token.node])[0]
    # The two ends of an undirected edge share it, and it does not say who dismissed whom.
    if graph.kind is Kind.UNDIRECTED and node >= 0 and np.isin(targets, graph.dismissed_with(node)).any():
        raise _refusal("cannot change a dismissal in an undirected graph")
    if deleting:
        return
    if (targets < 0).any():
        raise NotFoundError(f"There is no node {ids[targets.argmin()]!r}, and a token adds no node but its own.")
    if {name for edge in edges for name in edge.get("types") or ()} - {DISMISS, *graph.type_names}:
        raise _refusal("adds no new type, since a graph has room for few. Write one edge of that type with a key first")


def own_idempotency_key(token: Token, key: str) -> str:
    """No header can hold a line break, so this is no other caller's key."""
    return f"{hashlib.sha256(token.node.encode()).hexdigest()}\n{key}"


def _is_own(token: Token, id: str) -> bool:
    return normalize_id(id) == token.node


def _refusal(rule: str) -> HTTPException:
    return HTTPException(403, f"A token {rule}.")
