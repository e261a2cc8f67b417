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
_CLEARLY = 0.75  # unrelated columns give 1, a smooth signal more, and Fashion-MNIST about 0.2
_MOST_CLASSES = 64  # of a column that is taken for the class unasked
_SAMPLED_ROWS = 200
_NUMBER = re.compile(r"[0-9]{1,9}")
_MEASURE = re.compile(r"-?[0-9]{1,9}(?:\.[0-9]{1,20})?")
_UNEVEN = 3  # of the steps between a signal's times or wavelengths, the largest is under this times the least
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
        if _is_folded(steps.to_numpy()):
            return "pictures"
        with np.errstate(all="ignore"):  # a column may be constant
            alike = steps.corrwith(steps.shift(axis=1)) >= _SMOOTH if len(steps) > 2 else pd.Series([False])
        return "signals" if alike.mean() > 0.5 else None

    def in_order(self, colours: int = 1) -> list[str]:
        """As a flat row has them. If the families are the colours, a pixel's stand together."""
        names = np.moveaxis(self.names, 0, -1) if len(self.names) == colours else self.names
        return list(names.ravel().tolist())


def _is_folded(rows: Array) -> bool:
    """Whether points a square's side apart are clearly more alike than those half as far apart."""
    side = math.isqrt(rows.shape[1])
    if side < _SMALLEST_SIDE or side**2 != rows.shape[1]:
        return False
    with np.errstate(all="ignore"):  # a value may be infinite
        below, beside = (np.abs(rows[:, lag:] - rows[:, :-lag]).mean() for lag in (side, side // 2))
    return bool(below < _CLEARLY * beside)


def class_among_points(table: pd.DataFrame) -> str | None:
    """The first or last column, if it is numbered like the points beside it, as without a header."""
    numbered = numbered_columns(table.columns)
    if numbered is None or numbered.names.shape != (1, 1, table.shape[1]):
        return None
    commonest = {}  # a corner's pixel has few values too, but nearly always the same one
    for name in table.columns[[0, -1]]:
        shares = table[name].value_counts(normalize=True)
        if 1 < len(shares) <= min(len(table) / 2, _MOST_CLASSES):
            commonest[name] = shares.max()
    if not commonest:
        return None
    label = min(commonest, key=commonest.__getitem__)
    others = numbered_columns(table.columns.drop(label))
    return label if others and others.likely_kind(table) else None


def square_shape(n_points: int) -> tuple[int, ...] | None:
    """Of a grey picture or a colour one."""
    side, coloured_side = math.isqrt(n_points), math.isqrt(n_points // 3)
    if side**2 == n_points:
        return side, side
    return (coloured_side, coloured_side, 3) if 3 * coloured_side**2 == n_points else None


def numbered_columns(names: Iterable[str]) -> NumberedColumns | None:
    """The largest family and all others of its shape, or None if there is none of any size."""
    families: dict[str, dict[tuple[int, ...], str]] = defaultdict(dict)
    names = list(names)
    places = _measured_places(names)
    for name in names:
        if name in places:
            families[_MEASURE.sub("#", name)][(places[name],)] = name
        elif numbers := tuple(map(int, _NUMBER.findall(name))):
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


def _measured_places(names: list[str]) -> dict[str, int]:
    """The ranks of names that hold evenly spaced fractions or signed numbers: `402.5 nm`, `t=-3`."""
    families: dict[str, dict[str, float]] = defaultdict(dict)
    for name in names:
        if len(found := _MEASURE.findall(name)) == 1:
            families[_MEASURE.sub("#", name)][name] = float(found[0])
    places: dict[str, int] = {}
    for family in families.values():
        values = np.array(list(family.values()))
        if values.max() <= 0:  # the minus is a hyphen
            values = -values
        steps = np.diff(np.sort(values))
        is_measured = values.min() < 0 or (values % 1).any()
        if is_measured and len(values) >= _FEWEST_COLUMNS and steps.max() < _UNEVEN * steps.min():
            places.update(zip(family, values.argsort().argsort().tolist(), strict=True))
    return places


def _grid(family: dict[tuple[int, ...], str]) -> Array:
    """By their first number that varies, if they fill a rectangle, and then by the others."""
    ordered = sorted(family)
    names = np.array([family[numbers] for numbers in ordered], object)
    varying = [column for column in zip(*ordered, strict=False) if len(set(column)) > 1]
    sides = [len(set(column)) for column in varying]
    if len(sides) > 1 and math.prod(sides) == len(names):
        return names.reshape(sides[0], -1)
    return names[None]
