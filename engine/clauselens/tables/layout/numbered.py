"""Runs of numbered columns, such as `pixel0` to `pixel783`, `1x1` to `28x28` or `acc_x_0` and `acc_y_0`."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clauselens.arrays import Array

COLOURS = ("red", "green", "blue")
_FEWEST_COLUMNS = 12  # fewer are more often the months or questions of an ordinary table
_SMALLEST_SIDE = 7  # of a picture that is proposed unasked
_FEWEST_STEPS = 20  # of a signal, likewise
_SMOOTH = 0.8  # the correlation of most neighbouring steps, in a signal of one channel
_SAMPLED_ROWS = 200
_NUMBER = re.compile(r"[0-9]{1,9}")
_PIXELS = re.compile(r"pi?x|^#x#$|^(red|green|blue|[rgb])\W?_?#", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class NumberedColumns:
    names: Array  # (families, first numbers, last numbers): a family's names differ only in their numbers
    templates: tuple[str, ...]  # of the families, with # for a number

    @property
    def signal_shape(self) -> tuple[int, ...]:
        n_steps = self.names.shape[2]
        return (n_steps,) if self.names.size == n_steps else (self.names.size // n_steps, n_steps)

    @property
    def picture_shape(self) -> tuple[int, ...] | None:
        n_families, height, width = self.names.shape
        shape = (height, width) if height > 1 else square_shape(width)
        if shape is None or n_families == 1:
            return shape
        return (*shape, n_families) if len(shape) == 2 else None

    def likely_kind(self, table: pd.DataFrame) -> str | None:
        """ "pictures" or "signals", unless they may as well be ordinary columns, such as `V1` to `V28`."""
        _, height, width = self.names.shape
        is_squarish = min(height, width) >= _SMALLEST_SIDE and max(height, width) <= 2 * min(height, width)
        if self.picture_shape and (is_squarish or _PIXELS.search(self.templates[0])):
            return "pictures"
        if width < _FEWEST_STEPS:
            return None
        if self.names.size > width:
            return "signals"
        steps = table[self.in_order()].head(_SAMPLED_ROWS).select_dtypes("number").astype(float)
        with np.errstate(all="ignore"):  # a column may be constant
            alike = steps.corrwith(steps.shift(axis=1)) >= _SMOOTH if len(steps) > 2 else pd.Series([False])
        return "signals" if alike.mean() > 0.5 else None

    def in_order(self, colours: int = 1) -> list[str]:
        """As a flat row has them. If the families are the colours, a pixel's stand together."""
        names = np.moveaxis(self.names, 0, -1) if len(self.names) == colours else self.names
        return list(names.ravel().tolist())


def square_shape(n_points: int) -> tuple[int, ...] | None:
    """Of a grey picture or a colour one."""
    side, coloured_side = math.isqrt(n_points), math.isqrt(n_points // 3)
    if side**2 == n_points:
        return side, side
    return (coloured_side, coloured_side, 3) if 3 * coloured_side**2 == n_points else None


def numbered_columns(names: Iterable[str]) -> NumberedColumns | None:
    """The largest family and all others of its shape, or None if there is none of any size."""
    families: dict[str, dict[tuple[int, ...], str]] = defaultdict(dict)
    for name in names:
        if numbers := tuple(map(int, _NUMBER.findall(name))):
            families[_NUMBER.sub("#", name)][numbers] = name
    grids = {template: _grid(family) for template, family in families.items()}
    shape = max((grid.shape for grid in grids.values()), key=math.prod, default=(0, 0))
    alike = {template: grid for template, grid in grids.items() if grid.shape == shape}
    by_initial = {template[0].lower(): template for template in alike}
    if len(alike) == len(COLOURS) and by_initial.keys() == set("rgb"):  # in whatever order they came
        alike = {by_initial[initial]: alike[by_initial[initial]] for initial in "rgb"}
    if math.prod(shape) < _FEWEST_COLUMNS:
        return None
    return NumberedColumns(np.array(list(alike.values())), tuple(alike))


def _grid(family: dict[tuple[int, ...], str]) -> Array:
    """By their first number that varies, if they fill a rectangle, and then by the others."""
    ordered = sorted(family)
    names = np.array([family[numbers] for numbers in ordered], object)
    varying = [column for column in zip(*ordered, strict=False) if len(set(column)) > 1]
    sides = [len(set(column)) for column in varying]
    if len(sides) > 1 and math.prod(sides) == len(names):
        return names.reshape(sides[0], -1)
    return names[None]
