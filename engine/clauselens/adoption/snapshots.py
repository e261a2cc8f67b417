"""From another library's automata to a snapshot of ours."""

import numpy as np

from clauselens.adoption.libraries import ForeignMachine
from clauselens.arrays import Bools, Codes, Floats, Ints, Words, pack
from clauselens.encoding import Encoder
from clauselens.model.adopted import AdoptedModel
from clauselens.model.clause_set import summable
from clauselens.model.machine_state import SPREAD_BITS, MachineState, bits_to_keep, spread_of
from clauselens.model.snapshot import Progress, Snapshot
from clauselens.model.target import Target

BACKGROUND_ROWS = 100  # as many as our own models keep
_FLOAT_BITS = 52


def adopted_snapshot(
    machine: ForeignMachine, encoder: Encoder, target: Target, background: Codes, progress: Progress
) -> Snapshot:
    """A clause that several outputs share is listed once for each."""
    output, clause = np.nonzero(_has_vote(machine))
    weight = machine.weights[output, clause]
    n_kept = bits_to_keep(len(clause) * encoder.n_literals)
    n_read = min(max(n_kept, SPREAD_BITS), machine.n_state_bits)
    bits = np.array([_paired(machine.state_bit(place))[clause] for place in range(n_read)])
    state = MachineState(
        machine.facts,
        bits[:n_kept].copy(),
        np.arange(encoder.n_literals),
        output,
        weight,
        spread_of(bits, encoder.n_literals),
        counts=np.zeros(3, np.int64),
        vote_sums=np.zeros((2, 3)),
        generators=np.empty(0, np.uint64),
    )
    return Snapshot(_model(machine, state, encoder, target, background), progress, machine=state)


def uniform_background(encoder: Encoder) -> Codes:
    """Rows in which every bin of every column is about equally likely, for want of real ones."""
    random = np.random.RandomState(0)
    columns = [random.permutation(np.resize(field.scale, BACKGROUND_ROWS)) for field in encoder.fields]
    return np.array(columns, np.uint8)


def _has_vote(machine: ForeignMachine) -> Bools:
    """(outputs, clauses). A learning clause keeps its place, and so its number, while its weight passes 0."""
    n_outputs, n_clauses = machine.weights.shape
    if machine.n_state_bits == 1:
        return np.asarray(machine.weights != 0)
    if n_clauses == machine.facts.n_clauses:
        return np.ones((n_outputs, n_clauses), bool)
    return np.eye(n_outputs, dtype=bool).repeat(machine.facts.n_clauses, axis=1)


def _model(
    machine: ForeignMachine, state: MachineState, encoder: Encoder, target: Target, background: Codes
) -> AdoptedModel:
    threshold, offset, unit = machine.facts.threshold, 0.0, 1.0
    if machine.value_range is not None and threshold is not None:
        offset = machine.value_range[0]
        unit = (machine.value_range[1] - offset) / threshold
    limits = None
    if machine.clips_votes and threshold is not None:
        limits = offset - unit * threshold, offset + unit * threshold
    return AdoptedModel(
        encoder,
        target,
        state.include,
        state.output,
        _exactly_summable(state.weight * unit),
        np.full(len(target.outputs), offset),
        background,
        temperature=_temperature(threshold, state.weight, state.output) if target.classes else 1.0,
        vote_limits=limits,
    )


def _exactly_summable(weights: Floats) -> Floats:
    """Rounded as little as lets any sum of them be exact. Whole numbers stay as they are."""
    return summable(weights, _FLOAT_BITS - len(weights).bit_length())


def _temperature(threshold: float | None, weight: Floats, output: Ints) -> float:
    """Votes of T and -T give odds of 55 to 1. Without a T, it is the size of a vote of random clauses."""
    if threshold is not None:
        return threshold / 2
    return float(np.sqrt(np.bincount(output, weight**2).max(initial=0))) or 1.0


def _paired(literals: Bools) -> Words:
    """From all plain literals and then all negated ones, to the two of each bit side by side."""
    plain, negated = np.hsplit(literals, 2)
    pairs = np.empty_like(literals, order="C")
    pairs[:, 0::2], pairs[:, 1::2] = plain, negated
    return pack(pairs)
