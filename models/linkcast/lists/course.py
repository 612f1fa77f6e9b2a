"""The course of training `next`: which inputs the graph has, which examples teach, and in what order."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from linkcast.graph.snapshot import Graph
from linkcast.kernels.list_walk import TYPE_GROUPS
from linkcast.learning.model import Run
from linkcast.learning.networks import torch_device
from linkcast.learning.present import present
from linkcast.learning.replay import Replay, validation_count
from linkcast.learning.taste import NO_TASTE, fit_taste
from linkcast.lists import item_learning
from linkcast.lists.config import NextConfig
from linkcast.lists.examples import Example, Hiding, hidden_at_random, replayed
from linkcast.lists.next import Next
from linkcast.lists.trainer import Lists, fit_ranker, read_lists

FEWEST_REPLAYED = 20  # new links among the latest, which may all be repeats of old ones
MOST_SAMPLED = 200_000  # links, from which the weights' scale and the usual types are taken
EXAMPLES_A_REPORT = 256


def fit_next[Fitted: Next](model_class: type[Fitted], name: str, graph: Graph, config: NextConfig, run: Run) -> Fitted:
    torch_device(run.device)  # a missing GPU is reported before any work is done
    rng = np.random.default_rng(run.seed)
    replay = Replay.latest(graph, config.examples) if config.time and present(graph).is_ordered else None
    if not replay or len(replay.pairs) < FEWEST_REPLAYED:
        hiding = Hiding.draw(graph, validation_count(graph.edge_count // 2), rng)
        model = _untrained(model_class, name, hiding.graph, config, timed=False)
        examples = hidden_at_random(hiding.graph, model.taste, config.examples, rng)
        _train(model, examples, config.examples, hiding.examples(model.taste, rng), run)
        return model

    earlier, later = replay.split()
    model, learner = _untrained(model_class, name, graph.before(later.moments[0]), config, timed=True), None
    if model.config.learned:
        # The vectors see none of the ranker's examples, or it would trust them more than they deserve.
        learner = item_learning.Learner(graph.before(earlier.moments[0]), model.taste, run)
        model.embeddings = learner.first
    examples = replayed(earlier, model.taste, rng, backwards=True)
    _train(model, examples, len(earlier.pairs), replayed(later, model.taste, rng), run)
    if learner:
        model.embeddings = learner.continued(graph)
    return model


def _untrained[Fitted: Next](
    model_class: type[Fitted], name: str, graph: Graph, config: NextConfig, timed: bool
) -> Fitted:
    """With the blocks of which `graph` says something. It holds none of the links that validate."""
    sample = graph.links_between(graph.latest_links(MOST_SAMPLED))
    taste = fit_taste(sample.weights) if config.weights and sample.weights is not None else NO_TASTE
    groups = _type_groups(sample.types, sample.type_names) if config.types else []
    config = replace(
        config,
        time=timed,
        weights=taste != NO_TASTE,
        types=bool(groups),
        terms=config.terms and graph.features.has_terms,
        vectors=config.vectors and graph.features.has_vectors,
        learned=config.learned and timed and item_learning.can_help(graph),
    )
    return model_class(name, graph.kind, config, taste, groups)


def _train(model: Next, examples: Iterable[Example], count: int, held_out: Iterable[Example], run: Run) -> None:
    lists = Lists.joined(read_lists(held_out, model.retrieve, model.inputs, validation=True))
    chunks = read_lists(_reported(examples, count, run), model.retrieve, model.inputs, validation=False)
    model.network, gains = fit_ranker(model.name, chunks, lists, model.config, run)
    ideal, baseline = lists.ideals.sum(), lists.gains(lists.baseline)
    model.metrics = {
        "ndcg": float(gains.sum() / ideal),
        "baseline": "recent-walks",
        "baseline_ndcg": float(baseline.sum() / ideal),
        "ndcg_error": float(np.sqrt(np.square(gains - baseline).sum()) / ideal),  # of the gap between the two
        "lists": float(len(gains)),
    }


def _type_groups(types: np.ndarray | None, names: tuple[str, ...]) -> list[list[str]]:
    """The commonest types alone, and the rest together. Types that every link shares say nothing."""
    if types is None or len(np.unique(types)) < 2:
        return []
    counts = {name: int(np.count_nonzero(types >> bit & 1)) for bit, name in enumerate(names)}
    common = sorted(filter(counts.get, counts), key=lambda name: (-counts[name], name))
    return [common[at : at + 1] for at in range(TYPE_GROUPS - 1)] + [common[TYPE_GROUPS - 1 :]]


def _reported(examples: Iterable[Example], count: int, run: Run) -> Iterator[Example]:
    for done, example in enumerate(examples):
        if done % EXAMPLES_A_REPORT == 0:
            run.progress("Reading examples", min(done, count - 1), count)
        yield example
