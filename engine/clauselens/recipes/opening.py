"""The first rows of a stream with no fit before it, kept as they came until the cuts are fixed."""

import io
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clauselens.arrays import Array, Floats
from clauselens.encoding import columns

OPENING_ROWS = 1024  # enough to place cuts, and few enough to replay in a moment


@dataclass(frozen=True)
class Opening:
    """Each time that the number of rows doubles, the recipe starts afresh on all of them."""

    frame: pd.DataFrame
    y: Array
    weight: Floats

    @property
    def until_doubled(self) -> int:
        return (1 << len(self.y).bit_length()) - len(self.y)

    def extended(self, frame: pd.DataFrame, y: Array, weight: Floats) -> "Opening":
        frame = pd.concat([self.frame, frame], ignore_index=True)
        frame.attrs = self.frame.attrs
        return Opening(frame, np.concatenate([self.y, y]), np.append(self.weight, weight))

    def plain(self) -> pd.DataFrame:
        """With one type a column, so that it is stored without loss and is the same however it came."""
        plain = pd.DataFrame({name: _plain(column) for name, column in self.frame.items()})
        plain.attrs = self.frame.attrs
        return plain

    def readable(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A column that was empty at the last doubling has no kind yet, and stays empty until the next."""
        last_doubling = 1 << (len(self.y).bit_length() - 1)
        missing = pd.isna(self.frame.to_numpy()[:last_doubling])
        idle = frame.columns[np.flatnonzero(missing.all(axis=0))].tolist()
        return frame.assign(**dict.fromkeys(idle, np.nan)) if idle else frame

    def to_array(self) -> Array:
        """Parquet bytes, with the target last."""
        table = pd.concat([self.plain(), pd.DataFrame({0: self.y})], axis=1, ignore_index=True)
        table.attrs = self.frame.attrs
        return np.frombuffer(table.rename(columns=str).to_parquet(index=False), np.uint8)

    @classmethod
    def from_array(cls, array: Array, features: tuple[str, ...]) -> "Opening":
        table = pd.read_parquet(io.BytesIO(array.tobytes()))
        return cls(
            table.iloc[:, :-1].set_axis(features, axis=1), table.iloc[:, -1].to_numpy(), np.ones(len(table))
        )


def _plain(column: pd.Series) -> Any:
    if order := columns.levels_in_order(column):
        positions, names = columns.levels(column)
        return pd.Categorical(np.array([*names, None], dtype=object)[positions], order, ordered=True)
    match columns.kind_of(column):
        case "empty" if column.dtype == "str" or column.dtype.kind == "M":
            return column.array
        case "empty":
            return np.full(len(column), np.nan)
        case "number":
            return columns.numbers(column).astype(np.float64)
        case "date":
            return columns.dates(column).to_numpy()
        case "time" if column.dtype.kind == "m":
            return column.array
        case "boolean":
            return column.astype("boolean").array
    positions, names = columns.levels(column)
    return np.array([*names, None], dtype=object)[positions]
