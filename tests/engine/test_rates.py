"""Counts, amounts and times to an event."""

import io

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_tweedie_deviance

import clauselens
from clauselens import DataError, SettingError, TsetlinRegressor, TsetlinSurvival
from clauselens.evaluate import assess, measure
from clauselens.model.hazard import RiskSets
from clauselens.model.ranks import concordance
from clauselens.tables.checks.follow_up import suggestions, time_of


def policies(n, seed=0):
    """Young drivers claim twice as often. `value` says nothing."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"young": random.random(n) < 0.3, "value": random.gamma(2, size=n).round(2)})
    table["exposure"] = random.uniform(0.05, 2, n).round(2)
    table["claims"] = random.poisson(0.2 * (1 + table.young) * table.exposure)
    return table.assign(cost=table.claims * random.lognormal(7, 1, n))


def patients(n, seed=0):
    """The sick have three times a hazard that rises with time: survival is exp(-ratio * time²)."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame({"sick": random.random(n) < 0.5, "age": random.integers(20, 80, n)})
    event_at, last_seen = np.sqrt(random.exponential(size=n) / (1 + 2 * table.sick)), random.uniform(0, 2, n)
    return table.assign(time=np.minimum(event_at, last_seen).round(3), event=event_at < last_seen)


POLICIES, PATIENTS = policies(8000), patients(3000)
CARS, PEOPLE, FOLLOWED = POLICIES[["young", "value"]], PATIENTS[["sick", "age"]], PATIENTS[["time", "event"]]
BOTH = pd.DataFrame({"young": [False, True], "value": 2.0, "sick": [False, True], "age": 50})


@pytest.fixture(scope="module")
def counts():
    return TsetlinRegressor(random_state=0).fit(CARS, POLICIES.claims, exposure=POLICIES.exposure)


@pytest.fixture(scope="module")
def survival():
    return TsetlinSurvival(random_state=0).fit(PEOPLE, FOLLOWED)


def test_a_count_over_an_exposure_gives_its_rate_and_a_rating_table(counts):
    assert counts.model_.target.loss == "poisson"
    assert counts.predict(BOTH) == pytest.approx([0.2, 0.4], rel=0.08)
    table = counts.rating_table()
    by_text = table.set_index("text").multiplier
    assert by_text["base"] * table.multiplier[table.feature == "young"][:2].to_numpy() == pytest.approx(
        counts.predict(BOTH)
    )
    assert 1.0 in table.multiplier.tolist()
    pd.testing.assert_frame_equal(pd.read_csv(io.BytesIO(counts.export("rating"))).fillna(""), table)


def test_it_is_judged_by_deviance_and_by_totals(counts):
    new = policies(3000, 1)
    rates, metrics = counts.predict(new), measure(assess(counts, new, new.claims))
    deviance = mean_tweedie_deviance(new.claims / new.exposure, rates, sample_weight=new.exposure, power=1)
    assert metrics["deviance"] == pytest.approx(deviance)
    assert metrics["actual_to_expected"] == pytest.approx(new.claims.sum() / (rates @ new.exposure))
    young = new[new.young]
    observed = young.claims.sum() / young.exposure.sum()
    assert metrics["lift"] == pytest.approx(observed / (new.claims.sum() / new.exposure.sum()))
    step = counts.actual_vs_expected(new, new.claims, by="step").query("multiplier > 1.5").iloc[0]
    assert (step.rows, step.actual) == pytest.approx((len(young), young.claims.sum()))
    assert np.log(step.high / step.low) == pytest.approx(3.92 / step.actual**0.5, rel=0.1)
    assert counts.actual_vs_expected(new, new.claims).actual.sum() == pytest.approx(new.claims.sum())
    assert counts.bands(new, new.claims).query("feature == 'young'").observed.max() == pytest.approx(observed)


@pytest.mark.parametrize("settings", [{"loss": "tweedie"}, {"link": "log"}])
def test_huge_amounts_buy_no_steps_in_any_unit(settings):
    def fit(unit):
        model = TsetlinRegressor(random_state=0, **settings)
        if "link" in settings:  # as it had to be done without an exposure
            return model.fit(CARS, unit * POLICIES.cost / POLICIES.exposure, sample_weight=POLICIES.exposure)
        return model.fit(CARS, unit * POLICIES.cost, exposure=POLICIES.exposure)

    model = fit(1)
    assert (model.curves().feature == "value").sum() <= 3
    assert fit(0.001).predict(BOTH) == pytest.approx(model.predict(BOTH) / 1000, rel=1e-3)
    assert np.divide(*model.predict(BOTH)[::-1]) == pytest.approx(2, rel=0.25)


