"""The errors that only a deployment can meet, in the library's family."""

from linkcast.errors import LinkcastError


class ConflictError(LinkcastError):
    """The request contradicts what is stored."""


class UnavailableError(LinkcastError):
    """The same request may succeed later: the database is down, full or busy, or the server is not ready."""


class AlreadyAddedError(ConflictError):
    """The file's weights are in the graph already."""
