"""What a model predicts: one of some classes, or a number."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import column_or_1d

from clauselens.arrays import Array, Floats, Ints
from clauselens.encoding.columns import composed, level_text, numbers, refuse_surrogates
from clauselens.errors import DataError, DataWarning
from clauselens.model.hazard import BaselineHazard
from clauselens.model.task import LinkName, LossName, Numbers, Task, Wording, number_task, task_for
from clauselens.model.task.answers import Observations
from clauselens.model.task.survival import TimeToEvent
from clauselens.schema import ColumnSchema, Schema, TargetKind
from clauselens.tables import labels as typed_labels
from clauselens.tables import schema_of
from clauselens.tables.checks.wild import refuse_huge, wild_in_words, wild_rows
from clauselens.tables.notes import listed, quoted

Label = bool | int | float | str
MAX_CLASSES = 200  # more are nearly always an identifier or a quantity
_FEW_LABELS = 1000  # up to here a plain loop is quicker than factorising


@dataclass(frozen=True)
class Target:
    """`classes` are sorted as scikit-learn sorts them, and empty for regression."""

    name: str
    classes: tuple[Label, ...] = ()
    link: LinkName = "identity"  # of a regression: "log" if its score is the log of its prediction
    loss: LossName = "squared"
    exposure: str | None = None  # the column over which the target's totals were gathered
    event: str | None = None  # the column that says whether the target is the time of an event
    hazard: BaselineHazard = field(default_factory=BaselineHazard)  # of that event

    @cached_property
    def task(self) -> Task:
        return self.number_task if self.is_regression else task_for(len(self.classes))

    @property
    def number_task(self) -> Numbers:
        if self.event is not None:
            return TimeToEvent(event=self.event, hazard=self.hazard)
        return number_task(self.link, self.loss, self.exposure)

    @property
    def columns(self) -> tuple[str, ...]:
        """Its own, and any that must be read with it."""
        return (self.name, *self.task.beside)

    @property
    def is_regression(self) -> bool:
        return not self.classes

    @property
    def kind(self) -> TargetKind:
        return "regression" if self.is_regression else "classification"

    @property
    def outputs(self) -> tuple[Label, ...]:
        """What clauses vote for: the classes, or for regression the target's name."""
        return self.classes or (self.name,)

    @property
    def n_scores(self) -> int:
        return self.task.n_scores

    @cached_property
    def labels(self) -> Array:
        """The outputs as an array, to index with their numbers."""
        return np.array(self.outputs, dtype=object if isinstance(self.outputs[0], str) else None)

    def wording(self, output: int = 0, spell: Callable[[str], str] = str) -> Wording:
        """The task's phrases for one output. `spell` may shorten the names in them."""
        label = level_text(self.outputs[output])
        name = self.task.title(self.name)
        return self.task.wording.filled(
            name=spell(name), label=spell(label), n_outputs=str(len(self.outputs))
        )

    def predictions(self, scores: Floats, outputs: Ints) -> Array:
        """(rows,): the labels of these outputs, or the values that the scores stand for."""
        return self.task.values(scores[:, 0]) if self.is_regression else self.labels[outputs]

    def labels_of(self, truth: Array) -> Array:
        """(rows,): class numbers as their labels, and values as they are."""
        return truth if self.is_regression else self.labels[truth.astype(np.int64)]

    def as_shown(self, predicted: Array) -> Array:
        """(rows,): class numbers as their labels' texts, and values as they are."""
        return predicted if self.is_regression else np.array([*map(level_text, self.classes)])[predicted]

    def explained_outputs(self, predicted: Ints) -> Ints:
        """(rows,): the output that each row's explanation speaks of unasked."""
        usual = self.task.default_output
        return predicted if usual is None else np.full(len(predicted), usual)

    def class_numbers(self, y: Any) -> Ints:
        """Each label's position in `classes`, or -1 if it is missing or unknown."""
        labels = np.asarray(y, dtype=object)
        known = {_one_spelling(label): number for number, label in enumerate(self.classes)}
        if len(labels) <= _FEW_LABELS and all(str(label).isascii() for label in self.classes):
            return np.fromiter(map(known.get, labels.tolist(), repeat(-1)), np.int64, len(labels))
        positions, uniques = pd.factorize(labels)
        return np.array([*(known.get(_one_spelling(label), -1) for label in uniques), -1], np.int64)[
            positions
        ]

    def observe(self, table: pd.DataFrame) -> Observations:
        """What its `columns` say in this table."""
        for name in self.columns:
            if name not in table.columns:
                raise DataError(
                    f"The target needs the columns {listed(self.columns, 2)}, and {name!r} is absent."
                )
        if self.is_regression:
            return self.number_task.observe(table[self.name], table)
        return Observations(self.class_numbers(table[self.name]))

    @property
    def schema(self) -> Schema:
        """How its `columns` are read."""
        if self.is_regression:
            beside = ColumnSchema(self.number_task.beside_kind)
            return {self.name: ColumnSchema("number")} | dict.fromkeys(self.task.beside, beside)
        return schema_of(pd.DataFrame({self.name: self.classes}))

    def checked(self, table: pd.DataFrame) -> pd.DataFrame:
        """Its `columns`, typed as the model has them. Refuses a label that the model could not give."""
        y = table[self.name]
        if self.is_regression:
            return self.number_task.checked(y, table)
        found = self.class_numbers(typed_labels(y))
        for row in y.index[found < 0]:
            known = listed(map(level_text, self.classes), 10)
            raise DataError(f"Label {row:,}: expected one of {known}, found {quoted(level_text(y[row]))}.")
        return pd.DataFrame({self.name: self.labels[found]}, y.index)

    def with_classes(self, labels: Array) -> "Target":
        """With any new classes among these labels."""
        found = {*self.classes, *(x.item() if isinstance(x, np.generic) else x for x in set(labels.tolist()))}
        if not any(all(isinstance(label, kind) for label in found) for kind in (str, int | float)):
            kinds = " and ".join(sorted({type(label).__name__ for label in found}))
            raise DataError(
                f"Unknown label type: target {self.name!r} should be text or numbers, not {kinds}."
            )
        refuse_surrogates(f"Target {self.name!r}", found)
        spellings = [*sorted(found), *self.classes]  # the last wins, so that a class keeps its own
        found = set({_one_spelling(label): label for label in spellings}.values())
        if len(found) > MAX_CLASSES:
            raise DataError(
                f"Target {self.name!r}: expected at most {MAX_CLASSES} classes, found {len(found)}."
            )
        return Target(self.name, tuple(sorted(found)))


