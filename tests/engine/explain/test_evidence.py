"""One meaning of an effect: a step's own weight, what else its rows get, and where they start from."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from clauselens import SettingError, TsetlinRegressor
from clauselens.estimators.loading import from_bytes
from clauselens.explain.evidence import SeenRows, turned_by_rules
from clauselens.explain.top_reasons import top_reasons
from tests.engine.test_model_file_v2 import LEARNT, stored

RANDOM = np.random.default_rng(0)
MONTH = RANDOM.choice(["may", "jun", "aug"], 1500)
BY_POST = RANDOM.random(1500) < np.where(MONTH == "jun", 0.9, 0.1)  # June's calls are of the poor kind
X = pd.DataFrame({"month": MONTH, "by_post": BY_POST, "young": RANDOM.random(1500) < 0.5})
Y = 2.0 * (MONTH == "jun") - 3.0 * BY_POST + 4.0 * ((MONTH == "aug") & X.young) + RANDOM.normal(0, 0.3, 1500)


@pytest.fixture(scope="module")
def calls():
    return TsetlinRegressor(random_state=0).fit(X, Y)


@pytest.fixture(scope="module")
def cascade():
    return TsetlinRegressor(recipe="cascade", n_clauses=16, epochs=1, random_state=0).fit(X, Y)


def test_a_step_keeps_its_weight_and_the_column_that_hides_it_is_named(calls):
    found = calls.evidence(X, "month").set_index("text")
    steps = calls.curves().query("feature == 'month'").set_index("text")
    assert found.curve.to_dict() == approx(steps.weight.to_dict())
    assert found.rows.to_dict() == steps.rows.to_dict()
    june = found.loc['month is "jun"']
    assert (june.others, june.mainly) == (approx(-3 * (0.9 - BY_POST.mean()), abs=0.15), "by_post")
    codes = calls.model_.encoder.encode(X)
    assert SeenRows(calls.model_, codes, 0).evidence(0).of(codes[0, MONTH == "jun"][:1]).disagrees
    assert calls.bands(X, Y).set_index("values").effect["jun"] == approx(june.curve)


def test_a_rule_counts_only_on_the_rows_that_meet_it(calls):
    only_may = X[X.month == "may"].assign(young=False, by_post=False)
    (line,) = calls.evidence(only_may, "month").query("rows > 0").itertuples()
    assert line.rules == approx(0)


@pytest.mark.parametrize("name", ["calls", "cascade"])
def test_the_three_parts_add_up_on_any_rows(name, request):
    model, rows = request.getfixturevalue(name), X[:400]
    scores = pd.Series(model.predict(rows))
    found = model.evidence(rows, "young").query("rows > 0").set_index("text")
    expected = scores.groupby(np.where(rows.young, "young is true", "young is false")).mean() - scores.mean()
    assert (found.curve + found.rules + found.others).to_dict() == approx(expected.to_dict())
    with pytest.raises(SettingError, match="'old'"):
        model.evidence(rows, "old")


def test_explanations_start_from_the_mean_of_all_training_rows(calls, cascade):
    edited = calls.edit('month is "jun"', 5).resized(0)
    for model in (calls, edited, cascade, from_bytes(cascade.to_bytes())):
        explained, predicted = model.shapley(X), model.predict(X)
        assert explained.base_values[0] == approx(predicted.mean()) == model.reasons(X[:1]).usual[0]
        assert explained.base_values + explained.values.sum(axis=1) == approx(predicted)
    assert edited.shapley(X).values == approx(edited.shapley(X, background=X).values)


def test_with_many_classes_a_reason_has_the_sign_of_its_classes_own_weight():
    model = stored("many").resized(0)
    reasons, values = model.reasons(LEARNT), model.shapley(LEARNT)
    feature = reasons.feature.map(values.feature_names.index)
    own = values.values[reasons.row, feature, model.classes_.searchsorted(reasons.output)]
    assert (np.sign(reasons.effect) == np.sign(own)).all()
    by_row = reasons.groupby("row").agg(effects=("effect", "sum")).join(reasons.groupby("row").first())
    assert (by_row.usual + by_row.effects + by_row.remainder).tolist() == approx(by_row.predicted.tolist())
    assert by_row.rivals.tolist() == approx(by_row.remainder.tolist())  # four features leave no others


def test_a_reason_against_its_own_step_is_put_down_to_rules():
    model = stored("edited").undo().undo().resized(100)
    rule = next(rule for rule in model.rules().itertuples() if 'job is "cook"' in rule.text)
    row = model.model_.encoder.encode(LEARNT.query("job == 'cook' and member")[:1])
    step = next(text for text in model.curves().text if text.startswith("member is true"))
    for weight, expected in ((-0.01, True), (0.01, False)):
        changed = model.edit(rule.text, 20).edit(step, weight).model_
        assert ("member" in turned_by_rules(changed, row, top_reasons(changed, row, 1))) is expected
