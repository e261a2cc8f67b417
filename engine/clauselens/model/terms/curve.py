"""A curve: what one field adds to one score, with a line for each step."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from clauselens.arrays import Bools, Floats, Ints
from clauselens.encoding import Encoder
from clauselens.encoding.labels import short_label
from clauselens.model.card import Card
from clauselens.model.clause_set import ClauseSet
from clauselens.model.edit import Edit
from clauselens.model.terms.base import PlacedEdit, ScoreTerm, against_direction
from clauselens.model.terms.pieces import CurvePiece, straight_runs
from clauselens.model.terms.steps import CurveSteps

LISTED_STEPS = 12  # a scale with more is said in pieces
_JAGGED = 0.15  # of its height: if a step is further off its piece, pieces would misstate the curve,
_MOST_LISTED = 40  # so up to this many steps are listed after all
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
                lines = CurveSteps._make(part[clauses] for part in steps)
                evidence = lines.weight, lines.rows, lines.observed
                yield cls(encoder, clauses, lines.score, *evidence, lines.field, lines.allowed)

    def conditions(self) -> tuple[Ints, Ints, Bools]:
        return self.clauses, self.field, self.allowed

    def labels(self) -> list[str]:
        return [self.label_of(line) for line in self.single_lines()]

    @property
    def title(self) -> str:
        return self.encoder.fields[int(self.field[0])].name

    @cached_property
    def edges(self) -> Floats:
        """Of the steps on the scale, which are the first lines. Without bins, it counts codes."""
        field = self.encoder.fields[self.field[0]]
        first_codes = self.allowed.argmax(axis=1)
        borders = np.append(first_codes[np.isin(first_codes, field.scale)], field.scale.stop)
        return borders.astype(float) if field.bins is None else np.array(field.bins.edges)[borders - 1]

    @cached_property
    def pieces(self) -> list[CurvePiece]:
        """The lines as they are read: a long scale in a few straight pieces, and any other line alone."""
        n_steps = len(self.edges) - 1
        if n_steps <= LISTED_STEPS:
            return self.single_lines()
        x = self._middles()
        runs = straight_runs(x, self.weight[:n_steps], self.rows[:n_steps])
        sloped = [self._piece(run, x[run]) for run in runs]
        is_jagged = max(piece.deviation for piece in sloped) > _JAGGED * np.ptp(self.weight[:n_steps])
        if is_jagged and n_steps <= _MOST_LISTED:
            return self.single_lines()
        return sloped + self.single_lines()[n_steps:]

    def single_lines(self) -> list[CurvePiece]:
        figures = zip(
            self.allowed, self.weight.tolist(), self.rows.tolist(), self.observed.tolist(), strict=True
        )
        return [
            CurvePiece(range(line, line + 1), allowed, weight, weight, rows, observed)
            for line, (allowed, weight, rows, observed) in enumerate(figures)
        ]

    def text_of(self, piece: CurvePiece) -> str:
        return self.encoder.describe(self.field[piece.lines[0]], piece.allowed)

    def label_of(self, piece: CurvePiece) -> str:
        return short_label(self.encoder.fields[self.field[0]], piece.allowed)

    def _middles(self) -> Floats:
        """Of the steps on the scale. An outer step's rows lie near its inner edge, however far it reaches."""
        edges, bins = self.edges.copy(), self.encoder.fields[self.field[0]].bins
        if bins is not None and bins.whole:
            edges = np.append(np.ceil(edges[:-1]), edges[-1] + 1) - 0.5
        edges[0] = max(edges[0], 3 * edges[1] - 2 * edges[2])
        edges[-1] = min(edges[-1], 3 * edges[-2] - 2 * edges[-3])
        return (edges[:-1] + edges[1:]) / 2

    def _piece(self, lines: range, x: Floats) -> CurvePiece:
        weights, rows = self.weight[lines], float(self.rows[lines].sum())
        observed = float(np.nansum(self.observed[lines] * self.rows[lines])) / rows if rows else np.nan
        start, end = float(weights[0]), float(weights[-1])
        slope = (end - start) / (x[-1] - x[0] or 1)
        deviation = float(np.abs(start + slope * (x - x[0]) - weights).max())
        bins = self.encoder.fields[self.field[0]].bins
        allowed = np.asarray(self.allowed[lines].any(axis=0))
        piece = CurvePiece(lines, allowed, start, end, rows, observed, deviation=deviation)
        if bins is None or not bins.is_quantity or x[-1] <= x[0]:
            return piece
        return piece._replace(slope=slope, start_at=float(x[0]), end_at=float(x[-1]))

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
