"""A curve: what one field adds to one score, with a line for each step."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from clauselens.arrays import Bools, Ints
from clauselens.encoding import Encoder
from clauselens.encoding.labels import short_label
from clauselens.model.card import Card
from clauselens.model.clause_set import ClauseSet
from clauselens.model.edit import Edit
from clauselens.model.terms.base import PlacedEdit, ScoreTerm, against_direction
from clauselens.model.terms.steps import CurveSteps

_ROUNDING = 2.0**-32  # of the largest weight: how far `summable` may have moved one


@dataclass(frozen=True, eq=False)
class CurveTerm(ScoreTerm):
    noun: ClassVar[str] = "curve"

    field: Ints  # (lines,)
    allowed: Bools  # (lines, most codes of any field)

    @classmethod
    def subjects(cls, encoder: Encoder) -> Ints:
        """(fields,): a score has one term for each number here. -1 is for a field of another kind of term."""
        return np.where(encoder.is_term, -1, np.arange(len(encoder.fields)))

    @classmethod
    def all_in(cls, card: Card, encoder: Encoder, steps: CurveSteps) -> Iterator[Self]:
        subject = cls.subjects(encoder)[steps.field]
        own = np.flatnonzero(subject >= 0)
        is_border = (np.diff(subject[own]) != 0) | (np.diff(steps.score[own]) != 0)
        for clauses in np.split(own, np.flatnonzero(is_border) + 1):
            if len(clauses):
                score, field, allowed, weight, rows, observed = (part[clauses] for part in steps)
                yield cls(encoder, clauses, score, weight, rows, observed, field, allowed)

    def conditions(self) -> tuple[Ints, Ints, Bools]:
        return self.clauses, self.field, self.allowed

    def labels(self) -> list[str]:
        field = self.encoder.fields[self.field[0]]
        return [short_label(field, allowed) for allowed in self.allowed]

    @property
    def title(self) -> str:
        return self.encoder.fields[self.field[0]].name

    def counted(self) -> list[Hashable]:
        """The parts of a date are one curve to a reader."""
        return [(int(self.score[0]), self.features)]

    @property
    def key(self) -> Hashable:
        return int(self.score[0]), int(self.subjects(self.encoder)[self.field[0]])

    @classmethod
    def takes(cls, edit: Edit, encoder: Encoder) -> bool:
        return not edit.is_rule and cls.subjects(encoder)[encoder.field_named[edit.conditions[0].field]] >= 0

    @classmethod
    def key_named_by(cls, placed: PlacedEdit, encoder: Encoder) -> Hashable:
        return placed.score, int(cls.subjects(encoder)[placed.fields[0]])

    def lines_set_by(self, placed: PlacedEdit) -> Bools:
        (field,) = placed.fields
        edited_codes = np.flatnonzero(placed.allowed[self.encoder.codes_of(field)])
        return np.asarray((self.field == field) & self.allowed[:, edited_codes].any(axis=1))

    @classmethod
    def check_directions(cls, placed: PlacedEdit, card: Card, model: ClauseSet) -> None:
        codes = model.encoder.codes_of(placed.fields[0])
        curves = card.curves[card.variants[placed.score]].copy()
        curves[codes] = np.where(placed.allowed[codes], placed.edit.weight, curves[codes])
        tolerance = _ROUNDING * np.abs(model.weight).max(initial=0)  # a step may equal the one beside it
        field = card.broken_direction(model.encoder, curves, tolerance)
        if field is not None:
            remedy = "Keep it between the steps beside it"
            raise against_direction(placed.edit, card, model.encoder, field, remedy)

    @classmethod
    def edited(cls, placed: PlacedEdit, card: Card, model: ClauseSet) -> Card:
        """Under a direction, steps on either side that would go against it are levelled with this one."""
        (field,), weight, allowed = placed.fields, placed.edit.weight, placed.allowed
        codes, scale = model.encoder.codes_of(field), model.encoder.scale_of(field)
        variants = np.unique(card.size_variants[:, placed.score])
        own = card.curves[variants]
        own[:, codes] = np.where(allowed[codes], weight, own[:, codes])
        direction = card.directions[field]
        if direction and allowed[scale].any():
            side = np.sign(np.arange(scale.stop - scale.start) - allowed[scale].argmax())
            goes_against = direction * side * (own[:, scale] - weight) < 0
            own[:, scale] = np.where(goes_against, weight, own[:, scale])
        curves = card.curves.copy()
        curves[variants] = own
        return replace(card, curves=curves)
