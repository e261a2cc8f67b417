"""The table that a command is given, and the reader's notes in the terminal's terms."""

import hashlib
import shlex
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from clauselens.schema import TargetKind
from clauselens.tables import Note, ReadOptions, Remedy, Source, describe, read
from clauselens.tables.conforming import BadCell
from clauselens_cli.options import Overrides
from clauselens_cli.terminal import tell
from clauselens_server.records.datasets import Dataset


def source_of(file: Path) -> Source:
    return sys.stdin.buffer if str(file) == "-" else file


def read_options(overrides: Overrides) -> ReadOptions:
    return ReadOptions().updated(overrides.changes())


def as_in_training(origin: Mapping[str, Any], overrides: Overrides, lenient: bool) -> ReadOptions:
    """With the order of dates and the marks for missing that the model's own file was read with."""
    return (
        ReadOptions().updated(origin.get("reading", {})).updated({**overrides.changes(), "lenient": lenient})
    )


@contextmanager
def offering_lenience() -> Iterator[None]:
    try:
        yield
    except BadCell as error:
        raise BadCell(f"{error} With --lenient such cells count as missing.") from None


def sha256_of(file: Path) -> str:
    """Empty for a pipe, which cannot be read twice."""
    if not file.is_file():
        return ""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def read_dataset(
    file: Path, overrides: Overrides, target: str | None, task: TargetKind | None
) -> tuple[Dataset, pd.DataFrame]:
    """As the server would hold it after an upload. Its id is taken from its content."""
    reading = read(source_of(file), read_options(overrides))
    sha256 = sha256_of(file)
    changed = datetime.fromtimestamp(file.stat().st_mtime, UTC) if sha256 else datetime.now(UTC)
    about = dict(describe(reading, target, task))
    return Dataset(**about, id=sha256[:12], name=file.name, created=changed, sha256=sha256), reading.table


def with_remedy(note: Note) -> str:
    remedies = [remedy for remedy in (note.remedy, note.alternative) if remedy is not None]
    offers = "; or ".join(f"{remedy.label}: {shlex.join(_arguments(remedy))}" for remedy in remedies)
    return f"{note.message} {offers}".rstrip()


def warn(note: Note) -> None:
    """Mention what may have changed the result. Routine guesses are left to `inspect`."""
    if note.kind != "guess":
        tell(with_remedy(note), "Note" if note.kind == "dropped" else "Warning")


def warn_of_reading(dataset: Dataset) -> None:
    """For a command that has no use for the checks of a target."""
    for note in (*dataset.notes, *(note for note in dataset.warnings if note.is_doubt)):
        warn(note)


def read_and_warn(file: Path, options: ReadOptions) -> pd.DataFrame:
    reading = read(file, options)
    for note in reading.notes:
        if note.is_doubt:
            warn(note)
    return reading.table


def _arguments(remedy: Remedy) -> Iterator[str]:
    if remedy.drop is not None:
        yield from ("--drop", remedy.drop)
    if remedy.keep is not None:
        yield from ("--keep", remedy.keep)
    for column, codes in remedy.special.items():
        yield from ("--special", f"{column}={','.join(f'{code:.0f}' for code in codes)}")
    for name, value in remedy.options.items():
        option = "--kind" if name == "kinds" else f"--{name.replace('_', '-')}"
        if isinstance(value, bool):
            yield option if value else "--month-first"
        elif isinstance(value, dict):
            for column, given in value.items():
                for each in given if isinstance(given, list) else [given]:
                    yield from (option, f"{column}={each}")
        else:
            yield from (option, str(value))
