"""The published global and local strength: how often positive clauses mention a feature."""

import numpy as np

from clauselens import simd
from clauselens.arrays import Codes, Floats, Ints, Words, pack, unpack
from clauselens.errors import SettingError
from clauselens.jit import kernel
from clauselens.model.clause_set import ClauseSet
from clauselens.model.target import Label


def output_position(model: ClauseSet, label: Label) -> int:
    """Where a class, or a regression's target name, stands among the outputs."""
    outputs = model.target.outputs
    if label not in outputs:
        raise SettingError(f"Expected one of the model's outputs {list(outputs)}, found {label!r}.")
    return outputs.index(label)


def backed_output(model: ClauseSet) -> Ints:
    """(clauses,): the output that counts each clause among its positive ones, or -1."""
    if model.mirrored:
        return np.select([model.weight > 0, model.weight < 0], [1, 0], -1)
    return np.where(model.weight > 0, model.output, -1)


def included_literals(model: ClauseSet) -> tuple[Ints, Ints]:
    """The clause and the literal of every inclusion, in clause order."""
    clause, word = np.nonzero(model.include)
    position, bit = np.divmod(np.flatnonzero(unpack(model.include[clause, word][:, None], 64)), 64)
    return clause[position], 64 * word[position] + bit


def strength(model: ClauseSet, weighted: bool = False) -> Floats:
    """(outputs, features, 2): plain and negated literals in an output's positive clauses, per clause."""
    n_outputs, n_features = len(model.target.outputs), len(model.encoder.features)
    size = np.abs(model.weight) if weighted else np.ones(len(model))
    totals = np.full(2, size.sum()) if model.mirrored else np.bincount(model.output, size, n_outputs)
    clause, literal = included_literals(model)
    # Clauses that back no output land in a first block of cells, which is dropped.
    cell = (backed_output(model)[clause] + 1) * 2 * n_features + _cells(model)[literal]
    sums = np.bincount(cell, size[clause], (n_outputs + 1) * 2 * n_features).reshape(-1, n_features, 2)
    return sums[1:] / np.where(totals > 0, totals, 1.0)[:, None, None]


def local_strength(model: ClauseSet, codes: Codes) -> Ints:
    """(rows, features, 2): plain and negated literals in the predicted output's firing positive clauses."""
    outputs = np.arange(len(model.target.outputs))
    predicted = pack(model.outputs_of(model.scores(codes)) == outputs[:, None])
    backed = backed_output(model)
    counted = model.firing(codes) & predicted[backed]
    counted[backed < 0] = 0
    clause, literal = included_literals(model)
    counts = np.zeros((codes.shape[1], 2 * len(model.encoder.features)), np.int64)
    _count(counted, clause.searchsorted(np.arange(len(model) + 1)), _cells(model)[literal], counts)
    return counts.reshape(len(counts), len(model.encoder.features), 2)


def _cells(model: ClauseSet) -> Ints:
    """(literals,): twice the literal's feature, plus one if it is negated."""
    encoder = model.encoder
    return 2 * encoder.field_feature[encoder.literal_field] + np.arange(encoder.n_literals) % 2


@kernel
def _count(counted: Words, starts: Ints, cells: Ints, counts: Ints) -> None:
    for at in range(counted.shape[1]):
        for clause in range(len(counted)):
            word = counted[clause, at]
            while word:
                row = 64 * at + simd.lowest_bit(word)
                for i in range(starts[clause], starts[clause + 1]):
                    counts[row, cells[i]] += 1
                word = simd.without_lowest_bit(word)
