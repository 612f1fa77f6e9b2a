"""The interface of a list model, and the models that need no training."""

from abc import abstractmethod

import numpy as np

from linkcast.kernels import list_inputs as own
from linkcast.kernels import list_kin as kin
from linkcast.kernels import list_walk as walk
from linkcast.learning.model import LinkModel, Model, Untrained, WeightModel
from linkcast.learning.present import present
from linkcast.lists.context import NOBODY, Context
from linkcast.lists.inputs import Reading
from linkcast.lists.retrieval import ALL_SOURCES, WALK_SOURCES, Found, plan_for, retrieve

# Of `recent-walks`, beside 1 for each third step.
INBOUND_WEIGHT, SHARED_WEIGHT, LIKENESS_ALONE = 8, 2, 0.05
LEAST_GAINS, GAINS_POWER = 0.1, 0.4


class ListModel(Model):
    @abstractmethod
    def retrieve(self, context: Context) -> Found | None:
        """None leaves the whole list to the trending nodes."""

    @abstractmethod
    def rank(self, context: Context, found: Found | None, nodes: np.ndarray) -> np.ndarray:
        """float64[nodes]: the higher, the better."""


class Trending(Untrained, ListModel):
    """The same list for everyone. A score is the node's recent links, each fading with its age."""

    def retrieve(self, context: Context) -> None:
        return None

    def rank(self, context: Context, found: Found | None, nodes: np.ndarray) -> np.ndarray:
        return present(context.graph).trend(nodes, context.side)


class RecentWalks(Untrained, ListModel):
    """A fixed sum of the walk's steps, each over its peak, leaning to the nodes that have gained links lately."""

    def retrieve(self, context: Context) -> Found:
        return retrieve(context, plan_for(context, WALK_SOURCES))

    def rank(self, context: Context, found: Found | None, nodes: np.ndarray) -> np.ndarray:
        assert found is not None
        return recent_walks(Reading(found, nodes))


def recent_walks(reading: Reading) -> np.ndarray:
    found, sums, terms, vectors = reading.found, reading.sums, reading.terms, reading.vectors.clip(0)
    peaks = dict(zip(found.plan.sources.columns.tolist(), found.peaks.tolist(), strict=True))

    def share(column: int) -> np.ndarray:
        return sums[:, column] / np.float64(peaks[column] or 1)

    near = share(walk.NEAR + walk.RECENT) + share(walk.NEAR + walk.LONG)
    walked = INBOUND_WEIGHT * sums[:, walk.INBOUND] + SHARED_WEIGHT * share(walk.SHARED_LONG) + near + share(walk.ALIKE)
    likeness = terms[:, walk.LONG] + terms[:, kin.OWN] + vectors[:, walk.LONG] + vectors[:, kin.OWN]
    dislike = terms[:, walk.DISLIKED] + vectors[:, walk.DISLIKED]
    value = (walked + LIKENESS_ALONE * likeness) * (1 + likeness) / (1 + dislike)
    value *= (LEAST_GAINS + reading.rows[:, own.SLOW_IN]) ** GAINS_POWER
    return value / (1 + value)


class PairRanker(Untrained, ListModel):
    """Ranks the walk's candidates by a link model's score, or by a weight model's prediction."""

    def __init__(self, model: LinkModel | WeightModel, retriever: ListModel | None = None) -> None:
        super().__init__(model.name, model.kind)
        self.model, self._retriever = model, retriever

    def retrieve(self, context: Context) -> Found | None:
        if self._retriever:
            return self._retriever.retrieve(context)
        ordered = present(context.graph).is_ordered
        return retrieve(context, plan_for(context, ALL_SOURCES if ordered else WALK_SOURCES))

    def rank(self, context: Context, found: Found | None, nodes: np.ndarray) -> np.ndarray:
        assert context.node != NOBODY
        if isinstance(self.model, WeightModel):
            return self.model.predict(context.graph, context.pairs(nodes))[:, 0]
        return self.model.score(context.graph, context.pairs(nodes))
