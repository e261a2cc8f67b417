import io
import re
import zipfile
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.utils.estimator_checks import check_estimator

import clauselens
from clauselens import DataError, ModelFileError, SettingError, TsetlinOutlierDetector
from clauselens.estimators.loading import from_bytes
from clauselens.outliers.spread import scale_of, surprise_of

PLANTED = {3: "weight", 4: "job", 5: "height"}


def people(rows=900, seed=0):
    """Children weigh little and go to school. Noise, gaps, dates, identifiers and text stand beside that."""
    random = np.random.default_rng(seed)
    age = np.where(random.random(rows) < 0.3, random.integers(6, 12, rows), random.integers(30, 70, rows))
    grown = age >= 30
    return pd.DataFrame(
        {
            "id": [f"P{number:05}" for number in range(rows)],
            "age": age,
            "weight": np.where(grown, random.normal(75, 8, rows), random.normal(28, 4, rows)).round(1),
            "job": np.where(grown, random.choice(["cook", "clerk"], rows), "pupil"),
            "height": np.where(random.random(rows) < 0.1, np.nan, random.normal(170, 9, rows).round()),
            "member": random.random(rows) < 0.5,
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, rows), "D"),
            "remark": [f"seen on visit number {number}" for number in range(rows)],
        }
    )


@pytest.fixture(scope="module")
def table():
    table = people()
    table.loc[list(PLANTED), ["age", "weight", "job", "height"]] = [
        [45, 27.0, "cook", 170.0],
        [45, 75.0, "pupil", 170.0],
        [45, 75.0, "cook", 1700.0],
    ]
    return table


@pytest.fixture(scope="module")
def odd(table):
    return TsetlinOutlierDetector(random_state=0).fit(table)


def test_the_planted_rows_are_the_oddest_and_their_reasons_name_the_cell(odd, table):
    assert set(odd.score_samples(table).argsort()[:3]) == set(PLANTED)
    assert (odd.predict(table)[list(PLANTED)] == -1).all()
    top = odd.reasons(table.loc[list(PLANTED)], most=1)
    for column, reason in zip(PLANTED.values(), top.itertuples(), strict=True):
        assert column in (reason.feature, *reason.against)
    assert odd.notes_ == ["Left out as free text or identifiers: id, remark."]


def test_the_range_in_a_reason_is_true_of_the_table(odd, table):
    text = odd.reasons(table.loc[[3]]).set_index("feature").text["weight"]
    condition, low, high = re.fullmatch(r"weight is 27; most rows \w+ (.*) have (.*) to (.*)", text).groups()
    peers = table.query(condition.replace(" AND ", " and ").replace(" is ", " == "))
    assert 0.85 < peers.weight.between(float(low), float(high)).mean() < 0.95


def test_reasons_are_the_largest_terms_of_the_score(odd, table):
    surprises, reasons = odd.surprises(table), odd.reasons(table)
    assert np.allclose(surprises.sum(axis=1), -odd.score_samples(table))
    first = reasons.groupby("row").first()
    assert first.index.tolist() == list(range(len(table)))
    assert np.allclose(first.surprise, surprises.max(axis=1))
    assert (reasons.groupby("row").surprise.diff().dropna() <= 0).all()


def test_training_rows_look_no_more_usual_than_new_ones(odd, table):
    new = odd.score_samples(people(seed=1))
    assert np.median(odd.score_samples(table)) == pytest.approx(np.median(new), rel=0.06)


@pytest.mark.parametrize(
    ("column", "value", "text"),
    [
        ("job", "pilot", 'job is "pilot"; no training row has that'),
        ("weight", np.nan, "weight is missing; no training row lacks it"),
        ("weight", np.inf, "weight is inf; most rows have "),
        ("joined", pd.Timestamp("1900-01-01"), "joined is 1900-01-01; most rows have 2020-"),
    ],
)
def test_a_value_that_training_never_saw_is_the_reason(odd, table, column, value, text):
    row = table.loc[[3]].assign(weight=75.0).assign(**{column: value})
    assert odd.reasons(row).text[0].startswith(text)
    assert np.isfinite(odd.score_samples(row)).all()


