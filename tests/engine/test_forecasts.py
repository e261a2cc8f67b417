import copy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import clauselens
from clauselens import DataError, Forecaster, SettingError, TsetlinRegressor
from clauselens.errors import DataWarning
from clauselens.forecast import answers
from clauselens.forecast.series import Timeline, say_times
from clauselens.forecast.tails import Tails

WEEK = np.array([10.0, 12, 11, 13, 20, 35, 30])


def shops(days=210, names=("north", "south")):
    """Weekly sales, half as much again on an offer. Each shop is three times the size of the one before."""
    rng, parts = np.random.default_rng(0), []
    for number, name in enumerate(names):
        offer = rng.random(days) < 0.2
        sold = 3**number * np.resize(WEEK, days) * (1 + 0.5 * offer) * rng.normal(1, 0.05, days)
        day = pd.date_range("2024-01-01", periods=days)
        parts.append(
            pd.DataFrame({"day": day, "shop": name, "offer": offer, "rain": rng.random(days), "sold": sold})
        )
    return pd.concat(parts, ignore_index=True)


def series(times, season=1):
    rng = np.random.default_rng(0)
    wave = 10 * np.sin(2 * np.pi * np.arange(len(times)) / season)
    return pd.DataFrame({"at": times, "y": 50 + wave + rng.normal(size=len(times))})


@pytest.fixture(scope="module")
def table():
    return shops()


@pytest.fixture(scope="module")
def model(table):
    return Forecaster("day", "sold", 7, "shop", ["offer"]).fit(table[table.day < "2024-06-01"])


def test_it_beats_the_seasonal_naive_forecast_on_later_rows(model, table):
    later = table[table.day >= "2024-06-01"]
    naive_error = (table.sold - table.groupby("shop").sold.shift(7))[later.index].abs().mean()
    found = model.evaluate(later)
    assert found["baseline_mae"] == pytest.approx(naive_error)
    assert found["mae"] == pytest.approx(np.abs(model.predict(table) - table.sold)[later.index].mean())
    assert found["mae"] < 0.5 * naive_error
    assert 0.75 < found["coverage"] <= 1


@pytest.mark.parametrize("seed", range(5))
def test_nothing_after_the_origin_reaches_a_forecast(model, table, seed):
    rng = np.random.default_rng(seed)
    origin = table.day[rng.integers(20, 190)]
    changed, later = table.copy(), table.day > origin
    changed.loc[later, ["sold", "rain"]] = rng.choice([np.nan, 0, 1e4], (later.sum(), 2))
    reached = (table.day > origin + pd.Timedelta(days=7)).to_numpy()
    pd.testing.assert_frame_equal(
        model.features(changed)[~reached], model.features(table)[~reached], check_exact=True
    )
    assert not np.allclose(model.predict(changed)[reached], model.predict(table)[reached])


def test_lags_have_names_and_stay_in_their_series(model, table):
    features = model.features(table)
    assert list(features) == list(model.regressor_.feature_names_in_)
    assert features["sold, same day last week"].equals(table.groupby("shop").sold.shift(7))
    assert "rain" not in features
    assert (np.isnan(model.predict(table)) == (table.day < "2024-01-08")).all()


def test_the_forecast_is_what_predict_says_of_the_next_rows(model, table):
    week = table[table.day.between("2024-06-01", "2024-06-07")]
    found = model.forecast(week[["day", "shop", "offer"]].iloc[::-1])
    assert list(found) == ["time", "group", "prediction", "low", "high"]
    assert found.time.tolist() == week.day.tolist()
    assert found.group.tolist() == week.shop.tolist()
    assert found.prediction.tolist() == model.predict(table)[week.index].tolist()
    assert (found.low < found.prediction).all() and (found.prediction < found.high).all()


def test_reasons_add_up_in_the_targets_units(model, table):
    why = model.explain(table)
    np.testing.assert_allclose(why.prediction, model.predict(table))
    on_offer = why.effects.offer[table.offer & (table.shop == "south")]
    assert on_offer.mean() == pytest.approx(0.8 * 0.5 * 3 * WEEK.mean(), rel=0.3)


