"""The search for a segment, an AND of a few conditions, whose rows have a higher mean loss than the rest."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clauselens.arrays import Bools, Codes, Floats
from clauselens.encoding import Encoder
from clauselens.encoding.best_condition import Scoring, best_condition_for_rows

MOST_CONDITIONS = 3
_BEAM = 4  # the best first condition is often not part of the best pair
_MOST_FIELDS = 30  # a weak segment also shows in each of its fields alone, so the weakest fields can go
_FEWEST_ROWS = 15.0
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
    scoring: Scoring  # a gain is then the squared number of standard errors above the other rows' mean loss

    def narrowed(self, segment: Segment, fields: list[int]) -> list[_Found]:
        """For each field that the segment lacks, the best condition to add. The best come first."""
        rows = np.flatnonzero(inside(segment, self.codes))
        weight, excess = self.weight[rows], self.excess[rows]
        length, found = len(segment) + 1, []
        for position in set(fields) - dict(segment).keys():
            field, column = self.encoder.fields[position], self.codes[position, rows]
            gain, allowed = best_condition_for_rows(self.scoring, field, column, excess, weight)
            if gain > 0:
                passing = tuple(np.flatnonzero(allowed).tolist())
                longer = tuple(sorted([*segment, (position, passing)]))
                found.append(_Found(gain * _DISCOUNT**length - _PRICE * length, longer))
        return sorted(found, reverse=True)


def worst_segment(
    encoder: Encoder, codes: Codes, losses: Floats, weight: Floats, largest_share: float
) -> Segment:
    """By beam search. It is empty if no segment pays for its conditions."""
    if len(losses) < 2 * _FEWEST_ROWS or not np.ptp(losses):
        return ()
    weight = weight / weight.mean()
    excess = weight * (losses - np.average(losses, weights=weight))
    total = float(len(losses))
    scoring = Scoring(1.0, 0.0, total, 1.0, _FEWEST_ROWS, most_curvature=largest_share * total)
    search = _Search(encoder, codes, weight, excess / excess.std(), scoring)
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
