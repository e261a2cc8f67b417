"""What Python's own types say of a column is kept, and what cannot be learnt names its cause."""

import datetime
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import clauselens
from clauselens import TsetlinClassifier, TsetlinRegressor
from clauselens.errors import ClauseLensError, DataError, DataWarning
from clauselens.tables import ReadOptions, describe, prepare, read

RNG = np.random.default_rng(0)
AB = pd.DataFrame({"a": RNG.random(300), "b": RNG.random(300)})
STEPS = np.arange(300) % 12
GRADES = ["none", "low", "fair", "good", "high", "top"]


def fitted(X, y):
    return TsetlinClassifier(max_rules=0, random_state=0).fit(X, y)


@pytest.mark.parametrize(
    "convert",
    [pa.table, pa.RecordBatch.from_pandas, lambda f: f.to_records(index=False), lambda f: f.to_dict("list")],
)
def test_any_frame_with_names_is_matched_by_name(convert):
    model = fitted(convert(AB), AB["a"] > 0.5)
    assert model.feature_names_in_.tolist() == ["a", "b"]
    assert model.predict(convert(AB[["b", "a"]])).tolist() == model.predict(AB).tolist()
    with pytest.raises(DataError, match="'a'"):
        model.predict(convert(AB.rename(columns={"a": "c"})))


ORDERED = {
    "duration": (pd.to_timedelta(STEPS * 5, unit="h"), "x >= 1 day 06:00:00"),
    "arrow duration": (pd.to_timedelta(STEPS, unit="m").astype("duration[s][pyarrow]"), "x >= 00:06:00"),
    "time of day": ([datetime.time(2 * step, 10) for step in STEPS], "x >= 12:00"),
    "period": (pd.period_range("2010", periods=12, freq="Y")[STEPS], "x >= 2016-01-01"),
    "grade": (pd.Categorical.from_codes(STEPS // 2, GRADES, ordered=True), 'x >= "good"'),
    "interval": (pd.interval_range(0, 60, 12)[STEPS], 'x >= "(30, 35]"'),
}


@pytest.mark.parametrize("name", ORDERED)
def test_ordered_types_keep_their_order(name, tmp_path):
    values, literal = ORDERED[name]
    X, y = pd.DataFrame({"x": values}), STEPS >= 6
    model = fitted(X, y)
    encoder = model.model_.encoder
    assert literal in map(encoder.literal_text, range(encoder.n_literals))
    model.save(tmp_path / "model")
    assert clauselens.load(tmp_path / "model").predict(X).tolist() == y.tolist()
    assert model.predict(model.counterfactual(X[:1], True).row).tolist() == [True]
    assert model.shapley(X[:3]).to_shap().values.shape == (3, 1)
    assert "x" in model.summary()
    streamed = TsetlinClassifier(random_state=0).partial_fit(X, y, classes=[False, True])
    assert type(streamed.model_.encoder.fields[0]) is type(encoder.fields[0])


def test_a_word_among_numbers_is_named():
    cells = [*AB["a"][:-1], "pending"]
    with pytest.raises(DataError, match=r"Row 299, column 'x'.*'pending'"):
        fitted(pd.DataFrame({"x": cells}), STEPS > 5)
    with pytest.warns(DataWarning, match=r"'x'.*'pending'"):
        fitted(pd.DataFrame({"x": map(str, cells), "b": AB["b"]}), STEPS > 5)


@pytest.mark.parametrize("dtype", ["int64", "uint64", "Int64", object])
def test_long_codes_are_told_apart(dtype):
    X = pd.DataFrame({"code": pd.Series(4 * 10**18 + STEPS % 3).astype(dtype), "b": AB["b"]})
    y = STEPS % 3 == 1
    model = fitted(X, y)
    assert model.predict(X).tolist() == y.tolist()
    assert model.predict(X[:9]).tolist() == y[:9].tolist()


def test_a_counterfactual_keeps_the_type_of_a_level():
    X = pd.DataFrame({"x": pd.Categorical(STEPS % 3 * 10)})
    model = fitted(X, STEPS % 3 == 2)
    for row in (X[:1], X[:1].astype(int)):
        assert model.counterfactual(row, True).changes["x"] == (0, 20)


@pytest.mark.parametrize("wild", [[99999], [-5000, 700.5]])
def test_a_wild_target_value_is_named(wild):
    y = (3 * AB["a"] + AB["b"]).round(3).rename("price")
    with warnings.catch_warnings(action="error", category=DataWarning):
        TsetlinRegressor(max_rules=0).fit(AB, np.exp(2 * y))
    y[: len(wild)] = wild
    with pytest.warns(DataWarning, match=f"'price' has the value {wild[0]}"):
        TsetlinRegressor(max_rules=0).fit(AB, y)
    content = AB.assign(price=y).to_csv(index=False).encode()
    (note,) = [note for note in describe(read(content), "price").warnings if note.kind == "wild"]
    assert read(content, ReadOptions(**note.remedy.options)).table["price"].isna().sum() == len(wild)


@pytest.mark.parametrize(("value", "named"), [(np.inf, "infinity"), (-1e200, "-1e.200")])
def test_a_huge_target_value_has_one_message(value, named):
    table = AB.assign(y=AB["a"].mask(AB.index == 7, value))
    for attempt in (lambda: TsetlinRegressor().fit(AB, table["y"]), lambda: prepare(table, "y")):
        with pytest.raises(DataError, match=f"Row 7, target 'y'.*{named}"):
            attempt()


@pytest.mark.parametrize(
    ("usual", "odd", "cause"), [(1, 10**400, "too large"), ("a", "\ud800", "surrogate")], ids=["huge", "half"]
)
def test_an_impossible_cell_names_its_cause(usual, odd, cause):
    clean = pd.DataFrame({"x": pd.Series([usual, usual * 2] * 150, dtype=object)})
    spoilt = pd.DataFrame({"x": pd.Series([odd, *clean["x"][1:]], dtype=object)})
    model = fitted(clean, STEPS % 2)
    for attempt in (lambda: fitted(spoilt, STEPS % 2), lambda: model.predict(spoilt)):
        with pytest.raises(DataError, match=f"'x'.*{cause}"):
            attempt()


def test_saving_into_a_missing_folder(tmp_path):
    with pytest.raises(ClauseLensError, match=r"no folder .*absent"):
        fitted(AB, STEPS > 5).save(tmp_path / "absent" / "model")
