"""Every model by name. A model's module, and so torch, is imported only when the model is used."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from linkcast.errors import NotFoundError
from linkcast.terms import Task

if TYPE_CHECKING:
    from linkcast.learning.model import Model

_resolve = cache(resolve_name)  # a request may need a model that is not trained, and so is not kept


@dataclass(frozen=True)
class Entry:
    task: Task
    implementation: str
    preset: Mapping[str, Any] = field(default_factory=dict)  # the settings that differ from the config's defaults
    needs_training: bool = True

    def model_class(self) -> "type[Model]":
        return _resolve(f"linkcast.{self.implementation}")


HEURISTICS = (
    "common-neighbors",
    "jaccard",
    "preferential-attachment",
    "adamic-adar",
    "resource-allocation",
    "katz",
    "pagerank",
    "simrank",
)
DEFAULT_MODELS = {Task.LINK: "mlink", Task.RECOMMEND: "next", Task.WEIGHT: "model-s"}
FALLBACK_MODELS = {Task.LINK: "pagerank", Task.RECOMMEND: "recent-walks"}  # answer until a model is trained

_MLINK = "links.mlink:MLink"
_PAPER = {
    "walks": False,
    "time": False,
    "weights": False,
    "features": False,
    "budgets": (1024, 2048, 0, 0),
    "widen": False,
    "hops": 2,
    "nodes_per_hop": 100,
    "sample": "hash",
    "readout": "sort",
    "width": 128,
    "steps": 1200,
    "batch": 64,
    "hard_negatives": 0.0,
}
_WEIGHT_PAPER = {
    "neighborhoods": False,
    "features": False,
    "dimensions": 0,
    "width": 0,
    "members": 1,
    "passes": 60,
    "steps": 2000,
}

CATALOG: dict[str, Entry] = {
    "mlink": Entry(Task.LINK, _MLINK),
    "walks": Entry(Task.LINK, _MLINK, {"scales": ()}),
    "mlink-paper": Entry(Task.LINK, _MLINK, _PAPER),
    "seal": Entry(Task.LINK, _MLINK, _PAPER | {"scales": (1,), "labels": "seal"}),
    "ensemble": Entry(Task.LINK, "links.ensemble:Ensemble"),
    **{
        name: Entry(Task.LINK, "links.embedding_model:EmbeddingModel", {"embedding": name})
        for name in ("node2vec", "role2vec", "harp")
    },
    **{name: Entry(Task.LINK, "links.heuristics:Heuristic", needs_training=False) for name in HEURISTICS},
    "next": Entry(Task.RECOMMEND, "lists.next:Next"),
    "recent-walks": Entry(Task.RECOMMEND, "lists.model:RecentWalks", needs_training=False),
    "trending": Entry(Task.RECOMMEND, "lists.model:Trending", needs_training=False),
    "model-s": Entry(Task.WEIGHT, "weights.model_s:ModelS"),
    "model-s-paper": Entry(Task.WEIGHT, "weights.model_s:ModelS", _WEIGHT_PAPER),
    "model-r": Entry(Task.WEIGHT, "weights.model_r:ModelR", _WEIGHT_PAPER),
    "sbm": Entry(Task.WEIGHT, "weights.block_model:BlockModel"),
    "pwsbm": Entry(Task.WEIGHT, "weights.block_model:BlockModel", {"by_weight": True}),
    "mean": Entry(Task.WEIGHT, "weights.mean:Mean"),
}


@cache
def model_names(task: Task | None = None) -> list[str]:
    """The models that can do a task, those made for it first."""
    own = [name for name, entry in CATALOG.items() if task in (None, entry.task)]
    return own + model_names(Task.LINK) if task is Task.RECOMMEND else own


def lookup(name: str, task: Task | None = None) -> Entry:
    if name not in model_names(task):
        what = "list model" if task is Task.RECOMMEND else f"{task} model" if task else "model"
        raise NotFoundError(f"There is no {what} named {name!r}. Choose from: {', '.join(model_names(task))}.")
    return CATALOG[name]
