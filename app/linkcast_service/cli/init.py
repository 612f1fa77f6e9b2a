"""`linkcast init`"""

from typing import Annotated

from typer import Option

from linkcast.terminal import say
from linkcast.terms import Kind
from linkcast_service.cli.common import Home, open_store


def init(kind: Annotated[Kind, Option(help="Bipartite is for users and items.")], home: Home = None) -> None:
    """Make an empty graph, to be filled over HTTP."""
    with open_store(home, create=True) as store:
        made = store.init(kind)
        say(f"{'Made an empty' if made else 'There is already a'} graph of kind {kind} in {store.database.place}.")
