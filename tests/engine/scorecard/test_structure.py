"""What a scorecard finds, and what holds for every one."""

from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest

from clauselens import SettingError, TsetlinClassifier, TsetlinRegressor
from clauselens.arrays import unpack
from tests.engine.tsetlin.samples import people

SQUARES = [f"s{i}" for i in range(9)]
LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


def final_boards():
    """Every board on which a game of tic-tac-toe ends, and whether x has won."""

    def wins(board, player):
        return any(all(board[i] == player for i in line) for line in LINES)

    rows = []
    for board in product("xob", repeat=9):
        lead, x, o = board.count("x") - board.count("o"), wins(board, "x"), wins(board, "o")
        if (lead == 1 and not o and (x or "b" not in board)) or (lead == 0 and o and not x):
            rows.append([*board, x])
    table = pd.DataFrame(rows, columns=[*SQUARES, "won"])
    return table[SQUARES], table.won


def noisy_xor(seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.integers(0, 2, (5000, 12))).add_prefix("b")
    return X, (X.b0 != X.b1) ^ (random.random(len(X)) < 0.3)


def planted(seed, n_rows=6000):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.random((n_rows, 37))).add_prefix("v")
    X["v6"] = random.choice(list("pqrst"), n_rows)
    score = -1 + 2.5 * ((X.v0 > 0.6) & (X.v1 < 0.4)) - 2.5 * ((X.v2 > 0.5) & (X.v6 < "r"))
    score += 3 * ((X.v3 > 0.5) & (X.v4 > 0.4) & (X.v5 < 0.5))
    return X, random.random(n_rows) < 1 / (1 + np.exp(-score))


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_noisy_xor(seed):
    X, y = noisy_xor(seed)
    model = TsetlinClassifier(random_state=seed).fit(X, y)
    assert set(model.rules().features) == {("b0", "b1")}
    assert set(model.curves().feature) <= {"b0", "b1"}
    assert (model.predict(X) == (X.b0 != X.b1)).all()


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_the_eight_lines_of_tic_tac_toe(seed):
    X, y = final_boards()
    model = TsetlinClassifier(random_state=seed).fit(X, y)
    # A diagonal may come out as "no o on it", which on a final board means that x has won too.
    assert sorted(model.rules().features) == sorted(tuple(SQUARES[i] for i in line) for line in LINES)
    assert (model.rules().observed == 1).all() and model.curves().empty
    assert model.score(X, y) == 1


@pytest.mark.parametrize("seed", range(3))
def test_it_finds_three_planted_rules_among_thirty_columns_of_noise(seed):
    model = TsetlinClassifier(random_state=seed).fit(*planted(seed))
    assert set(model.rules().features) == {("v0", "v1"), ("v2", "v6"), ("v3", "v4", "v5")}
    assert len(model.rules()) <= 4
    assert len(set(model.curves().feature) - {f"v{i}" for i in range(7)}) <= 1


def test_noise_gives_an_empty_model_that_still_explains_itself():
    random = np.random.default_rng(0)
    X, y = pd.DataFrame(random.random((2000, 6))), random.random(2000) < 0.3
    model = TsetlinClassifier(random_state=0).fit(X, y)
    assert model.curves().empty and model.rules().empty and model.clauses().empty
    assert model.predict_proba(X)[:, 1] == pytest.approx(y.mean(), abs=1e-3)
    assert not model.shapley(X).values.any()
    assert "No rules." in model.summary()


@pytest.mark.parametrize("seed", [5, 16, 32, 54])  # on these, the joint model leads by luck
def test_a_lucky_lead_on_few_validation_rows_buys_no_rules(seed):
    X, _, _ = people()
    y = np.random.default_rng(seed).random(len(X)) < 0.3
    assert TsetlinClassifier(random_state=0).fit(X, y).clauses().empty


def test_a_threshold_is_one_jump_and_like_levels_are_one_set():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"dose": random.integers(0, 30, 4000), "ward": random.choice(list("abcde"), 4000)})
    y = 3 * (X.dose >= 12) + 2 * X.ward.isin(["b", "d"]) + random.normal(0, 1, 4000)
    steps = TsetlinRegressor(random_state=0).fit(X, y).curves()
    assert steps.text[:2].tolist() == ["dose < 12", "dose >= 12"]
    assert set(steps.text[2:]) == {'ward in {"a", "c", "e"}', 'ward in {"b", "d"}'}
    assert np.diff(steps.weight[:2]) == pytest.approx(3, abs=0.1)


