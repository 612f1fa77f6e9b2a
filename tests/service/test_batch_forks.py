import os
import signal
import sys

import pyarrow as pa
import pytest
from tests import graphs

from linkcast.errors import InputError, LinkcastError
from linkcast.lists.query import Query
from linkcast.predictor import Predictor
from linkcast_service import batch
from linkcast_service.batch_forks import answer_on_forks

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
CHUNKS = [pa.table({"n": [n]}) for n in range(5)]


@pytest.mark.parametrize("job_class", [batch.RecommendJob, batch.SimilarJob])
def test_forks_give_the_rows_that_one_process_gives(job_class, monkeypatch):
    edges = graphs.planted_edges("undirected")
    predictor, job = Predictor(graphs.graph("undirected", edges)), job_class(Query(k=3), details=True)
    rows = pa.table({"node": pa.array([edge[0] for edge in edges[:50]] + ["unknown"], pa.large_string())})
    monkeypatch.setattr(job_class, "chunk_rows", 8)
    answers = []
    for forks in (True, False):
        monkeypatch.setattr(batch, "can_fork", lambda forks=forks: forks)
        answers.append(pa.concat_tables(batch.run_here(job, predictor, rows)))
    assert len(answers[0]) == 3 * 51
    assert answers[0] == answers[1]


def test_only_the_first_chunk_is_answered_here():
    answers = answer_on_forks(lambda _: pa.table({"pid": [os.getpid()]}), iter(CHUNKS))
    assert [answer["pid"][0].as_py() == os.getpid() for answer in answers] == [True] + [False] * 4
    assert not list(answer_on_forks(lambda chunk: chunk, iter([])))


def test_a_fork_that_fails_or_is_killed_fails_the_job():
    def refuse(chunk):
        if chunk["n"][0].as_py() == 3:
            raise InputError("Not three.")
        return chunk

    with pytest.raises(InputError, match="Not three"):
        list(answer_on_forks(refuse, iter(CHUNKS)))
    with pytest.raises(LinkcastError, match="was killed"):
        list(answer_on_forks(lambda chunk: chunk == CHUNKS[0] or os.kill(os.getpid(), signal.SIGKILL), iter(CHUNKS)))
