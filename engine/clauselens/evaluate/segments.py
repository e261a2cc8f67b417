"""The search for a segment, an AND of a few conditions, whose rows have a higher mean loss than the rest."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clauselens.arrays import Bools, Codes, Floats
from clauselens.encoding import MISSING, Encoder, Field

MOST_CONDITIONS = 3
_BEAM = 4  # the best first condition is often not part of the best pair
_MOST_FIELDS = 30  # a weak segment also shows in each of its fields alone, so the weakest fields can go
_FEWEST_ROWS = 15
_PRICE = 8.0  # of a condition, in squared standard errors: about what the best cut gains on noise
_DISCOUNT = 0.93  # for each condition: with many rows, one that trims a few is real but not worth reading

Segment = tuple[tuple[int, tuple[int, ...]], ...]
"""For each condition, a field and the codes that pass."""


def inside(segment: Segment, codes: Codes) -> Bools:
    """(rows,): those that meet every condition."""
    meets = np.ones(codes.shape[1], bool)
    for field, passing in segment:
        meets &= np.isin(codes[field], passing)
    return meets


def in_words(segment: Segment, encoder: Encoder) -> str:
    encoder = encoder.completed()  # which prints a set of levels as a set
    conditions = []
    for field, passing in segment:
        allowed = np.isin(np.arange(encoder.fields[field].n_codes), passing)
        conditions.append(encoder.describe(field, allowed))
    return " AND ".join(conditions)


class _Found(NamedTuple):
    merit: float
    segment: Segment


@dataclass(frozen=True)
class _Search:
    encoder: Encoder
    codes: Codes
    weight: Floats  # (rows,): with a mean of 1
    excess: Floats  # (rows,): the loss less its mean, in standard deviations, times the weight
    largest_share: float

    def narrowed(self, segment: Segment, fields: list[int]) -> list[_Found]:
        """For each field that the segment lacks, the best condition to add. The best come first."""
        rows = np.flatnonzero(inside(segment, self.codes))
        weight, excess = self.weight[rows], self.excess[rows]
        length, found = len(segment) + 1, []
        for position in set(fields) - dict(segment).keys():
            field, column = self.encoder.fields[position], self.codes[position, rows]
            parts = (None, weight, excess)
            sums = np.array([np.bincount(column, part, field.n_codes) for part in parts], np.float64)
            gain, passing = self._best_condition(field, sums)
            if gain > 0:
                longer = tuple(sorted([*segment, (position, passing)]))
                found.append(_Found(gain * _DISCOUNT**length - _PRICE * length, longer))
        return sorted(found, reverse=True)

    def _best_condition(self, field: Field, sums: Floats) -> tuple[float, tuple[int, ...]]:
        """`sums` is (3, codes): rows, weight and excess.

        A condition is a run of codes in some order: bins along the scale, levels from the worst down, or
        a code that stands alone.
        """
        seen = np.flatnonzero(sums[0])
        on_scale = seen[np.isin(seen, field.scale)]
        if field.scale:
            orders = [on_scale, *np.setdiff1d(seen, on_scale)[:, None]]
        else:
            levels = seen[seen != MISSING]
            orders = [levels[np.argsort(-sums[2, levels] / sums[1, levels])], seen[seen == MISSING]]
        best_gain = 0.0
        best_run: tuple[int, ...] = ()
        for order in orders:
            if not len(order):
                continue
            running = np.pad(sums[:, order].cumsum(axis=1), ((0, 0), (1, 0)))
            n_starts = len(order) if field.scale else 1
            gains = self._gains(running[:, None, 1:] - running[:, :n_starts, None])  # (first, last)
            gains[1:, :-1] -= _PRICE / 2  # a second cut must earn its place
            first, last = np.unravel_index(gains.argmax(), gains.shape)
            if gains[first, last] > best_gain:
                run = [int(code) for code in order[first : last + 1]]
                if run[0] in field.scale:  # a run that reaches the rows' end stays open there
                    start = run[0] if first > 0 else field.scale.start
                    stop = run[-1] + 1 if last < len(order) - 1 else field.scale.stop
                    run = list(range(start, stop))
                best_gain, best_run = float(gains[first, last]), tuple(sorted(run))
        return best_gain, best_run

    def _gains(self, sums: Floats) -> Floats:
        """The squared number of standard errors by which a group's mean loss is above that of the others."""
        rows, weight, excess = sums
        total = len(self.weight)
        fits = (rows >= _FEWEST_ROWS) & (weight <= self.largest_share * total) & (excess > 0)
        variance = np.where(fits, weight * (1 - weight / total), np.inf)
        return np.asarray(excess**2 / variance)


def worst_segment(
    encoder: Encoder, codes: Codes, losses: Floats, weight: Floats, largest_share: float
) -> Segment:
    """By beam search. It is empty if no segment pays for its conditions."""
    if len(losses) < 2 * _FEWEST_ROWS or not np.ptp(losses):
        return ()
    weight = weight / weight.mean()
    deviations = losses - np.average(losses, weights=weight)
    search = _Search(encoder, codes, weight, weight * deviations / (weight * deviations).std(), largest_share)
    fields = encoder.leading_fields.tolist()
    firsts = search.narrowed((), fields)[:_MOST_FIELDS]
    if len(fields) > _MOST_FIELDS:
        fields = [found.segment[0][0] for found in firsts]
    beam = firsts[:_BEAM]
    best = max(beam, default=_Found(0, ()))
    for _ in range(MOST_CONDITIONS - 1):
        longer = {found for known in beam for found in search.narrowed(known.segment, fields)}
        beam = sorted(longer, reverse=True)[:_BEAM]
        best = max([best, *beam])
    for position in range(len(best.segment)):  # early cuts were placed without the later conditions
        others = best.segment[:position] + best.segment[position + 1 :]
        best = max([best, *search.narrowed(others, fields)])
    return best.segment if best.merit > 0 else ()
