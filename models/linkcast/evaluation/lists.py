"""Top-k lists, tested on links that come later or, where a graph has no order, on links hidden at random."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from linkcast.evaluation.history import History
from linkcast.evaluation.listers import Lister, Method, linked_top, make_lister
from linkcast.evaluation.outcome import Outcome
from linkcast.graph.edge_list import EdgeList
from linkcast.graph.snapshot import Graph
from linkcast.learning.metrics import list_credits
from linkcast.learning.model import Progress, no_progress
from linkcast.learning.taste import fit_taste, likings
from linkcast.terms import Kind, target_side
from linkcast.threads import prefetch

LISTS_A_STAGE, LISTS_A_TASK = 320, 16
NO_NODE = -1


class Stage(NamedTuple):
    """Some lists to make, each from the graph before its moment or, with no moments, from the graph as it is."""

    graph: Graph
    sources: np.ndarray
    moments: np.ndarray | None = None

    def view(self, at: int) -> Graph:
        return self.graph if self.moments is None else self.graph.before(self.moments[at])


class ListTest(NamedTuple):
    """The links on which every method is tested. Each is liked, and both of its ends have another link to go by."""

    stages: Callable[[], Iterator[Stage]]  # one at a time, since each may hold a snapshot of its own
    pairs: np.ndarray
    lists: np.ndarray  # for each link, which list should hold it
    times: np.ndarray
    degrees: np.ndarray  # of the links' ends, in training
    catalogue: int  # how many nodes a list could hold
    left_out: dict[str, int]  # by cause, the held-out links that are not tested

    @classmethod
    def replay(
        cls,
        history: History,
        cutoff: int,
        most: int,
        rng: np.random.Generator,
        liked_from: float | None = None,
        among: np.ndarray | None = None,
    ) -> Self:
        """One list for each link from the cutoff on, made just before it. `among` marks the edges to test."""
        graph = Graph.build(history.wound_back(cutoff))
        links = np.flatnonzero(history.is_link)
        pairs = history.edges.pairs[links]
        moments = graph.moments_of(pairs)  # which also order the ties
        joined = np.full(graph.size, np.iinfo(np.int64).max)
        np.minimum.at(joined, pairs.ravel(), moments.repeat(2))

        later = history.later(cutoff)[links] & (True if among is None else among[links])
        rows, pairs, moments = links[later], pairs[later], moments[later]
        if graph.kind is Kind.UNDIRECTED:  # either end may have made the link
            pairs = rng.permuted(pairs, axis=1)
        liked = _liked(history.edges.take(rows), history.before(cutoff).links(), liked_from)
        fit, left_out = _sift(graph, pairs, liked, joined[pairs] < moments[:, None])
        tested = rng.permutation(fit)[:most]
        tested = tested[np.argsort(moments[tested], kind="stable")]
        rows, pairs, moments = rows[tested], pairs[tested], moments[tested]

        def stages() -> Iterator[Stage]:
            for start in range(0, len(rows), LISTS_A_STAGE):
                part, own = slice(start, start + LISTS_A_STAGE), graph
                if history.edges.since is not None:  # with no repeated pair, every stage is a view of one snapshot
                    own = Graph.build(history.wound_back(history.first[rows[start]]), graph.nodes)
                yield Stage(own, pairs[part, 0], moments[part])

        left_out["not_sampled"] = len(fit) - len(tested)
        degrees = graph.before(cutoff).degrees(pairs)
        return cls(stages, pairs, np.arange(len(rows)), history.times(rows), degrees, _catalogue(graph), left_out)

    @classmethod
    def hidden(
        cls, known: EdgeList, hidden: EdgeList, most: int, rng: np.random.Generator, liked_from: float | None = None
    ) -> Self:
        """One list for each source, which should hold all of its hidden links."""
        graph, pairs, liked = Graph.build(known), hidden.pairs, _liked(hidden, known.links(), liked_from)
        if graph.kind is Kind.UNDIRECTED:
            pairs, liked = np.concatenate([pairs, pairs[:, ::-1]]), np.tile(liked, 2)
        fit, left_out = _sift(graph, pairs, liked, graph.degrees(pairs) > 0)
        sources = np.sort(rng.permutation(np.unique(pairs[fit, 0]))[:most])
        pairs = pairs[fit[np.isin(pairs[fit, 0], sources)]]
        left_out["not_sampled"] = len(fit) - len(pairs)
        lists, times = sources.searchsorted(pairs[:, 0]), np.full(len(pairs), "NaT", "datetime64[us]")
        stages = partial(iter, [Stage(graph, sources)])
        return cls(stages, pairs, lists, times, graph.degrees(pairs), _catalogue(graph), left_out)

    @property
    def shares(self) -> np.ndarray:
        """Each link's share of its list."""
        return 1 / np.bincount(self.lists)[self.lists]

    def outcomes(self, methods: Sequence[Method], k: int, progress: Progress = no_progress) -> list[Outcome]:
        made: list[np.ndarray] = []
        count = len(np.unique(self.lists))
        for stage in self.stages() if count else ():
            listers = [make_lister(method, stage.view(0)) for method in methods]
            tasks = np.array_split(np.arange(len(stage.sources)), -(-len(stage.sources) // LISTS_A_TASK))
            for lists in prefetch(partial(_make_lists, stage, listers, k), tasks):
                made += list(lists)
                progress("Making lists", len(made), count)
        return [self._outcome(lists) for lists in np.reshape(made, (count, len(methods), k)).swapaxes(0, 1)]

    def _outcome(self, lists: np.ndarray) -> Outcome:
        wanted = np.bincount(self.lists)[self.lists]
        recall, ndcg = list_credits(lists[self.lists] == self.pairs[:, 1:], wanted)
        shown = np.count_nonzero(np.unique(lists) != NO_NODE)
        totals = {"ndcg": (ndcg.sum(), len(lists)), "recall": (recall.sum(), len(lists))}
        totals["catalogue"] = (shown, self.catalogue)
        metrics = {name: float(part / whole) if len(lists) else np.nan for name, (part, whole) in totals.items()}
        details = {"ndcg": ndcg, "recall": recall, "shares": self.shares, "sources": self.pairs[:, 0]}
        ends = {"degrees": self.degrees[:, 0], "target_degrees": self.degrees[:, 1], "times": self.times}
        return Outcome(metrics, details | ends)


def _make_lists(stage: Stage, listers: Sequence[Lister], k: int, rows: np.ndarray) -> np.ndarray:
    """int32[rows, listers, k], padded. The listers share each view, and with it what it has worked out."""
    lists = np.full((len(rows), len(listers), k), NO_NODE, np.int32)
    for own, row in zip(lists, rows.tolist(), strict=True):
        view = stage.view(row)
        for slots, lister in zip(own, listers, strict=True):
            nodes = linked_top(lister, view, int(stage.sources[row]), k)
            slots[: len(nodes)] = nodes
    return lists


def _liked(links: EdgeList, known: EdgeList, liked_from: float | None) -> np.ndarray:
    """A list earns nothing by foreseeing a low rating or a negative weight."""
    if links.weights is None or known.weights is None:
        return np.ones(len(links), bool)
    if liked_from is not None:
        return ~(links.weights < liked_from)
    return likings(fit_taste(known.weights), links.weights) >= 0


def _sift(graph: Graph, pairs: np.ndarray, liked: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, dict[str, int]]:
    """The rows that can be tested, and how many of the others each cause is the first to rule out."""
    fit, left_out = np.ones(len(pairs), bool), {}
    causes = {
        "disliked": ~liked,
        "hidden_target": graph.is_hidden(pairs[:, 1]),
        "unseen_source": ~seen[:, 0],
        "unseen_target": ~seen[:, 1],
    }
    for cause, ruled_out in causes.items():
        left_out[cause] = int(np.count_nonzero(fit & ruled_out))
        fit &= ~ruled_out
    return np.flatnonzero(fit), left_out


def _catalogue(graph: Graph) -> int:
    return int(np.count_nonzero(graph.is_listable(None, target_side(graph.kind)) & (graph.degrees() > 0)))
