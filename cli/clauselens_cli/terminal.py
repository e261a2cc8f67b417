"""Results on standard output, messages on standard error, and users' text that stays text on both."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich import progress
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from clauselens.errors import ClauseLensError
from clauselens.files import whole_file

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: object) -> str:
    """With the characters that would steer a terminal spelt out."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def _console(stderr: bool = False) -> Console:
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, soft_wrap=True, width=None if is_terminal else 1000)


def show(text: object = "", style: str = "") -> None:
    _console().print(Text(plain(text), style))


def tell(text: object, label: str = "", style: str = "yellow") -> None:
    _console(stderr=True).print(Text.assemble((f"{label}: " if label else "", style), plain(text)))


def show_table(headings: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> None:
    """The columns after the first `text_columns` are set to the right."""
    columns = (
        Column(Text(plain(heading)), justify="left" if at < text_columns else "right", overflow="fold")
        for at, heading in enumerate(headings)
    )
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    _console().print(table, soft_wrap=False)


@contextmanager
def progress_bar(doing: str, unit: str | None = None) -> Iterator[Callable[[float, float | None], None]]:
    """Yields a function of how much is done and of how much. Off a terminal there is only one line.

    With a `unit` it shows a count, which needs no total.
    """
    console = _console(stderr=True)
    if not console.is_terminal:
        tell(f"{doing}...")
    title, bar_itself, done = progress.Progress.get_default_columns()[:3]
    if unit is not None:
        done = progress.TextColumn(f"{{task.completed:,.0f}} {unit}")
    columns = (title, bar_itself, done, progress.TimeElapsedColumn())
    with progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(doing, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def check_writable(path: Path | None, *inputs: Path) -> None:
    """Before the work, so that none is lost to a mistyped folder, and no input to a mistyped name."""
    if path is None:
        return
    if path.is_dir() or not path.parent.is_dir():
        cause = "it is a folder" if path.is_dir() else "its folder does not exist"
        raise ClauseLensError(f"Cannot write {path}: {cause}.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise ClauseLensError(f"Cannot write {path}: permission denied.")
    if path.is_file() and any(given.is_file() and given.samefile(path) for given in inputs):
        raise ClauseLensError(f"{path} is also an input. Choose another name for --out.")


def write(pieces: Iterable[str], path: Path | None) -> None:
    """To standard output, or to a file that appears only once it is whole."""
    if path is None:
        for piece in pieces:
            sys.stdout.buffer.write((plain(piece) if sys.stdout.isatty() else piece).encode())
        sys.stdout.buffer.flush()
        return
    with whole_file(path) as file:
        file.writelines(piece.encode() for piece in pieces)


def write_bytes(content: bytes, is_text: bool, path: Path | None) -> None:
    if is_text:
        write([content.decode()], path)
    elif path is not None:
        with whole_file(path) as file:
            file.write(content)
    elif sys.stdout.isatty():
        raise ClauseLensError("This format is not text. Name a file with --out.")
    else:
        sys.stdout.buffer.write(content)
