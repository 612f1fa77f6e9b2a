"""`linkcast categories`"""

from typing import Annotated

from typer import Option

from linkcast.terms import Side
from linkcast_service.cli.common import STANDARD_OUTPUT, Home, Output, Raw, open_store, write_table


def categories(
    side: Annotated[Side | None, Option(help="Count only this side, in a bipartite graph.")] = None,
    output: Output = STANDARD_OUTPUT,
    raw: Raw = False,
    home: Home = None,
) -> None:
    """List the categories.

    Writes name,nodes, the most common first.
    """
    from linkcast.graph.categories import count_categories

    with open_store(home) as store:
        graph = store.snapshot().graph
    write_table(count_categories(graph, side), output, raw)