def test_the_order_of_the_rows_changes_nothing(model, table):
    mixed = table.sample(frac=1, random_state=0)
    again = Forecaster("day", "sold", 7, "shop", ["offer"]).fit(mixed[mixed.day < "2024-06-01"])
    np.testing.assert_array_equal(again.predict(mixed), model.predict(table)[mixed.index])


def test_a_saved_model_forecasts_and_learns_on(model, table, tmp_path):
    model.save(tmp_path / "shops.model")
    loaded = clauselens.load(tmp_path / "shops.model")
    assert loaded.get_params() == model.get_params()
    pd.testing.assert_frame_equal(loaded.forecast(table), model.forecast(table))
    june = table[table.day.dt.month == 6]
    assert loaded.partial_fit(june).forecast(table).time.min() == pd.Timestamp("2024-07-01")
    with pytest.raises(DataError, match="Expected rows after 2024-06-30, where the series ends so far"):
        loaded.partial_fit(june)


@pytest.mark.parametrize(
    ("step", "season"),
    [("15min", 96), ("h", 24), ("D", 7), ("B", 5), ("W", 1), ("MS", 12), ("ME", 12), ("QE", 4), ("YS", 1)],
)
def test_it_finds_the_step_and_the_season_across_gaps(step, season):
    times = pd.date_range("1990-01-01", periods=max(70, 8 * season), freq=step)
    table = series(times, season)
    past = table.iloc[:-3].drop(index=[20, 21, 40])
    past.loc[30, "y"] = np.nan
    model = Forecaster("at", "y", 3).fit(past)
    found = model.forecast()
    assert found.time.tolist() == times[-3:].tolist()
    assert np.abs(found.prediction - table.y[-3:].to_numpy()).max() < 5
    assert season == 1 or season in [found.steps for found in model.lags_.seasons]


@pytest.mark.parametrize(
    ("times", "following"),
    [
        (range(1950, 2000), 2000),
        ([f"{year}-Q{quarter}" for year in range(2000, 2010) for quarter in "1234"], pd.Timestamp("2010")),
        (pd.date_range("2001", periods=36, freq="MS").strftime("%d/%m/%Y"), pd.Timestamp("2004")),
        (pd.period_range("2001", periods=36, freq="M"), pd.Timestamp("2004")),
    ],
)
def test_times_as_people_write_them(times, following):
    found = Forecaster("at", "y").fit(series(times)).forecast()
    assert found.time.tolist() == [following]
    assert found.low[0] < found.prediction[0] < found.high[0]


@pytest.mark.parametrize("start", ["2024-03-12", "2024-10-08"])
@pytest.mark.parametrize("zone", [True, False])
def test_the_same_hour_is_by_the_clock_when_clocks_change(start, zone):
    times = pd.date_range(start, periods=24 * 23, freq="h", tz="Europe/Paris")
    table = pd.DataFrame({"at": times if zone else times.tz_localize(None), "y": times.hour * 1.0})
    model = Forecaster("at", "y", 2).fit(table.iloc[:-2])
    assert (model.features(table)["y, same hour last week"][168:] == table.y[168:]).sum() >= 24 * 16 - 1
    assert model.forecast().time.tolist() == table["at"][-2:].tolist()


def test_a_date_and_an_hour_can_be_the_time():
    times = pd.date_range("2024-01-01", periods=24 * 15, freq="h")
    table = series(times, 24).assign(date=times.strftime("%m/%d/%Y"), hour=times.hour).drop(columns="at")
    assert Forecaster(["date", "hour"], "y").fit(table).forecast().time[0] == pd.Timestamp("2024-01-16")
    with pytest.raises(DataError, match=r'same time, 2024-01-01. .* name "hour" .* second part of the time'):
        Forecaster("date", "y").fit(table)


