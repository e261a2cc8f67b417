"""One row through the real kernel, on a copy of the automata, with all that it did."""

from dataclasses import dataclass

import numpy as np

from clauselens.arrays import Array, Bools, Codes, Floats, Ints, unpack
from clauselens.errors import DataError
from clauselens.model.machine_state import STATE_BITS, MachineState
from clauselens.tsetlin import kernels
from clauselens.tsetlin.kernels import Bank
from clauselens.tsetlin.machine import Machine, new_bank


@dataclass(frozen=True)
class BankTrace:
    """What a row would do to one bank. A machine without stages counts as one stage."""

    bank: int
    goal: float  # the vote that the row asks for, as a share of T
    fired: Bools  # (clauses,): an empty clause fires, as it does in learning
    weights: Ints  # (clauses,): before the row
    votes: Floats  # (stages,): as shares of T
    chances: Floats  # (stages,): that a clause gets feedback
    picked: Ints  # (picked,): the clauses that get feedback
    is_type_one: Bools  # (picked,)
    before: Array  # (picked, literals): the states
    after: Array

    @property
    def raised(self) -> Bools:
        return np.asarray(self.after > self.before)

    @property
    def lowered(self) -> Bools:
        return np.asarray(self.after < self.before)


def trace_row(machine: Machine, codes: Codes, goals: Floats, gains: Floats) -> list[BankTrace]:
    """The arguments are those of `Machine.learn`, for one row. Banks that skip the row are left out."""
    row, n_clauses = machine.true_literals(codes), machine.settings.n_clauses
    traces = []
    for position in np.flatnonzero(gains[:, 0]).tolist():
        bank = machine.banks[position]
        copy = new_bank(bank.states, bank.weights.copy(), bank.generator.copy())
        last = kernels.learn(copy, machine.rule, row, goals[position], gains[position])
        picked = np.flatnonzero(unpack(last.picked, n_clauses))
        stage = picked // (64 * machine.rule.stage_groups)
        trace = BankTrace(
            bank=position,
            goal=float(goals[position, 0]),
            fired=~unpack(last.silent, n_clauses),
            weights=bank.weights[:n_clauses].astype(np.int64),
            votes=last.votes,
            chances=np.minimum(np.abs(last.errors) * gains[position, 0], 1),
            picked=picked,
            is_type_one=(bank.weights[picked] > 0) == (last.errors[stage] > 0),
            before=_states(bank, picked, machine.encoder.n_literals),
            after=_states(copy, picked, machine.encoder.n_literals),
        )
        traces.append(trace)
    return traces


def rewound(machine: Machine, state: MachineState) -> Machine:
    """The machine as it was at an earlier snapshot, as exactly as that has kept its states."""
    n_clauses, n_words = machine.settings.n_clauses, state.bits.shape[2]
    if (len(state.generators), len(state.literals)) != (len(machine.banks), machine.encoder.n_literals):
        raise DataError("The machine has gained classes or literals since that moment. Choose a later one.")
    banks = []
    for position, bank in enumerate(machine.banks):
        own = slice(position * n_clauses, (position + 1) * n_clauses)
        bits = np.zeros((STATE_BITS, n_clauses, 4 * bank.states.shape[1]), np.uint64)
        bits[: len(state.bits), :, :n_words] = state.bits[:, own]
        # Only a state's top bits were kept. Setting the next one puts it halfway through its possible range.
        bits[len(state.bits) : len(state.bits) + 1] = ~np.uint64(0)
        states = bits[::-1].reshape(STATE_BITS, n_clauses, -1, 4).transpose(1, 2, 0, 3)
        weights = np.zeros_like(bank.weights)
        weights[:n_clauses] = state.weight[own]
        banks.append(new_bank(states, weights, state.generators[position : position + 1]))
    return Machine(machine.settings, machine.encoder, tuple(banks))


def _states(bank: Bank, clauses: Ints, n_literals: int) -> Array:
    """(clauses, literals) from 0 to 255."""
    states = np.zeros((len(clauses), n_literals), np.int16)
    for bit in range(STATE_BITS):
        words = bank.states[clauses, :, bit].reshape(len(clauses), 4 * bank.states.shape[1])
        states += unpack(words, n_literals).astype(np.int16) << bit
    return states
