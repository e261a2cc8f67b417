"""Cuts by hand: for a column of numbers its cuts, and for one of categories its groups of levels.

A scale gets exactly those cuts in its encoder, so rules keep to them too. Levels are not joined there: the
learner sees each group as its first level.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from clauselens.arrays import Codes
from clauselens.encoding import Field, columns, level_text
from clauselens.encoding.fields.levels import OTHER, Levels
from clauselens.errors import SettingError
from clauselens.settings import is_list_of_numbers

Cuts = Mapping[str, Sequence[float] | Sequence[Sequence[Any]]]
PlainCuts = dict[str, list[float] | list[list[str]]]

MOST_CUTS = 100  # it leaves room among a field's 256 codes for the special ones
EXPECTED = f"up to {MOST_CUTS} finite numbers, or lists of levels"


def are_cuts(given: Any) -> bool:
    if isinstance(given, str | Mapping) or not isinstance(given, Collection) or len(given) > MOST_CUTS:
        return False
    if is_list_of_numbers(given):
        return all(math.isfinite(cut) and not isinstance(cut, bool) for cut in given)
    return all(isinstance(group, list | tuple | set) and group for group in given)


def plain(cuts: Cuts) -> PlainCuts:
    """Sorted, as a plan holds them."""
    found: PlainCuts = {}
    for name, given in cuts.items():
        own: Any = given
        if is_list_of_numbers(own):
            found[str(name)] = sorted(set(map(float, own)))
        else:
            found[str(name)] = [sorted(set(map(level_text, group))) for group in own]
    return found


def check_cuts(cuts: PlainCuts, frame: pd.DataFrame) -> None:
    """Against a whole table. The first rows of a stream may lack a level."""
    for name, own in cuts.items():
        if name not in frame.columns:
            raise SettingError(f"cuts: expected the name of a column to learn from, found {name!r}.")
        kind = columns.kind_of(frame[name])
        if kind not in ("number", "category"):
            raise SettingError(f"cuts: expected a column of numbers or categories, but {name!r} is a {kind}.")
        if own and (kind == "number") != is_list_of_numbers(own):
            wanted = "numbers to cut at" if kind == "number" else "lists of its levels"
            raise SettingError(f"cuts: {name!r} is a {kind}, so expected {wanted}, found {own!r}.")
        known = (
            {*columns.levels(frame[name])[1], *columns.levels_in_order(frame[name])}
            if kind == "category"
            else set()
        )
        listed: set[str] = set()
        for level in (level for group in _groups(own) for level in group):
            if level not in known or level in listed:
                fault = "is in two groups" if level in listed else "is in no training row"
                raise SettingError(f"cuts: the level {level!r} of {name!r} {fault}.")
            listed.add(level)


def scale_cuts(cuts: PlainCuts, frame: pd.DataFrame) -> dict[str, tuple[float, ...]]:
    """For an encoder. Ordered levels are cut between their groups, which must not interleave."""
    found = {}
    for name, own in cuts.items():
        if order := columns.levels_in_order(frame[name]) if name in frame.columns else ():
            group_of = {level: number for number, group in enumerate(_groups(own)) for level in group}
            numbers = [group_of.get(level, -1) for level in order]
            starts = [place for place, (one, next_one) in enumerate(pairwise(numbers), 1) if one != next_one]
            runs = [numbers[start] for start in (0, *starts) if numbers[start] >= 0]
            if len(runs) > len(set(runs)):
                raise SettingError(f"cuts: {name!r} has an order, so each group must be a run of its levels.")
            found[name] = tuple(map(float, starts))
        else:
            found[name] = tuple(cut for cut in own if isinstance(cut, float))
    return found


def group_codes(field: Field, own: list[float] | list[list[str]]) -> Codes:
    """(codes,): the code that stands for each one's group. Levels in no group make one more."""
    heads = np.arange(field.n_codes, dtype=np.uint8)
    if isinstance(field, Levels):
        code_of = {field.label(code): code for code in range(OTHER + 1, field.n_codes)}
        groups = [[code_of.pop(level) for level in group if level in code_of] for group in _groups(own)]
        for group in filter(None, [*groups, [*code_of.values(), OTHER]]):
            heads[group] = group[0]
    return heads


def _groups(own: list[float] | list[list[str]]) -> list[list[str]]:
    return [group for group in own if isinstance(group, list)]
