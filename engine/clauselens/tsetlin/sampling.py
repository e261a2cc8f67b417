"""What a snapshot keeps of a machine's automata."""

import numpy as np

from clauselens import simd
from clauselens.arrays import Array, Ints, Words
from clauselens.encoding import Encoder
from clauselens.jit import kernel
from clauselens.model.automata import NO_LITERAL, Automata
from clauselens.model.clause_set import ClauseSet
from clauselens.tsetlin.machine import Machine

MOST_CLAUSES = 512  # of all banks together, which keeps a sample to some tens of kilobytes
PLACES = 10  # literals of a clause: those that a readable one includes, and the next in line


def sample_automata(machine: Machine, model: ClauseSet) -> Automata:
    """The machine's states now, in the terms of the model that it has led to."""
    n_clauses, n_banks = machine.settings.n_clauses, len(machine.banks)
    n_kept = min(n_clauses, max(1, MOST_CLAUSES // n_banks))
    literals = np.full((n_banks, n_kept, PLACES), NO_LITERAL, np.int32)
    states = np.zeros(literals.shape, np.uint8)
    numbers, weights = [], []
    for position, bank in enumerate(machine.banks):
        heaviest = np.argsort(-np.abs(bank.weights[:n_clauses]), kind="stable")[:n_kept]
        kept = np.sort(heaviest)
        _read_highest(bank.states, machine.rule.exists, kept, literals[position], states[position])
        numbers.append(position * n_clauses + kept)
        weights.append(bank.weights[kept])

    outputs = list(range(len(model.target.outputs)))
    if n_banks != len(outputs):
        outputs = list(model.target.task.scored_outputs)
    in_model = np.append(_literals_in(model.encoder, machine.encoder), NO_LITERAL).astype(np.int32)
    return Automata(
        np.concatenate(numbers),
        np.repeat(outputs, n_kept),
        np.concatenate(weights, dtype=np.int64),
        in_model[literals].reshape(-1, PLACES),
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
def _read_highest(bits: Words, exists: Words, clauses: Ints, literals: Array, states: Array) -> None:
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
