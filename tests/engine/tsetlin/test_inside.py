"""What a machine tells of itself: its states, vital signs and diagnosis, a row's trace, and the schedule."""

import copy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from clauselens import DataError, SettingError, TsetlinClassifier, TsetlinRegressor, from_clauses, load
from clauselens.estimators.loading import from_bytes
from clauselens.evaluate.diagnosis import is_no_better
from clauselens.evaluate.vital_signs import Totals, firing
from tests.engine.tsetlin.reference import states_of

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.integers(0, 3, (900, 9)).astype(str)).add_prefix("c")
LINES = sum((X.iloc[:, i] == X.iloc[:, i + 1]) & (X.iloc[:, i] != "0") for i in range(8))
Y = np.where(LINES >= 2, "yes", "no")
TRAINING, NEW = slice(600), slice(600, None)


def paper(kind=TsetlinClassifier, **settings):
    return kind(**{"recipe": "paper", "n_clauses": 70, "epochs": 3, "random_state": 0} | settings)


def all_states(model):
    machine = model._phase.recipe.machine
    return np.concatenate([states_of(bank, machine.encoder.n_literals) for bank in machine.banks])


@pytest.mark.parametrize("recipe", ["paper", "cascade", "scorecard"])
def test_a_snapshot_has_every_state(recipe):
    model = paper(recipe=recipe).fit(X, Y)
    state, states = from_bytes(model.to_bytes()).snapshot().machine, all_states(model)
    assert np.array_equal(state.states(np.arange(len(states))), states)
    assert np.array_equal(state.spread, np.bincount(states.ravel() // 16, minlength=16))
    assert state.counts.min() > 0
    assert len(model.trace(X.head(1), ["no" if Y[0] == "yes" else "yes"])) > 0


def test_vital_signs_by_hand():
    include = [[1, 0, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0], [1, 0, 1, 0], [0, 1, 0, 0]]
    model = from_clauses(include, [[0, 0, 0, 0, -4], [1, 1, 1, 1, 0]], clip=4)
    rows = np.array([[1, 0], [0, 1]])
    clauses = model.machine_clauses(rows)
    assert clauses.attrs == {"empty": 1, "dead": 1, "duplicate": 1}
    assert clauses["coverage"].tolist() == [0.5, 0.5, 0.5, 0, 0]

    state = model.snapshot().machine
    fired = firing(model.model_, state, model.model_.encoder.encode(rows))
    activity = Totals.expected(state, fired, np.array([[-1, 1], [1, -1]])).activity()
    assert (activity.votes_for.middle, activity.votes_against.middle) == ((0.5 - 1) / 2, 0)
    assert activity.type_one == (0.5 * 1 + 0.25 * 4) / 4 / 4  # chances times clauses, by rows and by clauses
    assert activity.type_two == 1 / 4 / 4


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (paper(), Y),
        (paper(boost=False, max_literals=2), LINES.clip(0, 3)),
        (paper(TsetlinRegressor, threshold=30_000), LINES),
        (paper(recipe="cascade", n_clauses=130), Y),
    ],
)
def test_a_trace_is_what_partial_fit_then_does(model, y):
    model.fit(X[TRAINING], y[TRAINING])
    rows, n_traced = X.assign(c0=X.c0.mask(X.index == 605, "new")), 0
    for row in range(600, 612):
        one = slice(row, row + 1)
        saved, before = model.to_bytes(), all_states(model)
        trace = model.trace(rows[one], y[one]).set_index("clause")
        assert model.to_bytes() == saved
        after = all_states(model.partial_fit(rows[one], y[one]))
        moves = after - np.pad(before, [(0, 0), (0, after.shape[1] - before.shape[1])], constant_values=127)
        traced = trace[["raised", "lowered"]].reindex(range(len(moves)), fill_value=0)
        assert (
            traced.to_numpy().tolist() == np.column_stack([(moves > 0).sum(1), (moves < 0).sum(1)]).tolist()
        )
        assert (trace[trace.feedback == "II"].lowered == 0).all()
        assert (trace[~trace.fired].raised == 0).all()
        n_traced += len(trace)
    assert n_traced > 20


