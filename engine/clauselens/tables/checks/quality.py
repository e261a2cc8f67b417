"""What could mislead a model, found before training: each with its evidence and a remedy."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from clauselens.arrays import Floats
from clauselens.schema import Kind, TargetKind
from clauselens.tables.checks.kinds import UNUSED_KINDS
from clauselens.tables.checks.prose import label_kind
from clauselens.tables.checks.special import special_codes
from clauselens.tables.checks.target import TARGET_COLUMNS, guess_task, is_labelled, task_in_doubt
from clauselens.tables.notes import Note, Remedy, counted, quoted
from clauselens.tables.options import ReadOptions

_FEWEST_NUMBERS = 20  # fewer can count up, or stand apart, by chance
_PLACEHOLDERS = (-99, -999, -9999, -99999, 999, 9999, 99999, 999999)


def check_table(table: pd.DataFrame, kinds: Mapping[str, Kind], options: ReadOptions) -> Iterator[Note]:
    """What holds whatever the target is."""
    for name, kind in kinds.items():
        if kind in UNUSED_KINDS:
            yield _unused(name, table[name], kind)
        elif kind == "number":
            yield from _suspect_numbers(name, table[name], options)
    repeats = _count_duplicates(table)
    if repeats:
        yield Note(
            kind="duplicates",
            message=f"Found {counted(repeats, 'duplicate row')} ({repeats / len(table):.1%} of all). "
            "If they are copies, those that are held out will flatter the model.",
            remedy=Remedy(label="Drop duplicates", options={"drop_duplicates": True}),
        )


def check_target(
    table: pd.DataFrame, kinds: Mapping[str, Kind], target: str, task: TargetKind, options: ReadOptions
) -> Iterator[Note]:
    labelled = is_labelled(table[target])
    y = table[target][labelled]
    column = TARGET_COLUMNS[task]
    tests = column.leak_tests(y)
    for name, kind in kinds.items():
        if name == target or kind in ("constant", "empty"):
            continue
        # The row numbers of a file sorted by class would pass for a leak, and are left out anyway.
        evidence = None if kind == "identifier" else tests.evidence(table[name][labelled])
        if evidence:
            message = f"{quoted(name)} may leak the target. {evidence}"
            yield Note(column=name, kind="leak", message=message, remedy=Remedy(label="Leave out", drop=name))
    if task_in_doubt(y) and task == guess_task(y):
        message = (
            f"Is {quoted(target)} classes or a number? It has {y.nunique()} whole values, from {y.min():.0f} "
            f"to {y.max():.0f}, and was taken for {column.noun}. If that is wrong, say what to predict it as."
        )
        yield Note(column=target, kind="task", message=message)
    yield from column.notes(y.rename(target), options)
    if not labelled.all():
        rows = counted(int((~labelled).sum()), "row")
        message = f"{quoted(target)} has no value in {rows}. Such rows are predicted, but not trained on."
        yield Note(column=target, kind="unlabelled", message=message)


def _unused(name: str, values: pd.Series, kind: Kind) -> Note:
    keep = Remedy(label="Use anyway", keep=name)
    spread = f"{values.nunique():,} different values in {counted(int(values.count()), 'row')}"
    if kind == "identifier":
        label = label_kind(name, values.dropna().drop_duplicates())
        message = f"{quoted(name)} looks like {label or 'an identifier'}: {spread}. It is left out."
        return Note(column=name, kind="identifier", message=message, remedy=keep)
    if kind == "constant":
        message = f"{quoted(name)} is {quoted(values.iloc[0])} in every row. It is left out."
        return Note(column=name, kind="constant", message=message, remedy=keep)
    return Note(column=name, kind="empty", message=f"{quoted(name)} is empty. It is left out.", remedy=keep)


def _suspect_numbers(name: str, column: pd.Series, options: ReadOptions) -> Iterator[Note]:
    values = column.to_numpy(float, na_value=np.nan)
    values = values[np.isfinite(values)]
    if len(values) < _FEWEST_NUMBERS:
        return
    if values[0] in (0, 1) and values[-1] == values[0] + len(values) - 1 and (np.diff(values) == 1).all():
        message = f"{quoted(name)} counts the rows from {values[0]:g}, like an identifier."
        yield Note(
            column=name, kind="identifier", message=message, remedy=Remedy(label="Leave out", drop=name)
        )
    codes = special_codes(values)
    for extreme in {values.min(), values.max()}.intersection(_PLACEHOLDERS):
        others = values[values != extreme]
        if len(others) and _stands_apart(extreme, others):
            mark = f"{extreme:g}"
            yield Note(
                column=name,
                kind="ambiguous",
                message=f"In {quoted(name)}, {mark} stands in {counted(len(values) - len(others), 'row')}, "
                f"far from the other values ({others.min():g} to {others.max():g}). It may mean missing.",
                remedy=Remedy(label="Read it as missing", options=options.also_missing(name, mark)),
                alternative=_keep_apart(name, (extreme,)) if codes in ((), (extreme,)) else None,
            )
            if codes == (extreme,):
                return
    if codes:
        others = values[~np.isin(values, codes)]
        verb, guess = ("stands", "It may be a code") if len(codes) == 1 else ("stand", "They may be codes")
        yield Note(
            column=name,
            kind="special",
            message=f"In {quoted(name)}, {', '.join(f'{code:.0f}' for code in codes)} {verb} in "
            f"{counted(len(values) - len(others), 'row')}, apart from the other values ({others.min():g} to "
            f'{others.max():g}). {guess}, such as for "not asked", and no quantity.',
            remedy=_keep_apart(name, codes),
        )


def _keep_apart(name: str, codes: tuple[float, ...]) -> Remedy:
    label = "Treat as a special code" if len(codes) == 1 else "Treat as special codes"
    return Remedy(label=label, special={name: codes})


def _stands_apart(placeholder: float, others: Floats) -> bool:
    """Five times the size of the others. Among ages or percentages, -99 stands out by its sign alone."""
    allowance = 100 if placeholder == -99 and others.min() >= 0 else 0
    return bool(np.abs(others).max() < abs(placeholder) / 5 + allowance)


def _count_duplicates(table: pd.DataFrame) -> int:
    """Narrowed column by column: in most tables a few columns already tell all rows apart."""
    suspects = table
    for width in (4, 16):
        suspects = suspects[suspects.iloc[:, :width].duplicated(keep=False)]
    return int(suspects.duplicated().sum())
