"""Rows by how odd they are, by their main reason, and as points that lie together by it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clauselens.arrays import Floats, Ints
from clauselens.explain.clusters import slot_positions
from clauselens.outliers.model import OutlierModel
from clauselens.outliers.reasons import reasons

_STEEPNESS = 4  # keeps the usual rows together in the middle, clear of the odd ones
_SHARPNESS = 5  # a row is drawn to each reason by this power of its surprise, so the main one leads


@dataclass(frozen=True)
class RankedRows:
    """Of some rows, in their own order."""

    surprise: Floats
    reason: Ints  # the column of each row's most surprising value

    @classmethod
    def of(cls, model: OutlierModel, table: pd.DataFrame) -> "RankedRows":
        surprises = model.surprises(table)
        return cls(surprises.sum(axis=1), surprises.argmax(axis=1))

    def joined(self, later: "RankedRows") -> "RankedRows":
        return RankedRows(np.append(self.surprise, later.surprise), np.append(self.reason, later.reason))

    def oddest_first(self) -> Ints:
        return np.argsort(-self.surprise, kind="stable")

    def odd_by_reason(self, model: OutlierModel) -> dict[str, int]:
        """How many odd rows have each column as their main reason, the commonest first."""
        counts = np.bincount(self.reason[self.surprise > model.facts.cutoff])
        commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return {model.encoder.features[column]: int(counts[column]) for column in commonest}


def scored(model: OutlierModel, rows: pd.DataFrame, n_reasons: int) -> pd.DataFrame:
    """`prediction` (-1 if odd, else 1), `surprise`, and `reason_1` and so on, which are empty if usual."""
    surprise = model.surprises(rows).sum(axis=1)
    is_odd = surprise > model.facts.cutoff
    table = pd.DataFrame({"prediction": np.where(is_odd, -1, 1), "surprise": surprise}, rows.index)
    return pd.concat([table, reason_columns(model, rows[is_odd], n_reasons)], axis=1).fillna("")


def reason_columns(model: OutlierModel, rows: pd.DataFrame, n_reasons: int) -> pd.DataFrame:
    """Row for row: `reason_1`, `reason_2` and so on, strongest first."""
    texts = np.full((len(rows), n_reasons), "", object)
    written = np.zeros(len(rows), np.int64)
    for reason in reasons(model, rows, n_reasons) if n_reasons else ():
        texts[reason.row, written[reason.row]] = reason.text
        written[reason.row] += 1
    return pd.DataFrame(texts, rows.index, [f"reason_{number + 1}" for number in range(n_reasons)])


def directions(n_columns: int, dimensions: int) -> Floats:
    """(columns, dimensions): a unit vector for each column."""
    return 2 * slot_positions(n_columns, dimensions) - 1


def points(model: OutlierModel, rows: pd.DataFrame, dimensions: int) -> Floats:
    """(rows, dimensions): toward its reasons, and further out the odder. The cut-off is at 1/2, of 1."""
    surprises = model.surprises(rows)
    toward = surprises**_SHARPNESS @ directions(surprises.shape[1], dimensions)
    toward /= np.linalg.norm(toward, axis=1, keepdims=True) + 1e-12
    relative = surprises.sum(axis=1, keepdims=True) / (model.facts.cutoff + 1e-12)
    return np.asarray(toward * (1 - 1 / (1 + relative**_STEEPNESS)))
