"""Refusals of the server, each with its HTTP status. Any other `ClauseLensError` is a 422."""

from collections.abc import Mapping, Sequence
from typing import Any

from clauselens.errors import ClauseLensError


class Refusal(ClauseLensError):
    status = 400
    extras: Mapping[str, object] = {}
    """Further fields of the answer, beside `detail`."""


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    """The run is in a state that does not allow this."""

    status = 409


class Busy(Refusal):
    """The same request will succeed later."""

    status = 429
    retry_after_seconds = 1


class StorageError(Refusal):
    """The home folder is full, damaged, too new or in use."""

    status = 507


def in_one_line(errors: Sequence[Mapping[str, Any]]) -> str:
    """Pydantic's first few complaints, each as `where: what`."""
    lines = []
    for error in errors[:3]:
        where = ".".join(str(part) for part in error["loc"] if part not in ("body", "query", "path"))
        lines.append(f"{where or 'The request'}: {error['msg'].removeprefix('Value error, ')}.")
    return " ".join(lines)