@pytest.fixture(scope="module", params=["two", "many", "numbers"])
def fitted(request):
    X, value, _ = people(3000)
    value = value + 3 * ((X.age < 40) & X.member) - 3 * ((X.job == "nurse") & (X.age > 55))
    y = {
        "two": value > 0,
        "many": pd.cut(value, [-9, -1, 1, 9], labels=list("abc")).astype(str),
        "numbers": value,
    }
    kind = TsetlinRegressor if request.param == "numbers" else TsetlinClassifier
    return kind(random_state=0).fit(X, y[request.param]), X, y[request.param]


def lines_and_rows(model, X):
    """The steps and then the rules, and the rows on which each holds."""
    lines = pd.concat([model.curves(), model.rules()], ignore_index=True)
    clauses = model.model_
    number = {clauses.text(clause): clause for clause in range(len(clauses))}
    fired = unpack(clauses.firing(clauses.encoder.encode(X)), len(X))
    return lines, fired[[number[text] for text in lines.text]]


def test_the_evidence_is_that_of_the_training_rows(fitted):
    model, X, y = fitted
    lines, holds = lines_and_rows(model, X)
    assert len(lines) == len(model.clauses())
    for line, rows in zip(lines.itertuples(), holds, strict=True):
        outcomes = y[rows] if y.dtype == float else y[rows] == line.output
        assert (line.rows, line.observed) == (rows.sum(), pytest.approx(outcomes.mean(), abs=1e-5))


def test_a_curve_is_centred_and_each_row_is_on_one_of_its_steps(fitted):
    model, X, _ = fitted
    lines, holds = lines_and_rows(model, X)
    for _, curve in lines.query("feature != 'joined'").groupby(["output", "feature"]):
        assert (holds[curve.index].sum(axis=0) == 1).all()
        assert curve.weight @ curve.rows / len(X) == pytest.approx(0, abs=1e-6)


def test_rules_differ_and_have_the_sign_of_what_the_curves_missed(fitted):
    model, X, y = fitted
    lines, holds = lines_and_rows(model, X)
    rules, alone = lines[lines.features.notna()], model.resized(0)
    assert len(rules) >= 2
    assert (np.sign(rules.weight) == np.sign(rules.observed - rules.expected)).all()
    for i, j in combinations(rules.index, 2):
        if rules.output[i] == rules.output[j]:
            assert (holds[i] & holds[j]).sum() < 0.7 * (holds[i] | holds[j]).sum()
    if y.nunique() != 3:
        expected = alone.predict(X) if y.dtype == float else alone.predict_proba(X)[:, 1]
        assert rules.expected.tolist() == pytest.approx(
            [expected[rows].mean() for rows in holds[rules.index]]
        )


def test_resizing_gives_a_new_model_and_keeps_to_its_size_in_a_stream(fitted):
    model, X, y = fitted
    before, sizes = model.to_bytes(), model.sizes_
    assert sizes.rules[0] == 0 and sizes.loss[0] > sizes.loss.min()
    assert [len(model.resized(n).rules()) for n in sizes.rules] == sizes.rules.tolist()
    assert len(model.resized(1).partial_fit(X[:200], y[:200]).rules()) <= 1 < len(model.rules())
    assert model.to_bytes() == before
    with pytest.raises(SettingError, match="rules: expected a whole number"):
        model.resized(-1)


@pytest.mark.parametrize("most", [0, 1])
def test_max_rules_caps_every_moment(fitted, most):
    model, X, y = fitted
    counts = []
    type(model)(max_rules=most).fit(
        X, y, lambda seen: counts.append(np.count_nonzero(seen.model.card.weights))
    )
    assert max(counts) == counts[-1] == most


def test_the_recipe_follows_from_the_settings():
    X, _, answer = people(100)
    asked = [{}, {"n_bins": 8}, {"n_clauses": 16}, {"epochs": 1}, {"n_clauses": 16, "max_rules": 3}]
    models = [TsetlinClassifier(**settings).fit(X, answer) for settings in asked]
    assert [model.plan_.recipe[0] for model in models] == list("ssccs")
    with pytest.raises(SettingError, match="Only a scorecard"):
        models[2].curves()
