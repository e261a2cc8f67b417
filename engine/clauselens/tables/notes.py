"""What the reader and the checks have to say, and what the user can do about it."""

from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue

NoteKind = Literal[
    "guess",
    "dropped",
    "ambiguous",
    "unreadable",
    "leak",
    "identifier",
    "text",
    "constant",
    "empty",
    "duplicates",
    "rare_class",
    "unlabelled",
    "special",
    "wild",
    "task",
]


class Remedy(BaseModel):
    """One click: leave a column out, use it all the same, keep its codes apart, or read the file anew."""

    model_config = ConfigDict(frozen=True)

    label: str
    drop: str | None = None
    keep: str | None = None
    options: dict[str, JsonValue] = {}
    special: dict[str, tuple[float, ...]] = {}


class Note(BaseModel):
    model_config = ConfigDict(frozen=True)

    column: str | None = None
    kind: NoteKind
    message: str
    remedy: Remedy | None = None
    alternative: Remedy | None = None

    @property
    def is_doubt(self) -> bool:
        """Whether the table may not be what the file's author meant."""
        return self.kind in ("ambiguous", "unreadable")


class TableWarning(UserWarning):
    """Part of a file was ambiguous, unreadable or left out."""


Report = Callable[[Note], object]


def quoted(text: object, longest: int = 60) -> str:
    """A user's text inside a message: on one line, shortened, in quotes."""
    line = " ".join(str(text)[: 4 * longest].split())
    return f'"{line}"' if len(line) <= longest else f'"{line[: longest - 1]}…"'


def listed(texts: Iterable[object], most: int = 5) -> str:
    return first_few(list(texts), most, quoted)


def first_few(texts: Sequence[object], most: int, spell: Callable[[object], str] = str) -> str:
    """Such as "a, b and 3 more"."""
    shown = ", ".join(map(spell, texts[:most]))
    return shown if len(texts) <= most else f"{shown} and {len(texts) - most:,} more"


def joined(phrases: Sequence[str], last_word: str = "and") -> str:
    """Such as "a, b and c"."""
    *others, last = phrases
    return f"{', '.join(others)} {last_word} {last}" if others else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def no_such_column(name: str, columns: Iterable[str], purpose: str) -> str:
    by_lower_case = {str(column).lower(): column for column in columns}
    close = get_close_matches(name.lower(), by_lower_case, n=1)
    hint = f" Did you mean {quoted(by_lower_case[close[0]])}?" if close else ""
    known = listed(by_lower_case.values(), 20)
    return f"There is no column {quoted(name)} {purpose}.{hint} The columns are {known}."
