"""A scorecard has one score for a number or two classes. More classes get one each, against the rest."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from clauselens.arrays import Bools, Codes, Floats, Ints
from clauselens.encoding import LACKS, MISSING, Encoder
from clauselens.encoding.fields.base import MAX_CODES
from clauselens.model.loss import Loss
from clauselens.recipes.sample import Sample
from clauselens.recipes.scorecard.copies import (
    CORRELATION_FOR_CLASSES,
    CORRELATION_FOR_NUMBERS,
    copied_fields,
)
from clauselens.recipes.scorecard.curves import FittedCurves, evidence_alone, fit_curves
from clauselens.recipes.scorecard.given_cuts import PlainCuts, group_codes
from clauselens.recipes.scorecard.large_values import capped
from clauselens.recipes.scorecard.rows import Layout, Rows
from clauselens.recipes.scorecard.search import Search
from clauselens.recipes.scorecard.steps import AS_GIVEN
from clauselens.recipes.scorecard.word_weights import WordWeights
from clauselens.recipes.scorecard.words import WordProblem, choose_penalty, fit_words, presence_of
from clauselens.recipes.targets import TargetCoding

# Rows of a side that outnumbers the other this much add next to nothing. They are thinned, and weigh more.
_MOST_IMBALANCE = 30
_UNTHINNED_ROWS = 50_000  # shared among the scores
_RELEVANT = 2.5  # evidence that a column of noise reaches about once in a hundred times
_TUNED_SCORES = 8  # of many classes: these choose the words' penalty for all
_HELD_EVERY = 4  # one row in so many chooses that penalty, where there are no validation rows
_FEWEST_FOR_WORDS = 16  # rows


@dataclass(frozen=True)
class Scores:
    """What is to be learnt, whatever the rows."""

    encoder: Encoder
    coding: TargetCoding
    monotonic: Mapping[str, int] = field(default_factory=dict)
    worth: float = 1.0  # what a weight of 1 counts for as evidence: unequal weights waste some of the rows
    word_penalty: float | None = None  # 0 means no words; None, that each sample chooses its own
    open_terms: Ints | None = None  # if given, the only term fields that may be used, and in no rule
    curved: Bools | None = None  # (the encoder's fields,): those that get a curve without evidence
    most_steps: int = MAX_CODES
    copies: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # searched fields that are left out
    cuts: PlainCuts = field(default_factory=dict)
    n_jobs: int | None = None  # changes nothing that is learnt

    @property
    def count(self) -> int:
        return self.coding.target.n_scores

    @property
    def loss(self) -> Loss:
        return self.coding.target.task.loss

    @cached_property
    def searched(self) -> Ints:
        """The fields that curves and rules are sought in. `Clauses` and `Rows` number them in this order."""
        return self.encoder.leading_fields

    @cached_property
    def layout(self) -> Layout:
        """Of the fields in `searched`."""
        fields = [self.encoder.fields[position] for position in self.searched]
        first = np.array([own.scale.start for own in fields])
        stop = np.array([own.scale.stop for own in fields])
        directions = np.array([self.monotonic.get(own.feature, 0) for own in fields], np.int64)
        n_codes = np.diff(self.encoder.first_codes)[self.searched]
        most_steps = np.array([AS_GIVEN if own.feature in self.cuts else self.most_steps for own in fields])
        return Layout(n_codes, first, stop, (stop == 0).astype(np.int64), directions, most_steps)

    @cached_property
    def groups(self) -> dict[int, Codes]:
        """For each searched field with cuts by hand: the code that stands for each of its codes."""
        fields = enumerate(self.encoder.fields[position] for position in self.searched)
        return {
            place: group_codes(own, self.cuts[own.feature])
            for place, own in fields
            if own.feature in self.cuts
        }

    def without_copies(self, sample: Sample) -> "Scores":
        least = CORRELATION_FOR_CLASSES if self.loss.is_logistic else CORRELATION_FOR_NUMBERS
        codes = sample.codes[self.searched] if self.encoder.is_term.any() else sample.codes
        is_spared = self.layout.direction != 0
        is_spared[list(self.groups)] = True
        return replace(self, copies=copied_fields(codes, self.layout, is_spared, least))

    def outcomes(self, sample: Sample, score: int) -> Floats:
        task = self.coding.target.task
        outcomes = task.outcomes(sample.y, task.scored_outputs[score])
        return capped(outcomes, sample.weight) if self.loss.multiplies else outcomes

    def rows(self, sample: Sample, score: int, words: WordWeights | None = None) -> Rows:
        """All of the sample, for one score."""
        rows = Rows.of(self.searched_codes(sample), self.outcomes(sample, score), sample.weight, self.loss)
        return rows if words is None else rows.beside(words, words.scores(sample.codes))

    def with_word_penalty(self, training: Sample, validation: Sample) -> "Scores":
        """With the penalty on the words that these rows speak for."""
        if not len(self._term_fields):
            return self
        training = training._replace(weight=training.weight * self.worth)
        presences = [presence_of(sample.codes, self._term_fields) for sample in (training, validation)]
        learnt, judged = [], []
        for score in np.unique(np.linspace(0, self.count - 1, _TUNED_SCORES, dtype=int)).tolist():
            rows, unseen = self.rows(training, score), self.rows(validation, score)
            curves = self._without_words(rows)
            learnt.append(WordProblem(rows, presences[0], curves.scores(rows.codes)))
            judged.append(WordProblem(unseen, presences[1], curves.scores(unseen.codes)))
        return replace(self, word_penalty=choose_penalty(learnt, judged))

    def searches(self, sample: Sample, price: float, final: bool = False) -> list[Search]:
        """For each score, its curves alone, ready for rules."""
        unthinned = _UNTHINNED_ROWS
        if final and self.count == 1:  # a thinned sample would make the final curves vary with the seed
            unthinned = sample.size
        sample = sample._replace(weight=sample.weight * self.worth)
        by_score = [
            self._thinned(sample, score, words, unthinned) for score, words in enumerate(self._words(sample))
        ]
        relevant = self._relevant(by_score)
        return [Search(rows, self.layout, relevant, price) for rows in by_score]

    def searched_codes(self, sample: Sample) -> Codes:
        if not (self.encoder.is_term.any() or len(self.copies) or self.cuts):
            return sample.codes
        codes = sample.codes[self.searched]
        codes[self.copies] = MISSING
        for place, heads in self.groups.items():
            codes[place] = heads[codes[place]]
        if self.open_terms is not None:
            codes[self.encoder.is_term[self.searched]] = LACKS
        return codes

    @cached_property
    def _term_fields(self) -> Ints:
        return np.flatnonzero(self.encoder.is_term) if self.open_terms is None else self.open_terms

    def _words(self, sample: Sample) -> list[WordWeights | None]:
        """For each score."""
        penalty = self.word_penalty
        if penalty is None and len(self._term_fields) and sample.size >= _FEWEST_FOR_WORDS:
            is_held = np.arange(sample.size) % _HELD_EVERY == 0
            # Rows are left out by weighing nothing, as picking them from thousands of fields is slow.
            parts = (sample._replace(weight=sample.weight * part) for part in (~is_held, is_held))
            penalty = replace(self, worth=1.0).with_word_penalty(*parts).word_penalty
        if not penalty:
            return [None] * self.count
        presence = presence_of(sample.codes, self._term_fields)
        found: list[WordWeights | None] = []
        for score in range(self.count):
            rows = self.rows(sample, score)
            problem = WordProblem(rows, presence, self._without_words(rows).scores(rows.codes))
            found.append(fit_words(problem, self._term_fields, penalty))
        return found

    def _without_words(self, rows: Rows) -> FittedCurves:
        """The curves of the other columns alone."""
        is_term = self.encoder.is_term[self.searched]
        if (rows.codes[~is_term] == rows.codes[~is_term, :1])[:, : rows.size].all():
            return FittedCurves.flat(self.layout, rows.flat_score())
        rows = replace(rows, codes=np.where(is_term[:, None], np.uint8(LACKS), rows.codes))
        return fit_curves(rows, self.layout, self._relevant([rows]), np.zeros(len(rows.y)))

    def _relevant(self, by_score: list[Rows]) -> Bools:
        """(fields,): those that alone say something of some score."""
        evidence = np.max([evidence_alone(rows, self.layout) for rows in by_score], axis=0)
        relevant = np.asarray(evidence > _RELEVANT + np.log(self.count))
        relevant[list(self.groups)] = True
        if self.curved is not None:
            relevant |= (self.curved & ~self.encoder.is_term)[self.searched]
        return relevant

    def _thinned(self, sample: Sample, score: int, words: WordWeights | None, unthinned: int) -> Rows:
        outcomes = self.outcomes(sample, score)
        rare: Ints = np.flatnonzero(outcomes != (outcomes.mean() > 0.5))
        room = max(_MOST_IMBALANCE * len(rare), unthinned // self.count)
        if not self.loss.is_logistic or sample.size - len(rare) <= room:
            return self.rows(sample, score, words)
        common = np.delete(np.arange(sample.size), rare)
        kept = common[np.linspace(0, len(common) - 1, room, dtype=int)]
        factor = sample.weight[common].sum() / sample.weight[kept].sum()
        weight = np.append(sample.weight[rare], sample.weight[kept] * factor)
        rows = np.append(rare, kept)
        thinned = Rows.of(self.searched_codes(sample).take(rows, axis=1), outcomes[rows], weight, self.loss)
        return thinned if words is None else thinned.beside(words, words.scores(sample.codes)[rows])
