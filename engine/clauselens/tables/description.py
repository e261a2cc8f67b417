"""What is known of a data set before training. This is the JSON of the API and of `inspect --json`."""

from typing import Literal, Self

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from clauselens.errors import DataError
from clauselens.schema import Kind, TargetKind
from clauselens.tables.checks.follow_up import suggestions
from clauselens.tables.checks.kinds import UNUSED_KINDS
from clauselens.tables.checks.quality import check_table, check_target
from clauselens.tables.checks.target import TARGET_COLUMNS, checked_task, guess_target
from clauselens.tables.notes import Note
from clauselens.tables.options import Limits, ReadOptions
from clauselens.tables.reading import Reading

_ABOUT_THE_TARGET = ("leak", "rare_class", "unlabelled", "wild", "task")


class Column(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    kind: Kind
    missing: int
    distinct: int


class Description(BaseModel):
    model_config = ConfigDict(frozen=True)

    rows: int
    columns: tuple[Column, ...]
    warnings: tuple[Note, ...] = Field(description="What could mislead, for this target.")
    notes: tuple[Note, ...] = Field(description="The reader's guesses, and the rows that it dropped.")
    options: ReadOptions = Field(description="The overrides.")
    found: ReadOptions = Field(description="How the file was read, by override or by guess.")
    sheets: tuple[str, ...] = ()
    target: str | None = Field(default=None, description="As asked for, or else a guess.")
    task: TargetKind | None = None
    suggested_link: Literal["log"] | None = Field(default=None, description="For a count or a price.")
    suggested: dict[str, str] = Field(
        default={},
        description="The `loss` and `exposure`, or the `event`, that the target seems to call for.",
    )
    drop: tuple[str, ...] = Field(
        default=(), description="The columns that are left out unless they are kept."
    )

    @property
    def kinds(self) -> dict[str, Kind]:
        return {column.name: column.kind for column in self.columns}

    def for_target(self, table: pd.DataFrame, target: str, task: TargetKind | None = None) -> Self:
        """With the warnings for another target. Raises DataError if that cannot be learnt."""
        task = checked_task(table, target, task, Limits())
        own = check_target(table, self.kinds, target, task, self.options)
        warnings = (*own, *self.without_target(target).warnings)
        link = TARGET_COLUMNS[task].suggested_link(table[target])
        changes: dict[str, object] = {
            "target": target,
            "task": task,
            "suggested_link": link,
            "warnings": warnings,
        }
        changes["suggested"] = suggestions(table, target)
        return self.model_copy(update=changes)

    def without_target(self, unfit: str | None) -> Self:
        """With only the warnings that hold for any target, as when the chosen one cannot be learnt."""
        general = tuple(note for note in self.warnings if note.kind not in _ABOUT_THE_TARGET)
        return self.model_copy(
            update={"target": unfit, "task": None, "suggested_link": None, "warnings": general}
        )


def describe(reading: Reading, target: str | None = None, task: TargetKind | None = None) -> Description:
    """Check a table for training. Without a target, one is guessed."""
    table, kinds = reading.table, reading.kinds
    doubts = (note for note in reading.notes if note.is_doubt)
    description = Description(
        rows=len(table),
        columns=tuple(
            Column(
                name=name, kind=kind, missing=int(table[name].isna().sum()), distinct=table[name].nunique()
            )
            for name, kind in kinds.items()
        ),
        warnings=(*doubts, *check_table(table, kinds, reading.options)),
        notes=tuple(note for note in reading.notes if not note.is_doubt),
        options=reading.options,
        found=reading.found,
        sheets=reading.sheets,
        drop=tuple(name for name, kind in kinds.items() if kind in UNUSED_KINDS),
    )
    if target is not None:
        return description.for_target(table, target, task)
    guess = guess_target(table, kinds, Limits())
    try:
        return description if guess is None else description.for_target(table, guess)
    except DataError:
        return description