def test_an_earlier_moment_is_traced_as_it_was_then():
    model, label = paper(), ["no" if Y[0] == "yes" else "yes"]
    steps = model.steps(X, Y)
    for _ in range(20):
        next(steps)
    earlier, then = model.snapshot(), model.trace_banks(X.head(1), label)
    list(steps)
    for ours, theirs in zip(model.trace_banks(X.head(1), label, at=earlier), then, strict=True):
        assert np.array_equal(ours.after, theirs.after)
        assert np.array_equal(ours.picked, theirs.picked)
    with pytest.raises(DataError, match="target that the model knows"):
        model.trace(X.head(1), ["perhaps"])


@pytest.mark.parametrize(("kind", "y"), [(TsetlinClassifier, Y), (TsetlinRegressor, LINES)])
def test_a_run_whose_settings_changed_is_replayed_exactly(kind, y):
    model = paper(kind)
    steps = model.steps(X, y)
    seen = [next(steps) for _ in range(25)][-1].rows_seen
    model = from_bytes(model.change_settings(threshold=40, specificity=2).to_bytes())
    list(model.steps(X, y, resume=True))
    model.partial_fit(X[:50], y[:50]).change_settings(max_literals=2).partial_fit(X[50:99], y[50:99])
    assert model.schedule == {seen: {"threshold": 40, "specificity": 2}, 2750: {"max_literals": 2}}
    assert model.snapshot().machine.facts.max_literals == (2,)

    again = paper(kind, schedule=model.schedule).fit(X, y).partial_fit(X[:99], y[:99])
    assert np.array_equal(all_states(again), all_states(model))
    assert np.array_equal(again.predict(X), model.predict(X))
    assert not np.array_equal(
        all_states(paper(kind).fit(X, y).partial_fit(X[:99], y[:99])), all_states(model)
    )
    with pytest.raises(SettingError, match="their settings must stay"):
        copy.deepcopy(model).follow_schedule({})


@pytest.mark.parametrize("schedule", [5, {"soon": {}}, {5: {"epochs": 2}}, {5: {"threshold": 0}}, {-1: {}}])
def test_a_bad_schedule_is_refused(schedule):
    with pytest.raises(SettingError):
        paper(schedule=schedule).check_settings()


@pytest.mark.parametrize(
    "wrong", [{"specificity": 200}, {"specificity": 1.1}, {"threshold": 1e6}, {"n_clauses": 4}, {"epochs": 1}]
)
def test_the_first_advice_names_the_cause_and_helps(wrong):
    def fitted(**settings):
        return TsetlinClassifier(recipe="paper", random_state=0, **settings).fit(X[TRAINING], Y[TRAINING])

    model = fitted(**wrong)
    first = model.diagnose(X[NEW], Y[NEW]).iloc[0]
    assert first.setting in wrong
    better = fitted(**{first.setting: first.value})
    assert better.score(X[NEW], Y[NEW]) > model.score(X[NEW], Y[NEW]) + 0.02
    assert better.diagnose(X[NEW], Y[NEW]).empty


def test_learning_noise_by_heart_is_overfitting():
    noise = np.random.default_rng(1).permutation(Y)
    model = TsetlinClassifier(recipe="paper", specificity=10, random_state=0).fit(X[:200], noise[:200])
    [text] = model.diagnose(X[NEW], noise[NEW])["text"]
    assert text.startswith("Overfitting")


def test_a_young_stream_is_not_traced_where_it_starts_afresh_nor_told_to_add_epochs():
    model = paper(epochs=1).partial_fit(X[:127], Y[:127])
    with pytest.raises(DataError, match="starts afresh"):
        model.trace(X[127:128], Y[127:128])
    assert "epochs" not in model.diagnose(X[NEW], Y[NEW])["setting"].tolist()


def test_a_file_of_the_first_release_shows_its_automata():
    folder = Path(__file__).parents[1] / "models_v1"
    model = load(folder / "paper.clauselens")
    clauses = model.machine_clauses(pd.read_parquet(folder / "rows.parquet"))
    assert clauses["literals"].tolist() == model.model_.literals().sum(axis=1).tolist()


def test_no_better_than_the_baseline():
    def judged(accuracy, auc, **more):
        return is_no_better({"accuracy": accuracy, "auc": auc, "baseline_accuracy": 0.65}, 400, **more)

    assert [judged(0.6, 0.8), judged(0.66, 0.52), judged(0.65, 0.8), judged(0.7, None)] == [1, 1, 0, 0]
    assert not judged(0.6, 0.8, favours_a_class=True)
    assert is_no_better({"rmse": 2.0, "baseline_rmse": 2.0}, 400)
