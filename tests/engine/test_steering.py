"""One cut-off everywhere, and edits that change just what they say and hold while the model learns on."""

import numpy as np
import pandas as pd
import pytest

import clauselens
from clauselens import ChecklistClassifier, TsetlinClassifier, TsetlinRegressor
from clauselens.errors import SettingError
from clauselens.evaluate import assess
from clauselens.explain.reasons import scored


def applicants(n_rows, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "late": random.integers(0, 8, n_rows),
            "age": random.integers(18, 80, n_rows),
            "job": random.choice(["clerk", "cook", "nurse", "student"], n_rows),
            "debt": random.random(n_rows).round(2),
        }
    )
    risk = 0.4 * X.late - 2.5 + (X.job == "student") + 3.5 * ((X.age < 40) & (X.debt >= 0.5))
    value = (risk + random.logistic(size=n_rows)).rename("risk")
    return X, pd.Series(np.where(value > 0, "yes", "no"), name="default"), value


X, Y, VALUE = applicants(3000)
MORE, MORE_Y, _ = applicants(6000, seed=1)


@pytest.fixture(scope="module")
def model():
    return TsetlinClassifier(random_state=0).fit(X, Y)


def rows_of(model, text):
    """Which rows of X the clause with this text holds on."""
    clauses = model.model_
    clause = [clauses.text(c) for c in range(len(clauses))].index(text)
    fired = clauses.firing(clauses.encoder.encode(X))[clause]
    return np.unpackbits(fired.view(np.uint8), bitorder="little")[: len(X)].astype(bool)


def weight_of(model, text):
    return pd.concat([model.curves(), model.rules()]).set_index("text").weight.get(text, 0.0)


def reloaded(model, tmp_path):
    model.save(tmp_path / "model")
    return clauselens.load(tmp_path / "model")


@pytest.mark.parametrize("recipe", ["scorecard", "cascade", "paper"])
def test_a_cutoff_at_a_rows_own_probability_takes_that_row_and_no_lower(recipe, tmp_path):
    fitted = TsetlinClassifier(recipe=recipe, epochs=2, random_state=0).fit(X[:500], Y[:500])
    probability = fitted.predict_proba(X[:200])[:, 1]
    for p in [*probability[:8], *np.nextafter(probability[:8], 1)]:
        cut = fitted.with_cutoff(p)
        wanted = np.where(probability >= p, "yes", "no").tolist()
        exported = {}
        exec(cut.to_python(), exported)
        assert cut.predict(X[:200]).tolist() == wanted
        assert [exported["predict"](row) for row in X[:200].to_dict("records")] == wanted
        assert assess(cut, X[:200], Y[:200]).predicted.tolist() == (probability >= p).tolist()
    again = reloaded(cut, tmp_path).partial_fit(MORE[:300], MORE_Y[:300])
    assert (fitted.cutoff_, again.cutoff_) == (0.5, p)
    assert ((again.predict(X) == "yes") == (again.predict_proba(X)[:, 1] >= p)).all()


def test_costs_set_the_cutoff_and_reasons_and_counterfactuals_follow(model):
    strict = model.with_costs(miss=4, false_alarm=1).resized(5)
    assert strict.cutoff_ == 0.2
    assert "a miss costs 4" in strict.summary()
    probability = strict.predict_proba(X)[:, 1]
    between = X[(probability >= 0.2) & (probability < 0.5)][:5]
    table = scored(strict.model_, between, 1)
    values = strict.shapley(between).values
    assert (table.prediction == "yes").all()
    assert [reason.split()[0] for reason in table.reason_1] == X.columns[values.argmax(axis=1)].tolist()
    found = strict.counterfactual(between[:1], "no")
    assert found.changes
    assert strict.predict_proba(found.row)[0, 1] < 0.2
    on_the_edge = strict.with_cutoff(strict.predict_proba(between[:1])[0, 1])
    assert not on_the_edge.counterfactual(between[:1], "yes").changes
    assert on_the_edge.predict(on_the_edge.counterfactual(between[:1], "no").row) == ["no"]


def test_fed_rows_are_scored_at_the_cutoff_also_while_a_stream_opens():
    opening = TsetlinClassifier(random_state=0).partial_fit(X[:20], Y[:20]).with_cutoff(1e-9)
    assert set(opening.score_then_learn(X[20:600], Y[20:600])) == {"yes"}


@pytest.mark.parametrize("p", [0, 1, -0.1, np.nan, "0.3", True])
def test_a_cutoff_is_a_probability(model, p):
    with pytest.raises(SettingError, match="above 0 and below 1"):
        model.with_cutoff(p)


def test_what_cannot_be_honoured_is_refused(model):
    with pytest.raises(SettingError, match="miss: expected a cost above 0"):
        model.with_costs(miss=0, false_alarm=1)
    with pytest.raises(SettingError, match="two classes, but 'risk' is a number"):
        TsetlinRegressor().fit(X[:200], VALUE[:200]).with_cutoff(0.3)
    with pytest.raises(SettingError, match="Only a scorecard"):
        TsetlinClassifier(epochs=1).fit(X[:200], Y[:200]).edit("late < 1", 0)
    with pytest.raises(SettingError, match=r"no step or rule .* The nearest is"):
        model.edit(model.rules().text[0] + " ", 0)
    with pytest.raises(SettingError, match="weight: expected a number"):
        model.edit(model.rules().text[0], np.nan)
    with pytest.raises(SettingError, match="no edit to undo"):
        model.undo()


