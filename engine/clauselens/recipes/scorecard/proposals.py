"""A Tsetlin Machine learns the target, and its clauses are the candidates for rules."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from clauselens import simd
from clauselens.arrays import Bools, Floats, Ints, Words
from clauselens.encoding import Encoder
from clauselens.jit import kernel
from clauselens.model.target import Target
from clauselens.recipes.sample import Sample
from clauselens.recipes.scorecard.clauses import MOST_CONDITIONS, UNUSED, Clauses
from clauselens.recipes.scorecard.plan import Plan
from clauselens.recipes.scorecard.scores import Scores
from clauselens.threads import each
from clauselens.tsetlin.machine import Feedback, Machine, MachineSettings

_CUTS_IN_ALL = 512  # shared among the fields, since the automata's time grows with their literals
_SPREADS_IN_THRESHOLD = 4  # a vote of T stands for so many standard deviations, which hold nearly every value


@dataclass
class Proposer:
    """One bank of automata for each score. They change in place."""

    machine: Machine
    _barred: Ints = field(default_factory=lambda: np.empty(0, np.int64))  # fields that no rule may mention

    @classmethod
    def fresh(cls, plan: Plan, encoder: Encoder, target: Target) -> "Proposer":
        return cls(Machine.fresh(machine_settings(plan, target), coarse(encoder, plan), target.n_scores))

    def teach(self, scores: Scores, sample: Sample, count: int, n_jobs: int | None = None) -> None:
        """Each bank learns so many rows, drawn by their weight. A class's bank draws half from that class."""
        codes, self._barred = scores.searched_codes(sample), scores.copies

        def teach_bank(score: int) -> None:
            goals, chances = goals_and_chances(
                scores.outcomes(sample, score), sample.weight, scores.loss.is_logistic
            )
            random = np.random.RandomState(self.machine.banks[score].generator.view(np.uint32))
            even_steps = (np.arange(count) + random.random_sample()) / count
            ends = np.cumsum(chances)
            drawn = random.permutation(ends.searchsorted(even_steps * ends[-1]))
            self.machine.learn_bank(score, codes.take(drawn, axis=1), goals[drawn])

        each(teach_bank, scores.count, n_jobs)

    def clauses(self, score: int, width: int = MOST_CONDITIONS, most: int | None = None) -> Clauses:
        """Those of one bank, or the first so many, each with at most `width` conditions."""
        include, encoder = self.machine.include_of(score)[:most], self.machine.encoder
        clauses = Clauses.blank(len(include), width)
        _write_conditions(include, encoder.literal_field, encoder.passes, clauses)
        return clauses.take((clauses.lengths > 0) & ~np.isin(clauses.fields, self._barred).any(axis=1))

    def all_clauses(self, width: int = MOST_CONDITIONS, most: int | None = None) -> Clauses:
        n_banks = len(self.machine.banks)
        own_most = None if most is None else math.ceil(most / n_banks)
        return Clauses.joined(self.clauses(score, width, own_most) for score in range(n_banks))


def goals_and_chances(outcomes: Floats, weight: Floats, are_classes: bool) -> tuple[Floats, Floats]:
    """For each row, the vote that it asks for as a share of T, and its chance to be drawn."""
    gaps = outcomes - np.average(outcomes, weights=weight)
    if are_classes:
        return 2 * outcomes - 1, weight * (np.abs(gaps) + 1e-9)
    spread = np.sqrt(np.average(gaps**2, weights=weight)) or 1.0
    return np.clip(gaps / spread / _SPREADS_IN_THRESHOLD, -1, 1), weight


def machine_settings(plan: Plan, target: Target) -> MachineSettings:
    own = plan.n_clauses, plan.threshold, plan.specificity, plan.max_literals, plan.boost, plan.seed
    feedback = Feedback.CLASSES if target.task.loss.is_logistic else Feedback.LINEAR_ERROR
    return MachineSettings(*own, feedback, staged=True)


def coarse(encoder: Encoder, plan: Plan) -> Encoder:
    """The searched fields, with bits for only a few cuts of each scale. Bits gained later come last."""
    encoder = encoder.of_fields(encoder.leading_fields)
    n_cuts = int(np.clip(_CUTS_IN_ALL // len(encoder.cell_fields), 2, plan.machine_cuts))
    skipped = []
    for own in encoder.fields:
        kept = np.linspace(own.scale.start, own.scale.stop, n_cuts + 2).round().astype(int)
        skipped.append(set(own.scale).difference(kept.tolist()))
    bits = (bit for bit in encoder.bits if not bit.spare and bit.code not in skipped[bit.field])
    return replace(encoder, bits=tuple(bits), complete=False)


@kernel
def _write_conditions(include: Words, literal_field: Ints, passes: Bools, clauses: Clauses) -> None:
    """A clause that is over its budget keeps the conditions on its first fields."""
    n_codes = passes.shape[1]
    for clause in range(len(include)):
        fields, allowed = clauses.fields[clause], clauses.allowed[clause]
        for at in range(include.shape[1]):
            word = include[clause, at]
            while word:
                literal = 64 * at + simd.lowest_bit(word)
                word = simd.without_lowest_bit(word)
                for place in range(len(fields)):
                    is_new = fields[place] == UNUSED
                    if is_new or fields[place] == literal_field[literal]:
                        fields[place] = literal_field[literal]
                        for code in range(n_codes):
                            allowed[place, code] = passes[literal, code] and (is_new or allowed[place, code])
                        break
