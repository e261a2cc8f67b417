"""`OutlierModel`: the immutable value that says how surprising each value of a row is."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NoReturn

import numpy as np
import pandas as pd

from clauselens.archive import Archive
from clauselens.arrays import Codes, Floats
from clauselens.encoding import MISSING, Encoder, as_frame
from clauselens.encoding.columns import Rows
from clauselens.errors import DataError, SettingError
from clauselens.model.plain import PlainModel
from clauselens.model.target import Target
from clauselens.outliers.columns import Column
from clauselens.outliers.scorecards import Folded, Scorecards, folds_of

# A value far out in its own column is mostly missed by its scorecard too, so it should not count twice over.
ALONE_WEIGHT = 0.5
# A value that is far more surprising in its row than in its column contradicts the row, as a slip would.
# What it has past this margin counts several times, or the many small surprises of other rows would hide it.
_MARGIN = 3.0
_CONTRADICTION_WEIGHT = 2.0
_PREDICTORS = 3  # named for each column
_LEAST_SPREAD = 0.05  # of a named column's effect, in deviations or log odds; noise moves by less
_BLOCK_ROWS = 32_768  # scored at a time, which bounds the memory


@dataclass(frozen=True)
class Facts:
    """What the model keeps of its training table, beside arrays."""

    names: tuple[str, ...]  # of all its columns, also those left out
    n_rows: int  # learnt from
    columns: tuple[Column, ...]  # one for each feature of the encoder
    modelled: tuple[int, ...]  # the columns that get scorecards, and that those draw on
    cutoff: float  # a row with more surprise than this is odd


@dataclass(frozen=True)
class Judged:
    """Some rows as the model sees them. All arrays but the codes are (rows, columns)."""

    codes: Codes
    values: Floats  # numbers, or a choice's codes; NaN if missing
    alone: Floats  # the surprise of each value in its own column
    given: Floats  # and given the rest of its row, which changes nothing in a column without scorecards

    @property
    def surprises(self) -> Floats:
        return combined(self.alone, self.given)


def combined(alone: Floats, given: Floats) -> Floats:
    """A value's whole surprise."""
    contradiction = np.maximum(given - alone - _MARGIN, 0)
    return given + ALONE_WEIGHT * alone + _CONTRADICTION_WEIGHT * contradiction


class NoTarget(Target):
    """Odd rows are found without one: there are no classes, and no number to predict."""

    outputs = ()
    n_scores = 1  # a row's surprise


@dataclass(frozen=True, eq=False)
class OutlierModel(PlainModel):
    encoder: Encoder
    facts: Facts
    scorecards: Mapping[int, Scorecards]  # by column; a fit adds them one by one
    background: Codes  # (fields, rows): some training rows, among which reasons find a row's peers
    places: Codes  # (columns, rows): their values, by `Column.places`

    @property
    def kind(self) -> Literal["outliers"]:
        return "outliers"

    @property
    def target(self) -> Target:
        return NoTarget("")

    @property
    def left_out(self) -> tuple[str, ...]:
        return tuple(name for name in self.facts.names if name not in self.encoder.fields_of)

    @property
    def modelled(self) -> tuple[str, ...]:
        return tuple(self.encoder.features[position] for position in self.facts.modelled)

    def predictors(self, position: int) -> list[str]:
        """The few columns that move a column's scorecards most, strongest first."""
        scorecards, background = self.scorecards[position], self.folded(self.background)
        spreads = sum(
            scorecards.effects(background, score).std(axis=0) for score in range(scorecards.n_scores)
        )
        by_column = np.bincount(self.encoder.field_feature, spreads)
        strongest = np.argsort(-by_column, kind="stable")[:_PREDICTORS]
        return [self.encoder.features[column] for column in strongest if by_column[column] > _LEAST_SPREAD]

    def select(self, X: Rows) -> pd.DataFrame:
        """The columns that it judges. An array must also have those that were left out."""
        if self.left_out and not isinstance(X, pd.DataFrame):
            X = as_frame(X)
            if X.shape[1] != len(self.facts.names):
                raise DataError(f"Expected {len(self.facts.names)} columns, found {X.shape[1]}.")
            X = X.set_axis(self.facts.names, axis=1)
        return self.encoder.select(X)

    def surprises(self, X: Rows) -> Floats:
        """(rows, columns). A row's surprise is their sum."""
        frame = self.select(X)
        starts = range(0, max(len(frame), 1), _BLOCK_ROWS)
        return np.vstack([self.judge(frame.iloc[start : start + _BLOCK_ROWS]).surprises for start in starts])

    def judge(self, frame: pd.DataFrame) -> Judged:
        codes = self.encoder.encode(frame)
        folded = self.folded(codes)
        values, alone, given = np.zeros((3, len(self.facts.columns), len(frame)))
        for position, column in enumerate(self.facts.columns):
            field = self.encoder.fields[column.field]
            values[position] = column.values(field, frame[field.feature], codes[column.field])
            is_present = ~np.isnan(values[position])
            present = values[position, is_present]
            alone[position] = -np.log(max(column.missing, 0.5 / self.facts.n_rows))
            alone[position, is_present] = column.surprise_alone(present)
            given[position] = alone[position]
            if position in self.scorecards:
                scores = self.scorecards[position].scores(folded)
                given[position, is_present] = column.surprise_given(present, scores[is_present])
        return Judged(codes, values.T, alone.T, given.T)

    def folded(self, codes: Codes) -> Folded:
        """The rows as the scorecards take them. A gap where none was learnt stands for a middling value."""
        filled = np.where(codes == MISSING, self._in_place_of_gaps[:, None], codes)
        return Folded.of(filled, folds_of(codes))

    def scores(self, codes: Codes) -> NoReturn:
        raise SettingError("This model finds unusual rows. It has no target, so it predicts none.")

    probabilities = predictions = scores

    def store(self, archive: Archive) -> None:
        archive.put("encoder", self.encoder)
        archive.put("facts", self.facts)
        archive.header["learnt"] = list(self.scorecards)
        archive.arrays |= {"background": self.background, "places": self.places}
        for position, scorecards in self.scorecards.items():
            scorecards.store(archive, f"column{position}")

    @classmethod
    def restore(cls, archive: Archive) -> "OutlierModel":
        encoder, facts = archive.take("encoder", Encoder), archive.take("facts", Facts)
        background = archive.array("background", np.uint8, len(encoder.fields), None)
        places = archive.array("places", np.uint8, len(encoder.features), background.shape[1])
        judged = tuple(encoder.fields[column.field].feature for column in facts.columns)
        if judged != encoder.features or not encoder.holds(background):
            raise ValueError("the columns do not fit the encoder")
        scorecards = {
            position: Scorecards.restore(
                archive, f"column{position}", len(encoder.fields), facts.columns[position].n_scores
            )
            for position in archive.take("learnt", list[int])
        }
        return cls(encoder, facts, scorecards, background, places)

    @cached_property
    def _in_place_of_gaps(self) -> Codes:
        """(fields,): MISSING itself where the training rows had gaps."""
        has_gaps = np.array([column.missing > 0 for column in self.facts.columns])
        middle = np.sort(self.background, axis=1)[:, self.background.shape[1] // 2]
        return np.where(has_gaps[self.encoder.field_feature], MISSING, middle).astype(np.uint8)
