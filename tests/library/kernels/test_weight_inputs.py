"""The kernels behind Model S, against plain Python."""

import numpy as np
import pytest
from tests import graphs

from linkcast.embeddings import factors
from linkcast.embeddings.table import Embeddings
from linkcast.graph.changes import DeleteEdge
from linkcast.graph.overlay import apply
from linkcast.kernels import weight_inputs as column
from linkcast.kernels.factors import BIAS_RIDGE, BLOCK
from linkcast.learning.weight_scale import Scale
from linkcast.terms import Kind
from linkcast.weights.inputs import pair_inputs


class Case:
    """A random graph with hubs larger than the sample, some edges with no weight and some nodes with no vector."""

    def __init__(self, kind):
        rng = np.random.default_rng(0)
        ends = (300 * rng.random((4000, 2)) ** 3).astype(int).tolist()
        rows = [(a, b, float(rng.integers(1, 9)) if rng.random() < 0.9 else None) for a, b in ends if a != b]
        self.kind, self.graph = kind, graphs.graph(kind, rows)
        edges = self.graph.edge_list()
        self.weights = dict(zip(map(tuple, edges.pairs.tolist()), edges.weights, strict=True))
        if kind is Kind.UNDIRECTED:
            self.weights |= {(b, a): weight for (a, b), weight in self.weights.items()}
        self.scale = Scale.fit(edges.weights[~np.isnan(edges.weights)])
        self.nodes = np.flatnonzero(np.arange(self.graph.size) % 9).astype(np.int32)
        self.vectors = np.zeros((self.graph.size, 2, BLOCK), np.float32)
        self.vectors[self.nodes] = rng.normal(0, 0.3, (len(self.nodes), 2, BLOCK))
        parts = {factors.PART: self.vectors[self.nodes].reshape(-1, 2 * BLOCK)}
        self.table = Embeddings.of_nodes(self.graph, self.nodes, parts)
        linked = rng.permutation(edges.pairs)[:30]
        mixed = np.column_stack([linked[:, 0], linked[::-1, 1]])
        self.pairs = np.array([(a, b) for a, b in [*linked, *mixed] if a != b], np.int32)

    def neighbors(self, node, without):
        return [other for other in self.graph.neighbors(node).tolist() if other != without]

    def weight(self, node, other, leaving):
        return self.weights.get((node, other) if leaving else (other, node), np.nan)

    def scaled(self, weights):
        return (np.log(weights) - self.scale.center) / self.scale.spread

    def own(self, node, partner, leaving, own, far):
        out = {
            column.BIAS: own[0],
            column.FIT: own[0] + far[0] + own[1:] @ far[1:],
            column.NORM: np.linalg.norm(own[1:]),
        }
        sample = self.neighbors(node, partner)[: column.SAMPLE]
        others = [other for other in sample if not np.isnan(self.weight(node, other, leaving))]
        if not others:
            return out
        raw = np.array([self.weight(node, other, leaving) for other in others])
        values, theirs = self.scaled(raw), self.vectors[others, int(leaving)].astype(float)
        bias, rest = theirs[:, 0], theirs[:, 1:]
        alike = (np.maximum(rest @ far[1:], 0) ** 2 / ((rest**2).sum(1) * (far[1:] @ far[1:]) + 1e-6)) ** 2
        ratio = self.graph.degrees(np.array(others)) / (len(self.neighbors(partner, node)) + 1)

        def leaning(likeness):
            return (likeness @ values + 0.1 * values.mean()) / (likeness.sum() + 0.1)

        return out | {
            column.COUNT: np.log1p(len(values)),
            column.MEAN: values.mean(),
            column.SPREAD: values.std(),
            column.LEAST: values.min(),
            column.MOST: values.max(),
            column.MEDIAN: np.median(values[: column.RANKED]),
            column.RAW_MEAN: self.scaled(raw.mean()),
            column.SHARE_LEAST: np.mean(values == values.min()),
            column.OFFSET: np.mean(values - bias),
            column.RESIDUAL: np.sqrt(np.mean((values - bias - own[0] - rest @ own[1:]) ** 2)),
            column.LIKE_FACTORS: alike @ (values - bias - own[0]) / (alike.sum() + 0.1),
            column.LIKE_FACTORS_MASS: np.log1p(alike.sum()),
            column.LIKE_BIAS: leaning(1 / (1 + 16 * (bias - far[0]) ** 2) ** 2),
            column.LIKE_DEGREE: leaning(np.minimum(ratio, 1 / ratio) ** 4),
        }

    def shared(self, node, partner, leaving, partner_leaving):
        ends = sorted([(node, partner), (partner, node)], key=lambda e: self.graph.keys(np.array(e[0])))
        small, large = sorted((self.neighbors(*end) for end in ends), key=len)
        shared = [other for other in small[: column.SAMPLE] if other in large]
        estimate = len(shared) * max(1, len(small) / column.SAMPLE)
        out = {column.SHARED: np.log1p(estimate), column.OVERLAP: estimate / max(len(self.neighbors(node, partner)), 1)}

        def either(end, other, way):
            return self.weight(end, other, way != np.isnan(self.weight(end, other, way)))

        raw = np.array([(either(node, k, leaving), either(partner, k, partner_leaving)) for k in shared]).reshape(-1, 2)
        complete = ~np.isnan(raw).any(1)
        if not complete.any():
            return out
        shared, (own, far) = np.array(shared)[complete], self.scaled(raw[complete]).T
        rarity = 1 / self.graph.degrees(shared)
        closeness = rarity / (1 + (far.max() - far) / 2) ** 6
        return out | {
            column.ALLOCATION: np.log1p(rarity.sum()),
            column.SHARED_MEAN: own.mean(),
            column.SHARED_LEAST: own.min(),
            column.SHARED_MOST: own.max(),
            column.SHARED_RAW_MEAN: self.scaled(raw[complete, 0].mean()),
            column.RARE_MEAN: np.average(own, weights=rarity**2),
            column.CLOSE_MEAN: np.average(own, weights=closeness),
            column.CLOSE_OFFSET: np.average(own - self.vectors[shared, int(leaving), 0], weights=closeness),
            column.COVARIANCE: np.mean(own * far) - own.mean() * far.mean(),
            column.EQUAL: np.mean(own == far),
            column.WEAKER_MEAN: np.minimum(own, far).mean(),
            column.WEAKER_MOST: np.minimum(own, far).max(),
        }

    def vector(self, node, partner):
        stored = [other for other in self.neighbors(node, partner)[:64] if other in self.nodes]
        return self.vectors[[node] if node in self.nodes or not stored else stored].mean(0)

    def described(self, pair, end, way):
        node, partner = pair[end], pair[1 - end]
        leaving = self.kind is Kind.UNDIRECTED or end == way
        own, far = self.vector(node, partner)[int(not leaving)], self.vector(partner, node)[int(leaving)]
        out = self.own(node, partner, leaving, own, far)
        out |= self.shared(node, partner, leaving, self.kind is Kind.UNDIRECTED or not leaving)
        edges = {edge for edge in self.weights if edge[not leaving] == node}
        out[column.DEGREE] = np.log1p(len(edges - {pair, pair[::-1] if self.kind is Kind.UNDIRECTED else pair}))
        if self.kind is Kind.DIRECTED and not np.isnan(reverse := self.weight(*pair, False)):
            out |= {column.REVERSE: self.scaled(reverse), column.HAS_REVERSE: 1}
        return [out.get(at, 0) for at in range(column.COLUMNS)]


