"""Older model files, brought to the current format in memory. The files themselves are never changed.

To change the format, raise `archive.VERSION` and add the step from the version before.
"""

from collections.abc import Callable

from clauselens.archive import VERSION, Archive


def _from_version_1(archive: Archive) -> None:
    """Version 1 kept the numbers of both recipes together, in "tally" and, for a fit, "course"."""
    header = archive.header
    if "tally" not in header:  # a checklist or a bare snapshot
        return
    tally, course = header.pop("tally"), header.pop("course", None)
    header["coding"] = {name: tally[name] for name in ("offset", "unit", "class_weights")}
    header["coding"]["target"] = header["target"]
    header["position"] = {"rows_seen": tally["rows_seen"]}
    header["checks"] = {"penalty": tally["penalty"]}
    if course is not None:
        header["position"] |= {name: course[name] for name in ("epoch_rows", "finished")}
        header["position"]["checksum"] = course["rows"]
        header["checks"] |= {name: course[name] for name in ("best_loss", "idle_checks")}
    archive.arrays["recent.errors"] = archive.arrays.pop("recent.surprise")


def _from_version_2(archive: Archive) -> None:
    """Version 3 only adds to what a file may hold, and each addition has a default."""


MIGRATIONS: dict[int, Callable[[Archive], None]] = {1: _from_version_1, 2: _from_version_2}
"""Each changes an archive of its version into one of the next."""


def migrated(archive: Archive) -> Archive:
    """A copy in the current format. An archive that was not read from a file is current already."""
    archive = Archive(dict(archive.header), dict(archive.arrays))
    for version in range(archive.header.pop("version", VERSION), VERSION):
        MIGRATIONS[version](archive)
    return archive
