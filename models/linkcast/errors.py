"""One family of errors for everything a user can put right. Any other exception is a bug."""


class LinkcastError(Exception):
    """The message is written for the user: it names the cause and says what to do."""


class InputError(LinkcastError):
    """A file, an option or a request cannot be used as it stands."""


class NotFoundError(LinkcastError):
    """A named node, model or version does not exist."""


class NotTrainedError(LinkcastError):
    """The model is known, but no version of it is available."""


class TrainingError(LinkcastError):
    """The graph or the machine does not allow this model to be trained."""


class CheckpointError(LinkcastError):
    """A checkpoint is damaged, too new, or made for another kind of graph."""
