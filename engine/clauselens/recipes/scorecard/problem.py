"""A scorecard has one score for a number or two classes. More classes get one each, against the rest."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from clauselens.arrays import Bools, Floats, Ints
from clauselens.encoding import Encoder
from clauselens.recipes.sample import Sample
from clauselens.recipes.scorecard.curves import evidence_alone
from clauselens.recipes.scorecard.rows import Layout, Link, Rows
from clauselens.recipes.scorecard.search import Search
from clauselens.recipes.targets import TargetCoding

# Rows of a side that outnumbers the other this much add next to nothing. They are thinned, and weigh more.
_MOST_IMBALANCE = 30
_UNTHINNED_ROWS = 50_000  # shared among the scores
_RELEVANT = 2.5  # evidence that a column of noise reaches about once in a hundred times


@dataclass(frozen=True)
class Scores:
    """What is to be learnt, whatever the rows."""

    encoder: Encoder
    coding: TargetCoding
    monotonic: Mapping[str, int] = field(default_factory=dict)
    worth: float = 1.0  # what a weight of 1 counts for as evidence: unequal weights waste some of the rows

    @property
    def count(self) -> int:
        return self.coding.target.n_scores

    @property
    def link(self) -> Link:
        target = self.coding.target
        return Link[target.link.upper()] if target.is_regression else Link.LOGIT

    def in_model_units(self, scores: Floats) -> Floats:
        """Scores are learnt for a target on a common scale, and the model's are for the target itself."""
        if self.link == Link.LOG:
            return np.asarray(scores + np.log(self.coding.unit))
        return scores * self.coding.unit + self.coding.offset

    @property
    def weight_unit(self) -> float:
        """What a learnt weight of 1 is in the model."""
        return 1.0 if self.link == Link.LOG else self.coding.unit

    @cached_property
    def layout(self) -> Layout:
        fields = self.encoder.fields
        first = np.array([own.scale.start for own in fields])
        stop = np.array([own.scale.stop for own in fields])
        directions = np.array([self.monotonic.get(own.feature, 0) for own in fields], np.int64)
        n_codes = np.diff(self.encoder.first_codes)
        return Layout(n_codes, first, stop, (stop == 0).astype(np.int64), directions)

    def outcomes(self, sample: Sample, score: int) -> Floats:
        if self.link != Link.LOGIT:
            return sample.y
        return np.asarray(sample.y == self.coding.target.task.scored_outputs[score], np.float64)

    def rows(self, sample: Sample, score: int) -> Rows:
        """All of the sample, for one score."""
        return Rows.of(sample.codes, self.outcomes(sample, score), sample.weight, self.link)

    def searches(self, sample: Sample, price: float) -> list[Search]:
        """For each score, its curves alone, ready for rules."""
        sample = sample._replace(weight=sample.weight * self.worth)
        by_score = [self._thinned(sample, score) for score in range(self.count)]
        relevant = self._relevant(by_score)
        return [Search(rows, self.layout, relevant, price) for rows in by_score]

    def _relevant(self, by_score: list[Rows]) -> Bools:
        """(fields,): those that alone say something of some score."""
        evidence = np.max([evidence_alone(rows, self.layout) for rows in by_score], axis=0)
        return np.asarray(evidence > _RELEVANT + np.log(self.count))

    def _thinned(self, sample: Sample, score: int) -> Rows:
        outcomes = self.outcomes(sample, score)
        rare: Ints = np.flatnonzero(outcomes != (outcomes.mean() > 0.5))
        room = max(_MOST_IMBALANCE * len(rare), _UNTHINNED_ROWS // self.count)
        if self.link != Link.LOGIT or sample.size - len(rare) <= room:
            return self.rows(sample, score)
        common = np.delete(np.arange(sample.size), rare)
        kept = common[np.linspace(0, len(common) - 1, room, dtype=int)]
        factor = sample.weight[common].sum() / sample.weight[kept].sum()
        weight = np.append(sample.weight[rare], sample.weight[kept] * factor)
        rows = np.append(rare, kept)
        return Rows.of(sample.codes.take(rows, axis=1), outcomes[rows], weight, self.link)
