import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests import graphs

from linkcast.graph.changes import DeleteNode, Node
from linkcast.graph.overlay import apply, fold
from linkcast.graph.snapshot import as_pairs
from linkcast.kernels.cosines import pair_cosines
from linkcast.terms import Side

ids = st.sampled_from("abcdef")
labels = st.sampled_from([None, "The Thing (1982)", "the fly", "Amélie, the", "..."])
categories = st.lists(st.sampled_from(["Horror", "HORROR", "Straße", "strasse", "the"]), max_size=3).map(tuple)
vectors = st.sampled_from([None, (1.0, 0.0), (3e38, 3e38), (0.0, 0.0), (-2.0, 1.0)])
changes = st.builds(Node, ids, st.just(Side.SOURCE), labels, categories, st.just(False), vectors) | st.builds(
    DeleteNode, ids, st.just(Side.SOURCE)
)


def terms(node):
    return {name.casefold() for name in node.categories}, set(re.findall(r"\w+", (node.label or "").casefold()))


def naive_cosines(nodes):
    described = sum(any(terms(node)) for node in nodes)
    cosines = np.zeros((len(nodes), len(nodes), 3))
    for kind in range(2):
        counts = Counter(term for node in nodes for term in terms(node)[kind])
        rarity = {term: (np.log((1 + described) / count) + 0.1) * (count > 1) for term, count in counts.items()}
        rows = np.array([[value * (term in terms(node)[kind]) for term, value in rarity.items()] for node in nodes])
        cosines[..., kind] = unit(rows) @ unit(rows).T
    rows = np.array([node.vector or (0.0, 0.0) for node in nodes])
    cosines[..., 2] = unit(rows) @ unit(rows).T
    return cosines.reshape(-1, 3)


def unit(rows):
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)


@given(writes=st.lists(st.tuples(st.lists(changes, max_size=5), st.booleans()), min_size=1, max_size=5))
def test_features_follow_writes_and_folds(writes):
    graph, plain = graphs.graph("undirected", []), {}
    for batch, then_fold in writes:
        graph = apply(graph, batch)
        graph = fold(graph) if then_fold else graph
        for change in batch:
            plain.pop(change.id, None)
            plain |= {change.id: change} if isinstance(change, Node) else {}
        nodes = graph.find(list(plain))
        for name in ("horror", "STRASSE", "the", "unknown"):
            having = [name.casefold() in terms(node)[0] for node in plain.values()]
            wanted = graph.features.categories([name])
            assert graph.features.have(nodes, wanted).tolist() == having
            assert graph.features.members(wanted, False).tolist() == sorted(nodes[having].tolist(), reverse=True)
        if plain:
            pairs = as_pairs([(first, second) for first in nodes for second in nodes])
            found = np.zeros((len(pairs), 3), np.float32)
            pair_cosines(graph.features.arrays, pairs, found)
            assert found == pytest.approx(naive_cosines(list(plain.values())), abs=1e-5)