@pytest.mark.parametrize("noise", [0, 1])
def test_a_growing_series_is_not_capped(noise):
    table = series(pd.date_range("2024", periods=200))
    table["y"] = 2.0 * np.arange(200) + noise * table.y
    found = Forecaster("at", "y", 14).fit(table[:-14]).forecast()
    np.testing.assert_allclose(found.prediction, table.y[-14:], atol=6)


def test_a_series_that_is_never_negative_has_no_negative_forecast():
    table = series(pd.date_range("2024", periods=100))
    table["y"] = np.maximum(table.y + 50 - np.arange(100) * 1.02, 0)
    model = Forecaster("at", "y", 10).fit(table)
    assert model.forecast()[["prediction", "low"]].min().min() == 0
    assert model.explain().prediction == pytest.approx(model.forecast().prediction)


def test_rows_without_a_target_at_the_end_are_the_future(model, table):
    rows = table[table.day < "2024-06-08"]
    with_future = Forecaster(**model.get_params()).fit(
        rows.assign(sold=rows.sold.where(rows.day < "2024-06-01"))
    )
    pd.testing.assert_frame_equal(with_future.forecast(), model.forecast(table))


def test_the_latest_rows_can_be_the_validation_rows():
    X = pd.DataFrame({"x": np.arange(500) % 10})
    y = X.x + np.where(np.arange(500) >= 400, 100, 0)
    assert TsetlinRegressor(validation="latest", random_state=0).fit(X, y).sizes_.loss.min() == pytest.approx(
        100, abs=1
    )


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (lambda t: t, {"group": None}, 'same time, 2024-01-01. .* name "shop" as the group'),
        (lambda t: pd.concat([t, t[5:6]]), {}, "Rows 5 and 420 have the same time, 2024-01-06"),
        (lambda t: t[:15], {}, "Too little history to forecast 7 days ahead"),
        (lambda t: t.assign(day=t.day + pd.to_timedelta(t.rain * 20, unit="h")), {}, "irregular"),
        (lambda t: t.assign(day=t.day.where(t.index != 3)), {}, 'Row 3, column "day": expected a time'),
        (lambda t: t.assign(day="soon"), {}, "expected a date"),
        (lambda t: t.assign(sold=4), {}, "nothing to forecast"),
        (lambda t: t, {"known": ["ofer"]}, 'Did you mean "offer"'),
        (lambda t: t, {"known": ["sold"]}, "named twice"),
        (lambda t: t, {"horizon": 0}, "Setting horizon"),
    ],
)
def test_a_table_that_cannot_be_forecast_is_refused(table, change, settings, message):
    model = Forecaster("day", "sold", 7, "shop").set_params(**settings)
    with pytest.raises((DataError, SettingError), match=message):
        model.fit(change(table))


def test_known_columns_without_a_future_take_their_usual_value_and_say_so(model, table):
    with pytest.warns(DataWarning, match='The future of "offer" is not given'):
        found = model.forecast()
    assert (found.pop("note") == "offer is assumed").all()
    pd.testing.assert_frame_equal(found, model.forecast(table.assign(offer=False)))


def test_a_series_younger_than_the_horizon_has_numbers_and_a_warning(table):
    new = table[table.shop == "north"].tail(3).assign(shop="new")
    model = Forecaster("day", "sold", 5, "shop").fit(pd.concat([table, new]))
    with pytest.warns(DataWarning, match='too little history for "new"'):
        found = model.forecast()
    assert found[found.note != ""].group.tolist() == ["new"] * 5
    assert found[found.group == "new"].prediction.between(5, 45).all()


@pytest.mark.parametrize("year", [2025, 2204])
def test_a_mistyped_year_is_refused_and_the_series_goes_on(model, table, year):
    model, day = copy.deepcopy(model), table[table.day == "2024-06-01"]
    late = day.assign(day=pd.Timestamp(year, 6, 1))
    with pytest.raises(
        DataError, match=rf"row at {year}-06-01 comes after a gap of [\d,]+ days since 2024-0"
    ):
        model.partial_fit(pd.concat([day[:1], late[1:]]))
    model.partial_fit(day).partial_fit(late.assign(day=late.day - pd.Timedelta(days=1), sold=np.nan))
    model.partial_fit(late)  # a real gap, announced by a row without a target


