"""Why a row is odd, in words that can be checked against the table."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from clauselens.arrays import Codes, Floats, Ints
from clauselens.encoding import OTHER, Bins, Field, Levels, level_text
from clauselens.encoding.columns import Rows
from clauselens.encoding.fields.base import MAX_CODES
from clauselens.outliers.columns import Choice, Quantity
from clauselens.outliers.model import Judged, OutlierModel
from clauselens.outliers.peers import RARE, PeerFinder, Peers
from clauselens.tables.notes import joined

MOST_REASONS = 3
NOTABLE = 4.0  # a value as surprising comes in one row of some dozens
_MOST_CONDITIONS = 3
_LEAST_INFLUENCE = 0.25  # in deviations or log odds; a scorecard's curves of pure noise move by less
_USUAL = (0.05, 0.95)  # "most rows" are these nine tenths
_BLOCK_ROWS = 8192  # worded at a time, which bounds the memory


@dataclass(frozen=True)
class OutlierReason:
    row: int  # a position in the rows that were given
    feature: str
    surprise: float
    text: str  # the value, "; " and the evidence
    evidence: str
    against: tuple[str, ...]  # the columns that the value contradicts; none if it is rare in itself


def reasons(model: OutlierModel, X: Rows, most: int = MOST_REASONS) -> list[OutlierReason]:
    """For each row its most surprising value, then other notable ones. By row, and strongest first."""
    frame, finder = model.select(X), PeerFinder(model)
    found: list[OutlierReason] = []
    for start in range(0, len(frame), _BLOCK_ROWS):
        block = frame.iloc[start : start + _BLOCK_ROWS]
        judged = model.judge(block)
        surprises = judged.surprises
        ranks = np.argsort(-surprises, axis=1, kind="stable").argsort(axis=1)
        is_reason = (ranks == 0) | (ranks < most) & (surprises >= NOTABLE)
        for position in np.flatnonzero(is_reason.any(axis=0)).tolist():
            feature, rows = model.encoder.features[position], np.flatnonzero(is_reason[:, position])
            worded = _Wording(model, finder, position).of_rows(block[feature], judged, rows)
            for row, (value, evidence) in zip(rows.tolist(), worded, strict=True):
                surprise, text = float(surprises[row, position]), f"{feature} is {value}; {evidence.words}"
                against = dict.fromkeys(model.encoder.fields[field].feature for field in evidence.fields)
                found.append(
                    OutlierReason(start + row, feature, surprise, text, evidence.words, tuple(against))
                )
    return sorted(found, key=lambda reason: (reason.row, -reason.surprise))


class _Evidence(NamedTuple):
    words: str
    fields: tuple[int, ...]  # that the words name


class _Wording:
    """The sentences about one column."""

    def __init__(self, model: OutlierModel, finder: PeerFinder, position: int) -> None:
        self._model, self._finder, self._position = model, finder, position
        self._column = model.facts.columns[position]
        self._field = model.encoder.fields[self._column.field]

    def of_rows(self, cells: pd.Series, judged: Judged, rows: Ints) -> Iterator[tuple[str, _Evidence]]:
        """Each row's value in words, and what speaks against it."""
        codes, values = judged.codes[:, rows], judged.values[rows, self._position]
        alone, given = judged.alone[rows, self._position], judged.given[rows, self._position]
        is_contradicted = (given >= NOTABLE / 2) & (given > alone - 1)
        is_contradicted &= ~np.isnan(values) & (self._position in self._model.scorecards)
        if is_contradicted.any():
            scores, influences = self._influences(codes, values)
        for i, cell in enumerate(cells.iloc[rows].tolist()):
            value, evidence = float(values[i]), None
            if is_contradicted[i]:
                strongest = np.argsort(-influences[i])[:_MOST_CONDITIONS]
                fields = strongest[influences[i, strongest] > 0].tolist()
                strong = [field for field in fields if influences[i, field] >= _LEAST_INFLUENCE]
                evidence = self._given(value, codes[:, i], fields, strong, scores[i : i + 1])
            yield self._spell_cell(cell, value), evidence or _Evidence(self._alone(value), ())

    def _influences(self, codes: Codes, values: Floats) -> tuple[Floats, Floats]:
        """The scores, and (rows, fields): how far each field draws the prediction away from the value.

        That is measured from what the field does in the rows that have much the same value.
        """
        model, column = self._model, self._column
        scorecards, folded = model.scorecards[self._position], model.folded(codes)
        scores = scorecards.scores(folded)
        if isinstance(column, Quantity):
            toward = np.where(values > column.expected(scores), 1.0, -1.0)[:, None]
        else:
            classes = column.outcomes(column.places(values).astype(np.float64))
            likeliest = column.outcomes(column.probabilities(scores).argmax(axis=1).astype(np.float64))
            scored = np.arange(column.n_classes)[-column.n_scores :]
            toward = (classes[:, None] == scored) * 1.0 - (likeliest[:, None] == scored)
        background = model.folded(model.background)
        influences = np.zeros((len(values), len(codes)))
        for score in np.flatnonzero((toward != 0).any(axis=0)).tolist():
            usual = _means_by_code(scorecards.effects(background, score), model.background[column.field])
            usual = usual[codes[column.field]]
            influences -= toward[:, score, None] * (scorecards.effects(folded, score) - usual)
        return scores, influences

    def _alone(self, value: float) -> str:
        column = self._column
        if np.isnan(value):
            if not column.missing:
                return "no training row lacks it"
            return f"{_percent(column.missing)} of rows lack it"
        if isinstance(column, Choice):
            share = column.shares[int(value)] * (1 - column.missing)
            what = "a value as rare" if isinstance(self._field, Levels) and value == OTHER else "that"
            if share * self._model.facts.n_rows < 0.75:  # an unseen code counts as half a row
                return "no training row has that"
            return f"{_percent(share)} of rows have {what}"
        everyone, is_high = self._finder.everyone(self._position), value > column.centre
        low, high = (column.ladder[everyone.place_at(end) - 1] for end in _USUAL)
        if low <= value <= high:
            share = everyone.share(self._as_far(value, is_high))
            return f"{_percent(share)} of rows have {'that or more' if is_high else 'that or less'}"
        return f"most rows have {self._range(low, high)}"

    def _given(
        self, value: float, row: Codes, fields: list[int], strong: list[int], scores: Floats
    ) -> _Evidence | None:
        """What the row's peers have, or else what the scorecard expects. None if being rare says it all.

        Peers are checked by counting, so any of the `fields` may name them. The scorecard's word is taken
        only for the `strong` ones.
        """
        column = self._column
        if isinstance(column, Quantity):
            like_row = self._as_far(value, value > column.expected(scores)[0])
        else:
            like_row = slice(int(value), int(value) + 1)
        if peers := self._finder.contradicting(self._position, row, fields, like_row):
            return _Evidence(self._among(peers), peers.fields)
        if not strong or self._finder.everyone(self._position).share(like_row) <= RARE:
            return None
        names = [self._model.encoder.fields[field].name for field in strong]
        return _Evidence(f"going mainly by {joined(names)}, {self._expected(value, scores)}", tuple(strong))

    def _as_far(self, value: float, is_high: bool) -> slice:
        """The places of this number, and of all that lie beyond it."""
        place = int(self._column.places(np.array([value]))[0])
        return slice(place, None) if is_high else slice(place + 1)

    def _among(self, peers: Peers) -> str:
        column, conditions = self._column, " AND ".join(peers.conditions)
        group = f"rows {'where' if ' is ' in conditions else 'with'} {conditions}"
        if isinstance(column, Quantity):
            low, high = (column.ladder[peers.place_at(end) - 1] for end in _USUAL)
            return f"most {group} have {self._range(low, high)}"
        commonest = int(peers.counts.argmax())
        share = peers.share(slice(commonest, commonest + 1))
        if share > 0.5:
            return f"{_percent(share)} of {group} have {self._spell_code(commonest)}"
        return f"hardly any {group} have that"

    def _expected(self, value: float, scores: Floats) -> str:
        column = self._column
        if isinstance(column, Choice):
            return f"that has a chance of {_percent(column.probabilities(scores)[0, int(value)])}"
        expected = float(column.expected(scores)[0])
        return f"it should be about {self._rounded(expected, column.unit)}"

    def _range(self, low: float, high: float) -> str:
        if low == high:
            return _spell_number(self._field, low)
        return f"{self._rounded(low, high - low)} to {self._rounded(high, high - low)}"

    def _rounded(self, value: float, span: float) -> str:
        """With the decimals that give the span three digits, and none in a column of whole numbers."""
        assert isinstance(self._field, Bins)
        decimals = 0 if self._field.whole else max(3 - int(np.ceil(np.log10(span))), 0)
        return _spell_number(self._field, round(value, decimals))

    def _spell_cell(self, cell: object, value: float) -> str:
        if np.isnan(value):
            return "missing"
        if isinstance(self._field, Levels):
            return json.dumps(level_text(cell), ensure_ascii=False)
        if isinstance(self._field, Bins) and self._field.is_quantity:
            return _spell_number(self._field, float(cell))  # type: ignore[arg-type]
        if isinstance(self._column, Quantity):
            return _spell_number(self._field, value)
        return self._spell_code(int(value))

    def _spell_code(self, code: int) -> str:
        field = self._field
        if isinstance(field, Levels) and code != OTHER:
            return json.dumps(field.label(code), ensure_ascii=False)
        if field.bins is not None:  # a column of two values
            return _spell_number(field, (field.bins.low, field.bins.high)[code - 1])
        return field.label(code)


def _means_by_code(effects: Floats, codes: Codes) -> Floats:
    """(MAX_CODES, fields). One more row at the overall mean speaks for a code that no row has."""
    sums = np.tile(effects.mean(axis=0), (MAX_CODES, 1))
    np.add.at(sums, codes, effects)
    return np.asarray(sums / (1 + np.bincount(codes, minlength=MAX_CODES))[:, None])


def _spell_number(field: Field, value: float) -> str:
    assert isinstance(field, Bins)
    if field.is_quantity and not float(value).is_integer():
        value = float(f"{value:.6g}")
    return field.spell(value)


def _percent(share: float) -> str:
    """Whole, or with one digit that is not 0. Only all is 100%."""
    if share < 0.01:
        return np.format_float_positional(100 * share, precision=1, fractional=False, trim="-") + "%"
    return f"{min(round(100 * share), 100 if share == 1 else 99)}%"
