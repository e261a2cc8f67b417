"""The three solvers against brute force, and against their time limits."""

import threading
from itertools import combinations, combinations_with_replacement, product

import numpy as np
import pandas as pd
import pytest

from clauselens import ChecklistClassifier, ClauseLensError
from clauselens.checklist.annealing import QUICK, anneal
from clauselens.checklist.problem import BestRules, OneVsRest
from clauselens.checklist.program import IntegerProgram
from clauselens.encoding import fit_encoder
from clauselens.model.checklist_rule import Clause, Rule


def tiny_table(seed, rows=18):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"a": random.integers(3, size=rows), "b": random.choice([0, 1, np.nan], rows)})
    y = ((X.a == 1) ^ (X.b == 1) ^ (random.random(rows) < 0.15)).to_numpy(int)
    return X, y


def brute_force(X, y, n_clauses, penalty):
    """The lowest objective of all rules. Of clauses that hold on the same rows, only the shortest matters."""
    encoder = fit_encoder(X, y)
    truths, sizes = encoder.truths(encoder.encode(X)), {}
    for size in range(len(truths) + 1):
        for literals, threshold in product(combinations(range(len(truths)), size), range(size + 2)):
            sizes.setdefault(tuple(truths[list(literals)].sum(axis=0) >= threshold), size)
    holds, size = np.array(list(sizes), np.int8), np.array(list(sizes.values()))
    rules = np.array(list(combinations_with_replacement(range(len(size)), n_clauses)))
    passed, cost = holds[rules].sum(axis=1), penalty * size[rules].sum(axis=1)
    return min((((passed >= r) != y).sum(axis=1) + cost).min() for r in range(1, n_clauses + 1))


@pytest.mark.parametrize("solver", ["ilp", "anneal"])
@pytest.mark.parametrize(("seed", "n_clauses", "penalty"), [(0, 1, 0.3), (1, 2, 0.3), (2, 2, 1), (3, 2, 0.1)])
def test_the_optimum_equals_brute_force(solver, seed, n_clauses, penalty):
    X, y = tiny_table(seed)
    model = ChecklistClassifier(solver, n_clauses, penalty, time_limit=300, random_state=0).fit(X, y)
    objective = (model.predict(X) != y).sum() + penalty * model.rule_size_
    assert objective == pytest.approx(brute_force(X, y, n_clauses, penalty))
    assert model.rule_.objective == pytest.approx(objective)
    assert model.rule_.search.gap == (0 if solver == "ilp" else None)
    assert not model.rule_.search.timed_out


def two_of_four(rows, seed=0):
    X = pd.DataFrame(np.random.default_rng(seed).random((rows, 6)) < 0.4, columns=list("abcdef"))
    return X, (X[list("abcd")].sum(axis=1) >= 2).to_numpy()


@pytest.mark.parametrize("solver", ["anneal", "ilp", "incremental"])
def test_two_of_four_is_recovered(solver):
    model = ChecklistClassifier(solver, 1, 1, time_limit=300, random_state=0).fit(*two_of_four(130))
    assert str(model.rule_).splitlines() == [
        "Predict true if at least 2 of these 4 hold:",
        *(f"  [ ] {name} is true" for name in "abcd"),
        "Otherwise predict false.",
    ]
    assert model.curve()["size"].tolist()[-1] == 4
    assert len(model.curve()) > 2


def test_the_annealer_counts_errors_as_a_naive_reference_does():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"n": random.normal(size=333), "c": random.choice(["p", "q", "r", None], 333)})
    X.loc[::7, "n"] = np.nan
    y = (X.n > 0).to_numpy() ^ (random.random(333) < 0.3)
    encoder = fit_encoder(X)
    truths = encoder.truths(encoder.encode(X))
    found = BestRules(OneVsRest(encoder, encoder.encode(X), y), 0.2)
    list(anneal(found, 5, QUICK, random))
    assert len(found.by_size) > 8
    for errors, rule in found.by_size.values():
        passed = sum(truths[list(c.literals)].sum(axis=0) >= c.threshold for c in rule.clauses)
        assert errors == ((passed >= rule.threshold) != y).sum()