def number_target(
    name: str, link: Any = None, loss: Any = None, exposure: str | None = None, event: str | None = None
) -> Target:
    """From settings, which may be None. An event, and any loss but the squared one, imply the log link."""
    loss = loss or "squared"
    multiplies = link == "log" or loss != "squared" or event is not None
    return Target(name, (), "log" if multiplies else "identity", loss, exposure, event)


def _one_spelling(label: object) -> object:
    return composed(label) if isinstance(label, str) else label


def target_name(y: Any) -> str:
    name = getattr(y, "name", None)
    return "target" if name is None else str(name)


def class_labels(y: Any, n_rows: int) -> Array:
    """The checked labels of a classifier's rows."""
    labels, name = _column(y, n_rows), target_name(y)
    if labels.dtype == object and n_rows and not isinstance(labels[0], str):
        labels = np.asarray(pd.Series(labels).infer_objects())
    if labels.dtype.kind == "f" and not (np.isfinite(labels) & (labels == np.rint(labels))).all():
        raise DataError(f"Unknown label type: target {name!r} is continuous. Use regression.")
    return labels


def target_values(y: Any, n_rows: int) -> Floats:
    """The checked values of a regressor's rows."""
    values, name = _column(y, n_rows), target_name(y)
    values = (values if values.dtype.kind in "biuf" else numbers(pd.Series(values, name=name))).astype(float)
    refuse_huge(name, values)
    wild = wild_rows(values)
    if len(wild):
        warnings.warn(wild_in_words(name, values, wild), DataWarning, stacklevel=2)
    return values


def refuse_one_value(name: str, values: Array) -> None:
    """There is nothing to learn from one row, or from a target that never varies."""
    if len(values) < 2:
        raise DataError(f"Expected at least two rows to learn from, found {len(values)} sample(s).")
    if (values == values[0]).all():
        only = values[:1].tolist()[0]
        raise DataError(f"Target {name!r} has only one class or value, {only!r}. Expected at least two.")


def _column(y: Any, n_rows: int) -> Array:
    if y is None:
        raise DataError("The model requires y to be passed, but the target y is None.")
    try:
        values: Array = y.to_numpy() if isinstance(y, pd.Series) else column_or_1d(y, warn=True)
    except ValueError as error:
        raise DataError(str(error)) from error
    if len(values) != n_rows:
        raise DataError(f"Expected a target for each of {n_rows} rows, found {len(values)}.")
    if values.dtype.kind in "mM":
        raise DataError(f"Target {target_name(y)!r}: expected classes or numbers, found dates or times.")
    if (missing := pd.isna(values)).any():
        raise DataError(f"Row {missing.argmax()}, target {target_name(y)!r}: expected a value, found NaN.")
    return values.astype(object) if values.dtype.kind == "U" else values
