"""Exact partial dependence: how the mean score moves when every background row is put in one bin."""

import numpy as np

from clauselens.arrays import Codes, Floats, Ints
from clauselens.encoding import MISSING
from clauselens.explain.shapley import base_values, checked_background, for_output
from clauselens.jit import kernel
from clauselens.model.clause_set import ClauseSet, Conditions


def effects(model: ClauseSet, background: Codes | None = None) -> Floats:
    """(outputs, fields, most codes of any field): the move toward each output.

    The parts of a date are set one at a time, except that they go missing together.
    """
    encoder = model.encoder
    background = checked_background(model, background)
    moves = np.zeros((model.target.n_scores, len(encoder.fields), encoder.passes.shape[1]))
    _add_moves(model.conditions, model.score_column, model.score_weight, background, moves)
    for feature in np.flatnonzero(np.bincount(encoder.field_feature) > 1):
        parts = encoder.field_feature == feature
        blanked = np.where(parts[:, None], np.uint8(MISSING), background)
        moves[:, parts, MISSING] = (base_values(model, blanked) - base_values(model, background))[:, None]
    by_score = np.moveaxis(moves, 0, -1)
    return np.stack([for_output(model, by_score, output) for output in range(len(model.target.outputs))])


@kernel
def _add_moves(conditions: Conditions, score: Ints, weight: Floats, background: Codes, moves: Floats) -> None:
    """A clause counts for a field on the rows where all of its other conditions hold."""
    starts, field, allowed = conditions
    n_rows = background.shape[1]
    failures = np.zeros(n_rows, np.int64)
    for clause in range(len(weight)):
        firing = 0
        for row in range(n_rows):
            failures[row] = 0
            for i in range(starts[clause], starts[clause + 1]):
                failures[row] += not allowed[i, background[field[i], row]]
            firing += failures[row] == 0
        for i in range(starts[clause], starts[clause + 1]):
            ready = 0
            for row in range(n_rows):
                ready += failures[row] == (not allowed[i, background[field[i], row]])
            for code in range(allowed.shape[1]):
                change = ready * allowed[i, code] - firing
                moves[score[clause], field[i], code] += weight[clause] * change / n_rows
