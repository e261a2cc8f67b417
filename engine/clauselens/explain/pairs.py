"""A rule's two strongest conditions as a grid of rows: what was observed, and what the curves expect."""

from dataclasses import dataclass

import numpy as np

from clauselens.arrays import Array, Bools, Codes, Floats, Ints
from clauselens.encoding import Field
from clauselens.encoding.labels import short_label
from clauselens.errors import DataError
from clauselens.explain.observed import outcome_values
from clauselens.model.scorecard import Scorecard

BANDS = 6  # about as many along each side: with more, few cells have enough rows to go by


@dataclass(frozen=True)
class PairBand:
    label: str
    in_rule: bool


@dataclass(frozen=True)
class Side:
    name: str
    bands: list[PairBand]


@dataclass(frozen=True)
class PairCell:
    """The mean outcome of its rows, and the mean that the curves alone predict. None without rows."""

    rows: int
    observed: float | None
    expected: float | None


@dataclass(frozen=True)
class PairGrid:
    """`cells[i][j]` has the rows in band i of `down` and band j of `across`, of those that satisfy `among`.

    `among` is the rule's other conditions, if any. So the cells whose bands are both `in_rule` are its rows.
    """

    down: Side
    across: Side
    among: str
    cells: list[list[PairCell]]


def strongest_pair(
    model: Scorecard, rule: int, codes: Codes, truth: Array, exposure: Floats | None = None
) -> PairGrid:
    """For the rule at this place in `rules`. `truth` is (rows,): class numbers, or values."""
    rules = model.rule_clauses
    if rule not in range(len(rules)):
        raise DataError(f"There is no rule {rule}: the model has {len(rules)}, numbered from 0.")
    clause = int(rules[rule])
    starts, fields, allowed = model.conditions
    own = slice(starts[clause], starts[clause + 1])
    fields, allowed = fields[own], allowed[own]
    if len(fields) < 2:
        raise DataError("This rule has one condition, so it has no pair of features.")

    outcomes, expected = _outcomes(model, int(model.output[clause]), codes, truth)
    passes = np.take_along_axis(allowed, codes[fields].astype(np.int64), axis=1)  # (conditions, rows)
    weights = np.ones(len(truth)) if exposure is None else exposure
    missed = weights * (outcomes - expected) * np.sign(model.weight[clause])
    down, across, *others = _by_strength(passes, missed).tolist()
    among = passes[others].all(axis=0)

    encoder = model.encoder
    left, row_of = _side(encoder.fields[fields[down]], allowed[down], codes[fields[down], among])
    top, column_of = _side(encoder.fields[fields[across]], allowed[across], codes[fields[across], among])
    cells = []
    for row in range(len(left.bands)):
        members = [(row_of == row) & (column_of == column) for column in range(len(top.bands))]
        cells.append(
            [_cell(*(own[among][inside] for own in (outcomes, expected, weights))) for inside in members]
        )
    words = " AND ".join(encoder.describe(fields[other], allowed[other]) for other in sorted(others))
    return PairGrid(left, top, words, cells)


def _outcomes(model: Scorecard, output: int, codes: Codes, truth: Array) -> tuple[Floats, Floats]:
    """(rows,) twice: what happened, and what the curves alone expect."""
    curves_alone, outcomes = model.resized(0), outcome_values(model.target, truth, output)
    scores = curves_alone.scores(codes) / model.temperature
    return outcomes, model.target.task.expected(scores)[:, output]


def _by_strength(passes: Bools, missed: Floats) -> Ints:
    """The conditions, first the one without which the rule would explain least of what the curves miss."""
    left_to_explain = []
    for condition in range(len(passes)):
        inside = np.delete(passes, condition, axis=0).all(axis=0)
        left_to_explain.append(missed[inside].sum() / np.sqrt(max(inside.sum(), 1)))
    return np.argsort(left_to_explain, kind="stable")


def _side(field: Field, allowed: Bools, codes: Codes) -> tuple[Side, Ints]:
    """With the band of each of these rows. No band lies partly in the rule, and none is empty."""
    allowed = allowed[: field.n_codes]
    counts = np.bincount(codes, minlength=field.n_codes)
    groups = [*_stretches(field, allowed, counts), *_levels(field, allowed, counts)]
    bands: list[PairBand] = []
    band_of = np.zeros(field.n_codes, np.int64)
    for group in (group for group in groups if counts[group].any()):
        band_of[group] = len(bands)
        members = np.isin(np.arange(field.n_codes), group)
        bands.append(PairBand(short_label(field, members), bool(allowed[group[0]])))
    return Side(field.name, bands), band_of[codes]


def _stretches(field: Field, allowed: Bools, counts: Ints) -> list[Ints]:
    """The scale, cut where the rule is, and then into parts with about equal numbers of rows."""
    scale = np.array(field.scale, np.int64)
    stretches = []
    for run in np.split(scale, np.flatnonzero(np.diff(allowed[scale])) + 1):
        total = counts[run].sum()
        if total:
            n_parts = max(round(BANDS * total / counts.sum()), 1)
            part = (np.cumsum(counts[run]) - counts[run] / 2) * n_parts // (total + 1)
            stretches += np.split(run, np.flatnonzero(np.diff(part)) + 1)
    return stretches


def _levels(field: Field, allowed: Bools, counts: Ints) -> list[Ints]:
    """The codes off the scale: the commonest alone and the rest together, in the rule and then outside."""
    common_first = np.argsort(-counts, kind="stable")
    seen = common_first[(counts[common_first] > 0) & ~np.isin(common_first, field.scale)]
    groups = []
    for side in (seen[allowed[seen]], seen[~allowed[seen]]):
        groups += np.split(side, range(1, BANDS // 2))
    return groups


def _cell(outcomes: Floats, expected: Floats, weights: Floats) -> PairCell:
    if not weights.any():
        return PairCell(0, None, None)
    return PairCell(len(outcomes), *np.average([outcomes, expected], axis=1, weights=weights).tolist())
