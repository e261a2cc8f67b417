import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score

import clauselens
from clauselens import SettingError, TsetlinClassifier
from clauselens.explain.reasons import scored


def loans(n, seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"income": random.integers(10, 100, n), "late": random.integers(0, 4, n)})
    X["home"], X["sex"] = random.choice(["own", "rent", "other"], n), random.choice(["f", "m", "m"], n)
    risk = 0.7 * X.late - X.income / 30 + 3 * ((X.home == "rent") & (X.income < 40)) - 1
    return X, pd.Series(np.where(random.random(n) < expit(risk), "bad", "good"), name="paid")


X, Y = loans(4000, 0)
NEW, NEW_Y = loans(1500, 1)


@pytest.fixture(scope="module")
def card():
    model = TsetlinClassifier(random_state=0).fit(X, Y).with_points(600, 50, 20, good="good")
    assert len(model.rules())
    return model


def test_points_are_whole_add_up_and_follow_the_odds(card):
    lines, points = pd.concat([card.curves(), card.rules()]), card.points(NEW)
    model = card.model_
    clause = {model.text(number): number for number in range(len(model))}
    fired = np.unpackbits(model.firing(model.encoder.encode(NEW)).view(np.uint8), axis=1, bitorder="little")
    assert (card.base_points_ + lines.points @ fired[lines.text.map(clause), : len(NEW)]).tolist() == list(
        points
    )
    bad, good = card.predict_proba(NEW).T
    assert points == pytest.approx(600 + 20 * np.log2(good / bad / 50), abs=3)
    assert card.with_points(good="bad").points(NEW) == pytest.approx(
        600 + 20 * np.log2(bad / good / 50), abs=3
    )
    exact, whole = (roc_auc_score(NEW_Y == "good", scores) for scores in (good, points))
    assert card.rounding_cost(NEW, NEW_Y) == pytest.approx(exact - whole, abs=1e-9)


def test_the_scale_is_kept_and_exported(card, tmp_path):
    card.with_reasons({"late": "Late payments"}, {"late": "L1"}).save(tmp_path / "card")
    loaded = clauselens.load(tmp_path / "card")
    assert loaded.points(NEW).tolist() == card.points(NEW).tolist()
    for changed in (loaded.resized(0), loaded.edit(card.curves().text[0], 0), loaded.partial_fit(NEW, NEW_Y)):
        assert changed.model_.points.wordings[0].code == "L1"
    module = {}
    exec(card.export("python", points=True), module)
    assert [module["predict"](row) for row in NEW.head(50).to_dict("records")] == list(
        card.points(NEW.head(50))
    )
    file = scored(loaded.model_, NEW.assign(late=3, income=90, home="own").head(1), n_reasons=2)
    assert file.adverse_1[0].startswith("L1: Late payments (")
    assert "600 points stand for odds of 50 to 1 that paid is good" in card.summary()


def test_a_reason_is_what_the_best_value_would_gain_and_is_never_favourable(card):
    rows = NEW.head(25)
    found, own = card.adverse_reasons(rows, n=4), card.points(rows)
    assert found.groupby("row").points_lost.is_monotonic_decreasing.all()
    expected = set()
    for name in X.columns:
        shares = X[name].value_counts(normalize=True)
        gains = np.array([card.points(rows.assign(**{name: value})) - own for value in shares.index])
        for row in np.flatnonzero((gains.max(axis=0) > 0) & (shares.to_numpy() @ gains >= 0)):
            expected.add((row, name, gains[:, row].max()))
    assert set(zip(found.row, found.feature, found.points_lost, strict=True)) == expected != set()


