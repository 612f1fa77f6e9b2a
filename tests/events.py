"""Small graphs whose edges have times, weights and types, and whose nodes have features."""

import numpy as np
from hypothesis import strategies as st
from tests import graphs

from linkcast.graph.changes import Node, SetEdge
from linkcast.graph.overlay import apply, fold
from linkcast.terms import target_side

SECOND = 1_000_000
GENRES = ("Drama", "Horror", "Comedy", "Western")


def graph_of(kind, changes):
    return fold(apply(graphs.graph(kind, []), changes))


def random_events(most_nodes=10):
    """A Hypothesis strategy: edges over ids "0", "1", ..., one a second. A pair may come again."""
    node = st.integers(0, most_nodes - 1).map(str)
    event = st.tuples(node, node, st.sampled_from([None, 1.0, 3.0, 5.0]), st.sampled_from([(), ("a",), ("a", "b")]))
    return st.lists(event, min_size=6, max_size=6 * most_nodes).map(
        lambda rows: [SetEdge(s, t, w, (at + 1) * SECOND + 1, types=k) for at, (s, t, w, k) in enumerate(rows)]
    )


def described(kind, count=10):
    """Details for the targets "0", "1", ..."""
    rng = np.random.default_rng(0)
    return [
        Node(str(n), target_side(kind), f"Part {n % 3}", (GENRES[n % 4], "All"), vector=tuple(rng.normal(size=3)))
        for n in range(count)
    ]


def genre_of(id):
    return int(id[1:]) % len(GENRES)


def viewings(kind, count=2500, users=200, items=120, seed=0):
    """Ratings in time order. User `uN` mostly picks and likes the items `iM` of genre N % 4, and dislikes the rest."""
    rng, edges = np.random.default_rng(seed), {}
    for step in range(count):
        user, own = int(rng.integers(users)), rng.random() < 0.8
        genre = (user + (0 if own else int(rng.integers(1, 4)))) % 4
        pair = f"u{user}", f"i{4 * int(items / 4 * rng.random() ** 1.5) + genre}"
        edges.setdefault(pair, SetEdge(*pair, float(rng.choice([4, 5] if own else [1, 2])), 600 * SECOND * step))
    catalogue = [Node(f"i{n}", target_side(kind), None, (GENRES[n % 4],)) for n in range(items)]
    return catalogue, list(edges.values())