def test_it_learns_on_after_loading_and_keeps_to_its_exposure(counts, tmp_path):
    counts.save(tmp_path / "model")
    loaded, new = clauselens.load(tmp_path / "model"), policies(2000, 2)
    with pytest.raises(DataError, match="over 'exposure'"):
        loaded.partial_fit(new, new.claims)
    loaded.partial_fit(new, new.claims, exposure=new.exposure)
    assert loaded.predict(BOTH) == pytest.approx([0.2, 0.4], rel=0.15)


@pytest.mark.parametrize(
    ("settings", "exposure", "words"),
    [
        ({"loss": "gamma"}, POLICIES.exposure, "more than 0"),
        ({}, -POLICIES.exposure, "Row 0, column .exposure.: expected an exposure of 0 or more"),
        ({}, 0 * POLICIES.exposure, "the exposure is 0, but the target is"),
        ({}, [1, 2], "one for each of 8000 rows"),
        ({"recipe": "cascade"}, POLICIES.exposure, "scorecard"),
    ],
)
def test_what_cannot_be_a_rate_is_refused(settings, exposure, words):
    with pytest.raises((DataError, SettingError), match=words):
        TsetlinRegressor(**settings).fit(CARS, POLICIES.claims, exposure=exposure)


def test_survival_finds_the_hazard_ratio_and_the_curves(survival, tmp_path):
    survival.save(tmp_path / "model")
    loaded, times = clauselens.load(tmp_path / "model"), np.array([0, 0.3, 0.6, 1.0])
    assert np.exp(np.diff(loaded.predict(BOTH))) == pytest.approx(3, rel=0.1)
    assert loaded.predict_survival(BOTH, times) == pytest.approx(
        np.exp(-np.outer([1, 3], times**2)), abs=0.03
    )
    curves = survival.kaplan_meier(PEOPLE, FOLLOWED, "sick")
    assert sorted(set(curves.rows)) == sorted(PEOPLE.sick.value_counts())
    assert (curves.observed - curves.predicted).abs().max() < 0.03
    module = {}
    exec(survival.to_python(), module)
    assert [module["predict"](row) for row in BOTH.to_dict("records")] == survival.predict(BOTH).tolist()


def test_survival_takes_an_array_and_names_what_is_wrong(survival):
    array = np.rec.fromarrays([PATIENTS.event, PATIENTS.time], names="status,days")
    assert survival.score(PEOPLE, array) == survival.score(PEOPLE, FOLLOWED) > 0.6
    wrong = {
        "found .2.": {"event": FOLLOWED.event + 1},
        "0 or more": {"time": -1},
        "No row has": {"event": 0},
    }
    for words, change in wrong.items():
        with pytest.raises(DataError, match=words):
            TsetlinSurvival().fit(PEOPLE, FOLLOWED.assign(**change))


def test_concordance_and_kaplan_meier_by_their_definitions():
    random = np.random.default_rng(0)
    times, risks, weights = random.integers(0, 9, 80), random.integers(0, 13, 80), random.random(80)
    happened = random.random(80) < 0.6
    outlasts = (times[:, None] < times) | ((times[:, None] == times) & ~happened)
    pairs = np.outer(weights * happened, weights) * outlasts
    right = (risks[:, None] > risks) + (risks[:, None] == risks) / 2
    assert concordance(times, happened, risks, weights) == pytest.approx((pairs * right).sum() / pairs.sum())
    sets = RiskSets.of(np.array([1.0, 2, 2, 3]), np.array([1, 1, 0, 1], bool), np.ones(4))
    assert sets.survival(np.array([0.5, 1, 2.5, 3])) == pytest.approx([1, 3 / 4, 1 / 2, 0])


def test_set_up_spots_what_a_target_is():
    assert suggestions(POLICIES, "claims") == {"loss": "poisson", "exposure": "exposure"}
    assert suggestions(POLICIES.drop(columns="exposure"), "cost") == {"loss": "tweedie"}
    assert suggestions(PATIENTS, "time") == {"event": "event"}
    assert suggestions(PATIENTS, "age") == {}
    churn = pd.DataFrame({"tenure": [1, 5, 9], "Churn": ["Yes", "No", "No"]})
    assert time_of(churn, "Churn") == "tenure"


@pytest.mark.parametrize("loss", ["poisson", "gamma", "tweedie"])
@pytest.mark.filterwarnings("ignore::UserWarning")  # about those very values
def test_a_few_huge_values_are_shared_out_and_not_singled_out(loss):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(3000, 4)).round(2), columns=list("abcd"))
    y = random.gamma(2, size=3000) * np.where(X.a > 0, 1.5, 1) * np.where(X.index < 4, 300, 1)
    said = TsetlinRegressor(loss=loss, random_state=0).fit(X, y).predict(X)
    assert said.mean() == pytest.approx(y.mean(), rel=0.02)
    assert said[X.a > 0].mean() / said[X.a < 0].mean() == pytest.approx(1.5, rel=0.1)
    assert said.max() < 2 * said.min()
