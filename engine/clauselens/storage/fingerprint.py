"""The short name of one model, which ties a signature to it. It must stay the same in every release."""

import hashlib
from typing import Any

from clauselens.archive import Archive
from clauselens.model.snapshot import Model

_LATER_FIELDS = {
    "float_bytes": 8,
    "missing_is_lowest": False,
    "loss": "squared",
    "exposure": None,
    "event": None,
    "hazard": {"times": [0.0, 1.0], "cumulative": [0.0, 1.0]},
    "card.capped": False,
    "is_strict": False,
}
"""Fields that came after the first fingerprints were signed. At these values they are left out."""

_LAST_PARTS = ("card.", "error", "cutoff", "edits")  # in the order in which they were first stored
_UNEDITED = "learnt."


def fingerprint(model: Model) -> str:
    """Any edit, size or cut-off changes it. Saving and loading do not."""
    archive = Archive()
    model.store(archive)
    header = {name: archive.header[name] for name in sorted(archive.header, key=_place)}
    digest = hashlib.sha256(repr(_without_later_fields(header)).encode())
    for name in sorted(archive.arrays, key=_place):
        digest.update(archive.arrays[name].tobytes())
    return digest.hexdigest()[:16]


def _place(name: str) -> tuple[bool, int]:
    own = name.removeprefix(_UNEDITED)
    ranks = (rank for rank, part in enumerate(_LAST_PARTS, 1) if own.startswith(part))
    return own != name, next(ranks, 0)


def _without_later_fields(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_later_fields(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        name: _without_later_fields(item)
        for name, item in value.items()
        if (name.removeprefix(_UNEDITED), item) not in _LATER_FIELDS.items()
    }
