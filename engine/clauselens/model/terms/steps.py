"""From a card's value for each code to the *steps* that a person reads: the codes that share a value."""

from typing import NamedTuple

import numpy as np

from clauselens.arrays import Bools, Floats, Ints
from clauselens.encoding import HAS, MISSING, Encoder
from clauselens.jit import kernel
from clauselens.model.card import Card

_NO_STEP = -1


class CurveSteps(NamedTuple):
    """The steps of all curves, by score and field, then along the scale. Missing values come last."""

    score: Ints  # (steps,)
    field: Ints  # (steps,)
    allowed: Bools  # (steps, most codes of any field): the field's codes in each
    weight: Floats  # (steps,)
    rows: Floats  # (steps,)
    observed: Floats  # (steps,): the mean outcome of those rows, or NaN if there are none


def steps_of(card: Card, encoder: Encoder) -> CurveSteps:
    """Neighbouring bins with one value make a step, and so do all levels with one value."""
    places, exists = encoder.code_places
    curves = card.curves[card.variants]
    has_curve = np.logical_or.reduceat(curves != 0, encoder.first_codes[:-1], axis=1)
    score, field = np.nonzero(has_curve)
    values = curves[score[:, None], places[field]] * exists[field]
    rows = card.code_rows[places[field]] * exists[field]

    scale_stops = np.array([encoder.fields[position].scale.stop for position in field], np.int64)
    numbers = _number_steps(values, rows, scale_stops)
    every_code = np.arange(numbers.shape[1])
    numbers[encoder.is_term[field]] = np.where(every_code == HAS, 0, _NO_STEP)  # lacking a word adds nothing

    last_number = numbers.max(axis=1, initial=_NO_STEP)
    curve, number = np.nonzero(every_code <= last_number[:, None])
    allowed = numbers[curve] == number[:, None]
    score, field = score[curve], field[curve]
    n_rows = (rows[curve] * allowed).sum(axis=1)
    outcomes = (card.code_outcomes[score[:, None], places[field]] * allowed).sum(axis=1)
    observed = outcomes / np.where(n_rows > 0, n_rows, np.nan)
    return CurveSteps(score, field, allowed, values[curve, allowed.argmax(axis=1)], n_rows, observed)


@kernel
def _number_steps(values: Floats, rows: Floats, scale_stops: Ints) -> Ints:
    """(curves, codes): the number of each code's step. A code off the scale needs rows or a value for one."""
    numbers = np.full(values.shape, _NO_STEP)
    n_codes = values.shape[1]
    for curve in range(len(values)):
        value, stop, n_steps = values[curve], scale_stops[curve], 0
        for turn in range(1, n_codes + 1):
            code = turn if turn < n_codes else MISSING
            joins = code  # the earlier code whose step it shares, if any
            if 0 < code < stop:
                if code > 1 and value[code - 1] == value[code]:
                    joins = code - 1
            elif value[code] == 0 and rows[curve, code] == 0:
                continue
            elif stop == 0:  # the field has levels, and no scale
                for level in range(1, code):
                    if value[level] == value[code] and numbers[curve, level] != _NO_STEP:
                        joins = level
            if joins == code:
                numbers[curve, code] = n_steps
                n_steps += 1
            else:
                numbers[curve, code] = numbers[curve, joins]
    return numbers
