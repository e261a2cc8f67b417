"""Refusals of the server, each with its HTTP status. Any other `ClauseLensError` is a 422."""

from clauselens.errors import ClauseLensError


class Refusal(ClauseLensError):
    status = 400


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    """The run is in a state that does not allow this."""

    status = 409


class TooLarge(Refusal):
    status = 413


class Busy(Refusal):
    """The same request will succeed later."""

    status = 429
    retry_after_seconds = 1


class StorageError(Refusal):
    """The home folder is full, damaged, too new or in use."""

    status = 507
