import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, ndcg_score, roc_auc_score

from linkcast.learning.metrics import auc, average_precision, hits_and_reciprocal_rank, list_credits

scores = st.lists(st.integers(0, 5), min_size=1, max_size=20).map(np.array)


@given(positive=scores, negative=scores)
def test_auc_and_average_precision_match_scikit_learn(positive, negative):
    truth, both = np.repeat([1, 0], [len(positive), len(negative)]), np.concatenate([positive, negative])
    assert auc(positive, negative) == pytest.approx(roc_auc_score(truth, both))
    assert average_precision(positive, negative) == pytest.approx(average_precision_score(truth, both))


@given(row=st.lists(st.integers(0, 2), min_size=5, max_size=5), k=st.integers(1, 4))
def test_ranks_are_the_mean_over_every_way_to_break_ties(row, k):
    ranks = np.array(
        [sorted(order, key=lambda at: -row[at]).index(0) + 1 for order in itertools.permutations(range(5))]
    )
    found = hits_and_reciprocal_rank(np.array(row[:1]), np.array([row[1:]]), k)
    assert found == pytest.approx(((ranks <= k).mean(), (1 / ranks).mean()))


def test_recall_and_ndcg():
    relevant = np.array([[0, 1, 0, 1, 0, 0], [1, 0, 1, 1, 1, 1]])
    lists, places = relevant.nonzero()
    credits = list_credits(places[:, None] == np.arange(3), relevant.sum(1)[lists])
    recall, ndcg = np.sum(credits, 1) / 2
    assert recall == pytest.approx((1 / 2 + 2 / 3) / 2)
    assert ndcg == pytest.approx(ndcg_score(relevant, [range(6, 0, -1)] * 2, k=3))
