"""What every term of a scorecard answers: its clauses, their evidence, their words, and how to edit them."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import ClassVar, NamedTuple, Self

import numpy as np

from clauselens.arrays import Bools, Floats, Ints
from clauselens.encoding import Encoder
from clauselens.errors import SettingError
from clauselens.model.card import Card
from clauselens.model.clause_set import ClauseSet
from clauselens.model.edit import Edit
from clauselens.model.terms.steps import CurveSteps


class PlacedEdit(NamedTuple):
    """An edit in one model's own numbers."""

    edit: Edit
    score: int
    fields: list[int]
    allowed: Bools  # (codes,): all true in a field that the edit does not mention

    @classmethod
    def of(cls, edit: Edit, model: ClauseSet) -> "PlacedEdit | None":
        """None if the model has no such class or values."""
        encoder, target = model.encoder, model.target
        scored = [target.outputs[output] for output in target.task.scored_outputs]
        if edit.output not in scored:
            return None
        fields, allowed = [], np.ones(encoder.first_codes[-1], bool)
        for values in edit.conditions:
            field = encoder.field_named.get(values.field)
            if field is None:
                return None
            passing = values.allowed(encoder.fields[field])
            if not passing.any():
                return None
            allowed[encoder.codes_of(field)] = passing
            fields.append(field)
        return cls(edit, scored.index(edit.output), fields, allowed)


@dataclass(frozen=True, eq=False)
class ScoreTerm(ABC):
    """A part of a scorecard that is read as one. Each of its *lines* is a clause, and each array is (lines,).

    A scorecard numbers its steps first, by score and field, and then its rules.
    """

    noun: ClassVar[str]

    encoder: Encoder
    clauses: Ints
    score: Ints
    weight: Floats
    rows: Floats  # the training rows on which the line holds
    observed: Floats  # their mean outcome, or NaN if there are none

    @classmethod
    @abstractmethod
    def all_in(cls, card: Card, encoder: Encoder, steps: CurveSteps) -> Iterator[Self]:
        """The card's terms of this kind."""

    @abstractmethod
    def conditions(self) -> tuple[Ints, Ints, Bools]:
        """For each condition of each line: its clause, its field, and the field's codes that pass."""

    @abstractmethod
    def labels(self) -> list[str]:
        """Each line in a few words, for a place that shows the term's `title`."""

    @property
    @abstractmethod
    def title(self) -> str: ...

    @property
    def features(self) -> tuple[str, ...]:
        _, fields, _ = self.conditions()
        return tuple(dict.fromkeys(self.encoder.fields[field].feature for field in fields))

    @property
    def importance(self) -> float:
        """The size of what it adds, summed over the training rows."""
        return float(np.abs(self.weight) @ self.rows)

    def counted(self) -> list[Hashable]:
        """What a reader counts as one `noun`. Two terms may name the same."""
        return [self.key]

    @property
    @abstractmethod
    def key(self) -> Hashable:
        """It tells the term from the others of its kind."""

    @classmethod
    @abstractmethod
    def takes(cls, edit: Edit, encoder: Encoder) -> bool:
        """Whether the edit is of a term of this kind."""

    @classmethod
    @abstractmethod
    def key_named_by(cls, placed: PlacedEdit, encoder: Encoder) -> Hashable: ...

    @abstractmethod
    def lines_set_by(self, placed: PlacedEdit) -> Bools:
        """For an edit that names this term."""

    def completed(self, edit: Edit, line: int, card: Card, model: ClauseSet) -> Edit:
        """An edit of this line, with all that it must remember to be made on a later model."""
        return edit

    @classmethod
    @abstractmethod
    def check_directions(cls, placed: PlacedEdit, card: Card, model: ClauseSet) -> None:
        """Raise if a new edit would make the score go against a direction."""

    @classmethod
    @abstractmethod
    def edited(cls, placed: PlacedEdit, card: Card, model: ClauseSet) -> Card:
        """The card with the edit made, at every size."""


def against_direction(edit: Edit, card: Card, encoder: Encoder, field: int, remedy: str) -> SettingError:
    never = "lowers" if card.directions[field] > 0 else "raises"
    return SettingError(
        f"A weight of {edit.weight:g} for {edit.text!r} breaks a direction: a higher "
        f"{encoder.fields[field].name} never {never} the score. {remedy}, or drop the direction."
    )
