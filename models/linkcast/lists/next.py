"""`next` as a model: what it learned of the graph's weights and types, its item vectors, and its network."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Self

import numpy as np
import torch

from linkcast.embeddings.table import Embeddings
from linkcast.graph.snapshot import Graph
from linkcast.kernels.clock import Taste
from linkcast.kernels.list_walk import TYPE_GROUPS
from linkcast.learning.model import Run
from linkcast.learning.networks import load_arrays, to_arrays, torch_device
from linkcast.learning.present import present
from linkcast.learning.replay import Replay, validation_count
from linkcast.learning.taste import NO_TASTE, fit_taste
from linkcast.lists import item_learning, item_vectors
from linkcast.lists.config import NextConfig
from linkcast.lists.context import Context
from linkcast.lists.examples import Example, Hiding, hidden_at_random, replayed
from linkcast.lists.inputs import BLOCKS, Inputs, Reading
from linkcast.lists.model import ListModel
from linkcast.lists.network import Ranker
from linkcast.lists.retrieval import ALL_SOURCES, NO_TYPES, Found, Plan, make_recipe, retrieve
from linkcast.lists.trainer import Lists, fit_ranker, read_lists
from linkcast.terms import Kind

FEWEST_REPLAYED = 20  # new links among the latest, which may all be repeats of old ones
MOST_SAMPLED = 200_000  # links, from which the weights' scale and the usual types are taken


class Next(ListModel):
    config_class = NextConfig
    network: Ranker
    embeddings: Embeddings | None = None  # the learned item vectors
    place_weights: np.ndarray  # how they are summed over a context's last links

    def __init__(self, name: str, kind: Kind, config: NextConfig, taste: Taste, type_groups: list[list[str]]) -> None:
        super().__init__(name, kind, config)
        self.taste, self.type_groups = taste, type_groups
        always = {"walks": True, "directions": kind is Kind.DIRECTED}
        blocks = [block for block in BLOCKS if always.get(block, getattr(config, block, False))]
        self.inputs = Inputs(blocks, self._learned_inputs if config.learned else None)

    @classmethod
    def fit(cls, name: str, graph: Graph, config: NextConfig, run: Run) -> Self:
        torch_device(run.device)  # a missing GPU is reported before any work is done
        rng = np.random.default_rng(run.seed)
        replay = Replay.latest(graph, config.examples) if config.time and present(graph).is_ordered else None
        if replay and len(replay.pairs) >= FEWEST_REPLAYED:
            earlier, later = replay.split()
            model = cls._untrained(name, graph.before(later.moments[0]), config, timed=True)
            learner = model._learn_vectors(graph, earlier, run)
            examples, count = replayed(earlier, model.taste, rng, backwards=True), len(earlier.pairs)
            model._train(examples, count, replayed(later, model.taste, rng), run)
            if learner:
                model.embeddings, model.place_weights = learner.continued(graph)
            return model
        hiding = Hiding.draw(graph, validation_count(graph.edge_count // 2), rng)
        model = cls._untrained(name, hiding.graph, config, timed=False)
        examples = hidden_at_random(hiding.graph, model.taste, config.examples, rng)
        model._train(examples, config.examples, hiding.examples(model.taste, rng), run)
        return model

    def retrieve(self, context: Context) -> Found:
        graph, config = context.graph, self.config
        groups = (
            np.array([graph.type_bits(names) for names in self.type_groups], np.uint32) if config.types else NO_TYPES
        )
        length = graph.features.vector_length(context.side) if config.vectors else 0
        found = retrieve(context, Plan(make_recipe(config.time, self.taste, groups), ALL_SOURCES, config.terms, length))
        if self.embeddings is not None:
            item_vectors.nominate(found, self.embeddings, self.place_weights)
        return found

    def rank(self, context: Context, found: Found | None, nodes: np.ndarray) -> np.ndarray:
        assert found is not None
        candidates, own = self.inputs.read(Reading(found, nodes))
        with torch.inference_mode():
            logits = self.network(torch.from_numpy(candidates[None]), torch.from_numpy(own[None]))[0].numpy()
        return np.exp(-np.logaddexp(0, -logits.astype(np.float64)))

    def arrays(self) -> dict[str, np.ndarray]:
        arrays: dict[str, np.ndarray] = to_arrays(self.network, "network.") | {
            "taste": np.array(self.taste, np.float64),
            "type_groups": np.frombuffer(json.dumps(self.type_groups).encode(), np.uint8),
        }
        if self.embeddings is not None:
            arrays |= self.embeddings.arrays() | {"place_weights": self.place_weights}
        return arrays

    @classmethod
    def restore(cls, name: str, kind: Kind, config: NextConfig, arrays: Mapping[str, np.ndarray]) -> Self:
        center, unit, curved = arrays["taste"].tolist()
        model = cls(name, kind, config, Taste(center, unit, bool(curved)), json.loads(bytes(arrays["type_groups"])))
        candidate_inputs, context_inputs = (
            len(arrays[f"network.squash_{of}.unit"]) for of in ("candidates", "context")
        )
        model.network = (
            Ranker(candidate_inputs, context_inputs, config.width, config.members).eval().requires_grad_(False)
        )
        load_arrays(model.network, arrays, "network.")
        if config.learned:
            model.embeddings, model.place_weights = Embeddings.restore(arrays), arrays["place_weights"]
            # A warm-up's made-up nodes have no vectors, and would not load this kernel.
            item_vectors.nearest(model.embeddings, np.zeros(0, np.float32))
        return model

    @classmethod
    def _untrained(cls, name: str, graph: Graph, config: NextConfig, timed: bool) -> Self:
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
        return cls(name, graph.kind, config, taste, groups)

    def _learn_vectors(self, graph: Graph, replay: Replay, run: Run) -> item_learning.Learner | None:
        """The vectors see none of the ranker's examples, or it would trust them more than they deserve."""
        if not self.config.learned:
            return None
        learner = item_learning.Learner(graph.before(replay.moments[0]), self.taste, run)
        self.embeddings, self.place_weights = learner.first
        return learner

    def _train(self, examples: Iterable[Example], count: int, held_out: Iterable[Example], run: Run) -> None:
        validation = list(read_lists(held_out, self.retrieve, self.inputs, validation=True))
        chunks = read_lists(_reported(examples, count, run), self.retrieve, self.inputs, validation=False)
        lists = Lists.joined(validation)
        self.network, gains = fit_ranker(self.name, chunks, lists, self.config, run)
        ideal, baseline = lists.ideals.sum(), lists.gains(lists.baseline)
        self.metrics = {
            "ndcg": float(gains.sum() / ideal),
            "baseline": "recent-walks",
            "baseline_ndcg": float(baseline.sum() / ideal),
            "ndcg_error": float(np.sqrt(np.square(gains - baseline).sum()) / ideal),  # of the gap between the two
            "lists": float(len(gains)),
        }

    def _learned_inputs(self, found: Found, nodes: np.ndarray) -> np.ndarray:
        assert self.embeddings is not None
        return item_vectors.inputs(found, self.embeddings, nodes)


def _type_groups(types: np.ndarray | None, names: tuple[str, ...]) -> list[list[str]]:
    """The commonest types alone, and the rest together. Types that every link shares say nothing."""
    if types is None or len(np.unique(types)) < 2:
        return []
    counts = {name: int(np.count_nonzero(types >> bit & 1)) for bit, name in enumerate(names)}
    common = sorted(filter(counts.get, counts), key=lambda name: (-counts[name], name))
    return [common[at : at + 1] for at in range(TYPE_GROUPS - 1)] + [common[TYPE_GROUPS - 1 :]]


def _reported(examples: Iterable[Example], count: int, run: Run) -> Iterator[Example]:
    for done, example in enumerate(examples):
        if done % 256 == 0:
            run.progress("Reading examples", min(done, count - 1), count)
        yield example
