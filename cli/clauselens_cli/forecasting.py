"""`clauselens forecast`: the next steps as CSV, and on standard error how far to trust them."""

import warnings
from pathlib import Path

import pandas as pd
from sklearn.base import clone

from clauselens.errors import DataError, DataWarning, SettingError
from clauselens.estimators.forecaster import Forecaster
from clauselens.forecast.guessing import guess_series
from clauselens.tables import Split, splits, to_csv
from clauselens.tables.notes import counted, listed, quoted
from clauselens_cli.files import read_and_warn, read_dataset, read_options, warn_of_reading
from clauselens_cli.options import Overrides, Series
from clauselens_cli.terminal import check_writable, tell, write
from clauselens_dashboard import text


def run(file: Path, overrides: Overrides, series: Series, out: Path | None, save: Path | None) -> None:
    for path in (out, save):
        check_writable(path, file, series.future or file)
    dataset, table = read_dataset(file, overrides, None, None)
    warn_of_reading(dataset)
    model = _forecaster(table, series, dataset.target).fit(table)
    future = None if series.future is None else read_and_warn(series.future, read_options(overrides))
    if save is not None:
        model.save(save)
        tell(f"Saved the model to {save}.")
    with warnings.catch_warnings(record=True, action="always", category=DataWarning) as doubts:
        forecast = model.forecast(future, series.coverage)
    for doubt in doubts:
        tell(doubt.message, "Warning")
    if model.known and future is None and "note" in forecast:
        tell("Give the known columns with --future FILE, or as rows without a target at the end.")
    tell(model.lags_.summary())
    if series.held_out:
        tell(_how_good(model, table, series))
    write([to_csv(forecast)], out)


def _forecaster(table: pd.DataFrame, series: Series, guessed_target: str | None) -> Forecaster:
    """What is not given is guessed, and said."""
    time, group = tuple(series.time or ()), series.group
    target = series.target or guessed_target
    if target is None:
        raise SettingError("Name the column to forecast with --target.")
    guess = None
    if {*time, group or target} <= set(table.columns):
        guess = guess_series(table, time, group)
    if not time:
        if guess is None:
            raise SettingError(
                "No column is a regular time. Name it with --time, and any group with --group."
            )
        time, group = guess.time, guess.group
        tell(f"The time is {listed(time)}" + ("." if group is None else f", and the group {quoted(group)}."))
    horizon = series.horizon
    if horizon is None:
        horizon = guess.horizon if guess else 1
    return Forecaster(list(time), target, horizon, group, series.known, random_state=series.seed)


def _how_good(model: Forecaster, table: pd.DataFrame, series: Series) -> str:
    """By a second model, which does not see the latest rows."""
    slots = model.lags_.layout.tidy(table).index.to_series()
    has_target = table[model.target].notna().to_numpy()
    table = table[has_target]
    is_late = splits.by_time(slots[has_target], Split(share=series.held_out))
    try:
        found = clone(model).fit(table[~is_late]).evaluate(table[is_late], series.coverage)
    except DataError:
        found = {}
    if not found:
        return "There is too little history to hold rows out, so the forecast has not been tested."
    return (
        f"On the latest {counted(int(is_late.sum()), 'row')}, held out: mean error "
        f"{text.number(found['mae'])}, against {text.number(found['baseline_mae'])} for the naive baseline. "
        f"Intervals of {text.percent(series.coverage)} covered {text.percent(found['coverage'])}."
    )
