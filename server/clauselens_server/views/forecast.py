"""A forecast's run in the target's own units: its past, its next steps, and the reasons for any of them.

The next steps are numbered on from the last row, so that they can be selected like rows.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clauselens.arrays import Floats
from clauselens.evaluate import Metrics
from clauselens.forecast import answers
from clauselens.forecast.tails import Tails
from clauselens.model.clause_set import ClauseSet
from clauselens.model.intervals import DEFAULT_COVERAGE
from clauselens_server.errors import Conflict, NotFound
from clauselens_server.records.rows import ForecastRows, Role, RunRows
from clauselens_server.views.cache import cached
from clauselens_server.views.cells import records
from clauselens_server.views.samples import JUDGED, draw

FORECAST = "forecast"
"""The role of a step that is still to come."""


@dataclass(frozen=True, eq=False)
class ForecastSteps:
    """Rows of one shape, whether past or to come. Both tables have the row numbers as their index."""

    facts: pd.DataFrame
    """`time`, `group` (text, empty without one), `role`, `truth`, `note` and a past `baseline`."""
    features: pd.DataFrame
    not_given: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()

    def take(self, rows: Any) -> "ForecastSteps":
        return ForecastSteps(self.facts.iloc[rows], self.features.iloc[rows])


@dataclass(frozen=True, eq=False)
class ForecastPoint:
    """One row or step, and why it has its forecast."""

    facts: pd.Series
    """As in `ForecastSteps`, with `prediction`, `low` and `high`."""
    features: pd.DataFrame
    reasons: answers.Decomposition


def tails_of(rows: RunRows) -> Tails:
    if not isinstance(rows, ForecastRows):
        raise Conflict('Only a run with model "forecast" has forecasts.')
    return rows.tails


@cached
def past(rows: RunRows) -> ForecastSteps:
    """The rows that have a target."""
    layout = tails_of(rows).lags.layout
    has_target = rows.table[layout.target].notna().to_numpy()
    table = rows.table[has_target]
    roles = np.array([role.words for role in Role])[rows.roles[has_target]]
    facts = _facts(rows, layout.tidy(table), roles, table.index)
    facts["baseline"] = _numbers(table[tails_of(rows).lags.naive_name])
    return ForecastSteps(facts, table[list(rows.features)])


@cached
def ahead(rows: RunRows) -> ForecastSteps:
    return next_steps(rows, None)


def next_steps(rows: RunRows, future: pd.DataFrame | None) -> ForecastSteps:
    """Without `future`, the known columns come from rows without a target, or are assumed."""
    steps = tails_of(rows).next_steps(future)
    by_time = np.argsort(steps.rows.index, kind="stable")
    numbers = pd.RangeIndex(len(by_time)) + int(rows.table.index[-1]) + 1
    facts = _facts(rows, steps.rows.iloc[by_time], FORECAST, numbers)
    facts["note"] = np.array(steps.notes())[by_time]
    features = steps.features.iloc[by_time].set_axis(numbers)
    return ForecastSteps(facts, features, tuple(steps.not_given), tuple(steps.warnings()))


def forecasts(
    rows: RunRows, model: ClauseSet, steps: ForecastSteps, coverage: float = DEFAULT_COVERAGE
) -> pd.DataFrame:
    """The facts, with `prediction`, `low` and `high`."""
    return steps.facts.join(answers.with_intervals(tails_of(rows).lags, model, steps.features, coverage))


def forecasts_of(
    rows: RunRows, model: ClauseSet, table: pd.DataFrame, coverage: float = DEFAULT_COVERAGE
) -> pd.DataFrame:
    """`prediction`, `low` and `high` of other rows. Their past is their own, and before that the run's."""
    lags = tails_of(rows).lags
    whole_past = Tails(lags, lags.layout.tidy(rows.table))
    features = whole_past.features(lags.layout.checked(table))
    return answers.with_intervals(lags, model, features, coverage).set_axis(table.index)


@cached
def group_names(rows: RunRows) -> list[str]:
    return sorted(ahead(rows).facts["group"].unique())


@cached
def one_series(rows: RunRows, model: ClauseSet, group: str, n_past: int) -> pd.DataFrame:
    """The forecasts of its latest rows, and then of its next steps."""
    earlier, later = past(rows), ahead(rows)
    own = np.flatnonzero(earlier.facts["group"] == group)
    own = own[earlier.facts["time"].array[own].argsort(kind="stable")]
    parts = earlier.take(own[-n_past:]), later.take(np.flatnonzero(later.facts["group"] == group))
    return pd.concat([forecasts(rows, model, steps) for steps in parts])


def point(rows: RunRows, model: ClauseSet, number: int) -> ForecastPoint:
    """Any row of the table, or any of the next steps."""
    steps = past(rows) if number in past(rows).facts.index else ahead(rows)
    if number not in steps.facts.index:
        steps = _unlabelled(rows, number)
    one = steps.take([steps.facts.index.get_loc(number)])
    reasons = answers.reasons(tails_of(rows).lags, model, one.features)
    return ForecastPoint(forecasts(rows, model, one).iloc[0], one.features, reasons)


@cached
def forecast_metrics(rows: RunRows, model: ClauseSet) -> Metrics:
    """On the held-out rows, each forecast from its own origin, beside the seasonal naive forecast."""
    lags, table = tails_of(rows).lags, rows.table.iloc[draw(rows.positions(Role.HELD_OUT), JUDGED)]
    if table.empty:
        return {}
    found = answers.with_intervals(lags, model, table)
    return answers.measure(_numbers(table[lags.layout.target]), found, _numbers(table[lags.naive_name]))


def point_json(rows: RunRows, model: ClauseSet, number: int) -> dict[str, Any]:
    """`base_value` is the level plus the usual distance from it. With `shapley` it adds up to `score`."""
    found = point(rows, model, number)
    why, effects = found.reasons, found.reasons.effects.iloc[0]
    figures = found.facts.to_frame().T.infer_objects()
    figures["level"] = why.level
    figures["base_value"] = why.level + why.usual
    figures["score"] = why.prediction - why.raised
    values = rows.table.loc[[number]] if number in rows.table.index else found.features
    largest_first = effects.abs().sort_values(ascending=False).index
    return {
        "row": number,
        **records(figures, in_full=True)[0],
        "level_name": tails_of(rows).lags.level.lag.name,
        "values": records(values, in_full=True)[0],
        "shapley": records(why.effects[largest_first])[0],
    }


def _unlabelled(rows: RunRows, number: int) -> ForecastSteps:
    if number not in rows.table.index:
        last = ahead(rows).facts.index[-1]
        raise NotFound(f"There is no row {number}: rows and forecasts are numbered from 0 to {last}.")
    table = rows.table.loc[[number]]
    tidy = tails_of(rows).lags.layout.tidy(table)
    return ForecastSteps(_facts(rows, tidy, Role.UNLABELLED.words, table.index), table[list(rows.features)])


def _facts(rows: RunRows, tidy: pd.DataFrame, roles: Any, numbers: pd.Index) -> pd.DataFrame:
    layout = tails_of(rows).lags.layout
    groups = layout.names_of(tidy).to_numpy()
    times, truth = layout.step.times(tidy.index.to_numpy()), tidy[layout.target].to_numpy()
    return pd.DataFrame({"time": times, "group": groups, "role": roles, "truth": truth, "note": ""}, numbers)


def _numbers(column: pd.Series) -> Floats:
    return column.to_numpy(np.float64, na_value=np.nan)
