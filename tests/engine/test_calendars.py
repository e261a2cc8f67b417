"""A forecast continues its series' calendar, from a file as from Python."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import clauselens
from clauselens import DataError, Forecaster
from clauselens.forecast.guessing import guess_series
from clauselens.forecast.planning import find_layout
from clauselens.forecast.series import Timeline
from clauselens.forecast.tails import Tails

ZONES = [
    None,
    "UTC",
    "Europe/Berlin",
    "America/New_York",
    "Asia/Kolkata",
    "America/Santiago",
    "Pacific/Auckland",
]
STEPS = [
    "1ms",
    "100ms",
    "1500ms",
    "10s",
    "15min",
    "h",
    "6h",
    "D",
    "B",
    "W-WED",
    "MS",
    "ME",
    "BME",
    "WOM-2TUE",
]
STEPS += ["QS", "QE", "YS", "YE-FEB"]
CAN_CLOSE = {"15min": 2100, "h": 900, "D": 200}  # with enough steps to go through a few weeks


def drawn_calendar(seed):
    """Every step once, and then those that have closed hours and days."""
    rng = np.random.default_rng(seed)
    closes = seed >= len(STEPS)
    step = list(CAN_CLOSE)[seed % len(CAN_CLOSE)] if closes else STEPS[seed]
    start = pd.Timestamp("2021-03-01") + pd.Timedelta(days=int(rng.integers(365)))
    if step[0] in "MQY" or step in ("BME", "WOM-2TUE"):
        start -= pd.DateOffset(years=20)
    times = pd.date_range(
        start + pd.Timedelta(hours=rng.choice([0, 9])), periods=CAN_CLOSE.get(step, 60), freq=step
    )
    if closes:
        times = times[~times.day_of_week.isin(rng.choice(7, rng.integers(step == "D", 4), replace=False))]
        if step != "D":
            times = times[(times.hour >= rng.integers(6, 11)) & (times.hour < rng.integers(15, 22))]
    zone = ZONES[seed % len(ZONES)]
    if step in ("15min", "h") and not closes:
        return pd.date_range(times[0], periods=len(times), freq=step, tz=zone)
    return times.tz_localize(zone, ambiguous=np.ones(len(times), bool), nonexistent="shift_forward")


def noisy(times, seed=0):
    return pd.DataFrame({"at": times, "y": np.random.default_rng(seed).normal(50, 1, len(times)).round(2)})


def saved(table, how):
    content = io.BytesIO()
    getattr(table, how)(content, index=False)
    return clauselens.read_table(content.getvalue())


def following(table, horizon, group=None):
    """The next times of each series, without the cost of a fit."""
    layout = find_layout(table, ["at"], "y", group, [])
    rows = layout.checked(table)
    last = rows.groupby(layout.series_of(rows)).tail(1)
    slots = layout.shifted(
        last.iloc[np.arange(len(last)).repeat(horizon)], np.tile(np.arange(horizon) + 1, len(last))
    )
    return layout.as_written(layout.step.times(slots)).tolist()


@pytest.mark.parametrize("seed", range(len(STEPS) + 9))
def test_a_drawn_calendar_goes_on_from_a_file_as_from_python(seed):
    times = drawn_calendar(seed)
    past = noisy(times[:-9], seed).drop(index=[17, 30])
    expected = Forecaster("at", "y", 9, max_rules=0).fit(past).forecast()
    assert expected.time.tolist() == times[-9:].tolist()
    assert str(expected.time.dt.tz) == str(times.tz)
    for how in ("to_csv", "to_parquet"):
        assert following(saved(past, how), 9) == expected.time.tolist()
    how = ("to_csv", "to_parquet")[seed % 2]
    found = Forecaster("at", "y", 9, max_rules=0).fit(saved(past, how)).forecast()
    np.testing.assert_allclose(found.prediction, expected.prediction)


@pytest.mark.parametrize("how", ["to_csv", "to_parquet"])
def test_a_peak_stays_at_its_hour_over_a_change_of_clocks(how):
    times = pd.date_range("2023-10-20", "2024-03-30 23:00", freq="h", tz="Europe/Berlin")
    table = noisy(times)
    table["y"] += 40 * (times.hour == 8)
    found = Forecaster("at", "y", 24, max_rules=0).fit(saved(table, how)).forecast()
    assert found.time[found.prediction.idxmax()].isoformat() == "2024-03-31T08:00:00+02:00"


def test_months_in_digits_have_their_season():
    months = pd.date_range("2018-01", "2023-11", freq="MS")
    table = noisy(months.strftime("%Y%m").astype(int)).rename(columns={"at": "month"})
    table["y"] += 40 * (months.month == 12)
    model = Forecaster("month", "y", 3).fit(table)
    assert model.forecast().time.tolist() == [202312, 202401, 202402]
    np.testing.assert_allclose(model.forecast().prediction, [90, 50, 50], atol=5)
    assert guess_series(table).step.say(1) == "1 month"
    with pytest.raises(DataError, match='expected a time such as 202401, found "202313"'):
        model.partial_fit(pd.DataFrame({"month": [202313], "y": [50]}))


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        (
            pd.date_range(end="2020-12-21", periods=80, freq="W-MON").strftime("%G%V").astype(int),
            [202053, 202101],
        ),
        (
            pd.date_range(end="2020-12-21", periods=80, freq="W-MON").strftime("%G-W%V"),
            ["2020-12-28", "2021-01-04"],
        ),
        ([10 * year + quarter for year in range(2015, 2024) for quarter in (1, 2, 3, 4)], [20241, 20242]),
        ([100 * year + period for year in range(2018, 2024) for period in range(1, 55)], [202401, 202402]),
        ([100 * year + period for year in range(2018, 2024) for period in range(1, 14)], [202401, 202402]),
        (pd.date_range(end="2023-12-31", periods=400).strftime("%Y%j").astype(int), [2024001, 2024002]),
        (
            pd.date_range(end="2023-12-31 23:00", periods=99, freq="h").strftime("%Y%m%d%H"),
            [2024010100, 2024010101],
        ),
        (pd.date_range(end="2024-01-01", periods=40, freq="30D"), ["2024-01-31", "2024-03-01"]),
        (
            pd.to_datetime(np.arange(-99, 0) / 10 + 1.7e9, unit="s"),
            ["2023-11-14 22:13:20", "2023-11-14 22:13:20.1"],
        ),
        (
            pd.date_range("2019", "2024-03", freq="MS", tz="Europe/London").tz_convert("UTC"),
            ["2024-04-01 00:00+01:00", "2024-05-01 00:00+01:00"],
        ),
        (range(200_001, 200_053), [200_053, 200_054]),
        (
            [f"{year}-0{month}-01" for year in range(2018, 2024) for month in (6, 7, 8)],
            ["2024-06-01", "2024-07-01"],
        ),
        (
            [f"2024-01-{day:02} {at}" for day in range(1, 22) for at in ("08:00", "12:30", "18:00")],
            ["2024-01-22 08:00", "2024-01-22 12:30"],
        ),
        (
            pd.bdate_range("2024-01-01", "2024-06-07", freq="C", weekmask="Mon Wed Fri"),
            ["2024-06-10", "2024-06-12"],
        ),
        (
            [f"{2018 + n // 12}-{n % 12 + 1:02}-01T00:00+0{1 + (3 < n % 12 < 9)}:00" for n in range(60)],
            ["2023-01-01T00:00+01:00", "2023-02-01T00:00+01:00"],
        ),
    ],
)
def test_times_go_on_as_they_were_written(times, expected):
    assert following(noisy(times), 2) == [pd.Timestamp(t) if isinstance(t, str) else t for t in expected]


def test_each_series_has_its_own_closed_days_and_a_rare_opening_changes_none():
    days = pd.date_range("2024-01-01", "2024-06-01")  # to a Saturday
    shop = days[(days.day_of_week != 6) | (days == "2024-05-05")]
    table = pd.concat([noisy(days).assign(place="kiosk"), noisy(shop).assign(place="shop")])
    assert [time.day for time in following(table, 2, "place")] == [2, 3, 3, 4]


@pytest.mark.parametrize("filled", [0.15, 0.3, 0.6, 0.9])
def test_random_gaps_close_nothing(filled):
    rng = np.random.default_rng(0)
    for step, length in [("D", 100), ("D", 400), ("h", 200), ("h", 600)] * 5:
        times = pd.date_range("2024", periods=length, freq=step)
        times = times[(rng.random(length) < filled) | (np.arange(length) < length // 10)]
        assert find_layout(noisy(times), ["at"], "y", None, []).openings == ()


def test_open_hours_are_forecast_from_a_horizon_of_open_hours_before(tmp_path):
    times = pd.date_range("2024-01-01", "2024-03-01 23:00", freq="h")  # to a Friday
    times = times[times.hour.isin(range(9, 17)) & (times.day_of_week < 5)]
    table = noisy(times)
    table["y"] += 3 * times.hour
    Forecaster("at", "y", 8).fit(table).save(tmp_path / "model")
    model = clauselens.load(tmp_path / "model")
    found = model.forecast()
    assert found.time.tolist() == pd.date_range("2024-03-04 09:00", periods=8, freq="h").tolist()
    np.testing.assert_allclose(found.prediction, 50 + 3 * np.arange(9, 17), atol=3)
    assert model.features(table)["y, 8 open hours before"].equals(table.y.shift(8))
    lags, rows = model.lags_, model.lags_.layout.tidy(table)
    for end in (296, 320, 323):  # what is kept of the past is enough, on any day and at any hour
        whole = lags.features(Timeline.of(lags.layout, rows))[end : end + 8].reset_index(drop=True)
        pd.testing.assert_frame_equal(Tails.of(lags, rows[:end]).next_steps().features, whole)
    model.partial_fit(pd.DataFrame({"at": ["2024-03-02 20:00"], "y": [90]}))
    assert model.forecast().time.tolist() == found.time.tolist()


def test_a_model_file_of_version_2_still_takes_a_files_times_in_utc():
    """It was fitted on all but the last three of these rows, and gave these numbers."""
    times = pd.date_range("2024-03-10", "2024-04-05", freq="h", tz="Europe/Berlin")
    table = pd.DataFrame({"at": times, "y": 50 + 30 * (times.hour == 8) + np.arange(len(times)) % 5})
    model = clauselens.load(Path(__file__).parent / "forecast_v2.clauselens")
    last = saved(table, "to_csv")[-3:]
    expected = [51.304754820082564, 51.98219199514784, 53.06350010669627]
    assert model.forecast().prediction.tolist() == model.predict(last).tolist() == pytest.approx(expected)
    assert model.partial_fit(last).forecast().time[0] == pd.Timestamp("2024-04-04 23:00")
