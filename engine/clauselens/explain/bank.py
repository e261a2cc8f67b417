"""All of a machine's automata as one picture: clauses by literals, in an order that shows their structure."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from clauselens.arrays import Array, Ints, unpack
from clauselens.encoding import Encoder
from clauselens.model.automata import FIRST_INCLUDING
from clauselens.model.machine_state import MachineState

MOST_LINES, MOST_COLUMNS = 160, 240  # about a cell for every few pixels of a panel, in 38 kB


@dataclass(frozen=True)
class BankPicture:
    """A cell is one automaton, or a block of them if they are too many.

    A single one has its state. A block has its mean state if none is included, and otherwise a value from
    128 up that grows with the share that is.
    """

    cells: Array  # (lines, columns) uint8
    clauses: list[int]  # (lines,): the heaviest of each
    literals: list[str]  # (columns,): in words, the first of each
    banks: list[tuple[int, bool, int]]  # runs of lines: their output, whether they vote for it, their count
    features: list[tuple[str, int]]  # runs of columns: their feature, and their count
    n_clauses: int
    n_literals: int


def literal_order(encoder: Encoder, state: MachineState) -> Ints:
    """Field by field: the plain literals along its scale, and then the negated ones."""
    literals = state.literals
    code = np.array([bit.code for bit in encoder.bits])[literals // 2]
    return np.lexsort((code, literals % 2, encoder.literal_field[literals]))


def clause_order(encoder: Encoder, state: MachineState) -> Ints:
    """By output, by polarity, by the feature that each has most literals of, and then by its literals.

    So clauses that are alike stand together, and copies form stripes. Empty ones come last.
    """
    columns = literal_order(encoder, state)
    included = unpack(state.include, len(columns))[:, columns]
    feature = _features_of(encoder, state)[columns]
    starts = np.flatnonzero(np.diff(feature, prepend=-1))
    main_feature = np.add.reduceat(included, starts, axis=1, dtype=np.uint16).argmax(axis=1)
    patterns = np.ascontiguousarray(np.packbits(~included, axis=1))
    _, pattern_rank = np.unique(patterns.view(f"V{patterns.shape[1]}").ravel(), return_inverse=True)
    return np.lexsort((pattern_rank, main_feature, state.lengths == 0, state.weight < 0, state.output))


def bank_picture(
    encoder: Encoder, state: MachineState, clauses: Ints, feature: str | None = None
) -> BankPicture:
    """Of these clauses in this order, and of all literals or those of one feature."""
    columns = literal_order(encoder, state)
    feature_of = np.array(encoder.features, object)[_features_of(encoder, state)]
    if feature in feature_of:
        columns = columns[feature_of[columns] == feature]
    lines = np.array_split(clauses, min(len(clauses), MOST_LINES))
    firsts = np.linspace(0, len(columns), min(len(columns), MOST_COLUMNS), endpoint=False).astype(np.int64)
    heaviest = [int(line[np.abs(state.weight[line]).argmax()]) for line in lines]
    sides = [(int(state.output[clause]), bool(state.weight[clause] >= 0)) for clause in heaviest]
    return BankPicture(
        cells=np.array([_pooled(state.states(line)[:, columns], firsts) for line in lines]),
        clauses=heaviest,
        literals=[encoder.literal_text(literal) for literal in state.literals[columns[firsts]].tolist()],
        banks=[(*side, len(list(run))) for side, run in groupby(sides)],
        features=[(name, len(list(run))) for name, run in groupby(feature_of[columns[firsts]])],
        n_clauses=len(clauses),
        n_literals=len(columns),
    )


def _features_of(encoder: Encoder, state: MachineState) -> Ints:
    """(the machine's literals,)."""
    return encoder.field_feature[encoder.literal_field[state.literals]]


def _pooled(states: Array, firsts: Ints) -> Array:
    """(columns,), from the states of one line's clauses."""
    if states.shape == (1, len(firsts)):
        return np.asarray(states[0])
    sizes = len(states) * np.diff(firsts, append=states.shape[1])
    mean = np.add.reduceat(states.sum(axis=0), firsts) / sizes
    share = np.add.reduceat((states >= FIRST_INCLUDING).sum(axis=0), firsts) / sizes
    # The square root keeps a cell visible when only a few of its automata include their literal.
    strength = FIRST_INCLUDING + (FIRST_INCLUDING - 1) * np.sqrt(share)
    return np.asarray(np.where(share > 0, strength, mean), np.uint8)
