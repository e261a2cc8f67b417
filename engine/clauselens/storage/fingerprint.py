"""The short name of one model, which ties a signature to it."""

import hashlib

from clauselens.archive import Archive
from clauselens.model.snapshot import Model


def fingerprint(model: Model) -> str:
    """Any edit, size or cut-off changes it. Saving and loading do not."""
    archive = Archive()
    model.store(archive)
    digest = hashlib.sha256(repr(archive.header).encode())
    for array in archive.arrays.values():
        digest.update(array.tobytes())
    return digest.hexdigest()[:16]
