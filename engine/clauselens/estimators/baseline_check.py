"""The warning after a fit that has found nothing."""

import warnings

import numpy as np

from clauselens.errors import BaselineWarning
from clauselens.model.clause_set import ClauseSet
from clauselens.recipes.linear import best_constant
from clauselens.recipes.memory import Memory

_CHANCE_GAIN = 15.0  # divided by the rows, about the share of the loss that a fit to noise removes on them
_MOST_BY_CHANCE = 0.05  # however few the rows
_CLEARLY_FEWER = 0.8  # of the baseline's errors: such a model predicts, even if its chances are off


def warn_if_no_better(model: ClauseSet, memory: Memory) -> None:
    """It is judged on training rows, which flatter it. So silence is no proof that it is any good."""
    task, coding = model.target.task, memory.coding
    rows = coding.weighted(memory.rows)
    truth, losses, errors = coding.decode(rows.y), [], []
    constant = np.tile(best_constant(coding, rows), (rows.size, 1))
    for scores in (model.scores(rows.codes) / model.temperature, constant):
        losses.append(task.reported_loss(np.ascontiguousarray(scores.T), truth, rows.weight))
        predicted, _ = task.answers(scores, task.predicted_outputs(scores))
        errors.append(np.average(task.stream_losses(truth, predicted), weights=rows.weight))
    by_chance = min(_CHANCE_GAIN / rows.size, _MOST_BY_CHANCE)
    if losses[0] > (1 - by_chance) * losses[1] and errors[0] >= _CLEARLY_FEWER * errors[1]:
        words = (
            f"The model of {model.target.name!r} is no better than its baseline, a constant: in training "
            f"its {model.target.wording().loss} is {losses[0]:.4g}, against {losses[1]:.4g}. The columns may "
            "say nothing of the target, or the settings may not suit them: see `diagnose`."
        )
        warnings.warn(words, BaselineWarning, stacklevel=3)
