"""The warning after a fit that has found nothing."""

import warnings

import numpy as np

from clauselens.arrays import Floats
from clauselens.errors import BaselineWarning
from clauselens.model.clause_set import ClauseSet
from clauselens.recipes.linear import best_constant
from clauselens.recipes.memory import Memory

_CHANCE_GAIN = 15.0  # divided by the rows, about the share of the loss that a fit to noise removes on them
_MOST_BY_CHANCE = 0.05  # however few the rows
_CLEARLY_FEWER = 0.8  # of the baseline's errors: such a model predicts, even if its chances are off
_FEWEST_UNSEEN = 30  # rows: on fewer, even a good model may show no gain
_CHANCE_ERRORS = 1.5  # standard errors, which a fit to noise seldom reaches


def warn_if_no_better(model: ClauseSet, memory: Memory) -> None:
    """The paper recipe has only training rows to go by, which flatter it. There, silence proves nothing."""
    rows = memory.coding.weighted(memory.rows)
    constant = np.tile(best_constant(memory.coding, rows), (rows.size, 1))
    scores = model.scores(rows.codes)
    found = _fails_in_training(model, memory, scores, constant)
    if found := found or _fails_on_unseen_rows(model, memory, scores, constant):
        words = (
            f"The model of {model.target.name!r} is no better than its baseline, a constant: {found}. The "
            "columns may say nothing of the target, or the settings may not suit them: see `diagnose`."
        )
        warnings.warn(words, BaselineWarning, stacklevel=3)


def _fails_in_training(model: ClauseSet, memory: Memory, scores: Floats, constant: Floats) -> str:
    """The evidence in words, if it does."""
    task, rows = model.target.task, memory.coding.weighted(memory.rows)
    truth, losses, errors = memory.coding.decode(rows.y), [], []
    for own in (scores / model.temperature, constant):
        losses.append(task.reported_loss(np.ascontiguousarray(own.T), truth, rows.weight))
        predicted, _ = task.answers(own, task.predicted_outputs(own))
        errors.append(np.average(task.stream_losses(truth, predicted), weights=rows.weight))
    by_chance = min(_CHANCE_GAIN / rows.size, _MOST_BY_CHANCE)
    if losses[0] > (1 - by_chance) * losses[1] and errors[0] >= _CLEARLY_FEWER * errors[1]:
        return f"in training its {model.target.wording().loss} is {losses[0]:.4g}, against {losses[1]:.4g}"
    return ""


def _fails_on_unseen_rows(model: ClauseSet, memory: Memory, scores: Floats, constant: Floats) -> str:
    """Whether it gains on the validation rows only now that it has learnt them.

    A weak model gains little either way, and these rows are too few to condemn it.
    """
    unseen = np.flatnonzero(~np.isnan(memory.errors))
    if len(unseen) < _FEWEST_UNSEEN:
        return ""
    y, before = memory.rows.y[unseen], memory.errors[unseen]
    by_constant = memory.coding.errors(model, constant[unseen] * model.temperature, y)
    after = memory.coding.errors(model, scores[unseen], y)
    standard_error = np.std(by_constant - before) / np.sqrt(len(unseen))
    gain_before, gain_after = np.mean(by_constant - before), np.mean(by_constant - after)
    if gain_before < _CHANCE_ERRORS * standard_error < gain_after - gain_before:
        return f"it gained nothing beyond chance on {len(unseen):,} validation rows before it learnt them"
    return ""