@pytest.mark.parametrize("weight", [0, 0.3, -40])
def test_an_edit_moves_just_its_rows_by_just_that_much(model, weight):
    before = model.decision_function(X)
    for text in model.clauses().text:
        edited = model.edit(text, weight, "why")
        moved, inside = edited.decision_function(X) - before, rows_of(model, text)
        assert (moved[~inside] == 0).all()
        assert moved[inside] == pytest.approx(weight - weight_of(model, text), abs=1e-11)
        assert weight_of(edited, text) == pytest.approx(weight, abs=1e-11)
        assert (edited.undo().decision_function(X) == before).all()
    assert edited.edits_.to_dict("records") == [
        {"output": "yes", "text": text, "weight": weight, "before": weight_of(model, text), "reason": "why"}
    ]
    assert "Reason: why" in edited.summary()
    assert model.edits_.empty


def test_edits_survive_saving_and_resizing(model, tmp_path):
    rule, step = model.rules().text[0], model.curves().text[0]
    edited = reloaded(model.edit(rule, 1.25).edit(step, -2), tmp_path)
    for n in (1, 3, 100):
        smaller = edited.resized(0).resized(n)
        assert (weight_of(smaller, rule), weight_of(smaller, step)) == (1.25, -2)
        assert len(smaller.rules()) <= n
    assert edited.resized(0).edit(step, -3).rules().empty
    assert edited.undo(0).undo().summary() == model.summary()


def test_a_struck_rule_stays_away_and_a_set_step_stays_while_the_model_learns_on(model):
    rule = model.rules().iloc[0]
    assert set(rule.features) == {"age", "debt"}
    step = model.curves().query("feature == 'job'").sort_values("weight").text.iloc[-1]
    edited = model.edit(rule.text, 0).edit(step, -1)
    more, labels = MORE.copy(), MORE_Y.copy()
    more.loc[2000::5, "job"] = "pilot"
    labels[4000::9] = "fraud"
    struck = rows_of(model, rule.text)
    for start in range(0, len(more), 500):
        edited.partial_fit(more[start : start + 500], labels[start : start + 500])
        assert edited.curves().query("output == 'yes' and text == @step").weight.tolist() == [-1]
        for text in edited.rules().query("output == 'yes'").text:
            rows = rows_of(edited, text)
            assert (rows & struck).sum() < 0.5 * (rows | struck).sum()
    assert len(edited.undo(0).rules()) > len(edited.rules())


def test_a_set_rule_stays_when_the_rows_no_longer_bear_it_out(model):
    text = model.rules().text[0]
    by_lateness = TsetlinClassifier(random_state=0).fit(X, np.where(X.late > 3, "yes", "no"))
    edited = by_lateness.steered(None, model.edit(text, 2).model_.edits)
    edited.partial_fit(MORE[:500], np.where(MORE.late[:500] > 3, "yes", "no"))
    assert weight_of(edited, text) == 2
    assert weight_of(edited.undo(), text) == 0


def test_a_text_of_several_classes_needs_its_output():
    tiers = TsetlinClassifier(random_state=0).fit(X, np.where(X.job == "cook", "c", Y))
    steps = tiers.curves()
    text = steps.text[steps.text.duplicated()].iloc[0]
    with pytest.raises(SettingError, match="Say which with `output`"):
        tiers.edit(text, 1)
    output = steps.output[steps.text == text].iloc[0]
    moved = tiers.edit(text, 7, output=output).decision_function(X) != tiers.decision_function(X)
    assert tiers.classes_[moved.any(axis=0)].tolist() == [output]


def test_an_edit_never_breaks_a_direction():
    directed = TsetlinClassifier(monotonic={"late": +1, "debt": +1}, random_state=0).fit(X, Y)
    steps = directed.curves().query("feature == 'late'")
    with pytest.raises(SettingError, match="a higher late never lowers the score"):
        directed.edit(steps.text.iloc[0], 5)
    with pytest.raises(SettingError, match="a higher debt never lowers the score"):
        directed.edit(directed.rules().text[0], -directed.rules().weight[0])
    edited = directed.edit(steps.text.iloc[1], steps.weight.iloc[2])
    edited.partial_fit(MORE, np.where(MORE.late + MORE.index % 2 > 6, "yes", "no"))
    swept = np.array([edited.decision_function(X[:100].assign(late=late)) for late in range(8)])
    assert (np.diff(swept, axis=0) >= 0).all()


def test_a_checklist_refuses_a_cutoff():
    with pytest.raises(SettingError, match="no cut-off"):
        ChecklistClassifier().with_cutoff(0.3)
    with pytest.raises(SettingError, match="no cut-off"):
        ChecklistClassifier().with_costs(miss=5, false_alarm=1)


def test_a_strike_moves_only_its_own_rows_at_every_size(model):
    for n in model.sizes_.rules[1:]:
        sized = model.resized(n)
        rule = sized.rules().iloc[0]
        struck = sized.edit(rule.text, 0).resized(n)
        assert struck.rules().text.tolist() == sized.rules().text.tolist()[1:]
        moved = sized.decision_function(X) - struck.decision_function(X)
        assert set(moved.round(6)) == {0, round(rule.weight, 6)}
        assert struck.sizes_.rules.tolist() == model.sizes_.rules.tolist()