def test_surprise_follows_students_t_on_a_scale_that_wild_values_do_not_move():
    distances = np.abs(np.random.default_rng(0).normal(0, 0.5, 10_000))
    distances[:20] = 1e9
    assert scale_of(distances) == pytest.approx(0.5, rel=0.05)
    far = np.array([0, 1, 7.0])
    assert surprise_of(far, 0.5) == pytest.approx(stats.t.logpdf(0, 8) - stats.t.logpdf(far / 0.5, 8))


def test_rows_that_repeat_are_evidence_for_each_other():
    X = pd.DataFrame({"a": ["x", "y"] * 100 + ["x"], "b": ["p", "q"] * 100 + ["q"]})
    assert np.flatnonzero(TsetlinOutlierDetector(random_state=0).fit_predict(X) == -1).tolist() == [200]


def test_a_level_whose_numbers_are_all_extreme_is_still_learnt():
    size = np.repeat([1, 10, 11, 12], [30, 200, 200, 200])
    X = pd.DataFrame({"size": size, "name": [f"no. {value}" for value in size]}).astype({"name": "category"})
    surprises = TsetlinOutlierDetector(random_state=0).fit(X).surprises(X)
    assert surprises["name"][0] < -np.log(30 / 630)


def test_a_wide_table_is_capped_and_says_so():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 12))).add_prefix("c")
    X["c9"] = 2 * X.c4
    X.loc[7, "c0"] = 500
    odd = TsetlinOutlierDetector(max_columns=2, random_state=0).fit(X)
    assert odd.modelled_ == ("c4", "c9")
    assert odd.notes_[0].startswith("2 of 12 columns were learnt from each other.")
    assert odd.score_samples(X).argmin() == 7


def test_a_saved_model_scores_and_explains_the_same(odd, table, tmp_path):
    odd.save(tmp_path / "odd.clauselens")
    loaded = clauselens.load(tmp_path / "odd.clauselens")
    assert loaded.decision_function(table).tolist() == odd.decision_function(table).tolist()
    assert loaded.reasons(table.head(20)).equals(odd.reasons(table.head(20)))


def test_a_fit_that_is_saved_and_resumed_ends_the_same(odd, table):
    begun = TsetlinOutlierDetector(random_state=0)
    assert list(islice(begun.steps(table), 3))[-1].fraction == 3 / 7
    resumed = from_bytes(begun.to_bytes())
    list(resumed.steps(table, resume=True))
    assert resumed.to_bytes() == odd.to_bytes()


def test_a_file_that_lacks_a_part_is_refused(odd):
    whole, damaged = zipfile.ZipFile(io.BytesIO(odd.to_bytes())), io.BytesIO()
    with zipfile.ZipFile(damaged, "w") as file:
        for name in set(whole.namelist()) - {"column1.weight.npy"}:
            file.writestr(name, whole.read(name))
    with pytest.raises(ModelFileError, match="column1"):
        from_bytes(damaged.getvalue())


def test_bad_input_names_its_cause(table):
    with pytest.raises(DataError, match="neither free text nor an identifier"):
        TsetlinOutlierDetector().fit(table[["id", "remark"]])
    with pytest.raises(SettingError, match="contamination"):
        TsetlinOutlierDetector(contamination=0.7).fit(table)


def test_scikit_learns_checks():
    check_estimator(TsetlinOutlierDetector(random_state=0))


def test_columns_of_noise_are_no_reason():
    random = np.random.default_rng(0)
    amount = np.where(random.random(2000) < 0.9, 0, random.lognormal(4, 1, 2000)).round(2)
    table = pd.DataFrame({"amount": amount, "a": random.normal(size=2000), "b": random.random(2000)})
    detector = TsetlinOutlierDetector(random_state=0).fit(table)
    found = detector.reasons(table[(detector.predict(table) == -1) & (amount > 0)])
    texts = found.text[found.feature == "amount"]
    assert len(texts) > 50
    assert texts.str.fullmatch(r"amount is [\d.]+; (most rows have 0.*|\d+% of rows have that or more)").all()
    assert "amount, by no other column" in detector.summary()