def test_simplifying_never_changes_a_rule():
    random = np.random.default_rng(0)
    truths = np.array(list(product([False, True], repeat=5))).T
    for _ in range(2000):
        sizes = random.integers(4, size=random.integers(1, 5))
        clauses = [Clause(tuple(random.permutation(5)[:n]), random.integers(n + 2)) for n in sizes]
        rule = Rule(tuple(clauses), random.integers(1, len(sizes) + 1))
        simple = rule.simplified()
        assert (simple.holds(truths.__getitem__, 32) == rule.holds(truths.__getitem__, 32)).all()
        assert simple.size <= rule.size
        assert all(0 < clause.threshold <= len(clause.literals) for clause in simple.clauses)


def test_a_pair_of_opposites_leaves_its_clause_and_lowers_the_threshold():
    X = pd.DataFrame(list(product([False, True], repeat=3)), columns=["fbs", "a", "b"])
    X["gappy"] = pd.array([None, *X.a[1:]], "boolean")
    encoder = fit_encoder(X)
    number = {encoder.literal_text(literal): literal for literal in range(encoder.n_literals)}
    problem = OneVsRest(encoder, encoder.encode(X), X.a.to_numpy())

    def rule(threshold, *texts):
        return Rule((Clause(tuple(sorted(number[text] for text in texts)), threshold),), 1)

    with_pair = rule(3, "fbs is true", "fbs is false", "a is true", "b is true")
    assert problem.simplified(with_pair) == rule(2, "a is true", "b is true")
    is_present = rule(2, "gappy is true", "gappy is false", "b is true")
    assert problem.simplified(is_present) == rule(2, "gappy is not missing", "b is true")


def test_a_rewarded_literal_is_kept_though_it_mends_nothing():
    X, y = two_of_four(40)
    encoder = fit_encoder(X)
    costs = np.full((2, encoder.n_literals), 100.0)
    costs[0, 10] = -100
    program = IntegerProgram(OneVsRest(encoder, encoder.encode(X), y), costs)
    highs = program.solver(start=Rule((Clause((0,), 1), Clause((), 1)), 1))
    highs.run()
    rule = program.rule_of(np.array(highs.getSolution().col_value))
    assert [clause.literals for clause in rule.clauses] == [(10,), ()]


def noisy(rows, columns=8):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows, columns))
    return X, X[:, 0] + X[:, 1] + random.normal(size=rows) > 0


def test_a_program_that_runs_out_of_time_gives_its_best_rule_and_gap():
    model = ChecklistClassifier("ilp", 2, 1, time_limit=3).fit(*noisy(150, 5))
    assert model.rule_.search.timed_out
    assert 0 < model.rule_.search.gap <= 1


def test_annealing_that_runs_out_of_time_gives_its_best_rule():
    X, y = noisy(3000)
    model = ChecklistClassifier(time_limit=0.001, random_state=0)
    assert len(list(model.steps(X, y))) < 10
    assert model.rule_.search.timed_out
    assert model.score(X, y) > 0.7


@pytest.mark.parametrize("solver", ["ilp", "incremental"])
def test_a_solver_without_any_rule_says_so(solver):
    model = ChecklistClassifier(solver, time_limit=0.001)
    with pytest.raises(ClauseLensError, match=r"found no rule in 0\.001 s"):
        model.fit(*noisy(2000, 20))
    assert not model.__sklearn_is_fitted__()


def test_a_stopped_program_stops_its_thread():
    before = set(threading.enumerate())
    steps = ChecklistClassifier("ilp", 3, 1, time_limit=3000).steps(*noisy(200))
    next(steps)
    started = set(threading.enumerate()) - before
    steps.close()
    for thread in started:
        thread.join(120)
    assert started
    assert not any(thread.is_alive() for thread in started)
