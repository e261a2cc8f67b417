"""From a table and the user's choices to its lags: the step, the seasons and the level are found here."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from clauselens.encoding import columns
from clauselens.errors import DataError, SettingError
from clauselens.forecast.backtest import Backtest
from clauselens.forecast.calendar import find_openings, find_step
from clauselens.forecast.gaps import long_gaps, say_gap
from clauselens.forecast.lags import Difference, Lag, Lags, Level, Recent, Seasonal
from clauselens.forecast.series import SeriesLayout, Timeline, require_columns, series_numbers, target_values
from clauselens.forecast.steps import DAY, HOUR, Count, FixedInterval, Months, Season, seconds_of
from clauselens.forecast.times import digits_format, is_day_first, read_times
from clauselens.tables.checks.kinds import kinds_of
from clauselens.tables.notes import quoted

FEWEST_ROWS = 12  # with a target and a level: fewer leave nothing to learn from once some are set aside
MOST_LAGGED = 20  # other columns; each gives two features
LEAST_FILLED = 0.1  # of the steps; rows that are sparser are events, not a series
_SEASONAL = 0.1  # the correlation from one season to the next that shows a pattern
_CYCLES = 4  # seasons in a usual value: enough to even out a holiday, and few enough to keep up
_LONGEST_MEAN = 1500  # steps; a mean costs its length for each row
_LONGEST_SHARE = 0.3  # of the history; a longer mean changes so slowly that it stands for a date
_FINALISTS = 3  # levels that are tried again without their useless features
_FLOOR = 0.1  # of the typical value: a percentage of less than this is mostly noise


def find_layout(
    table: pd.DataFrame, time: Sequence[str], target: str, group: str | None, known: Sequence[str]
) -> SeriesLayout:
    groups = [] if group is None else [group]
    parts = {"for the time": time, "to forecast": [target], "for the group": groups, "known ahead": known}
    for purpose, names in parts.items():
        require_columns(table, list(names), purpose)
    named = [*time, target, *groups, *known]
    for name in named:
        if named.count(name) > 1:
            raise SettingError(
                f"The column {quoted(name)} is named twice. It can be the time, the target, the group or "
                "known ahead, but only one of these."
            )
    if np.isnan(target_values(table[target])).all():
        raise DataError(f"Too little history: no row has a value of {quoted(target)}.")
    day_first, digits = is_day_first(table[time[0]]), digits_format(table, time)
    times = read_times(table, time, day_first, digits)
    step = find_step(times, series_numbers(table, group), " + ".join(time))
    kinds = kinds_of(table.drop(columns=named))
    lagged = [name for name, kind in kinds.items() if kind in ("number", "category", "boolean")]
    layout = SeriesLayout(tuple(time), target, group, tuple(known), tuple(lagged), step, day_first)
    has_target = table[target].notna().to_numpy()
    openings = find_openings(step, step.slots(times)[0][has_target], layout.names_of(table)[has_target])
    return replace(layout, digits=digits, openings=openings, knows_offsets=True)


def plan_lags(layout: SeriesLayout, rows: pd.DataFrame, horizon: int) -> Lags:
    """`rows` are the tidy training rows."""
    layout = replace(layout, lagged=_columns_to_lag(layout, rows))
    timeline = Timeline.of(layout, rows)
    span = _checked_span(timeline, horizon)
    candidates = _Candidates(timeline, horizon, span)
    y = timeline.y[~np.isnan(timeline.y)]
    if not np.ptp(y):
        raise DataError(f"There is nothing to forecast: {quoted(layout.target)} is {y[0]:g} in every row.")
    never_negative = bool((y >= 0).all())
    floors: list[float | None] = [None]
    if never_negative:
        floors.append(_FLOOR * _typical(timeline))
    backtests = (
        Backtest(candidates.lags(lag, floor, never_negative), timeline)
        for floor in floors
        for lag in candidates.own
    )
    finalists = heapq.nsmallest(_FINALISTS, backtests, key=lambda test: test.error([]))
    useless = {test: test.useless(candidates.doubtful(test.lags)) for test in finalists}
    best = min(finalists, key=lambda test: test.error(useless[test]))
    return best.lags.without(useless[best])


class _Candidates:
    """The lags that suit a step, a horizon and so much history, with their names."""

    def __init__(self, timeline: Timeline, horizon: int, span: int) -> None:
        self.timeline, self.horizon, self.span = timeline, horizon, span
        self.target, self.step = timeline.layout.target, timeline.layout.step
        self.seasons = _find_seasons(timeline, horizon, span)
        self.last = self._recent(self.target, 1)
        lengths = [season.steps for season in self.seasons] or [_CYCLES, _CYCLES**2]
        if len(lengths) == 1:
            lengths.append(_CYCLES * lengths[0])
        longest = min(_LONGEST_MEAN, span * _LONGEST_SHARE)
        self.means = [self._recent(self.target, steps) for steps in lengths if steps <= longest]
        self.same = list({lag.backs: lag for lag in map(self._same, self.seasons)}.values())
        usual = [self._usual(s) for s in self.seasons if _CYCLES * s.steps <= span * _LONGEST_SHARE]
        self.own: list[Lag] = [*self.means, *self.same, *usual]
        if timeline.layout.openings or all(lag.backs != (horizon,) for lag in self.same):
            self.own.insert(0, self.last)

    def lags(self, start: Lag, floor: float | None, never_negative: bool) -> Lags:
        layout = self.timeline.layout
        fallback = self.means[0] if self.means else self.last
        if isinstance(start, Recent):  # it is never missing once there is history
            fallback = start
        others = [self._recent(name, 1) for name in layout.lagged]
        above = "above" if floor is None else "% above"
        changes = [
            Difference(f"{lag.name}, {above} the level", lag, start) for lag in self.own if lag != start
        ]
        return Lags(
            layout,
            self.horizon,
            tuple(self.seasons),
            Level(start, fallback, floor),
            tuple(dict.fromkeys([*self.own, fallback, *others])),
            (*changes, *self._trends(above)),
            tuple(self._calendar()),
            min(self.same, key=self._error, default=self.last),
            never_negative,
        )

    def doubtful(self, lags: Lags) -> list[str]:
        """The features that are dropped unless they help: all but the lags that any reader would look for."""
        expected = [self.last, *self.same, lags.level.lag, lags.level.fallback]
        names = [lag.name for lag in (*lags.lags, *lags.changes) if lag not in expected]
        return [*names, *[name for name in lags.calendar if name in ("day of the month", "day of the year")]]

    def _recent(self, column: str, steps: int) -> Recent:
        before = f"{self.timeline.layout.say(self.horizon)} before"
        if steps == 1:
            return Recent(f"{column}, {before}", column, self.horizon)
        return Recent(f"{column}, mean of {self.step.say(steps)} up to {before}", column, self.horizon, steps)

    def _same(self, season: Season) -> Seasonal:
        cycles = math.ceil(self.horizon / self.timeline.layout.open_steps_in(season.steps))
        when = f"{cycles} {season.name}s before"
        if cycles == 1:
            when = "yesterday" if season.name == "day" else f"last {season.name}"
        return Seasonal(f"{self.target}, same {season.place} {when}", (cycles * season.steps,))

    def _usual(self, season: Season) -> Seasonal:
        first = self._same(season).backs[0]
        count = 7 if season.name == "day" else _CYCLES  # a week of days has each weekday once
        backs = tuple(first + cycle * season.steps for cycle in range(count))
        return Seasonal(f"{self.target}, same {season.place}, mean of {count} {season.name}s", backs)

    def _trends(self, above: str) -> list[Difference]:
        """Where the series was heading at the origin, and how it stood against its seasons."""
        earlier = Recent("", self.target, self.horizon + 1)
        changes = [Difference(f"{self.last.name}, {above} the step before", self.last, earlier)]
        if self.timeline.layout.openings:  # the origin is then no fixed number of steps back
            return changes
        for season in self.seasons:
            then = Seasonal("", (self.horizon + season.steps,))
            changes.append(Difference(f"{self.last.name}, {above} a {season.name} earlier", self.last, then))
            back = self._same(season).backs[0]
            if self.horizon % season.steps:
                name = f"{self._same(season).name}, {above} {self.step.say(self.horizon)} before that"
                changes.append(Difference(name, self._same(season), Seasonal("", (back + self.horizon,))))
        return changes

    def _calendar(self) -> list[str]:
        """Only parts that the history has gone through more than once: others would stand for a trend."""
        if isinstance(self.step, Count):
            return []
        if isinstance(self.step, Months):
            return ["month of the year"] if self.seasons else []
        seconds = self.step.seconds if isinstance(self.step, FixedInterval) else DAY
        days = np.ptp(seconds_of(self.timeline.times)) / DAY
        suits = {
            "minute of the hour": seconds < HOUR and any(season.name == "hour" for season in self.seasons),
            "hour of the day": seconds < DAY and days >= 2,
            "day of the week": seconds <= DAY and days >= 14,
            "weekend": isinstance(self.step, FixedInterval) and seconds < DAY and days >= 14,
            "day of the month": seconds >= DAY and days >= 120,
            "day of the year": days >= 500,
        }
        taken = self.timeline.layout.values
        return [name for name, suited in suits.items() if suited and name not in taken]

    def _error(self, lag: Seasonal) -> float:
        errors = pd.Series(lag.of(self.timeline, self.horizon) - self.timeline.y)
        return float(errors.abs().mean())


def _find_seasons(timeline: Timeline, horizon: int, span: int) -> list[Season]:
    """Those in which a value's distance from its moving mean comes back a season later."""
    target, strengths = timeline.layout.target, {}
    for season in timeline.layout.step.seasons():
        if 2 * season.steps + horizon > span:
            continue
        moving_mean = timeline.mean_of_latest(target, 0, min(season.steps, _LONGEST_MEAN))
        swings = replace(timeline, rows=timeline.rows.assign(**{target: timeline.y - moving_mean}))
        with np.errstate(invalid="ignore", divide="ignore"):  # a flat series has no correlation
            pairs = pd.DataFrame({"now": swings.y, "then": swings.at_same_time(season.steps, 1)})
            strengths[season] = float(pairs.corr().to_numpy()[0, 1])
    found = [season for season, strength in strengths.items() if strength > _SEASONAL]
    if isinstance(timeline.layout.step, Count) and found:  # its seasons are rivals
        return [max(found, key=lambda season: round(strengths[season], 1))]
    return found


