"""Learning item vectors from the order of each source's links. They help most where links are sparse.

A context's vector is a weighted sum of those of its last few links, with a weight for each place and dimension. An
item's vector is its own plus those of its categories, so that a rare item is placed by its kind.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from linkcast.embeddings.table import Embeddings
from linkcast.graph.snapshot import Graph
from linkcast.kernels.clock import Taste
from linkcast.learning.model import Run
from linkcast.learning.networks import rate_share, seeded, torch_device
from linkcast.learning.taste import likings
from linkcast.lists.item_vectors import ItemVectors
from linkcast.terms import Kind

PART = "next"
DIMENSIONS, HISTORY = 64, 12
MOST_ITEMS, MOST_LINKS, FEWEST_LINKS = 32_768, 1_000_000, 5_000
BATCH, NEGATIVES, MOST_STEPS = 2048, 512, 160  # a pass over a large graph stops short
PASSES, LATER_PASSES = 4, 2  # before the ranker is trained, and after
RATE, WARM_UP, WEIGHT_DECAY, DROPOUT = 0.01, 10, 1.0, 0.2
INITIAL_SPREAD = 0.01  # small, so that an item with few links stays near its categories
SHARPNESS = 10.0  # of the softmax over cosines


def can_help(graph: Graph) -> bool:
    return graph.kind is Kind.BIPARTITE and len(graph.timeline) >= FEWEST_LINKS


class Members(NamedTuple):
    """The categories of all the items, end to end."""

    categories: Tensor  # rows
    starts: Tensor  # of each item's
    shares: Tensor


class Sequences(nn.Module):
    """Row 0 of the items pads a short history."""

    def __init__(self, own: Tensor, categories: Tensor, place_weights: Tensor, members: Members) -> None:
        super().__init__()
        self.own, self.categories = nn.Parameter(own), nn.Parameter(categories)
        self.place_weights = nn.Parameter(place_weights)
        self.members = members

    def table(self) -> Tensor:
        """Each item's vector, of length 1, followed by its bias."""
        categories, starts, shares = self.members
        summed = self.own + functional.embedding_bag(
            categories, self.categories, starts, mode="sum", per_sample_weights=shares
        )
        return torch.cat([functional.normalize(summed[:, :-1]), summed[:, -1:]], 1)

    def loss(self, histories: Tensor, targets: Tensor, negatives: Tensor) -> Tensor:
        table = self.table()
        kept = (histories > 0) & (torch.rand_like(histories, dtype=torch.float) > DROPOUT * (histories[:, 1:2] > 0))
        lists, places = kept.nonzero().T
        seen = table.index_select(0, histories[lists, places])[:, :-1] * self.place_weights.index_select(0, places)
        contexts = seen.new_zeros(len(targets), DIMENSIONS).index_add(0, lists, seen)
        contexts = functional.normalize(contexts)
        contexts = SHARPNESS * functional.pad(contexts, (0, 1), value=1.0)
        positive = (contexts * table.index_select(0, targets)).sum(1)
        others = (contexts @ table.index_select(0, negatives).T).logsumexp(1) + np.log(len(table) / len(negatives))
        return functional.softplus(others - positive).mean()


class Learner:
    """Vectors that can go on training once more links are known."""

    def __init__(self, graph: Graph, taste: Taste, run: Run) -> None:
        self._taste, self._run, self._device = taste, run, torch_device(run.device)
        self._items, self._own = np.empty(0, np.int32), torch.ones(1, DIMENSIONS + 1)
        self._terms, self._categories = np.empty(0, np.int32), torch.empty(0, DIMENSIONS + 1)
        self._place_weights = (0.7 ** torch.arange(HISTORY))[:, None].repeat(1, DIMENSIONS)
        self.first = self._fit(graph, PASSES)

    def continued(self, graph: Graph) -> ItemVectors:
        return self._fit(graph, LATER_PASSES)

    def _fit(self, graph: Graph, passes: int) -> ItemVectors:
        pairs, device = graph.latest_links(MOST_LINKS), self._device
        pairs = pairs[likings(self._taste, graph.edges_between(pairs)[1]) >= 0]
        with seeded(self._run.seed + len(self._items), device):
            members = self._admit(graph, pairs[:, 1])
            network = Sequences(self._own, self._categories, self._place_weights, members).to(device)
            histories, targets = (torch.from_numpy(part).to(device) for part in self._sequences(graph, pairs))
            steps = passes * min(-(-len(targets) // BATCH), MOST_STEPS)
            optimizer = torch.optim.AdamW(network.parameters(), RATE, weight_decay=WEIGHT_DECAY, fused=True)
            orders = (torch.randperm(len(targets), device=device) for _ in range(passes if steps else 0))
            for step, rows in enumerate(rows for order in orders for rows in order.split(BATCH)[:MOST_STEPS]):
                negatives = torch.randint(1, len(self._items) + 1, (NEGATIVES,), device=device)
                optimizer.param_groups[0]["lr"] = RATE * rate_share(step, steps, WARM_UP)
                optimizer.zero_grad()
                network.loss(histories[rows], targets[rows], negatives).backward()
                optimizer.step()
                self._run.progress("Learning item vectors", step + 1, steps)
        self._own, self._categories, self._place_weights = (
            part.detach().cpu().clone() for part in network.parameters()
        )
        table = network.table().detach()[1:].cpu().numpy()
        return ItemVectors(Embeddings.of_nodes(graph, self._items, {PART: table}), self._place_weights.numpy())

    def _admit(self, graph: Graph, targets: np.ndarray) -> Members:
        """Give rows to the most linked items that have none yet, and to their categories."""
        new, counts = np.unique(targets[~np.isin(targets, self._items)], return_counts=True)
        new = new[np.lexsort((graph.keys(new), -counts))][: MOST_ITEMS - len(self._items)]
        self._items = np.concatenate([self._items, new])
        rows, terms = graph.features.categories_of(self._items)
        new_terms = np.setdiff1d(terms, self._terms)
        self._terms = np.concatenate([self._terms, new_terms])
        self._own = torch.cat([self._own, _initial(len(new))])
        self._categories = torch.cat([self._categories, _initial(len(new_terms))])
        order = np.argsort(self._terms)
        categories = order[self._terms.searchsorted(terms, sorter=order)]
        starts = (rows + 1).searchsorted(np.arange(len(self._own)))
        shares = 1 / np.sqrt(np.bincount(rows)[rows], dtype=np.float32)
        return Members(*(torch.from_numpy(part).to(self._device) for part in (categories, starts, shares)))

    def _sequences(self, graph: Graph, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the items before each link of a source, nearest first, and its own.

        Each source's links are also read backwards, which doubles what sparse data can teach.
        """
        row_of = np.zeros(graph.size, np.int64)
        row_of[self._items] = np.arange(len(self._items)) + 1
        forwards = pairs[np.argsort(graph.keys(pairs[:, 0]), kind="stable")]
        sources = np.concatenate([forwards[:, 0], ~forwards[::-1, 0]])
        rows = row_of[np.concatenate([forwards[:, 1], forwards[::-1, 1]])]
        histories = np.zeros((len(rows), HISTORY), np.int32)
        for back in range(1, HISTORY + 1):
            histories[back:, back - 1] = rows[:-back] * (sources[back:] == sources[:-back])
        usable = (rows > 0) & histories.any(1)
        return histories[usable], rows[usable]


def _initial(count: int) -> Tensor:
    return functional.pad(INITIAL_SPREAD * torch.randn(count, DIMENSIONS), (0, 1))
