"""The automata behind a model's clause: the nearest of their own clauses, and its literals' states."""

from dataclasses import dataclass

import numpy as np

from clauselens.arrays import Floats, unpack
from clauselens.errors import SettingError
from clauselens.model.automata import FIRST_INCLUDING, NO_LITERAL, Automata
from clauselens.model.clause_set import ClauseSet


@dataclass(frozen=True)
class LiteralState:
    """`state` goes from 0 to 255. The clause includes the literal from 128 up."""

    text: str
    state: int
    included: bool


@dataclass(frozen=True)
class AutomataClause:
    """`output` is a position in the target's outputs, and `weight` the machine's own, signed by polarity."""

    number: int
    output: int
    weight: int
    literals: tuple[LiteralState, ...]


def automata_clause(model: ClauseSet, automata: Automata, number: int) -> AutomataClause | None:
    """The clause with this number, if the sample has it. Its literals come in the encoder's order."""
    found = np.flatnonzero(automata.number == number)
    if not len(found):
        return None
    at = found[0]
    pairs = sorted(zip(automata.literals[at].tolist(), automata.states[at].tolist(), strict=True))
    literals = tuple(
        LiteralState(model.encoder.literal_text(literal), state, state >= FIRST_INCLUDING)
        for literal, state in pairs
        if literal != NO_LITERAL
    )
    return AutomataClause(number, int(automata.output[at]), int(automata.weight[at]), literals)


def nearest_automata(model: ClauseSet, automata: Automata, clause: int) -> tuple[int, float]:
    """The number of the sampled clause that is most like this one of the model, and how alike, from 0 to 1.

    Each field that either mentions counts alike, by the share of its codes that both allow.
    """
    if clause not in range(len(model)):
        raise SettingError(f"There is no clause {clause}: the model has {len(model)}, numbered from 0.")
    if _is_own(model, automata, clause):
        return clause, 1.0
    likeness = _likeness(model, automata, clause)
    of_its_output = automata.output == model.output[clause]
    same_polarity = np.sign(automata.weight) == np.sign(model.weight[clause])
    best = np.lexsort((np.abs(automata.weight), same_polarity, likeness, of_its_output))[-1]
    return int(automata.number[best]), float(likeness[best])


def leading_clauses(model: ClauseSet, count: int) -> list[int]:
    """Those most worth watching: a scorecard's rules in their order, and then the heaviest clauses."""
    return [int(clause) for clause in model.leading_clauses()[:count]]


def _is_own(model: ClauseSet, automata: Automata, clause: int) -> bool:
    """Whether the model's clause is the sampled one of the same number, as in the paper recipe."""
    found = np.flatnonzero(automata.number == clause)
    if not len(found) or automata.output[found[0]] != model.output[clause]:
        return False
    own = np.flatnonzero(unpack(model.include[clause], model.encoder.n_literals))
    sampled = automata.literals[found[0], automata.included[found[0]]]
    has_all = len(sampled) == min(len(own), automata.literals.shape[1])  # a sample has only so many places
    return bool(has_all and np.isin(sampled, own).all())


def _likeness(model: ClauseSet, automata: Automata, clause: int) -> Floats:
    """(sampled clauses,)."""
    encoder, (starts, fields, allowed) = model.encoder, model.conditions
    their_fields = np.where(automata.included, encoder.literal_field[automata.literals], -1)
    ascending = np.sort(their_fields, axis=1)
    n_fields = np.count_nonzero(np.diff(ascending, axis=1, prepend=-1), axis=1)
    shared = np.zeros(len(their_fields))
    for condition in range(starts[clause], starts[clause + 1]):
        in_field = their_fields == fields[condition]
        mentions = in_field.any(axis=1)
        n_fields += ~mentions
        passes = encoder.passes[automata.literals[mentions]] | ~in_field[mentions, :, None]
        theirs, ours = passes.all(axis=1), allowed[condition]
        shared[mentions] += (theirs & ours).sum(axis=1) / (theirs | ours).sum(axis=1)
    return np.asarray(shared / np.maximum(n_fields, 1))
