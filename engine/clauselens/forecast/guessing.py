"""Whether a table is a set of series, and which columns say so."""

import re
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from clauselens.errors import DataError
from clauselens.forecast.calendar import find_step
from clauselens.forecast.opening import OpeningHours
from clauselens.forecast.planning import FEWEST_ROWS, LEAST_FILLED
from clauselens.forecast.series import series_numbers
from clauselens.forecast.steps import AnyStep, Times
from clauselens.forecast.times import digits_format, may_come_twice, read_times

_COUNT_NAME = re.compile(
    r"(?i)^(year|quarter|period|week|month|day|date|time|step|t|(year|yyyy)[ _]?(month|mm))$"
)
_HOUR_NAME = re.compile(r"(?i)(^|[\W_])(h|hr|hour|time)($|[\W_])")
_MOST_TRIED = 4  # columns for each part: every try sorts the table
_LONGEST_HORIZON = 0.15  # of the history


@dataclass(frozen=True)
class Guess:
    time: tuple[str, ...]
    group: str | None
    step: AnyStep
    horizon: int
    """The shortest season, such as a day of hours, if the history is long enough for that."""


def guess_series(table: pd.DataFrame, time: tuple[str, ...] = (), group: str | None = None) -> Guess | None:
    """None if no column is a regular time. What is given is not guessed."""
    for columns in [time] if time else _time_columns(table):
        try:
            times = read_times(table, columns, digits=digits_format(table, columns))
        except DataError:
            continue
        for name in [group] if group else [None, *_group_columns(table, columns, times)]:
            if found := _tried(table, columns, times, name):
                return found
    return None


def _time_columns(table: pd.DataFrame) -> list[tuple[str, ...]]:
    """A date with an hour comes first, since the hour would also pass for a group."""
    dates = [name for name in table.columns if table[name].dtype.kind == "M"][:_MOST_TRIED]
    hours = [name for name in table.columns if name not in dates and _HOUR_NAME.search(name)][:_MOST_TRIED]
    counts = [name for name in table.columns if name not in dates and _COUNT_NAME.search(name)][:_MOST_TRIED]
    days = [name for name in dates if (table[name] == table[name].dt.normalize()).all()]
    return [*product(days, hours), *((name,) for name in (*dates, *counts))]


def _group_columns(table: pd.DataFrame, time: tuple[str, ...], times: Times) -> list[str]:
    """Those with about as many values as the busiest time has rows."""
    busiest = int(times.value_counts().max()) if len(times) else 0
    if not 1 < busiest <= len(table) / FEWEST_ROWS:
        return []
    sizes = table.drop(columns=list(time)).select_dtypes(exclude="float").nunique(dropna=False)
    return list(sizes[sizes.between(busiest, 2 * busiest)].nsmallest(_MOST_TRIED).index)


def _tried(table: pd.DataFrame, time: tuple[str, ...], times: Times, group: str | None) -> Guess | None:
    series = series_numbers(table, group)
    repeated = pd.DataFrame({"series": series, "time": times}).duplicated().to_numpy()
    if len(table) <= FEWEST_ROWS or (repeated & ~may_come_twice(times)).any():
        return None
    try:
        step = find_step(times, series, time[0])
    except DataError:
        return None
    slots, on_time = step.slots(times)
    spans = pd.Series(slots).groupby(series).agg(np.ptp) + 1
    opening = OpeningHours.find(step, slots)
    open_share = 1.0 if opening is None else opening.is_open.mean()
    if not on_time.all() or len(table) < LEAST_FILLED * open_share * spans.sum():
        return None
    lengths = [season.steps for season in step.seasons() if season.name != "cycle"]
    fitting = [steps for steps in lengths if steps <= _LONGEST_HORIZON * spans.max()]
    shortest = min(fitting, default=1)
    return Guess(time, group, step, shortest if opening is None else opening.steps_in(shortest))
