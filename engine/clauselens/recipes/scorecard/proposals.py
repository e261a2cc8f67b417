"""The Tsetlin automata learn what the model gets wrong, and their clauses are the candidates for rules."""

from dataclasses import dataclass, replace

import numpy as np

from clauselens import simd
from clauselens.arrays import Bools, Floats, Ints, Words
from clauselens.encoding import Encoder
from clauselens.jit import kernel
from clauselens.recipes.scorecard.clauses import MOST_CONDITIONS, UNUSED, Clauses
from clauselens.recipes.scorecard.plan import Plan
from clauselens.recipes.scorecard.rows import Rows
from clauselens.tsetlin.machine import Machine, MachineSettings

_CUTS_IN_ALL = 512  # shared among the fields, since the automata's time grows with their literals
_MOST_CUTS = 8  # in one field. Polishing finds the exact cut; the automata need only come near it


@dataclass
class Proposer:
    """One bank of automata for each score. They change in place."""

    machine: Machine

    @classmethod
    def fresh(cls, plan: Plan, encoder: Encoder, n_scores: int) -> "Proposer":
        return cls(Machine.fresh(machine_settings(plan), coarse(encoder), n_scores))

    def propose(self, score: int, rows: Rows, gradient: Floats, count: int) -> Clauses:
        """Train the automata on the residuals' signs, with `count` rows drawn in proportion to their size."""
        bank, encoder = self.machine.banks[score], self.machine.encoder
        random = np.random.RandomState(bank.generator.view(np.uint32))
        missed = np.cumsum(np.abs(gradient[: rows.size]))
        even_steps = (np.arange(count) + random.random_sample()) / count
        drawn = random.permutation(missed.searchsorted(even_steps * missed[-1]))
        self.machine.learn_bank(score, rows.codes.take(drawn, axis=1), np.sign(gradient[drawn]))
        include = self.machine.include_of(score)
        clauses = Clauses.blank(len(include))
        _write_conditions(include, encoder.literal_field, encoder.passes, clauses)
        return clauses.take(clauses.lengths > 0)


def machine_settings(plan: Plan) -> MachineSettings:
    own = plan.n_clauses, plan.threshold, plan.specificity, plan.max_literals, plan.boost, plan.seed
    return MachineSettings(*own, staged=True)


def coarse(encoder: Encoder) -> Encoder:
    """The searched fields, with bits for only a few cuts of each scale. Bits gained later come last."""
    if encoder.is_term.any():
        encoder = encoder.of_fields(encoder.leading_fields)
    n_cuts = int(np.clip(_CUTS_IN_ALL // np.sum(~encoder.is_term), 2, _MOST_CUTS))
    skipped = []
    for field in encoder.fields:
        kept = np.linspace(field.scale.start, field.scale.stop, n_cuts + 2).round().astype(int)
        skipped.append(set(field.scale).difference(kept.tolist()))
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
                for place in range(MOST_CONDITIONS):
                    is_new = fields[place] == UNUSED
                    if is_new or fields[place] == literal_field[literal]:
                        fields[place] = literal_field[literal]
                        for code in range(n_codes):
                            allowed[place, code] = passes[literal, code] and (is_new or allowed[place, code])
                        break
