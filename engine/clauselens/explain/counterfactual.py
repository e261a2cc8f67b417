"""The fewest and smallest changes to a row that give another prediction."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from clauselens.arrays import Floats, Ints
from clauselens.encoding.columns import Rows, as_frame, with_names
from clauselens.errors import ClauseLensError, DataError, SettingError
from clauselens.explain.options import Options, options_for, without_values
from clauselens.explain.players import players_of
from clauselens.explain.search import SearchSpace, search
from clauselens.explain.strength import output_position
from clauselens.model.clause_set import ClauseSet
from clauselens.model.target import Label
from clauselens.settings import fits_a_float

_ROUNDING = 1e-12  # relative to the sum of the weights' sizes


class SearchTimeout(ClauseLensError):
    """Time ran out before a counterfactual was found. One may still exist."""


class FeatureChange(NamedTuple):
    before: Any
    after: Any


@dataclass(frozen=True, eq=False)
class Counterfactual:
    """`proven_minimal` says that every way to change fewer features was ruled out."""

    row: pd.DataFrame
    changes: dict[str, FeatureChange]
    proven_minimal: bool


class _Goal(NamedTuple):
    """For each score, the total of the `SearchSpace` that it counts in and its sign there."""

    total: Ints
    sign: Floats
    needed: Floats


def counterfactual(
    model: ClauseSet, row: Rows, target: Label, locked: Iterable[str] = (), time_limit: float = 5.0
) -> Counterfactual | None:
    """`target` is a class, or the value that a regression should pass. None if provably nothing will do."""
    row = with_names(row)
    encoder, cells = model.encoder, model.encoder.select(row)
    locked = {locked} if isinstance(locked, str) else set(map(str, locked))
    if len(cells) != 1:
        raise DataError(f"A counterfactual expects one row, found {len(cells)}.")
    if locked and (unknown := locked.difference(encoder.features, as_frame(row).columns)):
        raise SettingError(f"locked: expected names of the row's columns, found {sorted(unknown)}.")
    locked |= without_values(model)
    options = [options_for(fields, cells[name], name in locked) for name, fields in encoder.fields_of.items()]
    scores = model.scores(encoder.encode(cells))[0]
    space = _search_space(model, options, _goal(model, scores, target))
    choice, proven = search(space, time_limit)
    if choice is None:
        if proven:
            return None
        raise SearchTimeout(
            f"No change was found in {time_limit:g} s, though one may exist. Allow more time."
        )
    changes = {}
    for name, offered, taken in zip(encoder.features, options, choice - space.options[:-1], strict=True):
        if taken:
            after = pd.Series(offered.values).tolist()[taken - 1]  # pandas makes it a plain value
            changes[name] = FeatureChange(cells[name].tolist()[0], after)
    changed = _changed(row, cells, changes)
    if model.score_limits is not None:  # the search knows nothing of clipping
        _refuse_if_clipped_away(model, changed, target)
        proven = proven and len(changes) <= 1
    return Counterfactual(changed, changes, proven)


def _refuse_if_clipped_away(model: ClauseSet, row: pd.DataFrame, target: Label) -> None:
    codes = model.encoder.encode(row)
    if model.target.classes:
        is_reached = model.predictions(codes)[0] == model.target.classes[output_position(model, target)]
    else:
        is_reached = np.array_equal(model.deciding_scores(codes), model.scores(codes))
    if not is_reached:
        raise ClauseLensError("The nearest change is undone where the machine clips its votes at T.")


def _changed(row: Rows, cells: pd.DataFrame, changes: dict[str, FeatureChange]) -> pd.DataFrame:
    """The row as it was given, with its other columns, if the model's can be found in it by name."""
    named = isinstance(row, pd.DataFrame) and cells.columns.isin(as_frame(row).columns).all()
    changed = row.copy() if named else cells.copy()
    names = as_frame(changed).columns
    for name, change in changes.items():
        changed[changed.columns[names.get_loc(name)]] = [change.after]
    return pd.DataFrame(changed)


def _goal(model: ClauseSet, scores: Floats, target: Label) -> _Goal:
    bias = model.score_bias
    slack = _ROUNDING * (np.abs(model.weight).sum() or 1.0)
    if model.target.is_regression:
        if not fits_a_float(target) or not np.isfinite(float(target)):
            raise SettingError(f"target: expected a number for the prediction to pass, found {target!r}.")
        score = model.target.number_task.score_of(float(target))
        sign = np.sign(score - scores)
        return _Goal(np.zeros(1, np.int64), sign, sign * (score - bias) + slack * np.abs(sign))
    wanted = output_position(model, target)
    rivals = np.delete(np.arange(len(model.target.classes)), wanted)
    margin = np.where(rivals < wanted, slack, -slack)  # a tie goes to the first class
    if model.target.task.has_cutoff:
        sign = np.array([model.target.task.toward(wanted)[1]])
        if model.cutoff is None:
            return _Goal(np.zeros(1, np.int64), sign, margin - sign * bias)
        reaching = model.cutoff.lowest_score(lambda votes: model.probabilities_of(votes + bias[None])[0, 1])
        needed = reaching if wanted == 1 else -np.nextafter(reaching, -np.inf)
        return _Goal(np.zeros(1, np.int64), sign, np.array([needed]))
    total = np.append(wanted, rivals).argsort()
    return _Goal(total, np.where(total == 0, 1.0, -1.0), margin + bias[rivals] - bias[wanted])


def _search_space(model: ClauseSet, options: list[Options], goal: _Goal) -> SearchSpace:
    players = players_of(model)
    _, field, allowed = model.conditions
    of_field = model.encoder.field_feature
    starts = np.cumsum([0, *(len(offered.cost) for offered in options)])
    offset = np.zeros(len(players.feature), np.int64)
    tables, size = [], 0  # for each feature, whether each option passes each of its players
    for feature, offered in enumerate(options):
        own = players.feature == feature
        conditions = np.flatnonzero(of_field[field] == feature)
        codes = offered.codes[field[conditions] - of_field.searchsorted(feature)]
        firsts = conditions.searchsorted(players.conditions[:-1][own])
        tables.append(np.logical_and.reduceat(allowed[conditions[:, None], codes], firsts, axis=0).ravel())
        offset[own] = size + len(offered.cost) * np.arange(own.sum()) - starts[feature]
        size += len(tables[-1])
    return SearchSpace(
        starts,
        np.concatenate([offered.cost for offered in options]),
        players.starts,
        players.feature,
        offset,
        np.concatenate(tables),
        goal.total[model.score_column],
        goal.sign[model.score_column] * model.score_weight,
        goal.needed,
    )