def test_a_mistyped_year_in_the_training_rows_is_named():
    table = series(pd.date_range("2024", periods=200))
    table.loc[199, "at"] += pd.DateOffset(years=1)
    with pytest.warns(DataWarning, match="row at 2025-07-18 comes after a gap"):
        Forecaster("at", "y").fit(table).forecast()
    table.loc[199, "at"] += pd.DateOffset(years=179)
    with pytest.raises(DataError, match="row at 2204-07-18 comes after a gap"):
        Forecaster("at", "y").fit(table)


def test_the_future_must_have_the_known_columns(model, table):
    with pytest.raises(DataError, match='no column "offer"'):
        model.forecast(table.drop(columns="offer"))
    with pytest.raises(DataError, match='no row for 2024-06-01 and "south"'):
        model.forecast(table[table.shop == "north"])


def test_a_small_shop_has_as_true_a_band_as_a_large_one():
    """Its sales are noisier in percent, and weigh next to nothing in the fit."""
    rng, days = np.random.default_rng(0), pd.date_range("2020-01-01", periods=1200)
    trend = np.linspace(1, 3, len(days)) * np.resize(WEEK, len(days))
    sold = {
        name: size * trend * rng.lognormal(0, noise, len(days))
        for name, size, noise in [("kiosk", 1, 0.3), ("mall", 300, 0.03)]
    }
    table = pd.DataFrame({"day": days, **sold}).melt("day", var_name="shop", value_name="sold")
    is_late = table.day >= days[900]
    model = Forecaster("day", "sold", 7, "shop").fit(table[~is_late])
    assert model.lags_.level.floor is not None
    bounds = model.predict_interval(table)
    held = table.sold.between(bounds.low, bounds.high)[is_late].groupby(table.shop).mean()
    assert held.between(0.82, 0.97).all(), held


def test_a_forecast_that_is_raised_to_zero_keeps_a_band(model, table):
    learnt, features = model.regressor_.model_, model.features(table).tail(20)
    before = answers.with_intervals(model.lags_, learnt, features)
    errors = learnt.error_sample._replace(truth=learnt.error_sample.truth - 1e4)
    far_below = replace(learnt, bias=learnt.bias - 1e4, error_sample=errors)
    found = answers.with_intervals(model.lags_, far_below, features)
    assert (found.prediction == 0).all() and (found.low == 0).all()
    np.testing.assert_allclose(found.high, before.high - before.prediction)


@pytest.mark.parametrize("column", ["sold", "rain"])
def test_the_next_steps_look_back_across_a_long_gap_as_training_does(column):
    table = shops(days=400)
    table["sold"] += 60 * table.rain.shift(7, fill_value=0)
    lags = Forecaster("day", "sold", 7, "shop").fit(table).lags_
    assert "rain" in lags.layout.lagged
    days_left = (table.day.max() - table.day).dt.days
    table[column] = table[column].mask(days_left.between(9, 170))
    rows, is_next = lags.layout.tidy(table), (days_left < 7).to_numpy()
    expected = lags.features(Timeline.of(lags.layout, rows))[is_next].reset_index(drop=True)
    pd.testing.assert_frame_equal(Tails.of(lags, rows[~is_next]).features(rows[is_next]), expected)


def test_midnight_has_a_time_of_day_only_among_others():
    days = pd.Series(pd.date_range("2024-01-01", periods=2))
    hours = pd.Series(pd.date_range("2024-01-01", periods=2, freq="h"))
    assert say_times(days) == ["2024-01-01", "2024-01-02"]
    assert say_times(hours) == ["2024-01-01 00:00", "2024-01-01 01:00"]
