"""Link prediction, link weights and recommendations over a graph in memory: arrays in, arrays out."""

from pkgutil import resolve_name
from typing import Any

# Resolved on first use, so that importing a light module does not load numba or torch.
_EXPORTS = {
    "EdgeList": "graph.edge_list",
    "Graph": "graph.snapshot",
    "Kind": "terms",
    "LinkcastError": "errors",
    "Predictor": "predictor",
    "Query": "lists.query",
    "count_categories": "graph.categories",
    "load": "learning.checkpoint",
    "save": "learning.checkpoint",
    "train": "learning.training",
    **dict.fromkeys(("from_file", "from_frame", "from_networkx", "from_pyg", "from_scipy"), "files.convert"),
    **dict.fromkeys(("to_frame", "to_networkx", "to_pyg", "to_scipy"), "files.convert"),
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'linkcast' has no attribute {name!r}")
    return resolve_name(f"linkcast.{_EXPORTS[name]}:{name}")
