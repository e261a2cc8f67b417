"""The published ranges: the span of a number's cuts in an output's positive clauses."""

from typing import NamedTuple

import numpy as np

from clauselens.arrays import Bools, Codes, Floats, Ints
from clauselens.encoding import Bit, Encoder
from clauselens.explain.strength import backed_output, included_literals
from clauselens.model.clause_set import ClauseSet
from clauselens.model.task import Numbers

TIERS = Numbers.tiers


class Ranges(NamedTuple):
    """Each is (outputs or tiers, fields), in the data's units, with NaN where there is no range."""

    low: Floats
    high: Floats
    inverted: Bools  # the formula gave low > high, and the two have been swapped


def ranges(model: ClauseSet, codes: Codes | None = None) -> Ranges:
    """For each output. Given rows, only the clauses that fire on one of them count."""
    chosen = backed_output(model) == np.arange(len(model.target.outputs))[:, None]
    return _ranges_over(model, chosen if codes is None else chosen & _fires(model, codes))


def tier_ranges(model: ClauseSet, codes: Codes) -> Ranges:
    """For the low, middle and high thirds of a regression's predictions on these rows."""
    tiers = tiers_of(model.scores(codes)[:, 0])
    fires = np.array([_fires(model, codes[:, tiers == tier]) for tier in range(len(TIERS))])
    return _ranges_over(model, fires & (model.weight > 0))


def tiers_of(predictions: Floats) -> Ints:
    """(rows,): a position in TIERS. Equal predictions share the tier of their middle rank."""
    ordered = np.sort(predictions)
    twice_rank = ordered.searchsorted(predictions, "left") + ordered.searchsorted(predictions, "right")
    return len(TIERS) * twice_rank // max(2 * len(predictions), 1)


def _fires(model: ClauseSet, codes: Codes) -> Bools:
    return np.asarray(model.firing(codes).any(axis=1))


def _ranges_over(model: ClauseSet, chosen: Bools) -> Ranges:
    """`chosen` is (groups, clauses)."""
    encoder = model.encoder
    clause, literal = included_literals(model)
    cut = np.array([_cut(encoder, bit) for bit in encoder.bits])[literal // 2]
    group, inclusion = np.nonzero(chosen[:, clause])
    cells = (literal[inclusion] % 2, group, encoder.literal_field[literal[inclusion]])
    smallest, largest = np.full((2, 2, len(chosen), len(encoder.fields)), np.nan)
    np.fmin.at(smallest, cells, cut[inclusion])
    np.fmax.at(largest, cells, cut[inclusion])
    plain, negated = ~np.isnan(smallest)
    extremes = [(field.bins.low, field.bins.high) if field.bins else (0, 0) for field in encoder.fields]
    least, most = np.array(extremes).T
    cases = [plain & negated, plain, negated]
    low = np.select(cases, [smallest[1], smallest[0], least], np.nan)
    high = np.select(cases, [largest[0], most, largest[1]], np.nan)
    return Ranges(np.minimum(low, high), np.maximum(low, high), low > high)


def _cut(encoder: Encoder, bit: Bit) -> float:
    bins = encoder.fields[bit.field].bins
    return bins.bounds(bit.code)[0] if bins else np.nan
