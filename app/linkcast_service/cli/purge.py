"""`linkcast purge`"""

from linkcast.terminal import say
from linkcast_service.cli.common import Home, open_store


def purge(home: Home = None) -> None:
    """Erase what the models, the log, the cache and the database's files still hold of deleted nodes and edges."""
    with open_store(home) as store:
        store.purge()
    say("Purged.")
