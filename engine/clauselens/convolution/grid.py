"""Whatever a caller passes as pictures or signals, seen as rows of (channels, height, width)."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from clauselens.arrays import Array
from clauselens.convolution.windows import Layers
from clauselens.encoding import Encoder, Field
from clauselens.encoding.columns import Rows, as_frame, numbers, with_names
from clauselens.errors import DataError
from clauselens.schema import ColumnSchema, Schema
from clauselens.tables.notes import listed

_LARGEST = 1e30  # differences and sums of such values still fit a float32


@dataclass(frozen=True)
class Grid(Encoder):
    """An encoder without fields. Its codes (points, rows) are the values, in the order of `layers`."""

    shape: tuple[int, ...] = ()  # of a row, as the caller has it
    layers: Layers = (0, 0, 0)
    columns: tuple[str, ...] = ()  # in the order of a flat row, if the rows were a table
    channels_last: bool = False

    def __post_init__(self) -> None:
        n_points = math.prod(self.layers)
        if (
            min(self.layers) < 1
            or math.prod(self.shape) != n_points
            or len(self.columns) not in (0, n_points)
        ):
            raise DataError(f"A row of shape {self.shape} does not have {self.layers} points.")

    @cached_property
    def features(self) -> tuple[str, ...]:
        return self.columns or tuple(f"x{i}" for i in range(math.prod(self.shape)))

    @cached_property
    def fields_of(self) -> dict[str, list[Field]]:
        return {}

    @cached_property
    def schema(self) -> Schema:
        return dict.fromkeys(self.features, ColumnSchema("number"))

    @cached_property
    def channel_names(self) -> list[str]:
        """What the names of each channel's columns begin with, or their numbers."""
        n_channels = self.layers[0]
        firsts = self.in_layers(np.array([self.features], object))[0, :, 0, 0]
        names = [name.rstrip("0123456789").rstrip("_-. ") for name in firsts]
        if self.columns and all(names) and len(set(names)) == n_channels:
            return names
        return [f"channel {number}" for number in range(n_channels)]

    def select(self, X: Rows) -> pd.DataFrame:
        """The model's columns in its order: by name from a table, by position from an array."""
        if not isinstance(X := with_names(X), pd.DataFrame):
            return pd.DataFrame(self._flat(as_numbers(X)), columns=list(self.features), copy=False)
        frame = as_frame(X)
        absent = pd.Index(self.features).difference(frame.columns, sort=False).tolist()
        if not absent:
            return frame[list(self.features)]
        if self.columns or frame.shape[1] != len(self.features):
            raise DataError(f"The model needs the columns {listed(absent)}; the rows lack them.")
        return frame.set_axis(list(self.features), axis=1)

    def encode(self, X: Rows) -> Array:
        is_table = isinstance(X := with_names(X), pd.DataFrame)
        flat = _table_values(self.select(X)) if is_table else self._flat(as_numbers(X))
        if flat.dtype != np.uint8:
            self._refuse_gaps(flat)
            flat = flat.astype(np.float32, copy=False)
        return np.ascontiguousarray(self.in_layers(flat)).reshape(flat.shape).T

    def values(self, codes: Array) -> Array:
        """(rows, channels, height, width)."""
        return codes.T.reshape(-1, *self.layers)

    def codes(self, values: Array) -> Array:
        """The other way."""
        return values.reshape(len(values), len(self.features)).T

    def in_layers(self, flat: Array) -> Array:
        """From (rows, points) in the caller's order to (rows, channels, height, width)."""
        if self.channels_last:
            return np.moveaxis(flat.reshape(-1, *self.layers[1:], self.layers[0]), -1, 1)
        return flat.reshape(-1, *self.layers)

    def flattened(self, layered: Array) -> Array:
        """The other way."""
        ordered = np.moveaxis(layered, 1, -1) if self.channels_last else layered
        return ordered.reshape(len(layered), len(self.features))

    def like(self, X: Rows, layered: Array) -> Array:
        """From (rows, channels, height, width) to the shape of X. A table's other columns get zeros."""
        flat = self.flattened(layered)
        if not isinstance(X := with_names(X), pd.DataFrame):
            return flat.reshape(np.shape(X))
        positions = as_frame(X).columns.get_indexer(pd.Index(self.features))
        if (positions < 0).any():  # the columns were taken by position
            return flat
        whole = np.zeros(X.shape)
        whole[:, positions] = flat
        return whole

    def _flat(self, array: Array) -> Array:
        n_points = math.prod(self.shape)
        sides = [side for side in array.shape[1:] if side != 1]
        if array.ndim > 1 and sides in ([side for side in self.shape if side != 1], [n_points]):
            return array.reshape(len(array), n_points)
        raise DataError(
            f"Expected rows of shape {self.shape}, or flat ones of {n_points} values, "
            f"found an array of shape {array.shape}."
        )

    def _refuse_gaps(self, flat: Array) -> None:
        if not flat.size or (flat.min() > -_LARGEST and flat.max() < _LARGEST):
            return
        row, point = np.argwhere(~(np.abs(flat) < _LARGEST))[0].tolist()
        where = f"point {tuple(map(int, np.unravel_index(point, self.shape)))}"
        if self.columns:
            where = f"column {self.columns[point]!r}"
        if np.isnan(found := flat[row, point]):
            raise DataError(
                f"Row {row}, {where}: expected a number, found nothing (NaN). "
                "Fill the gaps, and bring all rows to one length."
            )
        raise DataError(f"Row {row}, {where}: expected a number below {_LARGEST:g} in size, found {found}.")


def as_numbers(X: Rows) -> Array:
    try:
        array = np.asarray(X)
        if array.dtype.kind in "cmM":
            raise TypeError(f"found {array.dtype}")
        return array if array.dtype.kind in "iuf" else array.astype(np.float32)
    except (ValueError, TypeError) as error:
        raise DataError(f"Expected an array of numbers, with rows of one size: {error}") from None


def _table_values(frame: pd.DataFrame) -> Array:
    if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in set(frame.dtypes)):
        return frame.to_numpy(np.uint8 if set(frame.dtypes) == {np.dtype(np.uint8)} else np.float32)
    return np.column_stack([numbers(column).astype(np.float32) for _, column in frame.items()])
