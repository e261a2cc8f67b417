"""What is kept of the series: enough of their ends to make the lags of the rows that follow."""

import io
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from clauselens.archive import Archive
from clauselens.arrays import Bools
from clauselens.encoding import columns
from clauselens.errors import DataError
from clauselens.forecast.gaps import long_gaps, say_gap, say_last_gap
from clauselens.forecast.lags import Lags, Recent
from clauselens.forecast.series import Timeline, require_columns, say_time
from clauselens.forecast.times import may_come_twice
from clauselens.tables.notes import listed, quoted

_USUAL_ROWS = 28  # of a series' latest, among which the usual value of a known column is found


@dataclass(frozen=True, eq=False)
class NextSteps:
    """The steps to forecast, by series and then by time, with what their forecasts lack."""

    lags: Lags
    rows: pd.DataFrame  # tidy
    features: pd.DataFrame
    assumed: pd.DataFrame  # for each known column: whether its usual value stands in for a given one
    is_young: Bools  # whether the series is shorter than the horizon, or than a season
    gap: str  # in words, if the latest row comes after a long one

    @property
    def not_given(self) -> list[str]:
        return list(self.assumed.columns[self.assumed.any()])

    def notes(self) -> list[str]:
        """Row for row, and empty where nothing is amiss."""
        notes = np.where(self.is_young, "little history; ", "").astype(object)
        for name in self.not_given:
            notes[self.assumed[name].to_numpy()] += f"{name} is assumed; "
        return [note.removesuffix("; ") for note in notes]

    def warnings(self) -> list[str]:
        found = []
        if self.not_given:
            found.append(
                f"The future of {listed(self.not_given)} is not given, so the forecast assumes its usual "
                "recent value, and its interval does not allow for any other."
            )
        if self.is_young.any():
            names = self.lags.layout.names_of(self.rows)[self.is_young].unique()
            found.append(
                f"There is too little history for {listed(names)}, so that forecast is as if its few "
                "values had always held, and its interval is too narrow."
            )
        if self.gap:
            found.append(f"{self.gap}, and the forecast starts from it. Check its time.")
        return found


