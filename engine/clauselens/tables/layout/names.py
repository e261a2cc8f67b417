"""A name of its own for every column."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from clauselens.tables.notes import Note, Report, listed


def unique_names(
    cells: Sequence[str], report: Report, group: Sequence[str] = ()
) -> tuple[tuple[str, ...], frozenset[str]]:
    """A name for every column, and those that were made up. A repeated name takes its group's in front."""
    given = [re.sub(r"\s*[\n\r\t]\s*", " ", unicodedata.normalize("NFC", cell.strip())) for cell in cells]
    counts = Counter(given)
    taken = {name for name in given if name}
    names: dict[str, str] = {}
    heading = ""
    for at, name in enumerate(given):
        if at < len(group) and group[at]:
            heading = " ".join(group[at].split())
        wanted = name or f"column {at + 1}"
        if name and counts[name] > 1:
            wanted = f"{heading} {name}".strip()
        unique, copy = wanted, 1
        while unique in names or (unique != name and unique in taken):
            copy += 1
            unique = f"{wanted} ({copy})"
        names[unique] = name
    renamed = [unique for unique, name in names.items() if name and unique != name]
    if renamed:
        report(Note(kind="guess", message=f"Repeated column names were told apart: {listed(renamed, 3)}."))
    return tuple(names), frozenset(unique for unique, name in names.items() if not name)
