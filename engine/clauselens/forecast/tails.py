"""What is kept of the series: enough of their ends to make the lags of the rows that follow."""

import io
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from clauselens.archive import Archive
from clauselens.encoding import columns
from clauselens.errors import DataError
from clauselens.forecast.lags import Lags
from clauselens.forecast.series import Timeline, require_columns, say_time
from clauselens.forecast.times import may_come_twice
from clauselens.tables.notes import listed, quoted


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

        first_origin = last_known(layout.target) - lags.horizon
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

    def refuse_known_times(self, rows: pd.DataFrame) -> None:
        """New rows with a target must come after the last target of their series."""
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

    def next_rows(self, future: pd.DataFrame | None = None) -> pd.DataFrame:
        """Tidy rows for the horizon's steps after each series' last target.

        Their known columns come from `future`, or else from the kept rows. Missing rows raise an error only
        if `future` is given.
        """
        layout, horizon = self.lags.layout, self.lags.horizon
        past = self.rows.dropna(subset=layout.target).sort_index(kind="stable")
        last = past.groupby(layout.series_of(past), sort=True).tail(1)
        last = last.iloc[np.argsort(layout.series_of(last))]
        slots = (last.index.to_numpy()[:, None] + np.arange(1, horizon + 1)).ravel()
        groups = last[[] if layout.group is None else [layout.group]]
        ahead = groups.iloc[np.repeat(np.arange(len(last)), horizon)].set_axis(pd.Index(slots))
        if layout.known:
            source = self.rows if future is None else self._tidy_future(future)
            ahead = self._with_known(ahead, source, strict=future is not None)
        return ahead.reindex(columns=layout.values).astype({layout.target: float})

    def store(self, archive: Archive) -> None:
        archive.put("lags", self.lags)
        plain = self.rows.apply(_one_type)
        archive.arrays["tails"] = np.frombuffer(plain.to_parquet(index=True), np.uint8)

    @classmethod
    def restore(cls, archive: Archive) -> Self:
        lags = archive.take("lags", Lags)
        rows = pd.read_parquet(io.BytesIO(archive.array("tails", np.uint8, None).tobytes()))
        return cls(lags, rows[lags.layout.values])

    def _tidy_future(self, future: pd.DataFrame) -> pd.DataFrame:
        require_columns(future, self.lags.layout.known, "in `future`, though it is known ahead")
        return self.lags.layout.tidy(future)

    def _with_known(self, ahead: pd.DataFrame, source: pd.DataFrame, *, strict: bool) -> pd.DataFrame:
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
                f"{layout.step.say(self.lags.horizon)}, but has no row for {time}{which}."
            )
        known = source[list(layout.known)].set_axis(given)
        known = known[~given.duplicated(keep="last")].reindex(wanted)
        return pd.concat([ahead, known.set_axis(ahead.index)], axis=1)


def _one_type(column: pd.Series) -> pd.Series:
    """Parquet cannot hold a column of mixed Python objects."""
    if column.dtype != object or columns.kind_of(column) != "category":
        return column
    return column.map(columns.level_text, na_action="ignore")
