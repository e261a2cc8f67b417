"""What a snapshot keeps of a machine's automata."""

import numpy as np

from clauselens import simd
from clauselens.arrays import Array, Ints, Words
from clauselens.encoding import Encoder
from clauselens.jit import kernel
from clauselens.model.automata import NO_LITERAL, Automata
from clauselens.model.clause_set import ClauseSet
from clauselens.model.machine_state import SPREAD_BITS, MachineFacts, MachineState, bits_to_keep, spread_of
from clauselens.model.snapshot import Progress, Snapshot
from clauselens.tsetlin.machine import NO_BUDGET, Machine

MOST_CLAUSES = 512  # of all banks together, which keeps a sample to some tens of kilobytes
PLACES = 10  # literals of a clause: those that a readable one includes, and the next in line


def snapshot_of(model: ClauseSet, progress: Progress, machine: Machine) -> Snapshot:
    """With the machine's states now, in the terms of the model that it has led to."""
    outputs = list(range(len(model.target.outputs)))
    if len(machine.banks) != len(outputs):
        outputs = list(model.target.task.scored_outputs)
    in_model = _literals_in(model.encoder, machine.encoder)
    return Snapshot(model, progress, _sample(machine, outputs, in_model), _state(machine, outputs, in_model))


def _state(machine: Machine, outputs: list[int], in_model: Ints) -> MachineState:
    settings, banks, n_literals = machine.settings, machine.banks, len(in_model)
    n_clauses = settings.n_clauses * len(banks)
    n_kept = bits_to_keep(n_clauses * n_literals)
    top_first = [bank.states[:, :, ::-1].transpose(2, 0, 1, 3)[: max(n_kept, SPREAD_BITS)] for bank in banks]
    bits = np.concatenate(top_first, axis=1).reshape(len(top_first[0]), n_clauses, -1)
    bits = bits[:, :, : -(-n_literals // 64)]  # without the padding to whole vectors
    budgets = () if settings.max_literals == (NO_BUDGET,) else settings.max_literals
    return MachineState(
        MachineFacts(settings.n_clauses, settings.threshold, settings.specificity, budgets, settings.staged),
        bits[:n_kept].copy(),
        in_model,
        np.repeat(outputs, settings.n_clauses),
        machine.weights(),
        spread_of(bits, n_literals),
        np.sum([bank.counts for bank in banks], axis=0),
        np.sum([bank.vote_sums for bank in banks], axis=0),
        np.concatenate([bank.generator for bank in banks]),
    )


def _sample(machine: Machine, outputs: list[int], in_model: Ints) -> Automata:
    n_clauses, n_banks = machine.settings.n_clauses, len(machine.banks)
    n_kept = min(n_clauses, max(1, MOST_CLAUSES // n_banks))
    literals = np.full((n_banks, n_kept, PLACES), NO_LITERAL, np.int32)
    states = np.zeros(literals.shape, np.uint8)
    numbers, weights = [], []
    for position, bank in enumerate(machine.banks):
        heaviest = np.argsort(-np.abs(bank.weights[:n_clauses]), kind="stable")[:n_kept]
        kept = np.sort(heaviest)
        read_highest(bank.states, machine.rule.exists, kept, literals[position], states[position])
        numbers.append(position * n_clauses + kept)
        weights.append(bank.weights[kept])

    numbering = np.append(in_model, NO_LITERAL).astype(np.int32)
    return Automata(
        np.concatenate(numbers),
        np.repeat(outputs, n_kept),
        np.concatenate(weights, dtype=np.int64),
        numbering[literals].reshape(-1, PLACES),
        states.reshape(-1, PLACES),
    )


def _literals_in(whole: Encoder, part: Encoder) -> Ints:
    """(part's literals,): their numbers in an encoder that has all of its bits, and perhaps more."""
    if whole is part:
        return np.arange(part.n_literals)
    places = {(bit.field, bit.code): place for place, bit in enumerate(whole.bits) if not bit.spare}
    # The part may lack a text's later terms, so a field is found by its place in its feature.
    fields = (whole.field_feature.searchsorted(part.field_feature) + part.place_in_feature).tolist()
    bits = np.array([places[fields[bit.field], bit.code] for bit in part.bits], np.int64)
    return np.column_stack([2 * bits, 2 * bits + 1]).ravel()


@kernel
def read_highest(bits: Words, exists: Words, clauses: Ints, literals: Array, states: Array) -> None:
    """The highest state is found a bit at a time: from the top down, keep the literals that have the bit."""
    unread, highest = np.empty_like(exists), np.empty_like(exists)
    for row, clause in enumerate(clauses):
        for word in range(len(exists)):
            unread[word] = exists[word]
        for place in range(literals.shape[1]):
            for word in range(len(exists)):
                highest[word] = unread[word]
            for bit in range(7, -1, -1):
                some_have_it = False
                for word in range(len(exists)):
                    some_have_it |= highest[word] & bits[clause, word // 4, bit, word % 4] != 0
                if some_have_it:
                    states[row, place] += 1 << bit
                    for word in range(len(exists)):
                        highest[word] &= bits[clause, word // 4, bit, word % 4]
            for word in range(len(exists)):
                if highest[word]:
                    literals[row, place] = 64 * word + simd.lowest_bit(highest[word])
                    unread[word] ^= highest[word] ^ simd.without_lowest_bit(highest[word])
                    break
