"""`linkcast purge`"""

from linkcast.terminal import say
from linkcast_service.cli.common import Home, open_store


def purge(home: Home = None) -> None:
    """Erase what the log, the cache and the database's free space still hold of deleted nodes and edges."""
    with open_store(home) as store:
        store.purge()
    say(
        "Purged. Models trained earlier may still hold deleted ids: retrain, run `linkcast models prune --keep 1`, "
        "and purge again."
    )
