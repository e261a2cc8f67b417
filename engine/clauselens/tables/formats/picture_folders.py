"""Which of the folders above a picture names its class."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from clauselens.tables.notes import Note, Report, listed

_PART = re.compile(
    r"(?<![a-z])(train(ing)?|test(ing)?|val(id|idation)?|eval|dev|pred)(?![a-z])", re.IGNORECASE
)

Names = Sequence[str | None]
"""For each file. None where it lies in no folder of that depth."""


def label_columns(files: Sequence[str], report: Report) -> dict[str, Names]:
    """`label` is the outermost folder that differs, and `subfolder` the innermost, if that is another."""
    folders = [[name.strip() for name in re.split(r"[/\\]", file)[:-1]] for file in files]
    levels = [level for level in zip_longest(*folders) if len(_distinct(level)) > 1]
    if len(levels) > 1 and all(map(_PART.search, parts := _distinct(levels[0]))):
        report(Note(kind="guess", message=f"The folders {listed(parts)} were put together."))
        levels = levels[1:]
    if not levels:
        return {"label": [own[-1] if own else None for own in folders]}
    if len(levels) == 1:
        return {"label": levels[0]}
    message = (
        f'The outer folders ({listed(_distinct(levels[0]), 3)}) are the column "label", '
        f'and the inner ones ({listed(_distinct(levels[-1]), 3)}) "subfolder".'
    )
    report(Note(kind="guess", message=message))
    return {"subfolder": levels[-1], "label": levels[0]}


def _distinct(level: Names) -> list[str]:
    return sorted({name for name in level if name})