def test_gini_ks_and_information_values_by_their_definitions(card):
    chance, is_good = card.predict_proba(NEW)[:, 1], NEW_Y == "good"
    found = card.discrimination(NEW, NEW_Y)
    assert found.value["gini"] == pytest.approx(2 * roc_auc_score(is_good, chance) - 1)
    assert found.value["ks"] == pytest.approx(ks_2samp(chance[is_good], chance[~is_good]).statistic)
    draws = np.random.default_rng(0).integers(len(NEW), size=(150, len(NEW)))
    spread = np.std([2 * roc_auc_score(is_good[rows], chance[rows]) for rows in draws])
    assert found.high["gini"] - found.low["gini"] == pytest.approx(3.92 * spread, rel=0.25)
    counts = pd.crosstab(X.late, Y) + 0.5
    bad, good = (counts / counts.sum()).to_numpy().T
    values = card.information_values().set_index("feature").information_value
    assert values["late"] == pytest.approx((good - bad) @ np.log(good / bad))
    assert values["sex"] < 0.01


def test_gaps_are_to_the_largest_group_at_the_cutoff(card):
    strict = card.with_cutoff(0.8)
    approved = pd.Series(strict.predict(NEW) == "good")
    gaps = strict.group_gaps(NEW, NEW_Y, NEW.sex).set_index(["group", "measure"])
    line, shares = gaps.loc["f", "approved"], approved.groupby(NEW.sex).mean()
    assert (line.rate, line.gap) == pytest.approx((shares["f"], shares["f"] - shares["m"]))
    error = np.sqrt((shares * (1 - shares) / NEW.sex.value_counts()).sum())
    assert line.high - line.low == pytest.approx(3.92 * error, rel=0.02)
    refused = 1 - approved[(NEW.sex == "m") & (NEW_Y == "good")].mean()
    assert gaps.rate["m", "good_refused"] == pytest.approx(refused)


@pytest.mark.parametrize("scale", [{"odds": 0}, {"double": -1}, {"score": np.nan}, {"good": "fine"}])
def test_a_bad_scale_is_refused_by_name(card, scale):
    with pytest.raises(SettingError, match=next(iter(scale))):
        card.with_points(**scale)


def test_cuts_by_hand_are_kept_exactly_by_curves_and_rules(tmp_path):
    cuts = {"income": [60, 25, 40, 77.5], "home": [["own", "other"]], "sex": [["f"], ["m"]], "late": []}
    TsetlinClassifier(cuts=cuts, random_state=0).fit(X, Y).save(tmp_path / "card")
    model = clauselens.load(tmp_path / "card")
    for _ in range(2):
        steps = model.curves().groupby("feature")
        assert steps.get_group("income").low.tolist()[1:] == [25, 40, 60, 77.5]
        assert steps.size().to_dict() == {"income": 5, "home": 2, "sex": 2}
        alike = NEW.assign(income=NEW.income.mask(NEW.income.between(40, 59), 50), late=0).replace(
            "other", "own"
        )
        assert model.decision_function(alike).tolist() == model.decision_function(NEW).tolist()
        assert len(model.rules())
        model.partial_fit(NEW, NEW_Y)


@pytest.mark.parametrize(
    ("cuts", "words"),
    [
        ({"age": [1]}, "found 'age'"),
        ({"income": [np.nan]}, "finite numbers"),
        ({"home": [1]}, "lists of its levels"),
        ({"home": [["own"], ["own", "rent"]]}, "in two groups"),
        ({"home": [["Own"]]}, "no training row"),
    ],
)
def test_bad_cuts_are_refused(cuts, words):
    with pytest.raises(SettingError, match=words):
        TsetlinClassifier(cuts=cuts).fit(X, Y)


@pytest.mark.parametrize("labels", [None, ["<30", "30-59", "60+"]])
def test_a_model_of_bands_refuses_raw_numbers(labels):
    bands = pd.cut(X.income, [0, 29, 59, 100], labels=labels)
    first, second, _ = map(str, bands.cat.categories)
    banded = X.assign(income=bands if labels is None else bands.astype(str))[:600]
    model = TsetlinClassifier(cuts={"income": [[first, second]]}, max_rules=0).fit(banded, Y[:600])
    assert (model.curves().feature == "income").sum() == 2
    for rows in (NEW, NEW.head(1)):
        with pytest.raises(clauselens.DataError, match="'income' was learnt as bands"):
            model.predict(rows)