@pytest.fixture(scope="module")
def case(kind):
    return Case(kind)


def test_every_input_matches_plain_python(case):
    assert case.graph.degrees(case.pairs).min(1).max() > column.SAMPLE
    inputs = pair_inputs(case.graph, case.table, case.scale, case.pairs)
    for pair, found in zip(case.pairs.tolist(), inputs, strict=True):
        for end in range(2):
            assert found[end, -1] == (pair[end] in case.nodes)
            for way, values in enumerate(found[end, :-1].reshape(-1, column.COLUMNS)):
                assert values.tolist() == pytest.approx(case.described(tuple(pair), end, way), abs=1e-4)


def test_a_pairs_inputs_are_the_same_with_and_without_its_edge(case):
    for pair in case.pairs[:30, None]:
        without = apply(case.graph, [DeleteEdge(*(node.id for node in case.graph.nodes.get(pair[0])))])
        assert without.edge_count < case.graph.edge_count
        before, after = (pair_inputs(graph, case.table, case.scale, pair) for graph in (case.graph, without))
        assert (before == after).all()


def test_factors_converge_to_the_ridge_regression(case, monkeypatch):
    monkeypatch.setattr(factors, "ROUNDS", 200)
    table, node, ridge = case.table.take(np.arange(len(case.table))), int(case.nodes[0]), 3.0
    factors.fit_factors(case.graph, table, case.nodes[:1], case.scale, ridge)
    for way, leaving in enumerate((True, False)):
        others = [k for k in case.nodes.tolist() if not np.isnan(case.weight(node, k, leaving))]
        theirs = case.vectors[others, int(leaving)].astype(float)
        targets = case.scaled(np.array([case.weight(node, k, leaving) for k in others])) - theirs[:, 0]
        theirs[:, 0] = 1
        expected = np.linalg.solve(
            theirs.T @ theirs + np.diag([BIAS_RIDGE] + [ridge] * (BLOCK - 1)), theirs.T @ targets
        )
        assert table.vectors[0].reshape(2, BLOCK)[way] == pytest.approx(expected, abs=1e-4)
    assert (table.vectors[1:] == case.table.vectors[1:]).all()
