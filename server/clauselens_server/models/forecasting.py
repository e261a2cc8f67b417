"""A forecast's run: its lags are planned once, and each row is stored with its own.

So the worker, the feed log and the views see an ordinary table, whose target is the distance from the level.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from clauselens.errors import SettingError
from clauselens.estimators.forecaster import Forecaster
from clauselens.forecast.lags import Lags
from clauselens.forecast.planning import plan_lags
from clauselens.forecast.series import SeriesLayout, Timeline
from clauselens.forecast.tails import Tails
from clauselens.tables import Problem, Split, splits
from clauselens.tables.checks.target import number_only
from clauselens.tables.values.zones import ZONES, in_its_zone
from clauselens_server.records.runs import RunRequest


def forecaster(target: str, settings: Mapping[str, Any]) -> Forecaster:
    """Unfitted. A run's settings are the Python class's, but for the target."""
    known = [name for name in Forecaster("", "").get_params() if name != "target"]
    for name in settings:
        if name not in known:
            raise SettingError(f"Unknown setting {name!r}. Expected one of: {', '.join(known)}.")
    if not settings.get("time"):
        raise SettingError("Setting time: a forecast needs the name of its time column.")
    return Forecaster(target=target, **settings)


def posed(request: RunRequest, table: pd.DataFrame) -> tuple[Problem, Lags, Split]:
    """The table in order of time, with its lags. The latest rows are held out, and have no say in the lags.

    `drop` may name columns of the table, and lags.
    """
    refusal = SettingError(
        "A forecast predicts a number from its past: it takes no replay, weights or classes."
    )
    if request.replay or request.weight or request.imitate:
        raise refusal
    task = number_only(request.task, refusal)
    model = forecaster(request.target, request.settings)
    layout = model.layout(table)
    layout = replace(
        layout,
        known=tuple(name for name in layout.known if name not in request.drop),
        lagged=tuple(name for name in layout.lagged if name not in request.drop),
    )
    rows = layout.checked(table)
    by_time = np.lexsort((layout.series_of(rows), rows.index))
    table, rows = table.iloc[by_time].reset_index(drop=True), rows.iloc[by_time]
    split = Split(kind="time", column=layout.time[0], share=request.split.share)
    is_late = _is_late(layout, rows, split)
    lags = _without(plan_lags(layout, rows[~is_late], model.horizon), request.drop)
    timeline = Timeline.of(lags.layout, rows)
    features = lags.features(timeline)
    table = _with_lags(table, lags, features, lags.naive_forecasts(timeline))
    labelled = table[lags.learnt].notna().to_numpy()
    train, held_out, unlabelled = map(np.flatnonzero, (labelled & ~is_late, labelled & is_late, ~labelled))
    left_out = tuple(dict.fromkeys(name for name in request.drop if name not in features))
    names = tuple(features.columns)
    return (
        Problem(table, lags.learnt, task, names, left_out, train, held_out, unlabelled),
        lags,
        split,
    )


def with_lags(batch: pd.DataFrame, tails: Tails) -> pd.DataFrame:
    """Rows that carry the series on, as the run stores them."""
    rows = tails.lags.layout.checked(batch)
    tails.check_new(rows)
    naive = tails.lags.naive_forecasts(tails.timeline(rows))[: len(rows)]
    return _with_lags(batch.reset_index(drop=True), tails.lags, tails.features(rows), naive)


def _with_lags(table: pd.DataFrame, lags: Lags, features: pd.DataFrame, naive: Any) -> pd.DataFrame:
    distances = lags.distances(features, table[lags.layout.target].to_numpy(np.float64, na_value=np.nan))
    made: dict[str, Any] = {
        name: features[name] for name in features.columns if name not in lags.layout.known
    }
    time = lags.layout.time[0]
    if lags.layout.knows_offsets and table[time].dtype.kind == "M":  # fed rows are stored without `attrs`
        made[time] = lags.layout.times_of(table) if len(lags.layout.time) == 1 else _on_the_clock(table[time])
    table = table.assign(**made, **{lags.learnt: distances, lags.naive_name: naive})
    table.attrs.pop(ZONES, None)
    return table


def _on_the_clock(dates: pd.Series) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(in_its_zone(dates)).tz_localize(None)


def _is_late(layout: SeriesLayout, rows: pd.DataFrame, split: Split) -> Any:
    slots = rows.index.to_series(name=layout.time_name)
    if split.share == 0:
        return np.zeros(len(rows), bool)
    labelled = slots[rows[layout.target].notna().to_numpy()]
    return slots.to_numpy() >= labelled[splits.by_time(labelled, split)].min()


def _without(lags: Lags, names: tuple[str, ...]) -> Lags:
    for needed in (lags.level.lag.name, lags.level.fallback.name, lags.layout.group):
        if needed in names:
            raise SettingError(f"A forecast starts from {needed!r}, so that cannot be left out.")
    return lags.without(list(names))
