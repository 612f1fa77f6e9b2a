"""The embedding baselines: a logistic classifier over a pair's two stored vectors."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from scipy.special import expit

from linkcast.embeddings.config import EmbeddingConfig
from linkcast.embeddings.table import Embeddings
from linkcast.embeddings.techniques import embed
from linkcast.graph.snapshot import Graph, as_pairs
from linkcast.learning.metrics import auc
from linkcast.learning.model import LinkModel, Run
from linkcast.learning.splits import sample_non_edges, split_edges
from linkcast.links.unseen import LinkWeights
from linkcast.links.validation import hold_out, validate
from linkcast.terms import Kind
from linkcast.threads import map_chunks

HIDDEN_SHARE, MOST_HIDDEN = 0.12, 20_000
PENALTIES = (1000.0, 100.0, 10.0, 1.0)
CHUNK = 1024


class EmbeddingModel(LinkModel):
    """The classifier learns from links that the embeddings never saw, as those it is asked about will be."""

    config_class = EmbeddingConfig

    def __init__(self, name: str, kind: Kind, config: Any, embeddings: Embeddings, coefficients: np.ndarray) -> None:
        super().__init__(name, kind, config)
        self.embeddings, self.coefficients = embeddings, coefficients  # the intercept comes last

    @classmethod
    def fit(cls, name: str, graph: Graph, config: Any, run: Run) -> Self:
        from sklearn.linear_model import LogisticRegression
        from sklearn.preprocessing import StandardScaler

        rng = np.random.default_rng(run.seed)
        edges, known, held_out = hold_out(graph, rng)
        visible, links = split_edges(edges, 1 - min(HIDDEN_SHARE, MOST_HIDDEN / len(edges)), rng)
        # The split keeps an edge with its reverse, which on a tiny graph can leave it nothing to hide.
        positives = links.pairs if len(links) else edges.pairs
        embedded = Graph.build(visible)
        table = embed(embedded, config, run)
        pairs = np.concatenate([positives, sample_non_edges(known, len(positives), rng)])
        features = _features(embedded, table, pairs)
        scaler = StandardScaler().fit(features)
        features, linked = scaler.transform(features), np.arange(len(pairs)) < len(positives)
        weights = LinkWeights(embedded).balanced(positives)

        candidates = []
        for penalty in PENALTIES:
            classifier = LogisticRegression(alpha=penalty, max_iter=1000).fit(features, linked, weights)
            slopes = classifier.coef_[0] / scaler.scale_
            coefficients = np.append(slopes, classifier.intercept_ - slopes @ scaler.mean_)
            candidates.append(cls(name, graph.kind, config, table, coefficients))
        if held_out is None:
            return candidates[0]  # the most cautious
        links_and_hard = held_out.links, held_out.hard
        model = max(candidates, key=lambda each: auc(*(each.score(known, pairs) for pairs in links_and_hard)))
        model.metrics = validate(model.score, known, held_out)
        return model

    def score(self, graph: Graph, pairs: np.ndarray) -> np.ndarray:
        def logits(chunk: np.ndarray) -> np.ndarray:
            return _features(graph, self.embeddings, chunk) @ self.coefficients[:-1] + self.coefficients[-1]

        return expit(map_chunks(logits, pairs, CHUNK))

    def arrays(self) -> dict[str, np.ndarray]:
        return self.embeddings.arrays() | {"coefficients": self.coefficients}

    @classmethod
    def restore(cls, name: str, kind: Kind, config: Any, arrays: Mapping[str, np.ndarray]) -> Self:
        return cls(name, kind, config, Embeddings.restore(arrays), arrays["coefficients"])


def _features(graph: Graph, table: Embeddings, pairs: np.ndarray) -> np.ndarray:
    """The vectors' product by element and whole, their cosine, and the vectors: summed if the pair has no order."""
    first, second = table.of_pairs(graph, as_pairs(pairs))[..., :-1].astype(np.float64).swapaxes(0, 1)
    product = first * second
    dot, lengths = product.sum(1), np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    ends = [first + second] if graph.kind is Kind.UNDIRECTED else [first, second]
    return np.column_stack([product, dot, dot / np.maximum(lengths, 1e-12), *ends])
