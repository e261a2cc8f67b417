"""`Scorecard`: a model made of terms that a person can read and edit, and the clauses that they come to."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from clauselens.archive import Archive
from clauselens.arrays import Bools, Codes, Floats, Ints
from clauselens.encoding import Encoder
from clauselens.errors import SettingError
from clauselens.model.card import Card
from clauselens.model.clause_set import ClauseSet, Outline, summable
from clauselens.model.edit import Edit
from clauselens.model.intervals import refuse_too_few
from clauselens.model.target import Target
from clauselens.model.terms import kind_named_by, terms_of
from clauselens.model.terms.base import PlacedEdit, ScoreTerm
from clauselens.model.terms.curve import CurveTerm
from clauselens.model.terms.words import WordsTerm
from clauselens.settings import check_range

_EDITED_BITS = 44  # of a float's 53, which leaves room to add up 512 of the largest weight exactly

SomeTerm = TypeVar("SomeTerm", bound=ScoreTerm)


@dataclass(frozen=True, eq=False)
class Scorecard(ClauseSet):
    """Its clauses are the lines of its `terms`, so whatever scores or explains a `ClauseSet` takes it.

    The card, and so the terms and the clauses, already follow the `edits`.
    """

    card: Card = field(kw_only=True)
    learnt: "Scorecard | None" = None  # if there are edits, the model without them
    # Most of a stream's models only predict, so its card has just two sizes. This fits the others.
    fit_all_sizes: Callable[[], Card] | None = field(default=None, kw_only=True)

    @cached_property
    def terms(self) -> tuple[ScoreTerm, ...]:
        return terms_of(self.card, self.encoder)

    def terms_of(self, kind: type[SomeTerm]) -> list[SomeTerm]:
        return [term for term in self.terms if type(term) is kind]

    def curves_of(self, score: int) -> list[CurveTerm]:
        """With the words of each text, and the strongest first."""
        own = [term for term in self.terms if isinstance(term, CurveTerm) and term.score[0] == score]
        return sorted(own, key=lambda term: -term.importance)

    @cached_property
    def is_edited(self) -> Bools:
        """(clauses,): those whose weight an edit has set."""
        return _edited_lines(self, self.terms, self.edits)

    @property
    def rule_clauses(self) -> Ints:
        """They follow the steps, in the order in which they help most."""
        return np.arange(len(self) - np.count_nonzero(self.card.weights), len(self))

    @property
    def is_capped(self) -> bool:
        """Whether a cap ended the search for rules. Whoever asked for none at all need not be told."""
        return self.card.capped and len(self.card.rule_score) > 0

    @property
    def training_rows(self) -> float:
        """How many rows the evidence is of: a fit's, or those that a stream remembers."""
        return self.card.training_rows(self.encoder)

    @property
    def unedited(self) -> "Scorecard":
        return self if self.learnt is None else self.learnt

    @property
    def counts_votes(self) -> bool:
        return False

    @property
    def staged_recipe(self) -> str:
        return "scorecard"

    def parts(self) -> dict[str, int]:
        counted: dict[str, set[Hashable]] = defaultdict(set)
        for term in self.terms:
            counted[term.noun].update(term.counted())
        return {noun: len(own) for noun, own in counted.items()}

    def leading_clauses(self) -> Ints:
        """The rules in their order, and then the heaviest steps."""
        by_weight = super().leading_clauses()
        return np.append(self.rule_clauses, by_weight[~np.isin(by_weight, self.rule_clauses)])

    def outline(self) -> Outline:
        importance: Counter[str] = Counter()
        for term in self.terms:
            if isinstance(term, CurveTerm) and term.importance > 0:
                importance.update({term.features[0]: term.importance})
        return Outline([feature for feature, _ in importance.most_common()], self.rule_clauses)

    @property
    def lines(self) -> Ints:
        return np.arange(len(self))

    def class_counts(self) -> dict[str, Floats]:
        """The bins are the steps of a field's curve. A field without one has ten bins, or its levels."""
        encoder, counts = self.encoder, {}
        curves = {int(curve.field[0]): curve for curve in self.terms_of(CurveTerm)}
        for position in encoder.cell_fields.tolist():
            rows, scale = self.card.code_rows[encoder.codes_of(position)], encoder.fields[position].scale
            bins = np.arange(len(rows)) + 10
            if position in curves:
                bins = curves[position].allowed[:, : len(rows)].argmax(axis=0)
            elif scale:
                rows_below = np.cumsum(rows[scale]) - rows[scale]
                bins[scale] = 10 * rows_below // (rows[scale].sum() + 1)
            second = np.bincount(bins, self.card.code_outcomes[0, encoder.codes_of(position)])
            counts[encoder.fields[position].name] = np.array([np.bincount(bins, rows) - second, second])
        return counts

    def word_weights(self, score: int) -> dict[str, float]:
        own = [term for term in self.terms_of(WordsTerm) if term.score[0] == score]
        return {term.label_of(line): line.start for term in own for line in term.single_lines()}

    def outcome_totals(self) -> tuple[list[float], float]:
        return self.card.code_outcomes[:, self.encoder.codes_of(0)].sum(axis=1).tolist(), self.training_rows

    def code_totals(self) -> Floats:
        return self.card.code_rows.astype(np.float64)

    def has_rows(self, field: int, code: int) -> bool:
        return bool(self.card.code_rows[self.encoder.first_codes[field] + code] > 0)

    def counted_on(self, codes: Callable[[], Codes], weight: Floats) -> Self:
        """Its terms know their rows already."""
        return self

    def with_all_sizes(self) -> Self:
        if self.fit_all_sizes is None:
            return self
        return replace(self, card=self.fit_all_sizes(), fit_all_sizes=None)

    def with_card(self, card: Card) -> Self:
        """With the clauses of another card, and all else as it was."""
        return replace(self, **self._clauses_of(card, self.encoder))

    def edited_card(self, edits: Sequence[Edit]) -> Card:
        """Of a model as it was learnt: its card with these edits made, in order and at every size."""
        card = self.card.with_spare_size() if any(edit.sets_a_rule for edit in edits) else self.card
        for placed in filter(None, (PlacedEdit.of(edit, self) for edit in edits)):
            card = kind_named_by(placed.edit, self.encoder).edited(placed, card, self)
        return card

    @cached_property
    def size_rules(self) -> Ints:
        """(sizes,): the number of rules by which each is chosen.

        A rule that an edit takes out still counts. Otherwise a larger size would fit the number that was
        chosen, and a strike would let other rules in and move every weight.
        """
        card = self.with_all_sizes().card
        if self.learnt is None:
            return card.size_rules
        of_rules = [edit for edit in self.edits if edit.is_rule]
        before = [edit for edit in of_rules if not edit.is_strict]
        with_set_rules = [edit for edit in of_rules if not edit.is_strict or edit.sets_a_rule]
        counts = [self.learnt.edited_card(edits).size_rules for edits in (before, with_set_rules)]
        padded = [np.pad(own, (len(card.size_losses) - len(own), 0)) for own in counts]  # for a spare size
        return np.asarray(np.max(padded, axis=0))

    def resized(self, most_rules: int) -> Self:
        """The largest of its sizes with at most this many rules."""
        check_range("rules", "nothing" if most_rules is None else most_rules, 0, 1_000_000, whole=True)
        small_enough = np.flatnonzero(self.size_rules <= most_rules)
        card = replace(self.with_all_sizes().card, size=int(small_enough[-1]))
        if self.learnt is None:
            return self.with_card(card)
        n_added = len(card.size_losses) - len(self.learnt.card.size_losses)  # for edited rules alone
        learnt = self.learnt.with_card(replace(self.learnt.card, size=max(card.size - n_added, 0)))
        return replace(self, learnt=learnt).with_card(card)

    def with_encoder(self, encoder: Encoder) -> Self:
        """A new level scores as it did while it was "other"."""
        model = self.with_all_sizes()
        if model.learnt is not None:
            model = replace(model, learnt=model.learnt.with_encoder(encoder))
        card = model.card.with_encoder(self.encoder, encoder)
        return replace(model, **model._rows_for(encoder), **model._clauses_of(card, encoder))

    def store(self, archive: Archive, prefix: str = "") -> None:
        super().store(archive, prefix)
        self.with_all_sizes().card.store(archive, prefix)
        if self.learnt is not None:
            archive.put(f"{prefix}edits", self.edits)
            self.learnt.store(archive, f"{prefix}learnt.")

    @classmethod
    def restore(cls, archive: Archive, prefix: str = "") -> "Scorecard":
        stored = cls._stored_fields(archive, prefix)
        if f"{prefix}edits" in archive.header:
            stored["edits"] = archive.take(f"{prefix}edits", tuple[Edit, ...])
            stored["learnt"] = cls.restore(archive, f"{prefix}learnt.")
        return cls(**stored, card=Card.restore(archive, prefix, stored["encoder"], stored["target"].n_scores))

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle cannot take `fit_all_sizes` along."""
        return vars(self.with_all_sizes())

    def _training_shares(self) -> Floats:
        rows = np.zeros(sum(len(term.clauses) for term in self.terms))
        for term in self.terms:
            rows[term.clauses] = term.rows
        return rows / self.training_rows

    def _check_error_sample(self, coverage: float) -> None:
        refuse_too_few(self.error_sample, coverage)

    def _clauses_of(self, card: Card, encoder: Encoder) -> dict[str, Any]:
        """The fields that change with the card."""
        built = scorecard(card, encoder, self.target, np.zeros((len(encoder.fields), 0), np.uint8))
        clauses = {name: getattr(built, name) for name in ("encoder", "include", "output", "weight", "bias")}
        if self.learnt is not None:
            is_edited = _edited_lines(built, built.terms, self.edits)
            clauses["weight"] = _rounded(_weights(built.terms), is_edited, self.learnt)
        return clauses | {"card": card, "fit_all_sizes": None}


def as_scorecard(model: object) -> Scorecard:
    """Or a `SettingError` that says which recipe makes one."""
    if not isinstance(model, Scorecard):
        raise SettingError('Only a scorecard has curves and rules. Train the model with recipe="scorecard".')
    return model


def has_rating(model: object) -> bool:
    """Whether it can be written as a rating table."""
    return isinstance(model, Scorecard) and model.target.task.loss.multiplies


def scorecard(
    card: Card, encoder: Encoder, target: Target, background: Codes, temperature: float = 1.0
) -> Scorecard:
    terms = terms_of(card, encoder)
    no_conditions = np.zeros(0, np.int64), np.zeros(0, np.int64), encoder.passes[:0]
    by_term = [no_conditions, *(term.conditions() for term in terms)]
    clause, field, allowed = map(np.concatenate, zip(*by_term, strict=True))
    weights = _weights(terms)
    scores = np.zeros(len(weights), np.int64)
    for term in terms:
        scores[term.clauses] = term.score
    outputs = np.array(target.task.scored_outputs)
    bias = np.zeros(len(target.outputs))
    bias[outputs] = card.biases[card.variants]
    return Scorecard(
        encoder,
        target,
        encoder.masks_of(clause, field, allowed),
        outputs[scores],
        summable(weights),
        bias,
        background,
        temperature,
        mirrored=len(outputs) < len(target.outputs),
        card=card,
    )


def _weights(terms: Sequence[ScoreTerm]) -> Floats:
    """(clauses,)."""
    weights = np.zeros(sum(len(term.clauses) for term in terms))
    for term in terms:
        weights[term.clauses] = term.weight
    return weights


def _edited_lines(model: ClauseSet, terms: Sequence[ScoreTerm], edits: Sequence[Edit]) -> Bools:
    is_edited = np.zeros(len(model), bool)
    named = {(type(term), term.key): term for term in terms}
    for placed in filter(None, (PlacedEdit.of(edit, model) for edit in edits)):
        kind = kind_named_by(placed.edit, model.encoder)
        term = named.get((kind, kind.key_named_by(placed, model.encoder)))
        if term is not None:  # a struck rule is gone, and so is a curve that was struck flat
            is_edited[term.clauses[term.lines_set_by(placed)]] = True
    return is_edited


def _rounded(weights: Floats, is_edited: Bools, learnt: ClauseSet) -> Floats:
    """Weights are rounded to a common grid, so that their sums are exact, and the largest sets that grid.

    An edit must not move the other weights, so those stay on the unedited model's grid. An edited weight
    should be what was typed, so all then go on a much finer grid, which holds the coarse one's points.
    """
    largest_learnt = np.abs(learnt.weight).max(initial=0)
    as_learnt = summable(np.append(weights * ~is_edited, largest_learnt))[:-1]
    return summable(np.where(is_edited, weights, as_learnt), _EDITED_BITS)
