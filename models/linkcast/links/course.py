"""What one training of mLink reads, learns from and validates on, as the graph allows."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from linkcast.embeddings.projection import fit_topics, has_features
from linkcast.graph.snapshot import Graph
from linkcast.kernels.pair_likeness import TOPICS
from linkcast.learning.present import present
from linkcast.learning.replay import Replay
from linkcast.learning.taste import NO_TASTE, fit_taste, likings
from linkcast.links.config import MLinkConfig
from linkcast.links.examples import Examples, draw_examples
from linkcast.links.inputs import Reader
from linkcast.links.replay import Replayed, draw_replayed
from linkcast.links.unseen import stand_ins
from linkcast.links.validation import Validation, hold_out, hold_out_latest

WIDEST_BUDGET, HUB_DEGREE = 3072, 512  # a few huge rows do not make a graph dense
SAMPLED_ENDS, READ_SHARE = 256, 8  # of edges, whose reach is measured; the second step reads one part in so many
ORDERED_BUDGETS = (64, 384, 128, 64)  # the newest links say most
FEWEST_REPLAYED, MOST_REPLAYED = 50, 40_000
FEWEST_LIKED = 0.1  # a share of the replayed links
MOST_SAMPLED = 200_000  # links, from which the weights' scale is taken


class Course(NamedTuple):
    reader: Reader  # its config has the blocks of which the graph says something, and budgets that suit it
    batches: Callable[[int, int, float, np.random.Generator], Iterator[Examples | Replayed]]
    edge_count: int
    validation: Validation | None


def plan_course(whole: Graph, config: MLinkConfig, seed: int, rng: np.random.Generator) -> Course:
    config = replace(config, features=config.features and has_features(whole))
    if config.time and present(whole).is_ordered and (course := _replaying(whole, config, seed, rng)):
        return course
    edges, graph, held_out = hold_out(whole, rng)
    config = replace(widened(config, graph) if config.widen else config, time=False)
    config = replace(config, weights=config.weights and config.features)  # the walks alone stay at their speed
    batches = partial(draw_examples, edges, graph)
    return Course(_reader(graph, whole, config, seed), batches, len(edges), held_out and Validation(graph, held_out))


def widened(config: MLinkConfig, graph: Graph) -> MLinkConfig:
    """On a dense graph, let the second step read a share of what it typically could, within a bound."""
    nodes = graph.members()
    bounds = np.cumsum(graph.degrees(nodes))
    ends = nodes[bounds.searchsorted(np.linspace(0, bounds[-1] - 1, SAMPLED_ENDS), "right")]  # of evenly spaced edges
    first, second, *later = config.budgets
    rows = (graph.neighbors(end)[:first] for end in ends)
    reach = np.median([np.minimum(graph.degrees(row), HUB_DEGREE).sum() for row in rows])
    return replace(config, budgets=(first, max(second, min(int(reach) // READ_SHARE, WIDEST_BUDGET)), *later))


def _replaying(whole: Graph, config: MLinkConfig, seed: int, rng: np.random.Generator) -> Course | None:
    """None if the latest links nearly all repeat earlier ones."""
    graph = whole.with_nodes(stand_ins(whole.edge_list(bare=True)))
    replay = Replay.latest(graph, MOST_REPLAYED)
    if len(replay.pairs) < FEWEST_REPLAYED:
        return None
    earlier, later = replay.split()
    if config.widen and config.budgets == MLinkConfig.budgets:
        config = replace(config, budgets=ORDERED_BUDGETS)
    reader = _reader(graph.before(later.moments[0]), whole, config, seed)
    earlier, later = (_not_disliked(part, reader) for part in (earlier, later))
    return Course(reader, partial(draw_replayed, earlier), graph.edge_count, hold_out_latest(later, rng))


def _reader(graph: Graph, whole: Graph, config: MLinkConfig, seed: int) -> Reader:
    """`graph` holds none of the links that validate, and `whole` none of the stand-ins."""
    taste = NO_TASTE
    if config.weights and graph.weighted:
        taste = fit_taste(graph.edges_between(graph.latest_links(MOST_SAMPLED))[1])
    topics = fit_topics(whole, TOPICS, seed) if config.features else None
    return Reader(replace(config, weights=taste != NO_TASTE), graph.kind, taste, topics)


def _not_disliked(replay: Replay, reader: Reader) -> Replay:
    """A link that is disliked is not one to recommend, unless there are hardly any others."""
    kept = likings(reader.taste, replay.weights) >= 0
    return Replay(replay.graph, *(column[kept] for column in replay[1:])) if kept.mean() > FEWEST_LIKED else replay