def _checked_span(timeline: Timeline, horizon: int) -> int:
    """The steps that the longest series covers."""
    layout = timeline.layout
    known = timeline.rows[~np.isnan(timeline.y)]
    slots = known.index.to_series().groupby(layout.series_of(known))
    spans = slots.max() - slots.min() + 1
    if len(known) < LEAST_FILLED * layout.open_share * spans.sum():
        for gap in long_gaps(layout.step, known.index.to_numpy()):
            raise DataError(f"{say_gap(layout.step, *gap)}. Check both times, or leave out the earlier rows.")
        raise DataError(
            f"The times in {quoted(layout.time_name)} are irregular: only {len(known):,} of {spans.sum():,} "
            f"steps of {layout.step.say(1)} have a value. Sum or average the rows by a longer step first."
        )
    usable = int((layout.shifted(known, -horizon) >= slots.transform("min").to_numpy()).sum())
    if usable < FEWEST_ROWS:
        raise DataError(
            f"Too little history to forecast {layout.say(horizon)} ahead: expected {FEWEST_ROWS} rows "
            f"or more with that much before them, found {usable}. Give more rows, or a shorter horizon."
        )
    return int(spans.max())


def _typical(timeline: Timeline) -> float:
    """The mean of the smallest series that is not all zeros."""
    means = pd.Series(timeline.y).groupby(timeline.layout.series_of(timeline.rows)).mean()
    return float(means[means > 0].min())


def _columns_to_lag(layout: SeriesLayout, rows: pd.DataFrame) -> tuple[str, ...]:
    """The other columns, less those that only ever rise. Of too many, the most correlated."""
    rows = rows.sort_index(kind="stable")
    layout = replace(layout, lagged=tuple(name for name in layout.lagged if not _only_rises(rows[name])))
    if len(layout.lagged) <= MOST_LAGGED:
        return layout.lagged
    numeric = [name for name in layout.lagged if columns.kind_of(rows[name]) == "number"]
    rows = rows.reset_index(drop=True)
    closeness = rows[numeric].astype(float).corrwith(rows[layout.target]).abs().reindex(layout.lagged)
    return tuple(closeness.fillna(0).nlargest(MOST_LAGGED).index)


def _only_rises(column: pd.Series) -> bool:
    """A counter or a year only says when a row was, and no later row will be then."""
    return bool(column.dropna().is_monotonic_increasing)