@dataclass(frozen=True, eq=False)
class Tails:
    """`rows` are tidy. Those after a series' last target are its future: they hold known columns."""

    lags: Lags
    rows: pd.DataFrame

    @classmethod
    def of(cls, lags: Lags, rows: pd.DataFrame) -> Self:
        """A lag of the last known value looks across any gap, so what is kept must reach across it too."""
        layout = lags.layout
        slots, series = pd.Series(rows.index.to_numpy(), dtype=float), layout.series_of(rows)

        def last_known(column: str, among: pd.Series | bool = True) -> pd.Series:
            """For each row, the slot of its series' last value among these rows, or NaN."""
            return slots.where(rows[column].notna().to_numpy() & among).groupby(series).transform("max")

        # With closed times, the next steps do not all look equally far back.
        farthest = lags.horizon + 1 if layout.openings else lags.horizon
        origins = pd.Series(layout.shifted(rows, -farthest)).where(rows[layout.target].notna().to_numpy())
        first_origin = origins.groupby(series).transform("max")
        is_old = slots < last_known(layout.target, slots <= first_origin) + lags.horizon - lags.reach
        is_kept = ~is_old
        for column in layout.lagged:
            is_kept |= slots == last_known(column, is_old)
        # An old row is kept for those columns alone. Its target would pass for a recent level.
        targets = rows[layout.target].mask(is_old.to_numpy())
        return cls(lags, rows.assign(**{layout.target: targets.array})[is_kept.to_numpy()])

    def followed_by(self, rows: pd.DataFrame) -> Self:
        return self.of(self.lags, pd.concat([self.rows, rows]))

    def timeline(self, rows: pd.DataFrame) -> Timeline:
        """Of these tidy rows, and after them the kept rows that are earlier than all of their series."""
        both = pd.concat([rows, self.rows])
        slots, is_given = both.index.to_numpy(), np.arange(len(both)) < len(rows)
        starts = pd.Series(slots).where(is_given).groupby(self.lags.layout.series_of(both)).transform("min")
        return Timeline.of(self.lags.layout, both[is_given | (slots < starts.to_numpy())])

    def features(self, rows: pd.DataFrame) -> pd.DataFrame:
        return self.lags.features(self.timeline(rows)).iloc[: len(rows)]

    def check_new(self, rows: pd.DataFrame) -> None:
        """New rows with a target must come after the last target of their series, and not years after."""
        layout = self.lags.layout
        both = pd.concat([rows, self.rows]).dropna(subset=layout.target)
        slots, is_new = both.index.to_numpy(), np.arange(len(both)) < rows[layout.target].count()
        ends = pd.Series(slots).where(~is_new).groupby(layout.series_of(both)).transform("max").to_numpy()
        comes_twice = (slots == ends) & may_come_twice(layout.step.times(slots))
        stale = np.flatnonzero(is_new & (slots <= ends) & ~comes_twice)
        if len(stale):
            found, end = layout.step.times(np.array([slots[stale[0]], ends[stale[0]]], np.int64))
            raise DataError(
                f"Expected rows after {say_time(end)}, where the series ends so far, "
                f"found one at {say_time(found)}."
            )
        all_slots = np.concatenate([self.rows.index, rows.index])
        for before, after in long_gaps(layout.step, all_slots):
            if after in slots[is_new]:
                raise DataError(
                    f"{say_gap(layout.step, before, after)}, and no earlier row could be fed after it. Check "
                    "its time. If the gap is real, first feed a row without a target for the step before."
                )

    def next_steps(self, future: pd.DataFrame | None = None) -> NextSteps:
        """The horizon's steps after each series' last target.

        Their known columns come from `future`, or else from the kept rows. Missing rows raise an error only
        if `future` is given.
        """
        layout, horizon = self.lags.layout, self.lags.horizon
        past = self.rows.dropna(subset=layout.target).sort_index(kind="stable")
        last = past.groupby(layout.series_of(past), sort=True).tail(1)
        last = last.iloc[np.argsort(layout.series_of(last)).repeat(horizon)]
        slots = layout.shifted(last, np.resize(np.arange(1, horizon + 1), len(last)))
        ahead = last[[] if layout.group is None else [layout.group]].set_axis(pd.Index(slots))
        assumed = pd.DataFrame(index=pd.RangeIndex(len(ahead)))
        if layout.known:
            source = self.rows if future is None else self._tidy_future(future)
            ahead, is_given = self._with_known(ahead, source, strict=future is not None)
            assumed = self._assume_usual(ahead, is_given, past)
        rows = ahead.reindex(columns=layout.values).astype({layout.target: float})
        features = self.features(rows)
        is_young = self._are_young(past, features)
        if is_young.any():
            features = self._as_if_flat(features, is_young)
        return NextSteps(
            self.lags, rows, features, assumed, is_young, say_last_gap(layout.step, past.index.to_numpy())
        )

    def store(self, archive: Archive) -> None:
        archive.put("lags", self.lags)
        plain = self.rows.apply(_one_type)
        archive.arrays["tails"] = np.frombuffer(plain.to_parquet(index=True), np.uint8)

    @classmethod
    def restore(cls, archive: Archive) -> Self:
        lags = archive.take("lags", Lags)
        rows = pd.read_parquet(io.BytesIO(archive.array("tails", np.uint8, None).tobytes()))
        return cls(lags, rows[lags.layout.values])

    def _are_young(self, past: pd.DataFrame, features: pd.DataFrame) -> Bools:
        """For each of the next steps."""
        lags = self.lags
        spans = past.index.to_series().groupby(lags.layout.series_of(past)).agg(np.ptp).to_numpy() + 1
        lacks_level = np.isnan(lags.levels(features)[:: lags.horizon])
        shortest_season = min((season.steps for season in lags.seasons), default=0)
        return np.asarray(lacks_level | (spans < shortest_season)).repeat(lags.horizon)

    def _as_if_flat(self, features: pd.DataFrame, is_young: Bools) -> pd.DataFrame:
        """A young series' lags take its latest level. The model knows missing ones from too few rows."""
        lags, features = self.lags, features.copy()
        latest = features[lags.level.fallback.name].to_numpy()[lags.horizon - 1 :: lags.horizon]
        fills: dict[str, Any] = {change.name: 0.0 for change in lags.changes}
        for lag in lags.lags:
            if not isinstance(lag, Recent) or lag.column == lags.layout.target:
                fills[lag.name] = latest.repeat(lags.horizon)
        for name, fill in fills.items():
            features[name] = features[name].mask(is_young & features[name].isna(), fill)
        return features

    def _tidy_future(self, future: pd.DataFrame) -> pd.DataFrame:
        require_columns(future, self.lags.layout.known, "in `future`, though it is known ahead")
        return self.lags.layout.tidy(future)

    def _with_known(
        self, ahead: pd.DataFrame, source: pd.DataFrame, *, strict: bool
    ) -> tuple[pd.DataFrame, Bools]:
        layout = self.lags.layout
        both = pd.concat([ahead, source])
        keys = pd.MultiIndex.from_arrays([layout.series_of(both), both.index])
        wanted, given = keys[: len(ahead)], keys[len(ahead) :]
        absent = np.flatnonzero(~wanted.isin(given))
        if strict and len(absent):
            first = ahead.iloc[absent[:1]]
            which = "" if layout.group is None else f" and {quoted(first[layout.group].iloc[0])}"
            time = say_time(layout.step.times(first.index.to_numpy())[0])
            raise DataError(
                f"`future` must give {listed(layout.known)} for each of the next "
                f"{self.lags.ahead}, but has no row for {time}{which}."
            )
        known = source[list(layout.known)].set_axis(given)
        known = known[~given.duplicated(keep="last")].reindex(wanted)
        return pd.concat([ahead, known.set_axis(ahead.index)], axis=1), wanted.isin(given)

    def _assume_usual(self, ahead: pd.DataFrame, is_given: Bools, past: pd.DataFrame) -> pd.DataFrame:
        """Fills in known columns of `ahead`, and says where. A model that never saw a gap misreads one."""
        layout, assumed = self.lags.layout, {}
        recent = past.groupby(layout.series_of(past)).tail(_USUAL_ROWS)
        for name in layout.known:
            may_be_empty = past[name].hasnans
            assumed[name] = ~is_given | (ahead[name].isna().to_numpy() & (not may_be_empty))
            if assumed[name].any():
                usual = recent[name].groupby(layout.names_of(recent).to_numpy()).apply(_usual_value)
                filled = np.where(assumed[name], usual.astype(object)[layout.names_of(ahead)], ahead[name])
                ahead[name] = pd.Series(filled).infer_objects().array
        return pd.DataFrame(assumed)


def _usual_value(values: pd.Series) -> object:
    if values.dtype.kind in "iuf" and values.notna().mean() > 0.5:
        return values.quantile(0.5, interpolation="lower")
    return values.value_counts(dropna=False).index[0]


def _one_type(column: pd.Series) -> pd.Series:
    """Parquet cannot hold a column of mixed Python objects."""
    if column.dtype != object or columns.kind_of(column) != "category":
        return column
    return column.map(columns.level_text, na_action="ignore")
