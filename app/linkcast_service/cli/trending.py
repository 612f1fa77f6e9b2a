"""`linkcast trending`"""

from typing import Annotated

from typer import Option

from linkcast.terms import Side
from linkcast_service.cli import lists
from linkcast_service.cli.common import STANDARD_OUTPUT, Home, Output, Raw, open_store, write_table


def trending(
    k: lists.K = 10,
    offset: lists.Offset = 0,
    output: Output = STANDARD_OUTPUT,
    side: Annotated[Side, Option(help="The side to list, in a bipartite graph.")] = Side.TARGET,
    category: lists.Category = None,
    exclude_category: lists.ExcludeCategory = None,
    exclude: lists.Exclude = None,
    candidates: lists.Candidates = None,
    raw: Raw = False,
    home: Home = None,
) -> None:
    """List the nodes that are gaining links now or, with no order, the most linked.

    Writes rank,candidate,score,label, best first.
    """
    from linkcast.lists.query import Query
    from linkcast.predictor import Predictor
    from linkcast_service.batch import trending_table

    query = Query(side, k, offset, exclude or (), candidates or None, category, exclude_category=exclude_category)
    with open_store(home) as store:
        graph = store.snapshot().graph
    write_table(trending_table(Predictor(graph), query), output, raw)
